"""The 3+3 design, in the form that fills the selected level to 6 patients."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from trials.engine.history.escalation import EscalationContext
from trials.engine.history.level_counts import LevelCounts
from trials.engine.methods.escalation.base import EscalationMethod, IntervalRule
from trials.engine.types import Array, Indexes, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

COHORT_SIZE = 3
FULL_COUNT = 6
MIN_RESPONSES_TO_ELIMINATE = 2


class ThreePlusThreeRule(IntervalRule):
    """Backfill can give other counts than 3 and 6, so "at most 1 of 6" is read as a rate."""

    max_level_count: ClassVar[int | None] = FULL_COUNT

    def compute_thresholds(self, counts: NDArray[Any]) -> tuple[Array, Array]:
        escalate_max = np.where(counts >= COHORT_SIZE, np.floor(counts / FULL_COUNT), -1)
        return escalate_max, self.compute_elimination_thresholds(counts)

    def compute_elimination_thresholds(self, counts: NDArray[Any]) -> Array:
        thresholds: Array = np.floor(counts / FULL_COUNT) + 1
        return thresholds.clip(min=MIN_RESPONSES_TO_ELIMINATE)

    def find_toxic_levels(self, level_counts: LevelCounts, context: EscalationContext) -> Mask:
        _, counts, response_counts = level_counts
        is_toxic = response_counts >= self.compute_elimination_thresholds(counts)
        return is_toxic | super().find_toxic_levels(level_counts, context)

    def find_finished_runs(self, context: EscalationContext, eliminated_index: Indexes) -> Mask:
        highest_counts, _ = context.closed_counts.get_at_rows(np.maximum(eliminated_index - 1, 0))
        return (eliminated_index > 0) & (highest_counts >= FULL_COUNT)

    def score_levels(self, context: EscalationContext, is_admissible: Mask) -> Array:
        _, counts, response_counts = context.level_counts
        indexes = np.arange(len(counts))[:, None]
        escalate_max, _ = self.compute_thresholds(counts)
        return np.where(response_counts <= escalate_max, indexes, -np.inf)


class ThreePlusThree(EscalationMethod):
    """The traditional 3+3 design for dose escalation. It has no options."""

    title: ClassVar[str] = "3+3"
    citation: ClassVar[str] = "the 3+3 design"
    rule_summary: ClassVar[str] = (
        "Escalate after 0 of 3 or 1 of 6 toxicities, and treat 3 more after 1 of 3. Two toxicities "
        "eliminate a dose. The MTD is the highest remaining dose, once it has 6 patients."
    )
    fixed_cohort_size: ClassVar[int | None] = COHORT_SIZE

    name: Literal["three_plus_three"] = "three_plus_three"

    def create_rule(self, design: Design) -> ThreePlusThreeRule:
        return ThreePlusThreeRule()
