"""Find the grids of wells in a plate reader's export."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import batched, groupby, takewhile
from typing import NamedTuple

from trials.files.cells import is_number
from trials.files.errors import UnreadableFileError
from trials.files.tables import NumberedRow, has_text
from trials.files.wells import PLATE_SHAPES, Well, match_row_letter

ROW_COUNTS = {columns: rows for rows, columns in PLATE_SHAPES.values()}
"""By a full plate's number of columns."""
MAX_COLUMN_NUMBER = max(ROW_COUNTS)


class GridCell(NamedTuple):
    row_number: int
    well: Well
    text: str


class Grid(NamedTuple):
    first_row_number: int
    label: str
    """The name of the read, if it is written beside the rows."""
    cells: list[GridCell]


class _Columns(NamedTuple):
    start: int
    """The index of the first cell."""
    numbers: range

    @property
    def stop(self) -> int:
        return self.start + len(self.numbers)

    def read_row(self, row: NumberedRow, plate_row: int) -> Iterator[GridCell]:
        row_number, cells = row
        for index, number in enumerate(self.numbers, self.start):
            yield GridCell(row_number, Well(plate_row, number), _get_cell(cells, index))

    def get_letter(self, cells: list[str]) -> int | None:
        """Return the nearest row letter to the left. A temperature may lie between."""
        return next(filter(None, map(match_row_letter, reversed(cells[: self.start]))), None)


def find_grids(rows: list[NumberedRow]) -> list[Grid]:
    """Return the grids under rows of column numbers or, if there are none, the unnumbered ones."""
    headers = {index: runs for index, (_, cells) in enumerate(rows) if (runs := _find_runs(cells))}
    grids: list[Grid] = []
    for index, end in zip(headers, [*headers, len(rows)][1:], strict=True):
        body = rows[index + 1 : end]
        for columns in headers[index]:
            grids += _read_lettered_grids(rows[index], body, columns) or _read_unlettered_grids(
                rows[index], body, columns
            )
    return grids or list(_find_unnumbered_grids(rows))


def _find_runs(cells: list[str]) -> list[_Columns]:
    """Return the runs of consecutive column numbers. A row with a row letter has none."""
    numbers = [(i, number) for i, cell in enumerate(cells) if (number := _match_integer(cell))]
    runs = []
    for _, group in groupby(enumerate(numbers), lambda x: (x[1][0] - x[0], x[1][1] - x[0])):
        (start, first), *others = (pair for _, pair in group)
        columns = _Columns(start, range(first, first + len(others) + 1))
        is_in_range = first > 0 and columns.numbers[-1] <= MAX_COLUMN_NUMBER
        if others and is_in_range and not columns.get_letter(cells):
            runs.append(columns)
    has_readings = sum(map(is_number, cells)) > sum(len(run.numbers) + 1 for run in runs)
    return [] if has_readings else runs


def _match_integer(cell: str) -> int | None:
    """A column number may have its column's number format, as in 1.000 or 1.00E+00."""
    with suppress(ValueError):
        if (number := float(cell.replace(",", "."))).is_integer():
            return int(number)
    return None


def _read_lettered_grids(
    header: NumberedRow, body: list[NumberedRow], columns: _Columns
) -> list[Grid]:
    """Return a grid for each read. A row letter may have several rows, one for each read."""
    reads: dict[int, list[tuple[int, NumberedRow]]] = defaultdict(list)
    read_counts: Counter[int] = Counter()
    letter, is_interrupted = None, False
    for row in body:
        cells = row[1]
        if not has_text(cells):
            continue
        is_next_read = not has_text(cells[: columns.start]) and _get_cell(cells, columns.stop)
        letter = columns.get_letter(cells) or (letter if is_next_read else None)
        # After other text, only a row of readings continues the grid or starts another read.
        if letter and is_interrupted:
            has_readings = any(map(is_number, cells[columns.start + 1 : columns.stop]))
            letter = (
                letter if has_readings and letter <= max(read_counts, default=letter) + 1 else None
            )
        if letter is None:
            is_interrupted = True
            continue
        reads[read_counts[letter]].append((letter, row))
        read_counts[letter] += 1
    return [_build_grid(header, read, columns) for read in reads.values()]


def _read_unlettered_grids(
    header: NumberedRow, body: list[NumberedRow], columns: _Columns
) -> list[Grid]:
    """Rows without letters are identified by position, so all of them must be present."""
    row_count = ROW_COUNTS.get(len(columns.numbers))
    if row_count is None:
        return []

    def is_in_grid(row: NumberedRow) -> bool:
        cells = row[1]
        is_labelled = any(cell.strip()[:1].isalpha() for cell in cells[: columns.start])
        return not is_labelled and (len(cells) > columns.start + 1 or not has_text(cells))

    body = list(takewhile(is_in_grid, body))
    filled = [row for row in body if has_text(row[1])]
    if len(filled) % row_count:
        leading = body[:row_count]
        has_all_rows = sum(len(cells) >= columns.stop for _, cells in leading) == row_count
        if not has_all_rows or filled[-1][0] > leading[-1][0]:
            raise UnreadableFileError(
                "grid_incomplete",
                f"Row {header[0]}: The grid has {len(filled)} rows with no row letters; expected "
                f"{row_count}. Add a column of row letters.",
                header[0],
            )
        filled = leading
    return [
        _build_grid(header, list(enumerate(batch, start=1)), columns)
        for batch in batched(filled, row_count, strict=True)
    ]


def _find_unnumbered_grids(rows: list[NumberedRow]) -> Iterator[Grid]:
    """Yield each run of rows that has exactly the shape of a plate."""
    filled = [row for row in rows if has_text(row[1])]
    for is_readings, group in groupby(filled, lambda row: _has_readings(row[1])):
        run = list(group)
        if not is_readings:
            continue
        used = [i for _, cells in run for i, cell in enumerate(cells) if cell.strip()]
        start = min(used)
        letters = [match_row_letter(_get_cell(cells, start)) for _, cells in run]
        start += all(letters)
        columns = _Columns(start, range(1, max(used) - start + 2))
        row_count = ROW_COUNTS.get(len(columns.numbers))
        if row_count and len(run) % row_count == 0:
            for batch in batched(run, row_count, strict=True):
                read = [(columns.get_letter(row[1]) or i, row) for i, row in enumerate(batch, 1)]
                yield _build_grid((batch[0][0], []), read, columns)


def _has_readings(cells: list[str]) -> bool:
    return sum(is_number(cell) for cell in cells) >= min(ROW_COUNTS) / 2


def _build_grid(
    header: NumberedRow, read: list[tuple[int, NumberedRow]], columns: _Columns
) -> Grid:
    """Reject cells beyond the header, unless every row has the same label there."""
    labels = [tuple(filter(str.strip, cells[columns.stop :])) for _, (_, cells) in read]
    if not has_text(header[1][columns.stop :]) and len(set(labels)) > 1:
        row_number = read[labels.index(max(labels, key=len))][1][0]
        raise UnreadableFileError(
            "too_many_cells",
            f"Row {row_number}: The row has more cells than the grid has column numbers. Remove "
            "them, or put quotation marks around any number with a decimal comma.",
            row_number,
        )
    label = " ".join(labels[0]) if len(set(labels)) == 1 else ""
    cells = [cell for plate_row, row in read for cell in columns.read_row(row, plate_row)]
    return Grid(header[0], label, cells)


def _get_cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""
