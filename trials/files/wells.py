"""Microplate geometry: the names of wells, and ranges of them."""

import re
from typing import NamedTuple

from trials.files.errors import quote_text

ROW_LETTERS = "ABCDEFGHIJKLMNOP"
PLATE_SHAPES = {96: (8, 12), 384: (16, 24)}
"""The numbers of rows and columns, by plate size."""

_WELL_PATTERN = re.compile(r"([A-P])[ :_-]?0{0,2}([1-9]|1\d|2[0-4])", re.ASCII)


class Well(NamedTuple):
    """`row` and `column` are 1-based."""

    row: int
    column: int

    def __str__(self) -> str:
        return f"{ROW_LETTERS[self.row - 1]}{self.column}"

    def is_on_plate(self, size: int) -> bool:
        row_count, column_count = PLATE_SHAPES[size]
        return self.row <= row_count and self.column <= column_count


def match_well(text: str) -> Well | None:
    """Return the well that `text` names, as in B7, b07 or B:7."""
    match = _WELL_PATTERN.fullmatch(text.strip().upper())
    return Well(ROW_LETTERS.index(match[1]) + 1, int(match[2])) if match else None


def match_row_letter(text: str) -> int | None:
    letter = text.strip().upper()
    return ROW_LETTERS.index(letter) + 1 if len(letter) == 1 and letter in ROW_LETTERS else None


def parse_well(text: str) -> Well:
    if well := match_well(text):
        return well
    raise ValueError("is not a well from A1 to P24.")


def parse_well_ranges(text: str, size: int) -> list[Well]:
    """Return the wells of `text`, such as 'A2:H11, A12', by row. Blank is the whole plate."""
    wells: set[Well] = set()
    ranges = re.sub(r"\s*[:–-]\s*", ":", text).replace(",", " ").replace(";", " ").split()
    for item in ranges or [f"A1:{Well(*PLATE_SHAPES[size])}"]:
        first, _, last = item.partition(":")
        corners = [
            well
            for name in (first, last or first)
            if (well := match_well(name)) and well.is_on_plate(size)
        ]
        if len(corners) < 2:
            raise ValueError(
                f"{quote_text(item)} is not a well or a range, such as B2:G11, of a "
                f"{size}-well plate"
            )
        (top, bottom), (left, right) = map(sorted, zip(*corners, strict=True))
        wells.update(
            Well(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)
        )
    return sorted(wells)
