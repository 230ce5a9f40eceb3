"""Estimators on a ladder of levels. Arrays are levels × runs, and the rate increases with level."""

from functools import lru_cache

import numpy as np
from scipy.special import bdtr, betaincinv

from trials.engine.types import Array, Indexes, Mask

PSEUDO_COUNT = 0.05  # of each outcome, as in the R package BOIN


def estimate_isotonic_rates(counts: Array, response_counts: Array, is_included: Mask) -> Array:
    """Return the inverse-variance weighted isotonic rates of the included levels.

    The rate at level i is the maximum over j ≤ i of the minimum over k ≥ i of the mean of levels j
    to k. Unlike pooling adjacent violators, this takes the same operations in every run.
    """
    rows = np.flatnonzero(is_included.any(axis=1))
    totals = counts[rows] + 2 * PSEUDO_COUNT
    rates = (response_counts[rows] + PSEUDO_COUNT) / totals
    weights = is_included[rows] * (totals + 1) / (rates * (1 - rates))
    weighted_rates = weights * rates
    isotonic_rates = np.zeros(counts.shape)
    weight_sums, rate_sums = np.zeros((2, *rates.shape))
    fitted = np.zeros(rates.shape)
    with np.errstate(invalid="ignore"):  # The mean of excluded levels is 0/0, and is not used.
        for first in reversed(range(len(rows))):
            weight_sums[first:] += weights[first]
            rate_sums[first:] += weighted_rates[first]
            means = rate_sums[first:] / weight_sums[first:]
            min_means = np.minimum.accumulate(means[::-1])[::-1]
            np.maximum(fitted[first:], min_means, out=fitted[first:])
    isotonic_rates[rows] = fitted
    return isotonic_rates


def compute_rate_interval(
    counts: Array, response_counts: Array, confidence: float
) -> tuple[Array, Array]:
    """Return the Clopper–Pearson interval of each rate."""
    tail, non_response_counts = (1 - confidence) / 2, counts - response_counts
    lower = betaincinv(response_counts, non_response_counts + 1, tail)
    upper = betaincinv(response_counts + 1, non_response_counts, 1 - tail)
    return np.where(response_counts > 0, lower, 0.0), np.where(non_response_counts > 0, upper, 1.0)


@lru_cache(maxsize=256)
def compute_binomial_quantiles(rate: float, probability: float, max_count: int) -> Array:
    """For n up to `max_count`, return the least y with P(Binomial(n, rate) ≤ y) > probability."""
    counts = np.arange(max_count + 1)
    low, high = np.zeros_like(counts), counts
    while (low < high).any():
        middle = (low + high) // 2
        exceeds = bdtr(middle, counts, rate) > probability
        low, high = np.where(exceeds, low, middle + 1), np.where(exceeds, middle, high)
    return high.astype(np.float64)


def find_first_levels(mask: Mask) -> Indexes:
    """Return each run's first true index, or the level count if there is none."""
    level_count = len(mask)
    # On a short first axis, this is several times as fast as `argmax`.
    remaining_counts = np.arange(level_count, 0, -1, dtype=np.int16)[:, None]
    first_index: Indexes = level_count - (mask * remaining_counts).max(axis=0).astype(np.intp)
    return first_index


def find_mtd_bounds(
    counts: Array, response_counts: Array, target: float, confidence: float, max_count: int
) -> tuple[Indexes, Indexes]:
    """Return the indexes of two levels between which the rate crosses `target`; −1 if unbounded.

    The upper is the lowest level whose rate is significantly above the target, and the lower is
    the highest below it whose rate is significantly below, each by an exact binomial test.
    """
    tail, totals, level_count = (1 - confidence) / 2, counts.astype(np.intp), len(counts)
    is_above = response_counts > compute_binomial_quantiles(target, 1 - tail, max_count).take(
        totals
    )
    is_below = response_counts < compute_binomial_quantiles(target, tail, max_count).take(totals)
    upper = find_first_levels(is_above)
    is_below &= np.arange(level_count)[:, None] < upper
    lower = level_count - 1 - find_first_levels(is_below[::-1])
    return lower, np.where(upper < level_count, upper, -1)
