"""The constraints between a design's fields. Each violation has a stable error code."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trials.engine.design.level_sets import INDEX_TOLERANCE, MAX_LISTED_LEVELS
from trials.engine.design.objectives import get_objective
from trials.engine.validation import MIN_MAGNITUDE, validate_binary_target

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

MIN_BINARY_TARGET = 1e-6
MIN_RATE_SPAN = 0.05  # between the plateaus of a binary curve
# The smallest range or resolution, relative to the larger bound, that float64 resolves reliably.
MIN_RELATIVE_GAP = 1e-9


class Violation(NamedTuple):
    field: str
    code: str
    message: str
    context: dict[str, Any]


def find_violations(design: Design) -> list[Violation]:
    # Each group of level checks assumes that the previous group passed.
    level_violations = (
        list(_check_range(design)) or list(_check_level_set(design)) or _check_move_limits(design)
    )
    target_violations = list(_check_rates(design)) or _check_target(design)
    violations = [*_check_method(design), *target_violations, *level_violations]
    return violations or list(_check_objective(design)) or list(_check_method_options(design))


def create_violation(field: str, code: str, template: str, **context: Any) -> Violation:
    return Violation(field, code, template.format(field=field, **context), context)


def _check_method(design: Design) -> Iterator[Violation]:
    method = design.method
    if design.response not in method.response_types:
        yield create_violation(
            "method",
            "response_type_unsupported",
            "Method '{method}' requires a {expected} response.",
            method=method.name,
            expected=method.response_types[0],
        )
    if design.stop_width is not None and not method.provides_interval:
        yield create_violation(
            "stop_width",
            "interval_unavailable",
            "stop_width requires an interval, and method '{method}' provides none.",
            method=method.name,
        )
    if method.requires_levels and design.levels is None:
        template = "levels is required for method '{method}'."
        yield create_violation("levels", "levels_required", template, method=method.name)
    if method.fixed_cohort_size not in (None, design.cohort_size):
        yield create_violation(
            "cohort_size",
            "cohort_size_unsupported",
            "cohort_size must be {expected} for method '{method}'.",
            method=method.name,
            expected=method.fixed_cohort_size,
        )
    if method.requires_level_set() and design.resolution is None and design.levels is None:
        yield create_violation(
            "method",
            "level_set_required",
            "Method '{method}' requires its step option, or a design with resolution or levels.",
            method=method.name,
        )


def _check_objective(design: Design) -> Iterator[Violation]:
    method = design.method
    if design.objective not in method.objectives:
        yield create_violation(
            "objective",
            "objective_unsupported",
            "Method '{method}' does not support the objective '{objective}'.",
            method=method.name,
            objective=design.objective,
        )
    elif design.objective != "mtd":
        if design.follow_up_days is not None:
            template = "follow_up_days requires the objective 'mtd'."
            yield create_violation("follow_up_days", "follow_up_requires_mtd", template)
    elif design.max_reversals is not None:
        template = "max_reversals does not apply to the objective 'mtd'."
        yield create_violation("max_reversals", "reversals_with_mtd", template)
    elif (design.response, design.direction) != ("binary", "increasing"):
        template = "The objective 'mtd' requires a binary response and an increasing direction."
        yield create_violation("objective", "mtd_requires_toxicity", template)
    elif design.levels is not None:
        return
    elif design.max_increase is None:
        template = "max_increase is required for the objective 'mtd', unless levels is given."
        yield create_violation("max_increase", "max_increase_required", template)
    elif len(design.ladder or ()) > MAX_LISTED_LEVELS:
        yield create_violation(
            "max_increase"
            if design.max_increase <= (design.max_decrease or math.inf)
            else "max_decrease",
            "ladder_too_long",
            "{field} must divide the range into at most {maximum} levels.",
            maximum=MAX_LISTED_LEVELS,
        )


def _check_method_options(design: Design) -> Iterator[Violation]:
    for option, requirement in design.method.check_options(design):
        template = "{option} must be {requirement}."
        yield create_violation(
            "method", "method_option_invalid", template, option=option, requirement=requirement
        )


def _check_rates(design: Design) -> Iterator[Violation]:
    bottom, top = design.rate_bounds
    if design.response != "binary":
        for field in ("guess_rate", "lapse_rate"):
            if getattr(design, field):
                template = "{field} requires a binary response."
                yield create_violation(field, "rate_requires_binary", template)
    elif top - bottom < MIN_RATE_SPAN:
        yield create_violation(
            "guess_rate" if design.lapse_rate is None else "lapse_rate",
            "rates_too_large",
            "guess_rate + lapse_rate must be at most {maximum:g}; got {total:g}.",
            maximum=1 - MIN_RATE_SPAN,
            total=1 - (top - bottom),
        )


def _check_target(design: Design) -> Iterator[Violation]:
    if not get_objective(design).has_target:
        return
    if design.target is None:
        template = "target is required for method '{method}'."
        yield create_violation("target", "target_required", template, method=design.method.name)
    elif design.objective == "curve":
        try:
            validate_curve_target(design.target)
        except ValueError as error:
            yield Violation("target", "target_not_probability", str(error), {})
    elif design.response == "binary":
        try:
            validate_binary_target(design.target, MIN_BINARY_TARGET)
        except ValueError as error:
            yield Violation("target", "target_not_probability", str(error), {})
        else:
            yield from _check_target_between_plateaus(design, design.target)


def validate_curve_target(target: float) -> None:
    if not MIN_BINARY_TARGET <= target <= 1 - MIN_BINARY_TARGET:
        raise ValueError(
            f"With the objective 'curve', target must be a fraction from {MIN_BINARY_TARGET:g} to "
            f"{1 - MIN_BINARY_TARGET:g}; got {target:g}."
        )


def _check_target_between_plateaus(design: Design, target: float) -> Iterator[Violation]:
    bottom, top = design.rate_bounds
    if min(target - bottom, top - target) < MIN_BINARY_TARGET / 2:
        yield create_violation(
            "target",
            "target_beyond_plateau",
            "target must be between guess_rate and 1 - lapse_rate, {bottom:g} and {top:g}; "
            "got {target:g}.",
            bottom=bottom,
            top=top,
            target=target,
        )


def _check_range(design: Design) -> Iterator[Violation]:
    levels = design.levels
    if levels is not None and len(levels) < 2:
        template = "levels must have at least 2 distinct values; got {count}."
        yield create_violation("levels", "too_few_levels", template, count=len(levels))
        return
    low, high = design.bounds
    bounds = {"min_level": low, "max_level": high}
    if math.isnan(low) or math.isnan(high):
        for field in bounds:
            if getattr(design, field) is None:
                template = "{field} is required unless levels is given."
                yield create_violation(field, "bound_required", template)
    elif levels is not None and (levels[0] < low or levels[-1] > high):
        template = "levels must be within the bounds, {min_level:g} to {max_level:g}."
        yield create_violation("levels", "levels_out_of_bounds", template, **bounds)
    elif design.scale == "log" and low < MIN_MAGNITUDE:
        yield create_violation(
            "levels" if design.min_level is None else "min_level",
            "log_scale_not_positive",
            "{field} must be greater than 0 on a log scale; got {min_level:g}.",
            min_level=low,
        )
    elif high <= low:
        template = "max_level must be greater than min_level ({min_level:g}); got {max_level:g}."
        yield create_violation("max_level", "bounds_reversed", template, **bounds)
    elif high - low < (min_gap := _compute_min_gap(design)):
        yield create_violation(
            "max_level" if levels is None else "levels",
            "range_too_narrow",
            "max_level - min_level must be at least {minimum:g}; got {width:g}.",
            minimum=min_gap,
            width=high - low,
        )
    elif design.start is not None and not low <= design.start <= high:
        template = "start must be within the bounds, {min_level:g} to {max_level:g}; got {start:g}."
        yield create_violation(
            "start", "start_out_of_bounds", template, start=design.start, **bounds
        )


def _check_level_set(design: Design) -> Iterator[Violation]:
    resolution, min_gap = design.resolution, _compute_min_gap(design)
    if resolution is not None and design.levels is not None:
        template = "resolution and levels are mutually exclusive."
        yield create_violation("resolution", "resolution_with_levels", template)
    elif resolution is not None and resolution < min_gap:
        yield create_violation(
            "resolution",
            "resolution_too_fine",
            "resolution must be at least {minimum:g} for these bounds; got {resolution:g}.",
            minimum=min_gap,
            resolution=resolution,
        )
    elif (level_set := design.get_declared_level_set()) is None:
        return
    elif level_set.last_index <= level_set.first_index:
        template = "At least 2 multiples of resolution ({resolution:g}) must be within the bounds."
        yield create_violation(
            "resolution", "resolution_too_coarse", template, resolution=resolution
        )
    elif design.start is not None:
        nearest = level_set.round_nearest(np.array([design.start])).item()
        if abs(nearest - design.start) > min_gap:
            template = "start must be an allowed level; the nearest is {nearest:.12g}."
            yield create_violation("start", "start_not_allowed", template, nearest=nearest)


def _check_move_limits(design: Design) -> Iterator[Violation]:
    log, level_set = design.scale == "log", design.get_declared_level_set()
    for field in ("max_increase", "max_decrease"):
        if (limit := getattr(design, field)) is None:
            continue
        if log and limit <= 1:
            template = "{field} must be a factor greater than 1 on a log scale; got {limit:g}."
            yield create_violation(field, "move_limit_not_factor", template, limit=limit)
        elif level_set is not None:
            low, high = level_set.get_widest_gap()
            required, allowed = (high / low - 1, limit - 1) if log else (high - low, limit)
            if allowed < required * (1 - INDEX_TOLERANCE / 2):
                template = "{field} is too small to move between the levels {low:g} and {high:g}."
                yield create_violation(field, "move_limit_too_small", template, low=low, high=high)


def _compute_min_gap(design: Design) -> float:
    return max(MIN_RELATIVE_GAP * max(map(abs, design.bounds)), MIN_MAGNITUDE)
