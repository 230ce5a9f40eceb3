"""The step number of each observation. Void steps and controls have a number but no index."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.types import Indexes


class StepNumbers(NamedTuple):
    """From each of `first_indexes`, an observation's step is its index plus that offset."""

    first_indexes: Indexes
    offsets: Indexes

    @classmethod
    def create_consecutive(cls) -> Self:
        return cls(np.array([0]), np.array([1]))

    def skip_step(self, observation_count: int) -> Self:
        """Return the numbers after a control, which follows `observation_count` observations."""
        return self._set_step(observation_count, observation_count + int(self.offsets[-1]) + 1)

    def set_last_step(self, observation_count: int, step: int) -> Self:
        """Return the numbers in which the latest observation or control is `step`."""
        if self.first_indexes[-1] == observation_count:
            return self._set_step(observation_count, step + 1)
        return self._set_step(observation_count - 1, step)

    def _set_step(self, index: int, step: int) -> Self:
        if step - index == self.offsets[-1]:
            return self
        indexes, offsets = (
            np.append(self.first_indexes, index),
            np.append(self.offsets, step - index),
        )
        return type(self)(indexes, offsets)

    def get_steps(self, indexes: Indexes) -> Indexes:
        return indexes + self.offsets[np.searchsorted(self.first_indexes, indexes, "right") - 1]
