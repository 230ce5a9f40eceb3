"""Cell parsers. Callers prefix each ValueError message with the field name and the cell's text."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

from trials.engine.validation import MAX_MAGNITUDE
from trials.files.tables import StoredNumber

BOOLEAN_LITERALS = {
    **dict.fromkeys(["1", "yes", "y", "true"], True),
    **dict.fromkeys(["0", "no", "n", "false"], False),
}

_FULL_WIDTH_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_ASCII_TRANSLATION = str.maketrans("−–’\u00a0\u202f\u2009", "--'   ") | _FULL_WIDTH_TO_ASCII
_AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBER_PATTERNS = {
    decimal: re.compile(
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|(?=[{decimal}]\d))"
        rf"(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for decimal, thousands in (".,", ",.")
}
_INTEGER_PATTERN = re.compile(r"(\d{1,15})(?:[.,]0{0,2})?")
_FLOAT_TRANSLATIONS = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


class NumberParser:
    """Parses numbers with either decimal mark; all of `cells` disambiguate 1.234 and 1,234."""

    def __init__(self, cells: Sequence[str], delimiter: str | None) -> None:
        texts = {_normalize_cell(cell) for cell in cells if not isinstance(cell, StoredNumber)}
        unambiguous_texts = [
            text for text in texts if not _AMBIGUOUS_NUMBER_PATTERN.fullmatch(text)
        ]
        observed_marks = {
            mark
            for mark, pattern in _NUMBER_PATTERNS.items()
            if any(mark in text and pattern.fullmatch(text) for text in unambiguous_texts)
        }
        self._observed_mark = observed_marks.pop() if len(observed_marks) == 1 else None
        # If no cell determines the decimal mark, use the one conventional for the delimiter.
        self._default_mark: str | None = "," if delimiter == ";" else "."
        if delimiter not in (",", ";") and any(
            len(text) == 3 and text.isdigit() for text in unambiguous_texts
        ):
            self._default_mark = None  # Next to 750, 1.250 may mean 1250.

    def read(self, cell: str, bounds: tuple[float, float] | None = None) -> float:
        text = _normalize_cell(cell)
        if isinstance(cell, StoredNumber):
            mark = "."
        elif ambiguous_match := _AMBIGUOUS_NUMBER_PATTERN.fullmatch(text):
            mark = self._resolve_decimal_mark(text, ambiguous_match[1], bounds)
        elif _NUMBER_PATTERNS["."].fullmatch(text):
            mark = "."
        elif _NUMBER_PATTERNS[","].fullmatch(text):
            mark = ","
        else:
            raise ValueError("is not a plain number, such as 12.5.")
        number = _parse_float(text, mark)
        if not abs(number) <= MAX_MAGNITUDE:
            raise ValueError(f"is larger than {MAX_MAGNITUDE:g}.")
        return number

    def _resolve_decimal_mark(
        self, text: str, mark: str, bounds: tuple[float, float] | None
    ) -> str:
        if self._observed_mark or mark == self._default_mark:
            return self._observed_mark or mark
        values_by_mark = {mark: _parse_float(text, mark) for mark in _NUMBER_PATTERNS}
        marks_in_bounds = [
            mark
            for mark, value in values_by_mark.items()
            if bounds and bounds[0] <= value <= bounds[1]
        ]
        if len(marks_in_bounds) == 1:
            return marks_in_bounds[0]
        smaller, larger = sorted(values_by_mark.values(), key=abs)
        raise ValueError(
            f"could mean {smaller:g} or {larger:g}. Write {text}0 for the first, "
            f"or {larger:g} for the second."
        )


def normalize_label(cell: str) -> str:
    """Return the lookup key of a mark or word: 'nogo' for 'No-Go', and '1' for '1.0'."""
    text = _normalize_cell(cell).casefold()
    if match := re.fullmatch(r"(\d)(?:[.,]0+)?(?:e[-+]?0+)?", text):
        return match[1]
    return re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])", "", text)


def parse_boolean(cell: str) -> bool:
    label = cell if cell in BOOLEAN_LITERALS else normalize_label(cell)
    if label not in BOOLEAN_LITERALS:
        raise ValueError("is not 0 or 1, yes or no, true or false.")
    return BOOLEAN_LITERALS[label]


def is_number(cell: str) -> bool:
    if isinstance(cell, StoredNumber):
        return not cell.endswith("%")
    text = _normalize_cell(cell)
    return any(pattern.fullmatch(text) for pattern in _NUMBER_PATTERNS.values())


def is_integer(cell: str) -> bool:
    return bool(_INTEGER_PATTERN.fullmatch(_normalize_cell(cell)))


def parse_integer(cell: str) -> int:
    if not (match := _INTEGER_PATTERN.fullmatch(_normalize_cell(cell))):
        raise ValueError("is not a whole number of at most 15 digits.")
    return int(match[1])


def parse_timestamp(cell: str, default_zone: tzinfo) -> datetime:
    try:
        timestamp = datetime.fromisoformat(cell.strip())
        return timestamp.replace(tzinfo=timestamp.tzinfo or default_zone).astimezone(UTC)
    except ValueError, OverflowError:
        raise ValueError("is not an ISO 8601 time, such as 2026-03-01T14:30:00+01:00.") from None


def _normalize_cell(cell: str) -> str:
    return (cell if cell.isascii() else cell.translate(_ASCII_TRANSLATION)).strip()


def _parse_float(text: str, decimal_mark: str) -> float:
    return float(text.translate(_FLOAT_TRANSLATIONS[decimal_mark]))
