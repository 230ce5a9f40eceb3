"""The wording of a confidence interval, whose limits may be missing or beyond the bounds."""

import math

from trials.dashboard.formatting.numbers import (
    append_unit,
    format_estimate,
    format_level,
    format_range,
)
from trials.models import Trial


def format_limits(trial: Trial, lower: float | None, upper: float | None) -> str:
    """Return "" if both limits are None. A limit beyond a bound is named by that bound.

    A curve is extrapolated beyond its bounds, so its limits are shown as they are.
    """
    design = trial.design
    min_level, max_level = (-math.inf, math.inf) if design.objective == "curve" else design.bounds
    width = None if lower is None or upper is None else upper - lower

    def format_limit(limit: float) -> str:
        if min_level <= limit <= max_level:
            return append_unit(format_estimate(design, limit, width), trial.unit)
        side, bound, name = (
            ("below", min_level, "lowest") if limit < min_level else ("above", max_level, "highest")
        )
        return f"{side} {append_unit(format_level(design, bound), trial.unit)}, the {name} level"

    if lower is not None and upper is not None:
        if min_level <= lower and upper <= max_level:
            texts = (format_estimate(design, limit, width) for limit in (lower, upper))
            return append_unit(format_range(*texts), trial.unit)
        if upper < min_level or lower > max_level:
            return format_limit(lower)
        separator = ", to " if lower < min_level else " to "
        return format_limit(lower) + separator + format_limit(upper)
    if lower is not None:
        if lower < min_level:
            return f"from {format_limit(lower)}"
        return format_limit(lower) if lower > max_level else f"above {format_limit(lower)}"
    if upper is not None:
        if upper > max_level:
            return f"up to {format_limit(upper)}"
        return format_limit(upper) if upper < min_level else f"below {format_limit(upper)}"
    return ""
