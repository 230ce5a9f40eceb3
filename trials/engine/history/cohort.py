"""Each run's current cohort in a dose escalation. Levels are indexes into the ladder."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.types import Array, Indexes, Mask


class Cohort(NamedTuple):
    """The latest cohort, whether or not it is complete. Its level is the run's current level."""

    level_index: Indexes
    observation_count: Array
    response_count: Array
    # Whether the advice stays at this level until the cohort is complete. It is false if the
    # cohort was opened below the advice, so that backfill does not cancel an escalation.
    is_binding: Mask
    max_tried_index: Indexes  # over the earlier cohorts; −1 if there is none

    @classmethod
    def create_empty(cls, start_index: int, size: int) -> Self:
        count, response_count = np.zeros((2, size))
        is_binding = np.ones(size, np.bool_)
        return cls(np.full(size, start_index), count, response_count, is_binding, np.full(size, -1))

    def add_observations(
        self,
        index: Indexes,
        advised_index: Indexes,
        counts: Array,
        response_counts: Array,
        cohort_size: int,
    ) -> tuple[Self, Mask]:
        """Return the updated cohort, and the mask of the runs in which it became complete.

        An observation below both the current and the advised level is backfill, and changes
        nothing. Any other joins the cohort if that is open at its level, or else opens one.
        """
        is_first = self.observation_count == 0
        is_member = index >= np.where(is_first, 0, np.minimum(self.level_index, advised_index))
        is_member &= counts > 0
        is_closed = is_first | (self.observation_count == cohort_size)
        opens = is_member & (is_closed | (index != self.level_index))
        max_tried_index = np.maximum(self.max_tried_index, self.level_index)
        cohort = type(self)(
            np.where(opens, index, self.level_index),
            self.observation_count * ~opens + counts * is_member,
            self.response_count * ~opens + response_counts * is_member,
            np.where(opens, is_first | (index >= advised_index), self.is_binding),
            np.where(opens & ~is_first, max_tried_index, self.max_tried_index),
        )
        return cohort, is_member & (cohort.observation_count == cohort_size)
