"""Keep the columns that no field uses as each observation's `data`."""

from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from trials.files.export import OVERFLOW_COLUMN, PROVENANCE_COLUMNS, get_data_key, unescape_formulas
from trials.files.header import Header
from trials.files.limits import MAX_COLUMNS
from trials.files.rows import SourceRow

_OVERFLOW_ADAPTER = TypeAdapter(dict[str, str])


def find_extra_columns(header: Header, rows: list[SourceRow]) -> dict[int, str]:
    """Return a unique name for each unused column that has a heading or a value, by index."""
    used = {index for field, index in header.column_indices.items() if field != "group"}
    names: dict[int, str] = {}
    for index in range(min(max(len(row.cells) for row in rows), MAX_COLUMNS)):
        heading = header.headings[index] if index < len(header.headings) else ""
        if index not in used and (heading or any(row.get_cell_at(index).strip() for row in rows)):
            name = (get_data_key(heading) if header.is_export else heading) or f"Column {index + 1}"
            names[index] = f"{name} ({index + 1})" if name in names.values() else name
    return names


def list_ignored_columns(header: Header, extra_columns: dict[int, str]) -> list[str]:
    """Return the names of the columns that have no effect on the levels and responses."""
    group_index = header.column_indices.get("group")
    names = [name for index, name in extra_columns.items() if index != group_index]
    return [name for name in PROVENANCE_COLUMNS if name in header.column_indices] + names


def parse_data(row: SourceRow, extra_columns: dict[int, str]) -> dict[str, str]:
    data = {
        name: text
        for index, name in extra_columns.items()
        if (cell := row.get_cell_at(index))
        and (text := row.validate_text(cell, f"cell in column {index + 1}"))
    }
    return data | (row.parse_optional(OVERFLOW_COLUMN, _parse_overflow) or {})


def _parse_overflow(cell: str) -> dict[str, str]:
    with suppress(ValidationError):
        data = _OVERFLOW_ADAPTER.validate_json(unescape_formulas(cell))
        if "\0" not in "".join([*data, *data.values()]):
            return data
    raise ValueError("is not a JSON object of text values.")
