"""Tests of a search for a root, which apply whichever method chose the levels.

Each statistic is a signed z, approximately standard normal in a healthy trial. The thresholds are
high because a live trial is tested after every observation. benchmarks/calibration.py measures
their false-positive rates.
"""

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.estimators.likelihood import compute_binomial_deviance
from trials.engine.history.running_moments import (
    RELATIVE_VARIANCE_TOLERANCE,
    Moments,
    RunningMoments,
)
from trials.engine.types import Array, Mask

OUT_OF_RANGE_Z = 3.3
# A lower z at the bound suffices if the other continuous readings are on the same side.
SUPPORTED_OUT_OF_RANGE_Z = 2.7
ONE_SIDED_HISTORY_Z = 5.0
WRONG_DIRECTION_Z = 3.5
STALLED_Z = 4.0
MAX_IDENTICAL_RESPONSES = 50  # At a rate of 0.9, this many in a row have probability 0.005.
# The recent mean residual matters if it exceeds this fraction of the root mean square residual.
MIN_BIAS_FRACTION = 0.35
# A mean residual within this many standard deviations of its fitted trend is converging to 0.
TREND_SD_MULTIPLE = 4.0
# The level's recent speed, as a fraction of its speed over the whole history.
SLOW_SPEED_RATIO = 0.7
STEADY_SPEED_RATIO = 0.9
MIN_MOVE_FRACTION = 0.005  # A smaller standard deviation, relative to the range, is no movement.
MIN_AT_BOUND_FRACTION = 0.2  # of the observations

_OUTWARD_SIGN = np.array([[1.0], [-1.0]])  # of a residual that points past each bound


def compute_root_flags(
    design: CompiledDesign, moments: RunningMoments, count: int, *, can_stall: bool = True
) -> dict[str, Mask]:
    """Return masks by warning code, after `count` observations. All-false masks may be omitted."""
    overall = moments.compute_moments(count)
    flags = {}
    if np.count_nonzero(moments.bound_sums[0] > 1):
        below, above = _find_runs_out_of_range(design, moments, count)
        flags["root_below_range"], flags["root_above_range"] = below, above
    if np.count_nonzero(overall.covariance < 0):
        flags["direction_doubtful"] = _compute_slope_z(overall) < -WRONG_DIRECTION_Z
    if not can_stall:
        return flags
    recent = moments.compute_recent_moments(count)
    squared_bias = recent.mean_residual * recent.mean_residual
    is_biased = squared_bias > MIN_BIAS_FRACTION**2 * overall.mean_square_residual
    if np.count_nonzero(is_biased):
        flags["stalled"] = is_biased & _find_stalled_runs(design, overall, recent)
    return flags


def compute_residual_z(
    design: CompiledDesign, recent: Moments, trend_sd_multiple: float = TREND_SD_MULTIPLE
) -> Array:
    """Return the z of the mean residual against 0, or 0 where the level is still converging."""
    count, mean = recent.observation_count, recent.mean_residual
    z = _compute_mean_z(design, count, count * mean, count * recent.mean_square_residual)
    trend = trend_sd_multiple * recent.slope * np.sqrt(recent.position_variance)
    return np.where(trend > np.abs(mean), 0.0, z)


def find_runs_at_bounds(moments: RunningMoments, count: int) -> Mask:
    """Return a 2 × runs mask of the runs that stay at the lowest and at the highest level."""
    bound_count, residual_sum, _ = moments.bound_sums
    is_frequent = bound_count > max(MIN_AT_BOUND_FRACTION * count, 2)
    at_bounds: Mask = is_frequent & (_OUTWARD_SIGN * residual_sum > 0)
    return at_bounds


def count_responses(design: CompiledDesign, moments: RunningMoments, count: int) -> Array:
    """Return the number of binary responses, from the sum of their residuals."""
    residual_sum: Array = np.add.reduce(moments.segment_sums[:, 1])
    return np.rint(residual_sum + count * design.target_rate)


def _find_runs_out_of_range(design: CompiledDesign, moments: RunningMoments, count: int) -> Mask:
    bound_z = _OUTWARD_SIGN * _compute_mean_z(design, *moments.bound_sums)
    is_outside: Mask = bound_z > OUT_OF_RANGE_Z
    if not design.is_binary:
        _, residual_sum, _, _, square_sum = np.add.reduce(moments.segment_sums)
        overall_z = _OUTWARD_SIGN * _compute_mean_z(design, count, residual_sum, square_sum)
        is_outside |= (bound_z > SUPPORTED_OUT_OF_RANGE_Z) & (overall_z > ONE_SIDED_HISTORY_Z)
    if np.count_nonzero(at_bounds := find_runs_at_bounds(moments, count)):
        # A level that oscillates at a bound leaves much of the evidence just inside it.
        recent_z = compute_residual_z(design, moments.compute_recent_moments(count))
        is_outside |= at_bounds & (_OUTWARD_SIGN * recent_z > OUT_OF_RANGE_Z)
    return is_outside


def _find_stalled_runs(design: CompiledDesign, overall: Moments, recent: Moments) -> Mask:
    # At constant speed, the positions' standard deviation is proportional to the number of steps.
    sd_ratio = np.sqrt(recent.position_variance / overall.position_variance)
    count = overall.observation_count
    speed_ratio = sd_ratio * count / recent.observation_count
    min_sd = MIN_MOVE_FRACTION * (design.max_position - design.min_position)
    speed_ratio[recent.position_variance < min_sd**2] = 0
    is_one_sided = np.abs(compute_residual_z(design, recent)) > STALLED_Z
    is_stalled: Mask = (speed_ratio < SLOW_SPEED_RATIO) & is_one_sided
    if design.is_binary and count >= MAX_IDENTICAL_RESPONSES:
        # At an extreme target this is not significant, but the root has not been located either.
        is_stalled |= (speed_ratio < STEADY_SPEED_RATIO) & (overall.residual_variance < 0.5 / count)
    return is_stalled


def _compute_mean_z(
    design: CompiledDesign, count: Array | int, residual_sum: Array, square_sum: Array
) -> Array:
    """Return the signed root of the likelihood-ratio statistic for a mean residual of 0."""
    if design.is_binary:
        response_count = np.rint(count * design.target_rate + residual_sum)
        deviance = compute_binomial_deviance(count, response_count, design.target_rate)
    else:
        # Using count + 1 keeps the statistic finite for a few identical residuals.
        explained_fraction = residual_sum * residual_sum / ((count + 1) * square_sum)
        deviance = (1 - count) * np.log1p(-explained_fraction)
    return np.copysign(np.sqrt(deviance), residual_sum)


def _compute_slope_z(moments: Moments) -> Array:
    count, variance = moments.observation_count, moments.residual_variance
    correlation = moments.slope * np.sqrt(moments.position_variance) / np.sqrt(variance)
    deviance = (2 - count) * np.log1p(-(correlation**2) * count / (count + 2))
    z: Array = np.copysign(np.sqrt(deviance), correlation)
    return np.where(variance > RELATIVE_VARIANCE_TOLERANCE * moments.mean_residual**2, z, 0.0)
