"""Formatting of numbers, levels and durations."""

import math
from decimal import Decimal

from trials.dashboard.levels import EXTRA_DECIMALS, get_display_decimals, has_discrete_levels
from trials.engine import Design

MISSING_VALUE = "–"
MIN_FIXED_NOTATION, MAX_FIXED_NOTATION = (
    1e-4,
    1e7,
)  # Magnitudes outside this range may use scientific notation.
MAX_TYPED_DIGITS = 6  # A level with at most this many digits is assumed typed, and is not rounded.


def format_number(value: float, digits: int = 15) -> str:
    """Format to `digits` significant digits, with an exponent only for extreme magnitudes."""
    text = f"{value + 0.0:.{digits}g}"  # Adding 0.0 converts -0.0 to 0.0.
    if "e" not in text and abs(value) < MAX_FIXED_NOTATION:
        return text
    fixed = f"{Decimal(text):f}"
    return (
        fixed
        if MIN_FIXED_NOTATION <= abs(value) < MAX_FIXED_NOTATION
        else min(fixed, _format_scientific(text), key=len)
    )


def format_range(low: str, high: str) -> str:
    """Format a range with both limits in the same notation."""
    if "e" in low + high:
        low, high = _format_scientific(low), _format_scientific(high)
    return f"{low} to {high}"


def format_rounded(value: float | None, digits: int = 3) -> str:
    return MISSING_VALUE if value is None else format_number(value, digits)


def format_percent(fraction: float | None, digits: int = 3) -> str:
    return MISSING_VALUE if fraction is None else f"{format_number(100 * fraction, digits)}%"


def append_unit(text: str, unit: str) -> str:
    return f"{text} {unit}" if unit else text


def format_level(design: Design, level: float) -> str:
    """Format a typed or listed level exactly, and any other at display precision."""
    if design.objective == "mtd":  # A rounded dose could exceed the safety ceiling.
        return format_number(level)
    decimal_count = get_display_decimals(design, level)
    is_typed = level in (
        round(level, decimal_count + EXTRA_DECIMALS),
        float(f"{level:.{MAX_TYPED_DIGITS}g}"),
    )
    is_listed = has_discrete_levels(design) and level == float(f"{level:.12g}")
    return format_number(level if is_typed or is_listed else round(level, decimal_count))


def format_estimate(design: Design, value: float, width: float | None = None) -> str:
    """Format `value` with enough decimals to distinguish the limits of an interval of `width`."""
    if value in (design.ladder or ()):
        return format_number(value)
    decimal_count = get_display_decimals(design, value)
    if width:
        decimal_count = min(
            max(decimal_count, 1 - math.floor(math.log10(width))), decimal_count + MAX_TYPED_DIGITS
        )
    rounded = round(value, decimal_count) + 0.0
    if 0 < decimal_count < 10 and "e" not in format_number(rounded):
        return f"{rounded:.{decimal_count}f}"
    return format_number(rounded, 12)


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _format_scientific(text: str) -> str:
    return f"{Decimal(text).normalize():e}".replace("e+", "e").removesuffix("e0")
