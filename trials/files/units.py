"""Find the unit that a file declares for its levels, and require it to be the trial's."""

import re
from decimal import Decimal
from itertools import product
from unicodedata import normalize

from trials.files.errors import quote_text, quote_values
from trials.files.headings import get_heading_unit, is_unit
from trials.files.rows import SourceRow

MICRO_PREFIXES = ("\u00b5", "\u03bc", "u", "mc")
PREFIX_EXPONENTS = {
    **{"f": -15, "p": -12, "n": -9, "m": -3, "c": -2, "d": -1, "": 0},
    **{"h": 2, "k": 3, "K": 3, "M": 6, "G": 9, **dict.fromkeys(MICRO_PREFIXES, -6)},
}
MAX_UNIT_PARTS = 4

_SUFFIX_PATTERN = re.compile(r"[-+]?[\d.,]+\s*(\D.*)")


def extract_level_unit(rows: list[SourceRow], units_row_unit: str, trial_unit: str) -> str:
    """Return the file's unit, or "" if it declares none, and remove it from the level cells."""
    header = rows[0].header
    column_units = dict.fromkeys(
        row.parse_text("unit").strip() for row in rows if row.get_cell("unit")
    )
    declared = [get_heading_unit(header.get_heading("level")), units_row_unit, *column_units]
    units = [unit for unit in [*declared, _find_shared_suffix(rows, "level")] if unit]
    if not all(_are_equivalent(unit, units[0]) for unit in units):
        raise header.create_error(
            "mixed_units",
            f"The file gives its levels in several units: {quote_values(dict.fromkeys(units))}. "
            "Convert them to one.",
        )
    for unit in dict.fromkeys(units or [trial_unit]):
        _remove_suffix(rows, "level", unit)
    return units[0] if units else ""


def remove_response_unit(rows: list[SourceRow]) -> None:
    heading_unit = get_heading_unit(rows[0].header.get_heading("response"))
    _remove_suffix(rows, "response", _find_shared_suffix(rows, "response") or heading_unit)


def validate_unit(rows: list[SourceRow], file_unit: str, trial_unit: str) -> None:
    if not file_unit or not trial_unit or _are_equivalent(file_unit, trial_unit):
        return
    exponents = sorted(_get_exponents(file_unit, trial_unit), key=abs)
    factors = [f"{Decimal(10) ** exponent:f}" for exponent in exponents]
    cause = (
        f"The file gives its levels in {quote_text(file_unit)}, but the trial's unit is "
        f"{quote_text(trial_unit)}."
    )
    if factors:
        cause += f" The factor that converts them is {' or '.join(factors)}."
    raise rows[0].header.create_error(
        "unit_mismatch",
        cause,
        option="level_factor",
        choices=factors,
        remedy="Set level_factor to multiply the levels, or to 1 to read them as written.",
    )


def _find_shared_suffix(rows: list[SourceRow], field: str) -> str:
    """Return the unit that follows every number other than 0, such as '%', or else ""."""
    suffixes = set()
    for row in rows:
        if (cell := row.get_cell(field).strip()) not in ("", "0"):
            match = _SUFFIX_PATTERN.fullmatch(cell)
            suffixes.add(match[1].strip() if match else "")
            if not match or len(suffixes) > 1:
                return ""
    return next(filter(is_unit, suffixes), "")


def _remove_suffix(rows: list[SourceRow], field: str, unit: str) -> None:
    """Remove `unit` from the end of each `field` cell, in place: '5 mg' becomes '5 '."""
    if not re.match(r"[^\d\s.,]", unit):  # It could be part of a number.
        return
    index = rows[0].header.column_indices[field]
    micro_spellings = (re.sub("[\u00b5\u03bc]|^u", micro, unit) for micro in MICRO_PREFIXES)
    for spelling in dict.fromkeys([unit, *micro_spellings]):
        for row in rows:
            if (cell := row.get_cell_at(index)).rstrip().endswith(spelling):
                row.cells[index] = type(cell)(cell.rstrip().removesuffix(spelling))


def _are_equivalent(source_unit: str, target_unit: str) -> bool:
    return source_unit == target_unit or 0 in _get_exponents(source_unit, target_unit)


def _get_exponents(source_unit: str, target_unit: str) -> set[int]:
    """Return the base-10 exponents of the conversion factor: {3} from mg/kg to µg/kg.

    The set is empty unless the units differ only by SI prefixes. In an uppercase `source_unit`,
    M may be mega or milli, which gives two exponents.
    """
    exponents = set()
    for spelling in {source_unit, source_unit.lower() if source_unit.isupper() else source_unit}:
        source_parts, target_parts = (
            re.split(r" per |[/ ]+", normalize("NFKC", unit), maxsplit=MAX_UNIT_PARTS - 1)
            for unit in (spelling, target_unit)
        )
        if len(source_parts) == len(target_parts):
            for numerator, *denominators in product(
                *map(_get_exponent_differences, source_parts, target_parts, strict=True)
            ):
                exponents.add(numerator - sum(denominators))
    return exponents


def _get_exponent_differences(source_unit: str, target_unit: str) -> set[int]:
    return {
        exponent - target_exponent
        for (exponent, base), (target_exponent, target_base) in product(
            _parse_prefixes(source_unit), _parse_prefixes(target_unit)
        )
        if base == target_base
    }


def _parse_prefixes(unit: str) -> list[tuple[int, str]]:
    return [
        (exponent, unit.removeprefix(prefix).casefold())
        for prefix, exponent in PREFIX_EXPONENTS.items()
        if unit.startswith(prefix) and unit != prefix
    ]
