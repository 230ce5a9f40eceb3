"""Changes in the direction in which the level moves."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.types import Array


class Reversals(NamedTuple):
    counts: Array
    direction: Array  # the sign of the last move; 0 before the first

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(*np.zeros((2, size)))

    def add_move(self, distance: Array, tolerance: float) -> Self:
        """A move of at most `tolerance` positions keeps the direction."""
        direction = np.where(abs(distance) > tolerance, np.sign(distance), self.direction)
        return type(self)(self.counts + (direction * self.direction < 0), direction)
