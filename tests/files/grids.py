"""Plate reader grids whose readings identify their wells."""

from trials.files.wells import PLATE_SHAPES, ROW_LETTERS


def get_reading(row, column):
    return round(row / 10 + column / 1000, 3)


def build_grid(size=96, offset=0):
    row_count, column_count = PLATE_SHAPES[size]
    columns = range(1, column_count + 1)
    rows = [
        [ROW_LETTERS[row - 1], *(get_reading(row, column) + offset for column in columns)]
        for row in range(1, row_count + 1)
    ]
    return [["", *columns], *rows]


def join_rows(rows, delimiter=","):
    return "\n".join(delimiter.join(map(str, row)) for row in rows)
