"""The warnings of a binary curve, and its estimates with the intervals that they leave open.

Residuals are measured from the rate at the midpoint, so the tests of a root apply to the midpoint.
"""

from typing import NamedTuple, cast

import numpy as np

from trials.engine.design.objectives import CurveObjective
from trials.engine.diagnostics.evidence import compute_curve_evidence
from trials.engine.diagnostics.existence import find_existence_doubts
from trials.engine.diagnostics.rules import (
    EVIDENCE_MIN_OBSERVATIONS,
    add_fallback_flag,
    apply_outcome_rules,
    remove_superseded_flags,
)
from trials.engine.diagnostics.statistics import compute_root_flags
from trials.engine.estimators.binary_curve import estimates
from trials.engine.estimators.binary_curve.plateaus import find_runs_with_plateau
from trials.engine.estimators.binary_curve.tracker import CurveTracker
from trials.engine.history.context import StepContext
from trials.engine.types import Array, Estimate, Mask


class CurveReport(NamedTuple):
    fraction: float  # of the increasing curve, at the design's target
    positions: Array  # the (value, lower, upper) rows at `fraction`
    is_undefined: Mask  # (value, lower, upper) × runs
    open_ends: Mask  # (lower, upper) × runs
    flags: dict[str, Mask]


def compute_flags(tracker: CurveTracker, context: StepContext) -> dict[str, Mask]:
    return _get_report(tracker, context).flags


def estimate_quantile(tracker: CurveTracker, context: StepContext, fraction: float) -> Estimate:
    """An open end is at least one range width beyond the bound, as for a root."""
    report, low, high = _get_report(tracker, context), *context.design.position_bounds
    rows = report.positions
    if fraction != report.fraction:
        rows = estimates.estimate_position(tracker, context, fraction)
    value, lower, upper = np.where(report.is_undefined, np.nan, rows)
    return Estimate(
        value,
        np.where(report.open_ends[0], np.minimum(lower, 2 * low - high), lower),
        np.where(report.open_ends[1], np.maximum(upper, 2 * high - low), upper),
    )


def estimate_shape(tracker: CurveTracker, context: StepContext) -> dict[str, Estimate]:
    report, rows = _get_report(tracker, context), estimates.estimate_spread(tracker, context)
    rows[2, report.open_ends.any(axis=0)] = estimates.CURVE_PRIOR.spread_range[1]
    return {"spread": Estimate(*np.where(report.is_undefined, np.nan, rows))}


def _get_report(tracker: CurveTracker, context: StepContext) -> CurveReport:
    if "curve_report" not in context.cache:
        context.cache["curve_report"] = _build_report(tracker, context)
    return cast(CurveReport, context.cache["curve_report"])


def _build_report(tracker: CurveTracker, context: StepContext) -> CurveReport:
    design, count = context.design, context.observation_count
    fraction = design.objective.mirror_rate(cast(CurveObjective, design.objective).fraction)
    positions = estimates.estimate_position(tracker, context, fraction)
    flags = compute_root_flags(design, context.history.moments, count, can_stall=False)
    if "root_below_range" in flags:  # A range may cover only the tail that has the target.
        flags["root_below_range"] &= positions[0] < design.min_position
        flags["root_above_range"] &= positions[0] > design.max_position
    flags = remove_superseded_flags(flags)
    if (has_one_outcome := apply_outcome_rules(positions, context)) is not None:
        add_fallback_flag(flags, "one_outcome", has_one_outcome)
    open_ends = np.zeros((2, context.run_count), np.bool_)
    if count >= EVIDENCE_MIN_OBSERVATIONS:
        midpoint = positions[0]
        if fraction != 0.5:
            midpoint = estimates.estimate_position(tracker, context, 0.5)[0]
        evidence = compute_curve_evidence(context, midpoint)
        doubts = find_existence_doubts(design, evidence, positions)
        open_ends = doubts.open_ends
        add_fallback_flag(flags, "no_effect_shown", doubts.lacks_effect)
        add_fallback_flag(flags, "target_may_be_unreachable", open_ends.any(axis=0))
    has_plateau = find_runs_with_plateau(tracker, context)
    has_plateau &= estimates.get_control_rates(context) == 0  # The estimate allows for theirs.
    add_fallback_flag(flags, "plateau_doubtful", has_plateau)
    return CurveReport(fraction, positions, np.isnan(positions), open_ends, flags)
