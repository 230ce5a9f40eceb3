"""Discrete sets of allowed levels: the multiples of a resolution, or an explicit list."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from trials.engine.types import Array

MAX_LISTED_LEVELS = 1000
# As a fraction of the gap between levels. It absorbs floating-point error, so that 0.7 + 0.1
# counts as 0.8, and it breaks ties downward.
INDEX_TOLERANCE = 1e-6


class LevelSet(ABC):
    """Allowed levels in ascending order, indexed from `first_index` to `last_index`.

    Every lookup is clamped to the lowest and highest allowed level.
    """

    first_index: int
    last_index: int

    @abstractmethod
    def to_level(self, indexes: Array) -> Array:
        """Return the levels at these integer-valued indexes."""

    @abstractmethod
    def to_index(self, levels: Array) -> Array:
        """Return each level's index, which is fractional between two allowed levels."""

    @abstractmethod
    def get_widest_gap(self) -> tuple[float, float]:
        """Return the two adjacent levels that are farthest apart on the design's scale."""

    def round_nearest(self, levels: Array) -> Array:
        return self._look_up(np.floor(self.to_index(levels) + (0.5 - INDEX_TOLERANCE)))

    def round_up(self, levels: Array) -> Array:
        return self._look_up(np.ceil(self.to_index(levels) - INDEX_TOLERANCE))

    def round_down(self, levels: Array) -> Array:
        return self._look_up(np.floor(self.to_index(levels) + INDEX_TOLERANCE))

    def get_next_above(self, levels: Array) -> Array:
        return self._look_up(np.floor(self.to_index(levels) + INDEX_TOLERANCE) + 1)

    def get_next_below(self, levels: Array) -> Array:
        return self._look_up(np.ceil(self.to_index(levels) - INDEX_TOLERANCE) - 1)

    def _look_up(self, indexes: Array) -> Array:
        return self.to_level(indexes.clip(float(self.first_index), float(self.last_index)))


class ResolutionLevels(LevelSet):
    def __init__(self, resolution: float, min_level: float, max_level: float) -> None:
        # Integer division gives the float nearest the decimal: 3 / 10 == 0.3, but 3 * 0.1 != 0.3.
        fraction = Fraction(repr(resolution))
        self._numerator, self._denominator = map(float, fraction.as_integer_ratio())
        self._resolution = resolution
        self._bounds = min_level, max_level
        self.first_index = math.ceil(min_level / resolution - INDEX_TOLERANCE)
        self.last_index = math.floor(max_level / resolution + INDEX_TOLERANCE)
        if min_level > 0:
            self.first_index = max(self.first_index, 1)

    def to_level(self, indexes: Array) -> Array:
        # Adding 0.0 converts -0.0 to 0.0.
        return (indexes * self._numerator / self._denominator + 0.0).clip(*self._bounds)

    def to_index(self, levels: Array) -> Array:
        return levels / self._resolution

    def round_distance(self, distance: float) -> float:
        """Return the nearest multiple of the resolution; the smaller one in a tie."""
        return math.floor(distance / self._resolution + 0.5 - INDEX_TOLERANCE) * self._resolution

    def get_widest_gap(self) -> tuple[float, float]:
        low, high = self.to_level(self.first_index + np.arange(2.0))
        return float(low), float(high)


class ListedLevels(LevelSet):
    def __init__(self, levels: Sequence[float], log: bool) -> None:
        self._levels = np.array(levels)
        self._log = log
        self._positions = self._to_position(self._levels)
        self._indexes = np.arange(float(len(levels)))
        self.first_index, self.last_index = 0, len(levels) - 1

    def to_level(self, indexes: Array) -> Array:
        levels: Array = self._levels[indexes.astype(np.intp)]
        return levels

    def to_index(self, levels: Array) -> Array:
        indexes: Array = np.interp(self._to_position(levels), self._positions, self._indexes)
        return indexes

    def get_widest_gap(self) -> tuple[float, float]:
        index = np.diff(self._positions).argmax()
        return float(self._levels[index]), float(self._levels[index + 1])

    def _to_position(self, levels: Array) -> Array:
        return np.log(levels) if self._log else levels
