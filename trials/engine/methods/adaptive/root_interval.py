"""The interval of a continuous response's root. An end that the data do not bound is infinite."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from trials.engine.estimators.linear import fit_linear_regression, get_min_effect_t
from trials.engine.estimators.optional_stopping import get_widening_factor
from trials.engine.history.context import StepContext
from trials.engine.methods.adaptive.lack_of_fit import find_monotone_bound, measure_lack_of_fit
from trials.engine.methods.adaptive.root_fit import MIN_NOISE_TO_SLOPE_RATIO, RootFit
from trials.engine.types import Array, Mask

# As in Fieller's interval, the divisor is a lower confidence limit of the slope, in standard errors
# below the estimate, because feedback from responses to levels biases the slope upward. Coverage.
SLOPE_SE_DISCOUNT = 0.95
MIN_SLOPE_T = 0.4
INTERVAL_WIDENING = 1.03  # for the error in the kernel weights
# Curvature can bias the root by this times the variance of the positions. That bias does not
# decrease with more observations, which matters on coarse level sets. Coverage.
CURVATURE_BIAS = 0.18
CURVATURE_BIAS_EXPONENT = 0.7

# Thresholds on the t statistics of the line's slope and of its lack of fit. Past them, the interval
# assumes only a monotone curve.
MIN_SLOPE_T_TO_BOUND = 0.8
DOUBTFUL_SHAPE_T = 1.8
REJECTED_SHAPE_T = 3.2
MAX_DOUBTFUL_WIDENING = 2.5
MONOTONE_Z_MARGIN = 0.5  # added to the critical value, because every position is tested
MIN_OBSERVATIONS_TO_TEST = 8
# From the first t the interval also covers the latest root; from the second there is a warning.
DRIFT_WIDENING_T = 1.5
DRIFT_WARNING_T = 4.1
MIN_OBSERVATIONS_FOR_DRIFT = 20

_END_SIGNS = np.array([[-1.0], [1.0]])


class RootInterval(NamedTuple):
    ends: Array  # (lower, upper) × runs
    is_drifting: Mask


def compute_root_interval(
    fit: RootFit, groups: Array, context: StepContext, is_sequential: Mask
) -> RootInterval:
    """`groups` has the rows (m, x̄, ȳ). Only `is_sequential` runs are tested for drift."""
    design, count, root = context.design, context.observation_count, fit.root
    half_width, line = _compute_half_width(fit, context), fit.line
    ends, is_drifting = root + _END_SIGNS * half_width, np.zeros(root.size, np.bool_)
    if count < MIN_OBSERVATIONS_TO_TEST:
        return RootInterval(ends, is_drifting)
    shape_t, drift_t, drift = measure_lack_of_fit(groups, fit)
    slope_t = line.slope / line.slope_se
    # Archived groups are in order of level, and so have no time.
    if count >= MIN_OBSERVATIONS_FOR_DRIFT and count == context.window_size:
        is_drifting = is_sequential & (drift_t > DRIFT_WARNING_T) & (drift_t > shape_t)
        drift = np.where(is_sequential & (slope_t > 1) & (drift_t > DRIFT_WIDENING_T), drift, 0)
        ends += np.array([np.minimum(drift, 0), np.maximum(drift, 0)])

    min_effect_t = get_min_effect_t(design)
    is_flat = ~(slope_t >= min_effect_t)
    if np.count_nonzero(is_flat):
        is_flat = np.fmax(slope_t, fit_linear_regression(context).slope_t) < min_effect_t
    runs = np.flatnonzero(is_flat | (slope_t < MIN_SLOPE_T_TO_BOUND) | (shape_t > DOUBTFUL_SHAPE_T))
    if not runs.size:
        return RootInterval(ends, is_drifting)
    bounds = _find_monotone_bounds(groups[..., runs], root[runs], line.noise_sd[runs], context)
    slope_t, shape_t = slope_t[runs], shape_t[runs]
    # A stop requires bounds on both sides, since one may arise by chance at some step.
    max_open_count = 0 if design.stops_on_width else 1
    lacks_effect = is_flat[runs] & (np.isinf(bounds).sum(axis=0) > max_open_count)
    bounds[:, lacks_effect] = _END_SIGNS * np.inf
    is_rejected = lacks_effect | (slope_t < MIN_SLOPE_T_TO_BOUND) | (shape_t > REJECTED_SHAPE_T)
    # A line that is only doubtful moves its ends toward those bounds, by a limited factor.
    max_factor = np.where(shape_t > DOUBTFUL_SHAPE_T, MAX_DOUBTFUL_WIDENING, 1)
    max_distance = np.where(is_rejected, np.inf, max_factor * half_width[runs])
    distance = np.minimum(abs(bounds - root[runs]), max_distance)
    ends[:, runs] = root[runs] + _END_SIGNS * np.maximum(abs(ends[:, runs] - root[runs]), distance)
    return RootInterval(ends, is_drifting)


def _find_monotone_bounds(
    groups: Array, root: Array, noise_sd: Array, context: StepContext
) -> Array:
    critical_z = float(ndtri(0.5 + context.design.confidence / 2)) + MONOTONE_Z_MARGIN
    mirrored = groups * np.array([1, -1, -1])[:, None, None]
    lower = -find_monotone_bound(mirrored, -root, noise_sd, critical_z)
    return np.array([lower, find_monotone_bound(groups, root, noise_sd, critical_z)])


def _compute_half_width(fit: RootFit, context: StepContext) -> Array:
    """Student's t interval by the delta method."""
    design, (root, _, sums, line) = context.design, fit
    slope = np.maximum(line.slope - SLOPE_SE_DISCOUNT * line.slope_se, MIN_SLOPE_T * line.slope_se)
    leverage = 1 / line.total_weight + (root - line.mean_position) ** 2 / line.position_square_sum
    bias = CURVATURE_BIAS * sums.curvature**CURVATURE_BIAS_EXPONENT
    bias = bias * line.position_square_sum / line.total_weight + MIN_NOISE_TO_SLOPE_RATIO
    error = np.hypot(line.noise_sd / slope * np.sqrt(leverage), bias)
    critical_t = stdtrit(np.maximum(line.degrees_of_freedom, 1), 0.5 + design.confidence / 2)
    half_width: Array = INTERVAL_WIDENING * get_widening_factor(design) * critical_t * error
    return half_width
