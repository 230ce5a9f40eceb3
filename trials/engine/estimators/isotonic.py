"""Centred isotonic regression (Oron & Flournoy 2017) for a batch of runs.

Arrays are levels × runs. Within each run the levels are ascending, and the response rate is assumed
to increase with them. An entry whose count is 0 is ignored.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit, ndtri

from trials.engine.estimators.likelihood import compute_binomial_deviance
from trials.engine.types import Array

RATE_TOLERANCE = 1e-12
MIN_INFORMATION = 2  # Below this value of nα(1 − α), no interval has its nominal coverage.
MIN_LOG_ODDS_INCREASE = 0.5  # assumed over the range of the levels tried


class IsotonicKnots(NamedTuple):
    """The knots of every run's piecewise linear curve, sorted by run and then by level."""

    run: NDArray[np.intp]
    level: Array
    rate: Array


def estimate_isotonic_root(
    levels: ArrayLike, counts: ArrayLike, responders: ArrayLike, target: float, confidence: float
) -> tuple[Array, Array, Array]:
    """Return each run's level with the target rate, and its interval; NaN where undefined."""
    levels, counts, responders = np.broadcast_arrays(
        *(np.asarray(array, dtype=float) for array in (levels, counts, responders))
    )
    knots = compute_centered_points(levels, counts, responders, target)
    run_count = counts.shape[1]
    value = interpolate_root(knots, target, run_count)

    critical_z = float(ndtri((1 + confidence) / 2))
    upper = _compute_upper_bound(levels, counts, responders, value, target, critical_z)
    non_responders = counts - responders
    lower = -_compute_upper_bound(
        -levels[::-1], counts[::-1], non_responders[::-1], -value, 1 - target, critical_z
    )

    # Linear interpolation is biased between distant levels, so also cover a logistic one.
    margin = min(0.02, target / 2, (1 - target) / 2)
    log_odds_knots = knots._replace(rate=logit(np.clip(knots.rate, margin, 1 - margin)))
    shift = interpolate_root(log_odds_knots, float(logit(target)), run_count) - value
    return value, lower + np.fmin(shift, 0), upper + np.fmax(shift, 0)


def compute_centered_points(
    levels: Array, counts: Array, responders: Array, target: float
) -> IsotonicKnots:
    """Pool adjacent violators into knots at their mean level and rate."""
    run, row = np.nonzero(counts.T)
    level, count, response_count = levels[row, run], counts[row, run], responders[row, run]
    # A sequential design biases observed rates away from the target; this shrinks them toward it.
    shrunk_count = count * (response_count + target) / (count + 1)
    sums = np.stack([count, np.where(count > 1, shrunk_count, response_count), count * level])
    first_index = np.arange(run.size)
    while True:
        rate = sums[1] / sums[0]
        starts_block = np.ones(rate.size, dtype=bool)
        starts_block[1:] = (np.diff(rate) > RATE_TOLERANCE) | (np.diff(run[first_index]) > 0)
        if starts_block.all():
            break
        block_starts = np.flatnonzero(starts_block)
        sums, first_index = np.add.reduceat(sums, block_starts, axis=1), first_index[block_starts]
    min_level, max_level = level[first_index], level[np.append(first_index, run.size)[1:] - 1]
    center = np.clip(sums[2] / sums[0], min_level, max_level)
    # A block with a rate of 0 or 1 is flat, so its knot is at its inner end.
    knot_level = np.select([rate == 0, rate == 1], [max_level, min_level], center)
    return IsotonicKnots(run[first_index], knot_level, rate)


def interpolate_root(knots: IsotonicKnots, target: float, run_count: int) -> Array:
    run, level, rate = knots
    root = np.full(run_count, np.nan)
    left = np.flatnonzero((rate[:-1] < target) & (rate[1:] > target) & (run[:-1] == run[1:]))
    fraction = (target - rate[left]) / (rate[left + 1] - rate[left])
    root[run[left]] = level[left] + fraction * (level[left + 1] - level[left])
    is_exact = np.abs(rate - target) <= RATE_TOLERANCE
    root[run[is_exact]] = level[is_exact]
    return root


def _compute_upper_bound(
    levels: Array, counts: Array, responders: Array, root: Array, target: float, critical_z: float
) -> Array:
    """Return the lowest level x from which the data reject the hypothesis that the root exceeds x.

    Under that hypothesis every rate up to x is below the target. The observations between `root`
    and x are therefore pooled and tested against the target, by the likelihood ratio. The test's z
    is interpolated between levels. Beyond the last level it grows as on a shallow logistic curve.
    """
    is_tried = counts > 0
    is_above = is_tried & (levels > root)
    count = (counts * is_above).cumsum(axis=0)[is_above]
    response_count = (responders * is_above).cumsum(axis=0)[is_above]
    deviance = compute_binomial_deviance(count, response_count, target)
    z = np.zeros(counts.shape)
    z[is_above] = np.sqrt(np.abs(deviance)) * (response_count > count * target)

    inner = np.where(is_above & (z < critical_z), levels, root).max(axis=0)
    outer = np.where(is_above & (levels > inner), levels, np.inf).min(axis=0)
    inner_z = (z * (levels == inner)).max(axis=0).clip(max=critical_z)
    outer_z = (z * (levels == outer)).max(axis=0)

    information = counts.sum(axis=0) * target * (1 - target)
    span = levels.max(axis=0, where=is_tried, initial=-np.inf)
    span -= levels.min(axis=0, where=is_tried, initial=np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        extrapolated = span / (MIN_LOG_ODDS_INCREASE * np.sqrt(information))
        level_per_z = np.where(outer < np.inf, (outer - inner) / (outer_z - inner_z), extrapolated)
        bound: Array = inner + (critical_z - inner_z) * level_per_z
    return np.where((information >= MIN_INFORMATION) & (span > 0), bound, np.nan)
