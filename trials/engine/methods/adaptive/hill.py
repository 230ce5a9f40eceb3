"""`adaptive` for the objective `curve` with a continuous response.

The state is the readings, controls included. Recording one only stores it: the posterior is
computed when an estimate is requested, once for each step.
"""

from typing import NamedTuple, cast

import numpy as np
from scipy.special import stdtr

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.objectives import CurveObjective
from trials.engine.estimators.hill.pilot import Pilot, compute_pilot
from trials.engine.estimators.hill.posterior import HillPosterior, group_rows
from trials.engine.estimators.hill.regression import (
    MIN_TESTED_ROWS,
    PARAMETER_COUNT,
    fit_hill_curve,
)
from trials.engine.estimators.hill.sample import (
    CONTROL_POSITION,
    Rows,
    Sample,
    compute_running_medians,
    sort_readings,
)
from trials.engine.estimators.optional_stopping import MIN_OBSERVATIONS_TO_STOP, get_widening_factor
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.history.readings import (
    Outliers,
    Readings,
    count_archived_rows,
    count_window_rows,
)
from trials.engine.methods.adaptive.hill_allocation import allocate_wells, spread_evenly
from trials.engine.methods.base import BatchObservation, MethodCost, StepDiagnostics
from trials.engine.types import Array, Estimate, Mask

CITATION = (
    "an adaptive Bayesian design for the four-parameter logistic curve, which divides the "
    "observations between its plateaus and its slope"
)
RULE_SUMMARY = (
    "Half of the observations measure the two plateaus, at the ends of the range. The others are "
    "on the slope of the curve, around the estimate."
)
# At this cost, a study of more than a few steps uses a quarter of the batch size.
COST = MethodCost(nanoseconds=12_000, batch_size=2048)
CAPACITY = 2048  # readings kept one by one: the largest plate, and 512 before it
ARCHIVED_GROUP_COUNT = 128
MIN_PILOT_READINGS, MIN_ESTIMATE_READINGS = 5, PARAMETER_COUNT + 2
# An effect is shown at this one-sided p-value over the square root of the number of readings, which
# allows for the search over shapes. With `stop_width`, one false result at any step ends the trial.
EFFECT_P, EFFECT_P_TO_STOP = 0.005, 0.0001
# A plateau is not reached if, with PLATEAU_DOUBT or more, the outermost level is farther from it
# than this fraction of the curve. With controls, the curve need only be seen to approach it.
MAX_PLATEAU_GAP, MAX_PLATEAU_GAP_WITH_CONTROLS, PLATEAU_DOUBT = 0.2, 0.85, 0.05


class HillState(NamedTuple):
    readings: Readings  # Its groups are the fields of `Rows` × groups × runs.


class Doubts(NamedTuple):
    """What the readings of each run do not show."""

    is_reversed: Mask
    lacks_effect: Mask
    lacks_plateaus: Mask  # (first, second) × runs


def init(design: CompiledDesign, size: int) -> HillState:
    groups = np.zeros((len(Rows._fields), 0, size))
    return HillState(Readings.create_empty(CAPACITY, size)._replace(groups=groups))


def update(state: HillState, context: StepContext, observation: BatchObservation) -> HillState:
    return _add_reading(state, context, observation.position, observation.residual)


def add_control(state: HillState, context: StepContext, residual: Array) -> HillState:
    return _add_reading(state, context, np.full(residual.size, CONTROL_POSITION), residual)


def propose(state: HillState, context: StepContext) -> Array:
    positions: Array = propose_batch(
        state, context, 1, PendingSubjects.create_empty(context.run_count)
    )[0]
    return positions


def propose_batch(
    state: HillState, context: StepContext, count: int, pending: PendingSubjects
) -> Array:
    design = context.design
    if context.cohort_count < MIN_PILOT_READINGS:
        given_counts = (context.observation_count + pending.counts) // design.cohort_size
        return spread_evenly(design, given_counts, count).T
    rows = _get_rows(state.readings, _count_readings(context))
    positions, counts = rows.positions, rows.counts
    if len(pending.levels):
        is_pending = ~np.isnan(pending.levels)
        levels = np.where(is_pending, pending.levels, design.start_level)
        positions = np.hstack([positions, design.scale.to_position(levels).T])
        counts = np.hstack([counts, is_pending.T])
    objective = cast(CurveObjective, design.objective)
    fraction = objective.mirror_rate(objective.fraction)
    return allocate_wells(design, fraction, _get_pilot(rows, context), positions, counts, count).T


def estimate(state: HillState, context: StepContext) -> Estimate:
    return estimate_quantile(state, context, 0.5)


def estimate_quantile(state: HillState, context: StepContext, fraction: float) -> Estimate:
    """An end is open, at one range beyond the bound, on the side of a plateau that is not shown."""
    design = context.design
    if (posterior := _get_posterior(state, context)) is None:
        return _create_undefined_estimate(context)
    positions = posterior.estimate_position(fraction, design.confidence)
    value, ends = positions[0], positions[1:]
    ends[:] = value + (ends - value) * get_widening_factor(design)
    low, high, doubts = design.min_position, design.max_position, _get_doubts(state, context)
    is_open = doubts.lacks_plateaus | doubts.lacks_effect
    np.minimum(ends[0], 2 * low - high, out=ends[0], where=is_open[0])
    np.maximum(ends[1], 2 * high - low, out=ends[1], where=is_open[1])
    if design.stops_on_width:
        # On a log scale, an interval that is open below can be narrower than `stop_width`.
        is_early = _count_readings(context) < MIN_OBSERVATIONS_TO_STOP
        _, lower, upper = design.scale.to_level(positions)
        ends[:, (is_open.any(axis=0) | is_early) & (upper - lower <= design.stop_width)] = np.nan
    return Estimate(*positions)


def estimate_shape(state: HillState, context: StepContext) -> dict[str, Estimate]:
    """Return "spread", its reciprocal "slope" on the design's scale, "bottom" and "top".

    A plateau that is not shown has no interval, and then nor has the slope.
    """
    design = context.design
    if (posterior := _get_posterior(state, context)) is None:
        undefined = _create_undefined_estimate(context)
        return dict.fromkeys(("spread", "slope", "bottom", "top"), undefined)
    doubts, spread = _get_doubts(state, context), posterior.estimate_spread(design.confidence)
    spread[1:, doubts.lacks_effect | doubts.lacks_plateaus.any(axis=0)] = np.nan
    first, second = (posterior.estimate_plateau(side, design.confidence) for side in (0, 1))
    for plateau, is_missing in zip((first, second), doubts.lacks_plateaus, strict=True):
        plateau[1:, is_missing | doubts.lacks_effect] = np.nan
    if cast(CurveObjective, design.objective).is_decreasing:
        first, second = -second[[0, 2, 1]], -first[[0, 2, 1]]
    slope = 1 / (spread[[0, 2, 1]] * (design.scale.unit or 1.0))
    shape = {"spread": spread, "slope": slope, "bottom": first, "top": second}
    return {name: Estimate(*rows) for name, rows in shape.items()}


def explain(state: HillState, context: StepContext) -> StepDiagnostics:
    return {}


def compute_flags(state: HillState, context: StepContext) -> dict[str, Mask]:
    if _count_readings(context) < MIN_TESTED_ROWS:
        return {}
    is_reversed, lacks_effect, lacks_plateaus = _get_doubts(state, context)
    is_increasing = ~(is_reversed | lacks_effect)
    return {
        "direction_doubtful": is_reversed,
        "no_effect_shown": lacks_effect,
        "plateau_below_range": lacks_plateaus[0] & is_increasing,
        "plateau_above_range": lacks_plateaus[1] & is_increasing,
        "outlier": np.asarray(np.isfinite(list_outliers(state, context)).any(axis=0)),
    }


def list_outliers(state: HillState, context: StepContext) -> Array:
    """Return indexes × runs, padded with NaN. The indexes count the controls."""
    readings, posterior = state.readings, _get_posterior(state, context)
    if posterior is None:
        return readings.archived_outliers
    outliers = _find_window_outliers(readings, posterior.sample, posterior.fit.is_outlier)
    return readings.list_outliers(count_archived_rows(CAPACITY, _count_readings(context)), outliers)


def _count_readings(context: StepContext) -> int:
    return context.observation_count + context.control_count


def _create_undefined_estimate(context: StepContext) -> Estimate:
    return Estimate(*np.full((3, context.run_count), np.nan))


def _add_reading(
    state: HillState, context: StepContext, position: Array, residual: Array
) -> HillState:
    readings, index = state.readings, _count_readings(context) - 1
    first_index = count_archived_rows(CAPACITY, index + 1)
    if row_count := first_index - count_archived_rows(CAPACITY, index):
        readings = _archive_rows(readings, index, row_count)
    return HillState(readings.add_observation(CAPACITY, index - first_index, position, residual))


def _archive_rows(readings: Readings, reading_count: int, row_count: int) -> Readings:
    """Merge the first `row_count` rows of a full window into the groups, without the outliers."""
    sample = Sample.from_rows(_get_rows(readings, reading_count))
    fit = fit_hill_curve(sample)
    is_archived = sample.order < readings.groups.shape[1] + row_count
    rows = sample.rows._replace(counts=sample.rows.counts * (is_archived & ~fit.is_outlier))
    positions, values, counts, scatter = (
        array.T for array in group_rows(rows, fit, ARCHIVED_GROUP_COUNT)
    )
    outliers = _find_window_outliers(readings, sample, fit.is_outlier & is_archived)
    first_index = count_archived_rows(CAPACITY, reading_count)
    groups = [positions, sample.origin + sample.unit * values, counts, scatter * sample.unit**2]
    archived = readings.archive_rows(first_index, row_count, outliers, tolerance=None)
    return archived._replace(groups=np.array(groups))


def _find_window_outliers(readings: Readings, sample: Sample, is_outlier: Mask) -> Outliers:
    runs, ranks = np.nonzero(is_outlier)
    rows = sample.order[runs, ranks] - readings.groups.shape[1]
    return Outliers(rows[rows >= 0], runs[rows >= 0], substitute_rows=rows[rows >= 0])


def _get_rows(readings: Readings, reading_count: int) -> Rows:
    """Return the archived groups, and then the readings in the window."""
    window = readings.buffer[:, : count_window_rows(CAPACITY, reading_count)]
    rows = Rows.from_readings(*np.ascontiguousarray(window.swapaxes(1, 2)))
    if not readings.groups.size:
        return rows
    return Rows(*np.concatenate([readings.groups.swapaxes(1, 2), rows], axis=2))


def _get_pilot(rows: Rows, context: StepContext) -> Pilot:
    if "pilot" not in context.cache:
        _, positions, responses = sort_readings(rows.positions, rows.values)
        median_positions, medians, *_ = compute_running_medians(positions, responses)
        context.cache["pilot"] = compute_pilot(median_positions, medians)
    return cast(Pilot, context.cache["pilot"])


def _get_posterior(state: HillState, context: StepContext) -> HillPosterior | None:
    reading_count = _count_readings(context)
    if "posterior" not in context.cache and reading_count >= MIN_ESTIMATE_READINGS:
        posterior = HillPosterior.from_rows(_get_rows(state.readings, reading_count))
        context.cache |= {"posterior": posterior, "pilot": posterior.fit.pilot}
    return cast(HillPosterior | None, context.cache.get("posterior"))


def _get_doubts(state: HillState, context: StepContext) -> Doubts:
    if "doubts" not in context.cache:
        posterior = cast(HillPosterior, _get_posterior(state, context))
        p_values = stdtr(posterior.df, -abs(posterior.effect_t))
        max_p = EFFECT_P_TO_STOP if context.design.stops_on_width else EFFECT_P
        has_effect = p_values < max_p / _count_readings(context) ** 0.5
        first, last = posterior.compute_end_fractions()
        max_first = MAX_PLATEAU_GAP_WITH_CONTROLS if context.control_count else MAX_PLATEAU_GAP
        is_short = np.array([first > max_first, 1 - last > MAX_PLATEAU_GAP])
        context.cache["doubts"] = Doubts(
            has_effect & (posterior.effect_t < 0),
            ~has_effect,
            np.vecdot(posterior.weights, is_short) >= PLATEAU_DOUBT,
        )
    return cast(Doubts, context.cache["doubts"])
