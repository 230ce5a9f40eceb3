"""Everything that an escalation rule may read about the runs between two observations."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from trials.engine.design.ladder import Ladder
from trials.engine.history.cohort import Cohort
from trials.engine.history.level_counts import LevelCounts
from trials.engine.history.pending import PendingCounts
from trials.engine.types import Array, Mask


@dataclass
class EscalationContext:
    ladder: Ladder
    observation_count: int
    is_final: bool  # `max_observations` is reached, which closes an incomplete cohort
    level_counts: LevelCounts  # one row for each level of the ladder
    cohort: Cohort  # It includes the pending subjects, which `level_counts` does not.
    is_time_to_event: bool = False  # The design has `follow_up_days`, and its rule uses them.
    pending: PendingCounts | None = None  # only if `is_time_to_event`
    # Values that a rule derives from the counts and reuses within this step.
    cache: dict[str, Any] = field(default_factory=dict, init=False)

    @property
    def table_size(self) -> int:
        """A bound on any count. It is a power of 2, so that few tables by count are cached."""
        pending_count = 0 if self.pending is None else len(self.pending.indexes)
        return 1 << (self.observation_count + pending_count).bit_length()

    @cached_property
    def is_cohort_open(self) -> Mask:
        return (self.cohort.observation_count < self.ladder.cohort_size) & (not self.is_final)

    @cached_property
    def has_open_cohort(self) -> bool:
        return bool(self.is_cohort_open.any())

    @cached_property
    def current_counts(self) -> tuple[Array, Array]:
        """The count and the response count at each run's current level."""
        return self.level_counts.get_at_rows(self.cohort.level_index)

    @property
    def current_pending_counts(self) -> Array | int:
        """The number of pending subjects at each run's current level."""
        return 0 if self.pending is None else self._get_at_current_level(self.pending.counts)

    @property
    def current_effective_counts(self) -> Array:
        """The results at each run's current level, plus its pending subjects' follow-up."""
        counts, _ = self.current_counts
        if self.pending is None:
            return counts
        return counts + self._get_at_current_level(self.pending.weights)

    @cached_property
    def closed_counts(self) -> LevelCounts:
        """The counts without an open cohort's, which depend on the order of its results.

        A time-to-event design counts every subject instead, the pending as non-responses, so that
        a later result can only add a response.
        """
        if not self.is_time_to_event:
            return self._exclude_open_cohort()
        if self.pending is None:
            return self.level_counts
        return self.level_counts._replace(counts=self.level_counts.counts + self.pending.counts)

    def _get_at_current_level(self, values: Array) -> Array:
        return values[self.cohort.level_index, np.arange(values.shape[1])]

    def _exclude_open_cohort(self) -> LevelCounts:
        if not self.has_open_cohort:
            return self.level_counts
        cohort, is_open = self.cohort, self.is_cohort_open
        closed = LevelCounts(*map(np.copy, self.level_counts))
        closed.add_at_rows(
            cohort.level_index,
            -cohort.observation_count * is_open,
            -cohort.response_count * is_open,
        )
        return closed
