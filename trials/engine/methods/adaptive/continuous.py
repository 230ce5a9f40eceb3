"""The adaptive algorithm for continuous responses: a probe around a fitted root.

While a run follows the advice, its fit is updated incrementally. A run that has deviated from the
advice or has had an outlier is irregular: it is fitted from scratch when a result is needed, so
that the order of its observations does not matter.
"""

import math
from typing import NamedTuple

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.estimators.linear import MIN_EFFECT_T_TO_STOP, fit_linear_regression
from trials.engine.estimators.outliers import find_extreme_runs
from trials.engine.history.block import ObservationBlock, find_trailing_rows
from trials.engine.history.context import StepContext
from trials.engine.history.groups import create_groups
from trials.engine.history.pending import PendingSubjects
from trials.engine.history.readings import Outliers
from trials.engine.methods.adaptive.batch import spread_batch
from trials.engine.methods.adaptive.continuous_allocation import (
    allocate_around_root,
    allocate_whole_range,
)
from trials.engine.methods.adaptive.level_spacing import compute_half_gap
from trials.engine.methods.adaptive.local_regression import LocalRegression, WeightedSums
from trials.engine.methods.adaptive.root_fit import (
    RootFit,
    fit_in_any_order,
    refit_sums,
    regularize_slope,
    replace_runs,
)
from trials.engine.methods.adaptive.root_interval import RootInterval, compute_root_interval
from trials.engine.methods.base import BatchObservation, BlockUpdate, StepDiagnostics
from trials.engine.types import Array, Estimate, Indexes, Mask, find_max

# Every run's kernel is moved to its root each time that the history grows by this factor.
REFIT_GROWTH = 1.22
SURPRISE_Z = 3.5  # A larger prediction error triggers the outlier test and a refit.
MAX_SMOOTH_CURVATURE = 7.0  # On a sharper bend, a short history is refitted at every step.
SHORT_HISTORY_OBSERVATIONS = 64
MIN_OBSERVATIONS_TO_STOP = 12  # An earlier stop selects runs whose noise is underestimated.
MAX_RESIDUAL_RATIO = 1000.0  # to the upper quartile; exceeded far up an exponential curve
MIN_NOISE_DEGREES_OF_FREEDOM = 6
OUT_OF_RANGE_Z = 4.5  # allows for the error in that noise estimate
MIN_DEVIATION = 0.25  # times noise / slope; a level closer than this to the advice is just rounded

FIRST_MOVE = 2.0  # toward the target, while only one level has been observed
MAX_MOVE = 3.75  # divided by √n
# The probe's maximum length is min(PROBE_SCALE × (noise / slope)^PROBE_RATIO_EXPONENT, MAX_PROBE)
# / n^PROBE_DECAY_EXPONENT, and less on a sharp bend. A shorter probe leaves the slope unidentified;
# a longer one lets curvature bias the root. Error.
PROBE_SCALE = 1.95
PROBE_RATIO_EXPONENT = 0.77
PROBE_DECAY_EXPONENT = 0.39
PROBE_CURVATURE_EXPONENT = 0.23
MAX_PROBE = 4.6
GOLDEN_RATIO = (1 + 5**0.5) / 2
# The shortest probes take the other side. If sides alternated strictly, an error that alternates
# too, as with two channels, would be mistaken for a slope.
REVERSED_PROBE_FRACTION = 0.3
EFFECT_PROBE_FACTOR = 3.0
MAX_STREAK_COHORTS = 6  # Near the root, more consecutive cohorts on one side are improbable.
MAX_PROBE_DOUBLINGS = 30  # enough for the shortest probe to cross the range


class ContinuousState(NamedTuple):
    fit: RootFit  # invalid in an irregular run; see `_get_fit`
    signed_streak: Array  # the number of consecutive residuals with one sign, times that sign
    is_irregular: Mask


def init(design: CompiledDesign, size: int) -> ContinuousState:
    fit = RootFit.create_empty(design, size)
    return ContinuousState(fit, np.zeros(size), np.zeros(size, np.bool_))


def update(
    state: ContinuousState, context: StepContext, observation: BatchObservation
) -> ContinuousState:
    sign = np.sign(observation.residual)
    signed_streak = sign * (np.maximum(sign * state.signed_streak, 0) + 1)
    fit, is_irregular = state.fit, state.is_irregular
    if is_irregular.all():
        return ContinuousState(fit, signed_streak, is_irregular)
    deviation = abs(observation.position - observation.get_advised_position())
    is_irregular = is_irregular | (deviation > MIN_DEVIATION * fit.noise_to_slope_ratio)

    count, line = context.observation_count, fit.line
    error = observation.residual - line.mean_residual
    error -= line.slope * (observation.position - line.mean_position)
    is_suspect = abs(error) > SURPRISE_Z * line.noise_sd
    is_scheduled = int(math.log(count, REFIT_GROWTH)) != int(math.log(count - 0.99, REFIT_GROWTH))
    # Until the residuals change sign, the kernel is centred on the latest position.
    is_one_sided = abs(state.signed_streak) == count - 1
    center = np.where(is_one_sided, observation.position, fit.root)
    if is_scheduled:
        is_suspect |= find_extreme_runs(*context.window)
        sums = _refit_runs(fit, center, context, slice(None))
    else:
        sums = fit.sums.add_observation(observation.position, observation.residual)
        needs_refit = is_suspect | is_one_sided
        if count <= SHORT_HISTORY_OBSERVATIONS:
            needs_refit |= sums.curvature > MAX_SMOOTH_CURVATURE
        if (runs := np.flatnonzero(needs_refit & ~is_irregular)).size:
            sums = replace_runs(sums, runs, _refit_runs(fit, center, context, runs))
    is_irregular[context.find_outliers(is_suspect & ~is_irregular).runs] = True
    return ContinuousState(RootFit.from_sums(sums, context), signed_streak, is_irregular)


def plan_block_update(state: ContinuousState) -> BlockUpdate[ContinuousState] | None:
    """An irregular run keeps only its streak up to date."""

    def apply(block: ObservationBlock) -> ContinuousState:
        signs = np.sign(block.residuals)
        sign, is_counted = signs[-1], find_trailing_rows(signs == signs[-1])
        length = is_counted[0] * np.maximum(sign * state.signed_streak, 0) + is_counted.sum(axis=0)
        return state._replace(signed_streak=sign * length)

    return BlockUpdate(math.inf, apply) if state.is_irregular.all() else None


def propose(state: ContinuousState, context: StepContext) -> Array:
    """Return the root plus a probe that keeps the slope identifiable."""
    fit = _get_fit(state, context)
    half_gap = compute_half_gap(context.design, fit.root)
    move = fit.root + _compute_probe(state, fit, context, half_gap) - context.last_position
    first_move = np.where(fit.line.mean_residual > 0, -1.0, 1.0) * (FIRST_MOVE + half_gap)
    move = np.where(_has_slope(fit.line, context.design), move, first_move)
    max_move = MAX_MOVE / context.cohort_count**0.5 + 2 * half_gap
    low, high = context.last_position - max_move, context.last_position + max_move
    if np.count_nonzero(state.is_irregular):
        # The last level says nothing about the root, so any level within the data may follow.
        positions = context.window[0]
        low = np.where(state.is_irregular, positions.min(axis=0) - max_move, low)
        high = np.where(state.is_irregular, positions.max(axis=0) + max_move, high)
    proposal: Array = (context.last_position + move).clip(low, high)
    return proposal


def propose_batch(
    state: ContinuousState, context: StepContext, count: int, pending: PendingSubjects
) -> Array:
    if context.observation_count == 0:
        return spread_batch(allocate_whole_range(context), context, count, pending)
    fit, total_count = _get_fit(state, context), context.observation_count + count
    probe = np.minimum(_compute_probe_scale(fit), MAX_PROBE) / total_count**PROBE_DECAY_EXPONENT
    with np.errstate(all="ignore"):  # Constant readings have no slope, and so no interval.
        root_estimate = estimate(state, context)
    allocation = allocate_around_root(context, root_estimate, probe)
    return spread_batch(allocation, context, count, pending)


def estimate(state: ContinuousState, context: StepContext) -> Estimate:
    fit, count = _get_fit(state, context), context.observation_count
    lower, upper = _get_interval(state, context).ends
    value = np.where(_has_slope(fit.line, context.design) & (count > 2), fit.root, np.nan)
    value[np.isnan(lower)] = np.nan
    # Until there is a response on each side of the target, the root is an extrapolation.
    has_interval = (abs(state.signed_streak) < count) & ~np.isnan(value)
    if context.design.stops_on_width and count < MIN_OBSERVATIONS_TO_STOP:
        has_interval[:] = False
    return Estimate(value, *np.where(has_interval, [lower, upper], np.nan))


def compute_flags(state: ContinuousState, context: StepContext) -> dict[str, Mask]:
    """With the fit's noise estimate, a few readings at a bound show that the root is beyond it."""
    line, (count, residual_sum, _) = (
        _get_fit(state, context).line,
        context.history.moments.bound_sums,
    )
    flags = {"root_drifting": _get_interval(state, context).is_drifting}
    if np.count_nonzero(count):
        z = residual_sum / (line.noise_sd * np.sqrt(count))
        is_known = line.degrees_of_freedom >= MIN_NOISE_DEGREES_OF_FREEDOM
        flags["root_below_range"] = is_known & (z[0] > OUT_OF_RANGE_Z)
        flags["root_above_range"] = is_known & (z[1] < -OUT_OF_RANGE_Z)
    return flags


def explain(state: ContinuousState, context: StepContext) -> StepDiagnostics:
    """The gain is the root's move per unit of residual: about 1/(n × slope)."""
    line = _get_fit(state, context).line
    is_defined = _has_slope(line, context.design) & (line.slope > 0)
    inverse_gain = np.maximum(line.total_weight, 1) * regularize_slope(line)
    return {"gain": 1 / np.where(is_defined, inverse_gain, np.nan)}


def find_outliers(state: ContinuousState, context: StepContext) -> Outliers:
    if "outliers" not in context.cache:
        context.cache["outliers"] = context.find_outliers(state.is_irregular)
    outliers: Outliers = context.cache["outliers"]
    return outliers


def _refit_runs(
    fit: RootFit, center: Array, context: StepContext, runs: Indexes | slice
) -> WeightedSums:
    groups, archived = context.window[..., runs], context.readings.groups
    if archived.size:
        groups = np.concatenate([archived[..., runs], create_groups(*groups)], axis=1)
    return refit_sums(fit, groups, center[runs], context.design, runs)


def _get_groups(state: ContinuousState, context: StepContext, runs: Indexes) -> Array:
    """Return the accepted readings of `runs`, without those too large for the kernel to offset."""
    outliers = find_outliers(state, context)
    groups = context.readings.get_accepted_groups(context.window_size, outliers, runs)
    if (columns := np.flatnonzero(state.is_irregular[runs])).size:
        magnitude = abs(groups[2][:, columns])
        limit = MAX_RESIDUAL_RATIO * np.quantile(magnitude, 0.75, axis=0)
        rows, selected = np.nonzero((magnitude > limit) & (limit > 0))
        groups[0, rows, columns[selected]] = groups[3:, rows, columns[selected]] = 0
    return groups


def _get_fit(state: ContinuousState, context: StepContext) -> RootFit:
    if not np.count_nonzero(state.is_irregular):
        return state.fit
    if "fit" not in context.cache:
        runs = np.flatnonzero(state.is_irregular)
        groups = _get_groups(state, context, runs)
        context.cache["fit"] = replace_runs(state.fit, runs, fit_in_any_order(groups, context))
    fit: RootFit = context.cache["fit"]
    return fit


def _get_interval(state: ContinuousState, context: StepContext) -> RootInterval:
    if "interval" not in context.cache:
        groups = _get_groups(state, context, np.arange(context.run_count))
        fit, is_sequential = _get_fit(state, context), ~state.is_irregular
        context.cache["interval"] = compute_root_interval(fit, groups[:3], context, is_sequential)
    interval: RootInterval = context.cache["interval"]
    return interval


def _compute_probe(
    state: ContinuousState, fit: RootFit, context: StepContext, min_length: Array | float
) -> Array:
    """Return the offset from the root, on the side that moves the mean position toward the root.

    On a steep convex curve Newton's method converges slowly, and the residuals keep one sign. After
    a long streak the probe therefore leads the root, and doubles until the sign changes.
    """
    design, count = context.design, context.observation_count
    # Lengths follow a low-discrepancy sequence, so that no steep region between them is missed.
    fraction = context.cohort_count * GOLDEN_RATIO % 1
    max_length = _compute_probe_scale(fit)
    length = np.minimum(max_length, MAX_PROBE) * (fraction / count**PROBE_DECAY_EXPONENT)
    if design.stops_on_width and count >= MIN_OBSERVATIONS_TO_STOP // 2:
        # A stop requires evidence of an effect, which short probes give slowly.
        with np.errstate(all="ignore"):
            slope_t = np.fmax(
                fit.line.slope / fit.line.slope_se, fit_linear_regression(context).slope_t
            )
        length[slope_t < MIN_EFFECT_T_TO_STOP] *= EFFECT_PROBE_FACTOR
    side = fit.root - fit.line.mean_position + design.position_tolerance
    if fraction < REVERSED_PROBE_FRACTION and design.level_set is None:
        side = -side
    excess_streak = abs(state.signed_streak) / design.cohort_size - MAX_STREAK_COHORTS
    if find_max(excess_streak) > 0:
        # A sorted file ends with a streak far from the root, on the side that the fit predicts.
        lag = np.sign(state.signed_streak) * (context.last_position - fit.root)
        excess_streak[state.is_irregular & (lag > np.maximum(max_length, 2 * min_length))] = 0
        length = length * 2 ** excess_streak.clip(0, MAX_PROBE_DOUBLINGS)
        side = np.where(excess_streak > 0, -state.signed_streak, side)
    probe: Array = np.copysign(np.maximum(length, min_length), side)
    return probe


def _compute_probe_scale(fit: RootFit) -> Array:
    scale: Array = PROBE_SCALE * fit.noise_to_slope_ratio**PROBE_RATIO_EXPONENT
    return scale / fit.sums.curvature**PROBE_CURVATURE_EXPONENT


def _has_slope(line: LocalRegression, design: CompiledDesign) -> Mask:
    """Whether more than one level has been observed."""
    return line.position_square_sum > 2 * design.position_tolerance**2 * line.total_weight
