"""The safety rules of the objective `mtd`. Each gives a ceiling, as an index into the ladder."""

from functools import lru_cache

import numpy as np

from trials.engine.estimators.mtd import compute_binomial_quantiles
from trials.engine.history.escalation import EscalationContext
from trials.engine.history.level_counts import LevelCounts
from trials.engine.types import Array, Indexes, Mask

MIN_COUNT_TO_ELIMINATE = 3
ELIMINATION_PROBABILITY = 0.95


@lru_cache(maxsize=256)
def compute_elimination_thresholds(target: float, max_count: int) -> Array:
    """Return, for each count up to `max_count`, the fewest responses that eliminate a level.

    It exceeds the count if none does. Under a Beta(1, 1) prior, P(rate > target) after y responses
    in n equals P(Binomial(n + 1, target) ≤ y).
    """
    counts = np.arange(max_count + 1)
    thresholds = compute_binomial_quantiles(target, ELIMINATION_PROBABILITY, max_count + 1)[1:]
    return np.where(counts < MIN_COUNT_TO_ELIMINATE, counts + 1, thresholds)


def find_toxic_levels(level_counts: LevelCounts, context: EscalationContext) -> Mask:
    """Return the levels × runs mask of the levels whose counts meet the elimination rule."""
    _, counts, response_counts = level_counts
    thresholds = compute_elimination_thresholds(context.ladder.target, context.table_size)
    is_toxic: Mask = response_counts >= thresholds.take(counts.astype(np.intp))
    if context.ladder.is_range:
        # If two adjacent levels together exceed the target, the higher one does.
        pooled_thresholds = thresholds.take((counts[1:] + counts[:-1]).astype(np.intp))
        is_toxic[1:] |= response_counts[1:] + response_counts[:-1] >= pooled_thresholds
    return is_toxic


def compute_follow_up_ceiling(context: EscalationContext) -> Indexes:
    """The current level, until a subject has completed follow-up there without a toxicity."""
    counts, response_counts = context.current_counts
    level_count = len(context.ladder.levels)
    return np.where(counts > response_counts, level_count, context.cohort.level_index)


def compute_no_skipping_ceiling(context: EscalationContext) -> Indexes:
    """At most one level above the current one, and above the highest with a closed cohort."""
    cohort = context.cohort
    if not context.has_open_cohort:
        return cohort.level_index + 1
    ceiling = np.maximum(cohort.max_tried_index + 1, context.ladder.start_index)
    return np.where(
        context.is_cohort_open, np.minimum(ceiling, cohort.level_index + 1), cohort.level_index + 1
    )
