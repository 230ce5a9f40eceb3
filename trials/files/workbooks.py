"""Decode an xlsx workbook into tables of the text that its cells display."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from zipfile import ZipFile

lazy from openpyxl.reader.excel import ExcelReader
lazy from openpyxl.worksheet.cell_range import CellRange

from trials.files.errors import UnreadableFileError
from trials.files.limits import MAX_CELLS, MAX_WORKBOOK_BYTES, validate_size
from trials.files.tables import NumberedRow, StoredNumber, Table

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_STRICT_NAMESPACE_PATTERN = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_TRANSITIONAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"
# In read-only mode, openpyxl does not expose merged ranges. Its other mode allocates their cells.
_MERGED_RANGE_PATTERN = re.compile(rb"""[<:]mergeCell\s+ref=["']([A-Z\d:]+)""")
_FORMAT_LITERAL_PATTERN = re.compile(r'"[^"]*"|[\\_*].')


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP_SIGNATURE, OLE_SIGNATURE))


def open_worksheets(content: bytes) -> list[Table]:
    """Return one table for each visible worksheet."""
    if content.startswith(OLE_SIGNATURE):
        raise UnreadableFileError(
            "unsupported_workbook",
            "The file is an .xls or password-protected workbook. Save it as .xlsx or CSV.",
        )
    with _translate_workbook_errors():
        reader: Any = ExcelReader(
            _convert_to_transitional(content), read_only=True, data_only=True, keep_links=False
        )
        reader.read()
        paths = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        return [
            Table(_read_rows(sheet, reader.archive, paths[sheet.title]), sheet=sheet.title)
            for sheet in reader.wb.worksheets
            if sheet.sheet_state == "visible"
        ]


def _convert_to_transitional(content: bytes) -> io.BytesIO:
    """Replace the namespaces of Strict Open XML, which openpyxl does not recognize."""
    converted = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as source, ZipFile(converted, "w") as destination:
        # ZipFile never decompresses more than a member's declared file_size.
        byte_count = sum(member.file_size for member in source.infolist())
        validate_size(byte_count, MAX_WORKBOOK_BYTES, "bytes in an uncompressed workbook")
        for name in dict.fromkeys(source.namelist()):
            xml = _STRICT_NAMESPACE_PATTERN.sub(_TRANSITIONAL_NAMESPACE, source.read(name))
            destination.writestr(name, xml)
    return converted


def _read_rows(sheet: Any, archive: ZipFile, path: str) -> Iterator[NumberedRow]:
    """Yield the rows. A merged cell's text fills its first column; a number fills its range."""
    with _translate_workbook_errors():
        merged_ranges = _find_merged_ranges(archive.read(path))
        merged_cells: dict[int, tuple[str, int]] = {}  # by column index: the text and its last row
        # Some writers declare dimensions that are too small, which would truncate the rows.
        sheet.reset_dimensions()
        for row_number, row in enumerate(sheet.iter_rows(), start=1):
            cells = ["" if cell.value is None else _format_cell(cell) for cell in row]
            for merged in merged_ranges.get(row_number, ()):
                text = "".join(cells[merged.min_col - 1 : merged.min_col])
                last_column = merged.min_col
                if text and isinstance(cells[merged.min_col - 1], StoredNumber):
                    text, last_column = StoredNumber(text), merged.max_col
                for index in range(merged.min_col - 1, last_column):
                    merged_cells[index] = text, merged.max_row
            if any(cells):
                for index, (text, last_row) in merged_cells.items():
                    if row_number <= last_row:
                        cells += [""] * (index + 1 - len(cells))
                        cells[index] = text
            yield row_number, cells


def _find_merged_ranges(xml: bytes) -> dict[int, list[CellRange]]:
    """Return the merged ranges by their first row."""
    by_row, column_count = defaultdict(list), 0
    for reference in _MERGED_RANGE_PATTERN.findall(xml):
        merged = CellRange(reference.decode())
        by_row[merged.min_row].append(merged)
        column_count += merged.size["columns"]
    validate_size(column_count, MAX_CELLS, "cells")
    return by_row


def _format_cell(cell: Any) -> str:
    match cell.value:
        case bool(value):
            return str(value)
        case int(value) | float(value):
            is_percent = "%" in _FORMAT_LITERAL_PATTERN.sub("", cell.number_format)
            return StoredNumber(f"{value * 100:.15g}%" if is_percent else value)
        case datetime() as value:
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case value:
            return str(value)


@contextmanager
def _translate_workbook_errors() -> Iterator[None]:
    try:
        yield
    except UnreadableFileError:
        raise
    except Exception as error:  # openpyxl raises arbitrary exception types for corrupt parts.
        message = "The file is damaged or is not an xlsx workbook. Save it again as xlsx or CSV."
        raise UnreadableFileError("invalid_workbook", message) from error
