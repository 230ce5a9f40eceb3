"""The interface of an escalation rule, and the base of the methods that are nothing else."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from trials.engine.decision.safety import find_toxic_levels
from trials.engine.design.objectives import ObjectiveName
from trials.engine.estimators.mtd import estimate_isotonic_rates
from trials.engine.history.cohort import Cohort
from trials.engine.history.escalation import EscalationContext
from trials.engine.history.level_counts import LevelCounts
from trials.engine.methods.base import BaseMethod, MethodCost, NoState, StepDiagnostics
from trials.engine.types import Array, Indexes, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# Added to a rate for each level, so that a tie goes up under the target and down over it.
TIE_BREAK_RATE = 1e-10
RATE_TOLERANCE = 1e-9  # An observed rate this close to the target equals it.


class EscalationRule[StateT = NoState](ABC):
    """A method as compiled for one `mtd` design. Levels are indexes into the ladder.

    The safety rules are applied to whatever it proposes or selects.
    """

    cost: ClassVar[MethodCost] = MethodCost(nanoseconds=20, batch_size=32_768)
    # If true, the rule has no state or randomness, so simulated runs with equal counts are merged.
    depends_only_on_counts: ClassVar[bool] = True
    # If true, the rule reads `context.pending` in a design with `follow_up_days`. Otherwise one
    # cohort may be outstanding, and the run then waits.
    uses_follow_up: ClassVar[bool] = False

    def init(self, size: int) -> StateT:
        return cast(StateT, NoState())

    def complete_cohorts(self, state: StateT, cohort: Cohort, runs: Mask, seed: int) -> StateT:
        """Return the state after `cohort`, which has just become complete in `runs`."""
        return state

    @abstractmethod
    def propose(self, state: StateT, context: EscalationContext) -> Indexes:
        """Return the next cohort's level, which may be outside the ladder."""

    def compute_ceiling(self, context: EscalationContext) -> Indexes | None:
        """Return the highest level that the observed rates allow for the next cohort, if any."""
        return None

    def find_toxic_levels(self, level_counts: LevelCounts, context: EscalationContext) -> Mask:
        """Return the levels × runs mask of the levels to eliminate. An override may only add."""
        return find_toxic_levels(level_counts, context)

    def find_waiting_runs(self, context: EscalationContext) -> Mask:
        """Return the runs that open no new cohort until more of `context.pending` have results.

        By default, those in which more than half of the subjects at the current level are pending.
        """
        completed_counts, _ = context.current_counts
        return context.current_pending_counts > completed_counts

    def find_finished_runs(
        self, context: EscalationContext, eliminated_index: Indexes
    ) -> Mask | None:
        """Return the runs that stop with `mtd_selected`, or None if the rule has no such stop."""
        return None

    def score_levels(self, context: EscalationContext, is_admissible: Mask) -> Array:
        """Return levels × runs scores. The admissible level with the highest is selected."""
        _, counts, response_counts = context.level_counts
        rates = estimate_isotonic_rates(counts, response_counts, is_admissible)
        return score_by_distance(rates, context.ladder.target)

    def explain(self, state: StateT, context: EscalationContext, index: Indexes) -> StepDiagnostics:
        """Return the values behind the advice of the level `index`."""
        return {}


class IntervalRule(EscalationRule):
    """A rule that moves by one level, and reads only the counts at the current one."""

    max_level_count: ClassVar[int | None] = None  # observations at one level, without backfill

    @abstractmethod
    def compute_thresholds(self, counts: NDArray[Any]) -> tuple[Array, Array]:
        """Return the most responses that escalate, and the fewest that de-escalate."""

    def compute_elimination_thresholds(self, counts: NDArray[Any]) -> Array:
        """Return the fewest responses that eliminate a level, apart from the safety rule."""
        return np.full(counts.shape, np.inf)

    def propose(self, state: NoState, context: EscalationContext) -> Indexes:
        _, response_counts = context.current_counts
        escalate_max, deescalate_min = self.compute_thresholds(context.current_effective_counts)
        escalates, deescalates = response_counts <= escalate_max, response_counts >= deescalate_min
        index: Indexes = context.cohort.level_index + escalates - deescalates
        return index


class EscalationMethod(BaseMethod):
    """A published design for listed levels, which supports only the objective `mtd`."""

    response_types: ClassVar[tuple[str, ...]] = ("binary",)
    objectives: ClassVar[tuple[ObjectiveName, ...]] = ("mtd",)
    requires_levels: ClassVar[bool] = True

    @abstractmethod
    def create_rule(self, design: Design) -> EscalationRule[Any]: ...


def score_by_distance(rates: Array, target: float) -> Array:
    """Return scores that are highest for the rate nearest `target`. `rates` is levels × runs."""
    scores: Array = -np.abs(rates + (TIE_BREAK_RATE * np.arange(len(rates))[:, None] - target))
    return scores
