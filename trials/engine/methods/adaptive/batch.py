"""A batch for the objective `root`: positions at evenly spaced quantiles of an allocation.

An allocation is a distribution of positions. It is given by its quantiles at `KNOTS`, as an array
of knots × runs. The constants were chosen by simulation; see benchmarks/batches.py.
"""

import numpy as np

from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.response_models.prior import GOLDEN_RATIO
from trials.engine.types import Array

KNOTS = np.linspace(0, 1, 33)
PENDING_MARGIN = 0.25  # of the allocation's span; a pending position further outside is ignored


def spread_batch(
    allocation: Array, context: StepContext, count: int, pending: PendingSubjects
) -> Array:
    """Return count × runs positions, in the parts of `allocation` that `pending` leaves empty."""
    design = context.design
    pending_positions = design.scale.to_position(pending.levels)
    ranks = np.arange(count) + 0.5
    if design.limits.max_increase is None and design.limits.max_decrease is None:
        # Any consecutive rows then span the allocation, so neither a drift nor a partial plate
        # is confounded with the level. Move limits need small steps, so the order is ascending.
        ranks = ranks[(GOLDEN_RATIO * np.arange(count) % 1).argsort().argsort()]
    positions = np.empty((count, context.run_count))
    for run, quantiles in enumerate(allocation.T):
        given = pending_positions[:, run]
        cumulative_counts = count * KNOTS
        if given.size:
            cumulative_counts = _count_missing_cohorts(quantiles, given, count, design.cohort_size)
        positions[:, run] = np.interp(ranks, cumulative_counts, quantiles)
    return positions


def _count_missing_cohorts(quantiles: Array, given: Array, count: int, cohort_size: int) -> Array:
    """Return how many of the `count` new cohorts belong below each knot.

    That is the share of all cohorts below the knot, less the pending ones there, made monotone.
    """
    margin = (quantiles[-1] - quantiles[0]) * PENDING_MARGIN
    given = np.sort(given[(given >= quantiles[0] - margin) & (given <= quantiles[-1] + margin)])
    below_counts = given.searchsorted(quantiles)
    below_counts[0], below_counts[-1] = 0, given.size
    missing = (count + given.size / cohort_size) * KNOTS - below_counts / cohort_size
    upper, lower = np.maximum.accumulate(missing), np.minimum.accumulate(missing[::-1])[::-1]
    cumulative_counts: Array = (upper + lower) / 2
    return cumulative_counts
