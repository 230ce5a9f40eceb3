"""Conversion between levels, in the lab's unit, and positions, the coordinates that methods use."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trials.engine.types import Array

NORMALIZED_SPAN = 10.0  # On a normalized scale, the bounds are at positions 0 and this.
_MAX_NORMALIZED_POSITION = 1e6 * NORMALIZED_SPAN
_MAX_EXPONENT = 700.0  # exp() overflows at about 709.8.


@dataclass(frozen=True, slots=True)
class Scale:
    """position = (x − origin) / unit, where x is the level or its natural logarithm."""

    log: bool
    origin: float = 0.0
    unit: float | None = None  # None if the scale is not normalized

    @classmethod
    def create_normalized(cls, log: bool, min_level: float, max_level: float) -> Self:
        start, end = cls(log).to_position(np.array([min_level, max_level]))
        return cls(log, float(start), float(end - start) / NORMALIZED_SPAN)

    def to_position(self, levels: Array) -> Array:
        scaled = np.log(levels) if self.log else levels
        if self.unit is None:
            return scaled
        positions = (scaled - self.origin) / self.unit
        return positions.clip(-_MAX_NORMALIZED_POSITION, _MAX_NORMALIZED_POSITION)

    def to_level(self, positions: Array) -> Array:
        scaled = positions if self.unit is None else positions * self.unit + self.origin
        return np.exp(np.minimum(scaled, _MAX_EXPONENT)) if self.log else scaled
