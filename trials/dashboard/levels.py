"""Display precision of levels, and rounding of advised levels for manual dosing."""

import math

from trials.engine import Design
from trials.engine.decision.move_limits import get_allowed_range
from trials.engine.methods.sensitivity.up_and_down import UpAndDown
from trials.engine.validation import MIN_MAGNITUDE
from trials.models import Trial
from trials.services.trials.advice import refresh_advice
from trials.services.trials.history import get_last_valid_step

MIN_DISPLAY_STEPS = 500  # The last displayed digit is worth at most range / MIN_DISPLAY_STEPS.
EXTRA_DECIMALS = 2
MAX_ROUNDING_FRACTION = 0.25  # The largest rounding error, as a fraction of the advised move.


def get_display_decimals(design: Design, level: float) -> int:
    """Return the number of decimals to display; negative for tens, hundreds and so on."""
    low, high = design.bounds
    resolution = (high - low) / MIN_DISPLAY_STEPS
    if design.scale == "log":
        resolution = min(resolution, max(level or low, MIN_MAGNITUDE) / 100)
    return -math.floor(math.log10(resolution))


def has_discrete_levels(design: Design) -> bool:
    """Return whether the design restricts levels to a set that rounding would leave."""
    is_staircase = isinstance(design.method, UpAndDown) and design.scale == "linear"
    return is_staircase or design.resolution is not None or bool(design.levels or design.ladder)


def round_advice(design: Design, advice: float, last_level: float | None) -> float:
    """Round `advice` to the level that is displayed and then recorded as given.

    The result respects the bounds and move limits. Small moves get extra decimals, because
    rounding them to zero would stall the trial. Up-and-down levels are not rounded: each is
    computed from the previous level, so rounding errors would accumulate.
    """
    is_staircase = isinstance(design.method, UpAndDown)
    if is_staircase or has_discrete_levels(design) or advice in (design.start, *design.bounds):
        return advice
    low, high = map(_remove_float_error, get_allowed_range(design, last_level))
    min_decimals, rounded = get_display_decimals(design, advice), advice
    for decimal_count in range(min_decimals, min_decimals + EXTRA_DECIMALS + 1):
        nearest = round(advice, decimal_count)
        second_nearest = round(
            nearest + math.copysign(10.0**-decimal_count, advice - nearest), decimal_count
        )
        rounded = next(
            (level for level in (nearest, second_nearest) if low <= level <= high), rounded
        )
        if last_level is None or abs(rounded - advice) <= MAX_ROUNDING_FRACTION * abs(
            advice - last_level
        ):
            break
    return rounded


def is_deviation(design: Design, advised_level: float | None, given_level: float) -> bool:
    """Return whether `given_level` differs from `advised_level` by more than rounding error.

    A control is never advised, and is no deviation.
    """
    if advised_level is None or advised_level == given_level or design.is_control(given_level):
        return False
    return has_discrete_levels(design) or abs(
        given_level - advised_level
    ) >= 10.0 ** -get_display_decimals(design, advised_level)


def get_rounded_next_level(trial: Trial) -> float | None:
    refresh_advice(trial)
    if trial.next_level is None:
        return None
    last_level = get_last_valid_step(trial)
    return round_advice(trial.design, trial.next_level, last_level.level if last_level else None)


def _remove_float_error(level: float) -> float:
    """Round to 15 digits, so that 0.7 + 0.1 allows 0.8 despite floating-point error."""
    return float(f"{level:.15g}")
