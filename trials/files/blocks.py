"""Find the blocks of a results file, lists and grids alike, and select one."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from trials.files.cells import is_number
from trials.files.errors import FileTooLargeError, UnreadableFileError, quote_values
from trials.files.grids import Grid, find_grids
from trials.files.header import Header, clean_headings, open_tables
from trials.files.headings import find_columns
from trials.files.limits import (
    MAX_BLOCKS,
    MAX_RESULT_CELLS,
    MAX_RESULT_FILE_BYTES,
    MAX_RESULT_ROWS,
    validate_size,
)
from trials.files.rows import SourceRow
from trials.files.selection import MAX_SKIPPED_TEXT_LENGTH, join_cells
from trials.files.tables import NumberedRow, Table, has_text
from trials.files.wells import match_row_letter, match_well

KEY_FIELDS = (("well",), ("step",), ("plate_row", "plate_column"))
"""The alternative sets of columns that identify a list's rows."""
MAX_TITLE_ROWS = 2


class Block(NamedTuple):
    """A grid has a synthetic header, with the columns `well` and `response`."""

    title: str
    rows: list[SourceRow]
    is_grid: bool


def find_block(content: bytes, selected: str) -> Block:
    """Return the only block, or the one whose number starts `selected`."""
    blocks = _find_blocks(content)
    validate_size(len(blocks), MAX_BLOCKS, "blocks")
    # A plate layout is a grid of sample names.
    blocks = [block for block in blocks if not block.is_grid or _count_numbers(block)] or blocks
    if len(blocks) == 1 and not selected:
        return blocks[0]
    for number, block in enumerate(blocks, start=1):
        if selected.partition(":")[0] == str(number):
            return block
    choices = [f"{number}: {block.title}" for number, block in enumerate(blocks, start=1)]
    raise UnreadableFileError(
        "block_required",
        f"The file's blocks of results are {quote_values(choices)}.",
        option="block",
        choices=choices,
        remedy="Set block to the number of the one to read.",
    )


def _find_blocks(content: bytes) -> list[Block]:
    validate_size(len(content), MAX_RESULT_FILE_BYTES, "bytes")
    blocks_by_table, errors = [], []
    for table in open_tables(content):
        try:
            blocks_by_table.append(_find_table_blocks(table))
        except UnreadableFileError as error:
            if table.sheet is not None or isinstance(error, FileTooLargeError):
                raise
            errors.append(error)  # Another delimiter may still parse.
    if table.sheet is None and blocks_by_table:
        blocks_by_table = [
            max(blocks_by_table, key=lambda b: (sum(map(_count_numbers, b)), len(b)))
        ]
    if blocks := [block for blocks in blocks_by_table for block in blocks]:
        return blocks
    if errors:
        raise next((error for error in errors if error.code != "malformed_csv"), errors[0])
    raise UnreadableFileError(
        "results_not_found",
        "The file has neither a list with a 'well' or 'step' column, nor a grid with row letters "
        "and column numbers, nor a grid of 8 × 12 or 16 × 24 numbers.",
    )


def _find_table_blocks(table: Table) -> list[Block]:
    rows, width = [], 1
    for row in table.rows:
        rows.append(row)
        width = max(width, len(row[1]))
        validate_size(max(len(rows), width), MAX_RESULT_ROWS, "rows or columns")
        validate_size(len(rows) * width, MAX_RESULT_CELLS, "cells")
    if blocks := _find_oriented_blocks(table, rows):
        return blocks
    transposed = table.transpose(rows)
    return _find_oriented_blocks(transposed, list(transposed.rows))


def _find_oriented_blocks(table: Table, rows: list[NumberedRow]) -> list[Block]:
    lists = list(_find_lists(table, [row for row in rows if has_text(row[1])]))
    listed = {row.number for block in lists for row in block.rows if has_key(row)}
    grids = find_grids([row for row in rows if row[0] not in listed])
    validate_size(len(grids), MAX_BLOCKS, "blocks")
    if table.is_transposed:  # Without letters, a grid on its side has no certain orientation.
        has_letters = any(match_row_letter(cell) for _, cells in rows for cell in cells)
        grids = grids if has_letters else []
    return [*(_convert_grid(table, rows, grid) for grid in grids), *lists]


def _convert_grid(table: Table, rows: list[NumberedRow], grid: Grid) -> Block:
    title_rows = rows[: grid.first_row_number - 1]
    header = Header(table, ["well", "response"], title_rows, {"well": 0, "response": 1})
    source_rows = [SourceRow(header, row, [str(well), text]) for row, well, text in grid.cells]
    return Block(_build_title(header, grid.first_row_number, grid.label), source_rows, True)


def _find_lists(table: Table, rows: list[NumberedRow]) -> Iterator[Block]:
    """Yield the rows under each header with a key column, or else those that start with a well."""
    starts = [
        index
        for index, (_, cells) in enumerate(rows)
        if _find_key_columns(clean_headings(cells)) and sum(map(bool, cells)) > 1
    ]
    validate_size(len(starts), MAX_BLOCKS, "blocks")
    for start, end in zip(starts, [*starts, len(rows)][1:], strict=True):
        headings = clean_headings(rows[start][1])
        header = Header(table, headings, rows[:start], _find_key_columns(headings))
        body = [SourceRow(header, *row) for row in rows[start + 1 : end]]
        if any(map(has_key, body)):
            yield Block(_build_title(header, rows[start][0]), body, False)
    if not starts:
        title_rows = list(takewhile(lambda row: not match_well(row[1][0]), rows))
        body_rows = rows[len(title_rows) :]
        if any(has_text(cells[1:]) for _, cells in body_rows):
            width = max(len(cells) for _, cells in body_rows)
            headings = [f"Column {number}" for number in range(1, width + 1)]
            header = Header(table, headings, title_rows, {"well": 0})
            body = [SourceRow(header, *row) for row in body_rows]
            yield Block(_build_title(header, body[0].number), body, False)


def has_key(row: SourceRow) -> bool:
    """Return whether a list's row has a well or a step, and so is not a summary or a footer."""
    step, column = row.get_cell("step"), row.get_cell("plate_column")
    return bool(match_well(row.get_cell("well"))) or is_number(step) or is_number(column)


def _find_key_columns(headings: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for fields in KEY_FIELDS:
        indices = [find_columns(headings, field) for field in fields]
        if all(indices):
            columns |= {field: found[0] for field, found in zip(fields, indices, strict=True)}
    if "well" in columns and "step" in columns and "step" not in headings[columns["step"]].lower():
        del columns["step"]  # A reader's order is not the trial's.
    return columns


def _build_title(header: Header, row_number: int, label: str = "") -> str:
    """Describe a block by its position and the nearest rows of text above it."""
    table = header.table
    preceding = (cells for _, cells in reversed(header.title_rows) if has_text(cells))
    titles = list(takewhile(lambda cells: sum(map(is_number, cells)) < 6, preceding))
    texts = [*map(join_cells, reversed(titles[:MAX_TITLE_ROWS])), join_cells([label])]
    position = f"{'column' if table.is_transposed else 'row'} {row_number}"
    text = " / ".join(filter(None, texts))[-MAX_SKIPPED_TEXT_LENGTH:]
    return f"{text} ({', '.join(filter(None, [table.sheet, position]))})".strip()


def _count_numbers(block: Block) -> int:
    return sum(is_number(cell) for row in block.rows for cell in row.cells)
