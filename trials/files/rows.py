"""Access to an unparsed row's cells by field name."""

from collections.abc import Callable
from dataclasses import dataclass

from trials.files.errors import UnreadableFileError, quote_text
from trials.files.export import unescape_formulas
from trials.files.header import Header

MAX_SUBJECT_LENGTH = 200
MAX_TEXT_LENGTH = 2000


@dataclass(slots=True)
class SourceRow:
    """An unparsed row. Its errors include the row number."""

    header: Header
    number: int
    cells: list[str]

    def get_cell(self, field: str) -> str:
        index = self.header.column_indices.get(field)
        return self.cells[index] if index is not None and index < len(self.cells) else ""

    def get_cell_at(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def parse_optional[T](self, field: str, parse_cell: Callable[[str], T]) -> T | None:
        cell = self.get_cell(field)
        if not cell or cell.isspace():
            return None
        try:
            return parse_cell(cell)
        except ValueError as error:
            message = f"The {field} {quote_text(cell.strip())} {error}"
            raise self.create_error("invalid_cell", message) from None

    def parse_required[T](self, field: str, parse_cell: Callable[[str], T]) -> T:
        if (value := self.parse_optional(field, parse_cell)) is None:
            message = f"The {field} is missing. Enter a value, or remove the row."
            raise self.create_error("missing_cell", message)
        return value

    def parse_text(self, field: str) -> str:
        cell = self.get_cell(field)
        max_length = MAX_SUBJECT_LENGTH if field == "subject" else MAX_TEXT_LENGTH
        return cell and self.validate_text(cell, field, max_length)

    def validate_text(self, cell: str, name: str, max_length: int = MAX_TEXT_LENGTH) -> str:
        # In an export, whitespace is not padding, and a cell may join several reasons.
        is_export = self.header.is_export
        text = unescape_formulas(str(cell) if is_export else cell.strip())
        if len(text) > max_length and not (is_export and name.endswith("reason")):
            message = f"The {name} is longer than {max_length:,} characters; got {len(text):,}."
            raise self.create_error("text_too_long", message)
        if "\0" in text:
            raise self.create_error("nul_character", f"The {name} contains a NUL character.")
        return text

    def create_error(self, code: str, message: str) -> UnreadableFileError:
        cause = f"{'Column' if self.header.table.is_transposed else 'Row'} {self.number}: {message}"
        return UnreadableFileError(code, cause, self.number, self.header.column_names)
