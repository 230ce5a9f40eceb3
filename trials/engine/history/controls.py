"""The observations at level 0 on a log scale. They measure a plateau, and never move the level."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.types import Array


class Controls(NamedTuple):
    """Running moments of the responses as they were told, in either direction."""

    counts: Array  # equal in every run
    mean: Array
    squared_deviation_sum: Array

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(*np.zeros((3, size)))

    def add_observation(self, responses: Array) -> Self:
        counts, deviation = self.counts + 1, responses - self.mean
        mean = self.mean + deviation / counts
        return type(self)(counts, mean, self.squared_deviation_sum + deviation * (responses - mean))
