"""Locate the header among a file's tables, and map each field to a column index."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from trials.files.errors import UnreadableFileError, quote_text, quote_values
from trials.files.export import RESERVED_COLUMNS, is_export_header
from trials.files.headings import find_columns, find_named_columns, is_known_heading
from trials.files.limits import MAX_COLUMNS, MAX_FILE_BYTES, validate_size
from trials.files.options import MAX_HEADING_LENGTH, ImportOptions
from trials.files.tables import NumberedRow, Table, open_delimited_tables
from trials.files.workbooks import is_workbook, open_worksheets

MAX_HEADER_ROW = 200
REQUIRED_FIELDS = ("level", "response")
OPTIONAL_FIELDS = ("step", "void", "reason", "subject", "note", "observed_at", "seed", "simulated")


@dataclass(frozen=True)
class Header:
    """A header row. The `table.rows` iterator is positioned at the next row."""

    table: Table
    headings: list[str]
    title_rows: list[NumberedRow]
    column_indices: dict[str, int]
    """By field. A later stage adds the fields that depend on the cells, such as the count."""

    @property
    def column_names(self) -> list[str]:
        return [heading for heading in self.headings if heading]

    @cached_property
    def is_export(self) -> bool:
        return is_export_header(self.headings)

    def get_heading(self, field: str) -> str:
        return self.headings[self.column_indices[field]] if field in self.column_indices else ""

    def find_unused_columns(self, field: str) -> list[int]:
        """Match `field` against the unmapped headings. An export's extra columns match nothing."""
        if self.is_export:
            return []
        used = set(self.column_indices.values())
        headings = ["" if index in used else text for index, text in enumerate(self.headings)]
        return find_columns(headings, field)

    def find_unknown_columns(self) -> list[int]:
        """Return the unmapped columns whose heading does not say what they contain."""
        if self.is_export:
            return []
        used = set(self.column_indices.values())
        return [
            index
            for index, heading in enumerate(self.headings)
            if index not in used and not is_known_heading(heading)
        ]

    def select_column(self, field: str, indices: list[int], name: str = "") -> None:
        """Map `field` to the only one of `indices`, or raise an error that asks for its column."""
        if len(indices) > 1:
            alternatives = " or ".join(quote_text(self.headings[index]) for index in indices)
            code, cause = "ambiguous_column", f"The {field} could be {alternatives}"
        elif not indices and name:
            code, cause = "column_not_found", f"There is no column {quote_text(name)}"
        elif not indices:
            code, cause = "column_not_recognized", f"No heading was recognised as the {field}"
        elif other := next(
            (other for other in REQUIRED_FIELDS if self.column_indices.get(other) == indices[0]), ""
        ):
            code, cause = (
                "column_conflict",
                f"One column cannot be both the {other} and the {field}",
            )
        else:
            self.column_indices[field] = indices[0]
            return
        raise self.create_error(
            code,
            f"{cause}. The columns found are {quote_values(self.column_names)}.",
            option=f"{field}_column",
            choices=self.column_names,
        )

    def create_error(
        self,
        code: str,
        cause: str,
        *,
        option: str | None = None,
        choices: list[str] | None = None,
        remedy: str = "",
    ) -> UnreadableFileError:
        return UnreadableFileError(
            code,
            cause,
            None,
            self.column_names,
            option=option,
            choices=choices or (),
            remedy=remedy,
        )


def open_tables(content: bytes) -> list[Table]:
    return open_worksheets(content) if is_workbook(content) else open_delimited_tables(content)


def clean_headings(cells: list[str]) -> list[str]:
    return [cell[:MAX_HEADING_LENGTH].replace("\0", "").strip() for cell in cells[:MAX_COLUMNS]]


def find_header(content: bytes, options: ImportOptions) -> Header:
    """Return the first row, or else column, with both a level heading and a response heading."""
    validate_size(len(content), MAX_FILE_BYTES, "bytes")
    candidates, errors = [], []
    for table in _select_sheet(open_tables(content), options.sheet):
        try:
            candidates.append(_find_best_header(table, options))
        except UnreadableFileError as error:
            if table.sheet is not None:
                raise
            errors.append(error)  # Another delimiter may still parse.

    sheets = [
        header.table.sheet
        for header in candidates
        if header.table.sheet and _is_complete(header, options)
    ]
    if len(sheets) > 1:
        cause = f"The sheets {quote_values(sheets)} each have a level and a response column."
        raise UnreadableFileError("multiple_sheets", cause, option="sheet", choices=sheets)
    header = max(candidates, key=lambda header: _score_header(header, options), default=None)
    if errors and (header is None or len(header.column_names) < 2):
        raise errors[0]
    if header is None or not header.column_names:
        raise UnreadableFileError("empty_file", "The file is empty.")
    _map_columns(header, options)
    return header


def _select_sheet(tables: list[Table], name: str) -> list[Table]:
    sheets = [table.sheet for table in tables if table.sheet]
    if name and name not in map(str.strip, sheets):
        cause = f"There is no sheet {quote_text(name)}."
        raise UnreadableFileError("sheet_not_found", cause, option="sheet", choices=sheets)
    return [table for table in tables if not name or (table.sheet or "").strip() == name]


def _find_best_header(table: Table, options: ImportOptions) -> Header:
    """Return the table's header, or else the row most similar to one, for the error message."""
    best, best_score = Header(table, [], [], {}), (0, 0)
    for header in _generate_candidates(table):
        if _is_complete(header, options):
            return header
        if (score := _score_header(header, options)) > best_score:
            best, best_score = header, score
    return best


def _generate_candidates(table: Table) -> Iterator[Header]:
    rows: list[NumberedRow] = []
    yield from _generate_leading_rows(table, rows)
    is_exhausted = len(rows) < MAX_HEADER_ROW
    if is_exhausted and any(len(cells) > 1 for _, cells in rows):
        yield from _generate_leading_rows(table.transpose(rows), [])


def _generate_leading_rows(table: Table, consumed: list[NumberedRow]) -> Iterator[Header]:
    for row_number, cells in islice(table.rows, MAX_HEADER_ROW):
        yield Header(table, clean_headings(cells), consumed.copy(), {})
        consumed.append((row_number, cells))


def _is_complete(header: Header, options: ImportOptions) -> bool:
    return all(_match_required_field(header, field, options) for field in REQUIRED_FIELDS)


def _score_header(header: Header, options: ImportOptions) -> tuple[int, int]:
    """Return the number of required fields that match, and the number of distinct words."""
    word_count = len({name for name in header.column_names if not re.match(r"[-+.,]?\d", name)})
    match_count = sum(bool(_match_required_field(header, f, options)) for f in REQUIRED_FIELDS)
    if header.table.is_transposed and match_count < len(REQUIRED_FIELDS):
        # Any column of text resembles a header, so only the first one of two rows qualifies.
        is_labels = word_count == len(header.column_names) == len(REQUIRED_FIELDS)
        return (match_count, word_count) if is_labels and not header.title_rows else (0, 0)
    return match_count * (word_count > 1), max(word_count, min(len(header.column_names), 1))


def _match_required_field(header: Header, field: str, options: ImportOptions) -> list[int]:
    if name := getattr(options, f"{field}_column"):
        return find_named_columns(header.headings, name)
    if header.is_export:
        return [header.headings.index(field)]
    named = (options.level_column, options.response_column, options.count_column)
    return find_columns(["" if text in named else text for text in header.headings], field)


def _map_columns(header: Header, options: ImportOptions) -> None:
    for field in REQUIRED_FIELDS:
        name = getattr(options, f"{field}_column")
        header.select_column(field, _match_required_field(header, field, options), name)
    for field in ("count", "group"):
        if name := getattr(options, f"{field}_column"):
            header.select_column(field, find_named_columns(header.headings, name), name)
    if header.is_export:
        for field in RESERVED_COLUMNS.intersection(header.headings):
            header.column_indices.setdefault(field, header.headings.index(field))
    for field in (*OPTIONAL_FIELDS, "unit"):
        if indices := header.find_unused_columns(field):
            header.column_indices[field] = indices[0]
