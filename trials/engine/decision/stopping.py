"""Stopping rules. Live trials, studies and forecasts all read them through `Decision`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from trials.engine.design.schema import Design
from trials.engine.history.context import StepContext
from trials.engine.types import Array, Estimate, Mask

type StopReason = Literal[
    "all_levels_too_toxic", "mtd_selected", "max_observations", "max_reversals", "stop_width"
]
type WaitReason = Literal["max_observations", "cohort_pending", "follow_up"]


class Decision(NamedTuple):
    """What each run does next: stop or wait for a reason, or continue at `level`."""

    level: Array  # runs, or count × runs for a batch; NaN where the run must wait
    stop_masks: dict[StopReason, Mask]  # for each of the design's rules, in order of precedence
    wait_masks: Mapping[WaitReason, Mask] = frozendict()  # why a run's first NaN level is NaN

    @property
    def stopped(self) -> Mask:
        return self._combine_masks(self.stop_masks)

    @property
    def waiting(self) -> Mask:
        return self._combine_masks(self.wait_masks)

    def get_stop_reason(self, run: int) -> StopReason | None:
        return next((reason for reason, mask in self.stop_masks.items() if mask[run]), None)

    def get_wait_reason(self, run: int) -> WaitReason | None:
        return next((reason for reason, mask in self.wait_masks.items() if mask[run]), None)

    def _combine_masks[Reason](self, masks: Mapping[Reason, Mask]) -> Mask:
        combined = np.zeros(self.level.shape[-1], np.bool_)
        for mask in masks.values():
            combined |= mask
        return combined


class Advice(NamedTuple):
    """Each function is expensive, so a rule calls it only if the result depends on it."""

    get_estimate: Callable[[], Estimate]
    get_position: Callable[[], Array]  # of the next level


class StoppingRule(ABC):
    reason: ClassVar[StopReason]
    # Whether runs of one design can meet the rule at different steps.
    depends_on_responses: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def from_design(cls, design: Design) -> Self | None:
        """Return the rule, or None if the design does not have it."""

    @abstractmethod
    def find_stopped_runs(self, context: StepContext, advice: Advice) -> Mask: ...


@dataclass(frozen=True, slots=True)
class StopWidthRule(StoppingRule):
    reason: ClassVar[StopReason] = "stop_width"

    max_width: float

    @classmethod
    def from_design(cls, design: Design) -> Self | None:
        return None if design.stop_width is None else cls(design.stop_width)

    def find_stopped_runs(self, context: StepContext, advice: Advice) -> Mask:
        if context.is_mid_cohort:
            return np.zeros(context.run_count, np.bool_)
        _, lower, upper = advice.get_estimate()
        return upper - lower <= self.max_width


@dataclass(frozen=True, slots=True)
class MaxObservationsRule(StoppingRule):
    reason: ClassVar[StopReason] = "max_observations"
    depends_on_responses: ClassVar[bool] = False

    max_observations: int

    @classmethod
    def from_design(cls, design: Design) -> Self | None:
        return None if design.max_observations is None else cls(design.max_observations)

    def find_stopped_runs(self, context: StepContext, advice: Advice) -> Mask:
        count = context.observation_count + context.control_count
        return np.full(context.run_count, count >= self.max_observations)


@dataclass(frozen=True, slots=True)
class MaxReversalsRule(StoppingRule):
    """A reversal counts at the response that causes it, so its level need not be given."""

    reason: ClassVar[StopReason] = "max_reversals"

    max_reversals: int

    @classmethod
    def from_design(cls, design: Design) -> Self | None:
        return None if design.max_reversals is None else cls(design.max_reversals)

    def find_stopped_runs(self, context: StepContext, advice: Advice) -> Mask:
        reversals = context.history.count_reversals(context.design, advice.get_position())
        return reversals.counts >= self.max_reversals


_RULE_TYPES: tuple[type[StoppingRule], ...] = (StopWidthRule, MaxReversalsRule, MaxObservationsRule)


@lru_cache(maxsize=1024)
def get_stopping_rules(design: Design) -> tuple[StoppingRule, ...]:
    """Return the design's rules, in order of precedence."""
    return tuple(rule for rule_type in _RULE_TYPES if (rule := rule_type.from_design(design)))


def can_stop_early(design: Design) -> bool:
    """Whether a run can stop before `max_observations`."""
    rules = get_stopping_rules(design)
    return design.objective == "mtd" or any(rule.depends_on_responses for rule in rules)
