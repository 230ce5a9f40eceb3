"""The CSV export's columns, and its escaping against spreadsheet formula injection."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import batched, chain
from operator import itemgetter
from typing import Any

CellValue = str | float | datetime | None

ROWS_PER_CHUNK = 1000
UNFORMATTED_TYPES = frozenset([int, float, type(None)])
BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel decodes a CSV file with the Windows code page.

EXPORT_COLUMNS = (
    *("step", "level", "response", "void", "reason", "advised_level", "subject", "observed_at"),
    *("note", "corrected", "recorded_at", "recorded_by", "simulated", "seed"),
    *("unit", "correction_reason"),
)
PROVENANCE_COLUMNS = ("advised_level", "corrected", "recorded_at", "recorded_by")
"""These describe the exporting trial's record, so an import does not copy them."""
MAX_DATA_COLUMNS = 100
OVERFLOW_COLUMN = "other_data"
"""A JSON object with the `data` keys beyond the first MAX_DATA_COLUMNS."""
RESERVED_COLUMNS = frozenset([*EXPORT_COLUMNS, OVERFLOW_COLUMN])
DATA_PREFIX = "data."

# A spreadsheet that splits on semicolons or tabs can start a cell inside a text value, so those
# positions are escaped too. An existing apostrophe prefix is doubled to make escaping reversible.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA_START = r"""(?=['" ]*[-+=@－＋＝＠])"""
_ESCAPE_POSITION_PATTERN = re.compile(rf"^(?='*\s)|{_CELL_START}{_FORMULA_START}")
_ESCAPE_PREFIX_PATTERN = re.compile(rf"^'(?='*\s)|{_CELL_START}'{_FORMULA_START}")


def write_csv(header: Sequence[str], rows: Iterable[Iterable[CellValue]]) -> Iterator[str]:
    """Yield the CSV text in chunks. Strings are escaped; numbers are written at full precision."""
    yield BYTE_ORDER_MARK
    for chunk in chain([(header,)], batched(rows, ROWS_PER_CHUNK, strict=False)):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(
            [cell if type(cell) in UNFORMATTED_TYPES else _format_cell(cell) for cell in row]
            for row in chunk
        )
        yield buffer.getvalue()


def write_trial_csv(
    records: Sequence[Mapping[str, Any]], leading_columns: Sequence[str] = ()
) -> Iterator[str]:
    """Yield a trial's export. A record has the keys `leading_columns`, EXPORT_COLUMNS, `data`."""
    keys = sorted({key for record in records for key in record["data"]})
    column_keys, overflow_keys = keys[:MAX_DATA_COLUMNS], set(keys[MAX_DATA_COLUMNS:])
    get_cells = itemgetter(*leading_columns, *EXPORT_COLUMNS)

    def build_row(record: Mapping[str, Any]) -> list[CellValue]:
        data = record["data"]
        cells = [*get_cells(record), *map(data.get, column_keys)]
        if overflow_keys:
            overflow = {key: value for key, value in data.items() if key in overflow_keys}
            cells.append(json.dumps(overflow, ensure_ascii=False))
        return cells

    reserved = RESERVED_COLUMNS.union(leading_columns)
    data_headings = (_get_data_heading(key, reserved) for key in column_keys)
    header = [*leading_columns, *EXPORT_COLUMNS, *data_headings]
    return write_csv(
        [*header, OVERFLOW_COLUMN] if overflow_keys else header, map(build_row, records)
    )


def is_export_header(headings: Sequence[str]) -> bool:
    return {"step", "level", "response", *PROVENANCE_COLUMNS}.issubset(headings)


def get_data_key(heading: str) -> str:
    return unescape_formulas(heading).removeprefix(DATA_PREFIX)


def unescape_formulas(text: str) -> str:
    """Reverse the escaping applied by `write_csv`."""
    return _ESCAPE_PREFIX_PATTERN.sub("", text) if "'" in text else text


def _get_data_heading(key: str, reserved: frozenset[str]) -> str:
    """Return the heading of a `data` key, prefixed if it could collide with another heading."""
    is_plain = key not in reserved and not key.startswith(DATA_PREFIX)
    return key if is_plain else DATA_PREFIX + key


def _format_cell(value: CellValue) -> CellValue:
    if isinstance(value, str):
        return value and _ESCAPE_POSITION_PATTERN.sub("'", value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.isoformat() if isinstance(value, datetime) else value
