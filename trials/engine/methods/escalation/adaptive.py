"""The default rule: the level most probably the MTD, less a penalty for a probable overdose.

The constants were chosen by simulation. Those marked "Overdosed" trade that column of
benchmarks/escalation.py against correct selection.
"""

from functools import lru_cache
from typing import ClassVar, cast

import numpy as np
from scipy.special import expit, gammaincinv, log_expit, logit, ndtri

from trials.engine.history.escalation import EscalationContext
from trials.engine.methods.base import MethodCost, NoState, StepDiagnostics
from trials.engine.methods.escalation.base import RATE_TOLERANCE, EscalationRule, score_by_distance
from trials.engine.methods.escalation.discrete_prior import DiscretePrior
from trials.engine.random_streams import create_generator
from trials.engine.response_models.prior import GOLDEN_RATIO
from trials.engine.types import Array, Indexes, Mask

CURVE_COUNT = 1536
# A curve's mean increase in log odds per level is log-normal. A long ladder has finer steps.
MEDIAN_SLOPE = 0.6
MAX_MEDIAN_TOTAL_INCREASE = 6.0
LOG_SLOPE_SD = 0.5
INCREMENT_GAMMA_SHAPE = 3.0

# The weight of P(level > MTD) falls to 0 as the patients run out: early on, a lower level is
# informative too. Overdosed.
OVERDOSE_PENALTY = 1.2
OVERDOSE_PENALTY_EXPONENT = 1.5
PENALTY_COHORT_SIZE = 3  # A larger cohort exposes more patients at once, so its penalty is larger.
# The weight of P(the next level is the MTD), per fraction of the patients left. Overdosed.
NEXT_LEVEL_WEIGHT = 0.65
# Another observation at a well-sampled level adds less, up to this fraction. Overdosed.
MAX_SAMPLING_DISCOUNT = 0.3
HALF_DISCOUNT_COUNT = 6
OPEN_ENDED_REMAINING_FRACTION = 0.5  # without `max_observations`
SELECTION_PENALTY = 0.15  # on P(level > MTD); moves the column "Too high"

DEESCALATION_RATE = 0.5
MIN_COUNT_TO_DEESCALATE = 3


class AdaptiveRule(EscalationRule):
    cost: ClassVar[MethodCost] = MethodCost(nanoseconds=400, batch_size=16_384)
    uses_follow_up: ClassVar[bool] = True

    def __init__(self, level_count: int, target: float, max_observations: int | None) -> None:
        self._prior = create_prior(level_count, target)
        self._max_observations = max_observations

    def propose(self, state: NoState, context: EscalationContext) -> Indexes:
        """Escalate until the first toxicity, and then maximize the score."""
        _, counts, response_counts = context.level_counts
        assigned_count: Array | int = context.observation_count
        if context.pending is not None:
            counts = counts + context.pending.counts
            assigned_count = counts.sum(axis=0)
        remaining: Array | float = OPEN_ENDED_REMAINING_FRACTION
        if self._max_observations is not None:
            remaining = np.maximum(1 - assigned_count / self._max_observations, 0)
        mtd_probability, overdose_probability = self._get_probabilities(context)
        discount = MAX_SAMPLING_DISCOUNT * counts / (counts + HALF_DISCOUNT_COUNT)
        scores = (1 - discount) * mtd_probability
        penalty = OVERDOSE_PENALTY * max(context.ladder.cohort_size / PENALTY_COHORT_SIZE, 1)
        scores -= penalty * remaining**OVERDOSE_PENALTY_EXPONENT * overdose_probability
        scores[:-1] += NEXT_LEVEL_WEIGHT * remaining * mtd_probability[1:]
        next_index = context.cohort.level_index + 1
        return np.where(response_counts.any(axis=0), scores.argmax(axis=0), next_index)

    def compute_ceiling(self, context: EscalationContext) -> Indexes:
        """Do not escalate if the rate at this level, or in the last cohort, exceeds the target.

        De-escalate if the rate at this level is also `DEESCALATION_RATE` or more, with pending
        subjects counted by their follow-up.
        """
        (counts, response_counts), cohort = context.current_counts, context.cohort
        max_rate = context.ladder.target + RATE_TOLERANCE
        exceeds_target = response_counts > max_rate * counts
        is_capped = exceeds_target | (cohort.response_count > max_rate * cohort.observation_count)
        effective_counts = np.maximum(context.current_effective_counts, MIN_COUNT_TO_DEESCALATE)
        deescalates = exceeds_target & (response_counts >= DEESCALATION_RATE * effective_counts)
        deescalates &= counts + context.current_pending_counts >= MIN_COUNT_TO_DEESCALATE
        return np.where(is_capped, cohort.level_index - deescalates, len(context.ladder.levels))

    def score_levels(self, context: EscalationContext, is_admissible: Mask) -> Array:
        mtd_probability, overdose_probability = self._get_probabilities(context)
        return mtd_probability - SELECTION_PENALTY * overdose_probability

    def explain(
        self, state: NoState, context: EscalationContext, index: Indexes
    ) -> StepDiagnostics:
        runs = np.arange(index.size)
        mtd_probability, overdose_probability = self._get_probabilities(context)
        return {
            "mtd_probability": mtd_probability[index, runs],
            "overdose_probability": overdose_probability[index, runs],
        }

    def _get_probabilities(self, context: EscalationContext) -> tuple[Array, Array]:
        """Return the levels × runs probabilities that a level is the MTD, and that it is above."""
        if "mtd" not in context.cache:
            probability = self._prior.compute_posterior_means(context.level_counts, context.pending)
            context.cache["mtd"] = probability, probability.cumsum(axis=0) - probability
        return cast(tuple[Array, Array], context.cache["mtd"])


@lru_cache(maxsize=8)
def create_prior(level_count: int, target: float) -> DiscretePrior:
    """Return increasing curves that cross `target` uniformly within half a level of the ladder."""
    fractions = (np.arange(CURVE_COUNT) + 0.5) / CURVE_COUNT
    slope_fractions = (0.5 + GOLDEN_RATIO * np.arange(CURVE_COUNT)) % 1
    median_slope = min(MEDIAN_SLOPE, MAX_MEDIAN_TOTAL_INCREASE / level_count)
    slopes = median_slope * np.exp(LOG_SLOPE_SD * ndtri(slope_fractions))
    # Gap i ends at level i. The first and last gaps are outside the ladder.
    uniforms = create_generator(0).random((level_count + 1, CURVE_COUNT))
    increments = slopes * gammaincinv(INCREMENT_GAMMA_SHAPE, uniforms) / INCREMENT_GAMMA_SHAPE
    indexes = np.arange(level_count + 1)[:, None]
    fractions_below_root = (fractions * level_count + 0.5 - indexes).clip(0, 1)
    root_increase = (increments * fractions_below_root).sum(axis=0)
    log_odds = logit(target) + increments.cumsum(axis=0)[:-1] - root_increase
    is_mtd = indexes[:-1] == score_by_distance(expit(log_odds), target).argmax(axis=0)
    log_weights = np.zeros(CURVE_COUNT)
    return DiscretePrior.create(
        log_expit(log_odds), log_expit(-log_odds), log_weights, is_mtd * 1.0
    )
