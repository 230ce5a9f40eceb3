"""The reported estimate and the warnings, computed together because each depends on the other."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from trials.engine.design.compiled import CompiledDesign
from trials.engine.diagnostics.evidence import compute_curve_evidence
from trials.engine.diagnostics.existence import find_existence_doubts
from trials.engine.diagnostics.statistics import (
    compute_root_flags,
    count_responses,
    find_runs_at_bounds,
)
from trials.engine.estimators.optional_stopping import MIN_OBSERVATIONS_TO_STOP
from trials.engine.history.context import StepContext
from trials.engine.methods.base import Method
from trials.engine.types import Array, Estimate, Mask

OUT_OF_RANGE_CODES = ("root_below_range", "root_above_range")
SLOW_CONVERGENCE_CODES = ("gain_too_small", "stalled")
# For each warning, the warnings that it explains and therefore replaces.
SUPERSEDED_CODES = {
    "direction_doubtful": (*OUT_OF_RANGE_CODES, "estimate_at_bound", *SLOW_CONVERGENCE_CODES),
    **dict.fromkeys(OUT_OF_RANGE_CODES, ("estimate_at_bound", *SLOW_CONVERGENCE_CODES)),
    "estimate_at_bound": SLOW_CONVERGENCE_CODES,
}
# For each warning, the rows of (value, lower, upper) that it makes unreliable.
ALL_ROWS, INTERVAL_ROWS = slice(0, 3), slice(1, 3)
SUPPRESSED_ROWS = {
    **dict.fromkeys(("direction_doubtful", *OUT_OF_RANGE_CODES), ALL_ROWS),
    **dict.fromkeys(SLOW_CONVERGENCE_CODES, INTERVAL_ROWS),
}

# With fewer observations than these, a healthy trial may still be approaching the root.
ONE_OUTCOME_MIN_OBSERVATIONS = 10
ONE_OUTCOME_MIN_COHORTS = 5
AT_BOUND_MIN_OBSERVATIONS = 15
NO_INTERVAL_MIN_OBSERVATIONS = 20
EVIDENCE_MIN_OBSERVATIONS = MIN_OBSERVATIONS_TO_STOP
# Thresholds on the probability, at the root, that all responses are identical.
ONE_OUTCOME_WARNING_P = 0.005
ONE_OUTCOME_NO_ESTIMATE_P = 0.001
# With fewer of either outcome, a binary interval depends mostly on the prior.
MIN_OUTCOME_COUNT_TO_STOP = 2


class DiagnosticResult(NamedTuple):
    estimate: Estimate  # in the lab's unit
    flags: dict[str, Mask]  # by warning code; a code that no run has is omitted
    # The (value, lower, upper) positions of the runs that are near `stop_width` but whose root is
    # not known to exist, and NaN in the others. None if there is no such run.
    unconfirmed_positions: Array | None = None


@np.errstate(all="ignore")  # Many ratios are 0/0 in the first steps, or without noise.
def evaluate_diagnostics(method: Method[Any], state: Any, context: StepContext) -> DiagnosticResult:
    design, count = context.design, context.observation_count
    design_flags = {}
    if design.lacks_interval:
        design_flags["interval_impossible"] = np.ones(context.run_count, np.bool_)
    if count == 0:
        return DiagnosticResult(Estimate(*np.full((3, context.run_count), np.nan)), design_flags)
    if context.history.readings:
        context = context.exclude_outliers(method.find_outliers(state, context))
    positions = _clamp_estimate(np.array(method.estimate(state, context)), design)
    has_one_outcome = None
    if design.is_binary and design.objective.has_target:
        has_one_outcome = apply_outcome_rules(positions, context)

    flags = _collect_flags(method, state, context, positions[0])
    for code in flags.keys() & SUPPRESSED_ROWS.keys():
        positions[SUPPRESSED_ROWS[code], flags[code]] = np.nan
    if has_one_outcome is not None:
        add_fallback_flag(flags, "one_outcome", has_one_outcome)
    unconfirmed_positions = None
    if context.history.outcomes and count >= EVIDENCE_MIN_OBSERVATIONS:
        unconfirmed_positions = _apply_curve_evidence(method, context, positions, flags)
    if context.history.readings and count >= EVIDENCE_MIN_OBSERVATIONS:
        _flag_open_ends(positions, design, flags)
    flags |= design_flags
    value, lower, upper = design.scale.to_level(positions)
    if count >= NO_INTERVAL_MIN_OBSERVATIONS or not method.provides_interval:
        add_fallback_flag(flags, "no_interval", np.isnan(lower + upper))
    if np.count_nonzero(has_outlier := context.has_outlier):
        flags["outlier"] = has_outlier
    return DiagnosticResult(Estimate(value, lower, upper), flags, unconfirmed_positions)


def _clamp_estimate(positions: Array, design: CompiledDesign) -> Array:
    """Clamp in place: the value to the bounds, the interval to one range width beyond them."""
    value, lower, upper = positions
    low, high = design.position_bounds
    value.clip(low, high, out=value)
    lower.clip(2 * low - high, value, out=lower)
    upper.clip(value, 2 * high - low, out=upper)
    return positions


def apply_outcome_rules(positions: Array, context: StepContext) -> Mask | None:
    """Set to NaN what too few of one binary outcome cannot support; return `one_outcome` runs."""
    design, count = context.design, context.observation_count
    response_count = count_responses(design, context.history.moments, count)
    minority_count = np.minimum(response_count, count - response_count)
    if design.stops_on_width:
        too_early = count < MIN_OBSERVATIONS_TO_STOP
        positions[INTERVAL_ROWS, (minority_count < MIN_OUTCOME_COUNT_TO_STOP) | too_early] = np.nan
    if (
        count < ONE_OUTCOME_MIN_OBSERVATIONS
        or context.cohort_count < ONE_OUTCOME_MIN_COHORTS
        or minority_count.all()
    ):
        return None
    rate = design.target_rate
    p_value = np.where(response_count, rate**count, (1 - rate) ** count)
    has_one_outcome: Mask = (minority_count == 0) & (p_value < ONE_OUTCOME_WARNING_P)
    positions[ALL_ROWS, has_one_outcome & (p_value < ONE_OUTCOME_NO_ESTIMATE_P)] = np.nan
    return has_one_outcome


def _apply_curve_evidence(
    method: Method[Any], context: StepContext, positions: Array, flags: dict[str, Mask]
) -> Array | None:
    """Widen or open the intervals that the data do not support, and flag their runs, in place.

    Return `DiagnosticResult.unconfirmed_positions`.
    """
    design, (value, lower, upper) = context.design, positions
    evidence = compute_curve_evidence(context, value)
    if method.approximates_slope:
        half_width = ndtri((1 + design.confidence) / 2) * evidence.rms_error
        np.minimum(lower, value - half_width, out=lower)
        np.maximum(upper, value + half_width, out=upper)
    doubts = find_existence_doubts(design, evidence, positions, method.confirmation_width_factor)
    unconfirmed_positions = None
    if np.count_nonzero(doubts.delays_stop):
        unconfirmed_positions = np.where(doubts.delays_stop, positions, np.nan)
    if np.count_nonzero(open_ends := doubts.open_ends):
        interval = positions[INTERVAL_ROWS]
        np.copyto(interval, [[-np.inf], [np.inf]], where=open_ends & ~np.isnan(interval))
        add_fallback_flag(flags, "no_effect_shown", doubts.lacks_effect)
        add_fallback_flag(flags, "target_may_be_unreachable", open_ends.any(0))
    _clamp_estimate(positions, design)
    return unconfirmed_positions


def _flag_open_ends(positions: Array, design: CompiledDesign, flags: dict[str, Mask]) -> None:
    """Explain the ends of a continuous response's interval that `_clamp_estimate` has limited."""
    low, high = design.position_bounds
    is_open_below, is_open_above = positions[1] <= 2 * low - high, positions[2] >= 2 * high - low
    add_fallback_flag(flags, "no_effect_shown", is_open_below & is_open_above)
    add_fallback_flag(flags, "target_may_be_unreachable", is_open_below | is_open_above)


def _collect_flags(
    method: Method[Any], state: Any, context: StepContext, value: Array
) -> dict[str, Mask]:
    design, count = context.design, context.observation_count
    flags = {}
    if design.objective.has_target:
        can_stall = method.can_stall(context)
        flags = compute_root_flags(design, context.history.moments, count, can_stall=can_stall)
        if count >= AT_BOUND_MIN_OBSERVATIONS:
            flags["estimate_at_bound"] = _find_estimates_at_bound(value, context)
    for code, mask in method.compute_flags(state, context).items():
        flags[code] = flags[code] | mask if code in flags else mask
    return remove_superseded_flags(flags)


def remove_superseded_flags(flags: dict[str, Mask]) -> dict[str, Mask]:
    """Return the warnings that some run has, without those that another one explains."""
    flags = flags.copy()
    for cause, superseded in SUPERSEDED_CODES.items():
        if cause in flags:
            flags |= {code: flags[code] & ~flags[cause] for code in superseded if code in flags}
    return {code: mask for code, mask in flags.items() if np.count_nonzero(mask)}


def _find_estimates_at_bound(value: Array, context: StepContext) -> Mask:
    is_min, is_max = value <= context.design.min_position, value >= context.design.max_position
    if not np.count_nonzero(is_min | is_max):
        return is_min
    at_min, at_max = find_runs_at_bounds(context.history.moments, context.observation_count)
    at_bound: Mask = (is_min & at_min) | (is_max & at_max)
    return at_bound


def add_fallback_flag(flags: dict[str, Mask], code: str, runs: Mask) -> None:
    """Flag those of `runs` that have no other warning."""
    for mask in flags.values():
        runs &= ~mask
    if np.count_nonzero(runs):
        flags[code] = runs
