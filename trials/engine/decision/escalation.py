"""From an escalation rule's proposal to the advised level. The ceilings apply last."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np

from trials.engine.decision.safety import compute_follow_up_ceiling, compute_no_skipping_ceiling
from trials.engine.estimators.mtd import find_first_levels
from trials.engine.history.escalation import EscalationContext
from trials.engine.methods.escalation.base import EscalationRule
from trials.engine.types import Indexes, Mask

type EscalationLimit = Literal[
    "eliminated",
    "observed_rate",
    "highest_level",
    "no_skipping",
    "max_increase",
    "follow_up",
    "max_decrease",
    "lowest_level",
]
type EscalationReason = (
    Literal["start", "cohort", "escalate", "stay", "deescalate"] | EscalationLimit
)


@dataclass
class EscalationDecision:
    """One step's values, each computed on first use. Levels are indexes into the ladder."""

    rule: EscalationRule[Any]
    rule_state: Any
    context: EscalationContext

    @cached_property
    def eliminated_index(self) -> Indexes:
        """Of the lowest eliminated level; the level count if there is none."""
        context = self.context
        return find_first_levels(self.rule.find_toxic_levels(context.closed_counts, context))

    @cached_property
    def is_held(self) -> Mask:
        """The runs whose advice is to complete the open cohort."""
        context, cohort = self.context, self.context.cohort
        if not context.has_open_cohort:
            return context.is_cohort_open
        ceiling = _combine_ceilings(self._safety_ceilings)
        return context.is_cohort_open & cohort.is_binding & (cohort.level_index <= ceiling)

    @cached_property
    def proposed_index(self) -> Indexes:
        """The rule's choice before any limit, which may be outside the ladder."""
        current_index = self.context.cohort.level_index
        if self.is_held.all():
            return current_index
        return self._where_held(current_index, self.rule.propose(self.rule_state, self.context))

    @cached_property
    def ceiling_index(self) -> Indexes:
        return _combine_ceilings(self._ceilings)

    @cached_property
    def advised_index(self) -> Indexes:
        floor = self.context.ladder.min_next_index.take(self.context.cohort.level_index)
        advised_index: Indexes = np.minimum(
            np.maximum(self.proposed_index, floor), self.ceiling_index
        )
        return advised_index

    @cached_property
    def selected_index(self) -> Indexes:
        """Of a level that has been tried and is not eliminated; −1 if there is none."""
        context, end_index = self.context, self.eliminated_index
        level_counts = context.level_counts
        if context.has_open_cohort:
            is_toxic = self.rule.find_toxic_levels(level_counts, context)
            end_index = np.minimum(end_index, find_first_levels(is_toxic))
        indexes = np.arange(len(context.ladder.levels))[:, None]
        is_admissible = (level_counts.counts > 0) & (indexes < end_index)
        scores = np.where(is_admissible, self.rule.score_levels(context, is_admissible), -np.inf)
        best_scores = scores.max(axis=0)
        return np.where(best_scores > -np.inf, find_first_levels(scores == best_scores), -1)

    def get_reason(self, run: int) -> EscalationReason:
        cohort = self.context.cohort
        if self.is_held[run]:
            return "cohort" if cohort.observation_count[run] else "start"
        if limit := self.find_binding_limit(run):
            return limit
        move = self.advised_index[run] - cohort.level_index[run]
        return "escalate" if move > 0 else "deescalate" if move < 0 else "stay"

    def find_binding_limit(self, run: int) -> EscalationLimit | None:
        """Return the limit that changed this run's proposal, if any."""
        proposed, advised = self.proposed_index[run], self.advised_index[run]
        if self.eliminated_index[run] == 0:
            return "eliminated"
        if proposed < advised:
            return "lowest_level" if advised == 0 else "max_decrease"
        if proposed > advised:
            return next(name for name, index in self._ceilings.items() if index[run] <= advised)
        return None

    @cached_property
    def _safety_ceilings(self) -> dict[EscalationLimit, Indexes]:
        ladder, current_index = self.context.ladder, self.context.cohort.level_index
        ceilings: dict[EscalationLimit, Indexes] = {
            "eliminated": np.where(
                self.eliminated_index < len(ladder.levels),
                self.eliminated_index - 1,
                len(ladder.levels),
            ),
            "highest_level": np.full_like(current_index, len(ladder.levels) - 1),
            "no_skipping": compute_no_skipping_ceiling(self.context),
            "max_increase": ladder.max_next_index.take(current_index),
        }
        if self.context.pending is not None:
            ceilings["follow_up"] = compute_follow_up_ceiling(self.context)
        return ceilings

    @cached_property
    def _ceilings(self) -> dict[EscalationLimit, Indexes]:
        """In the order in which they explain the advice."""
        if (ceiling := self.rule.compute_ceiling(self.context)) is None:
            return self._safety_ceilings
        ceiling = self._where_held(self.context.cohort.level_index, ceiling)
        return {**self._safety_ceilings, "observed_rate": ceiling}

    def _where_held(self, held_value: Indexes, value: Indexes) -> Indexes:
        return np.where(self.is_held, held_value, value) if self.context.has_open_cohort else value


def _combine_ceilings(ceilings: dict[EscalationLimit, Indexes]) -> Indexes:
    """The lowest level remains when every level is eliminated, in case the stop is lifted."""
    ceiling: Indexes = np.maximum(reduce(np.minimum, ceilings.values()), 0)
    return ceiling
