"""The one definition of equal levels: those that differ only by floating-point rounding."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from trials.engine.design.scale import Scale
from trials.engine.types import Array, Mask

RELATIVE_TOLERANCE = 1e-10  # of the range, on the design's scale
# Advice is rounded to this many decimal digits below the tolerance, so that the rounding errors of
# many consecutive moves stay within it.
_GUARD_DIGITS = 3
_MAX_DIGITS = 15  # Every decimal of this many significant digits has its own float64.


@dataclass(frozen=True, slots=True)
class LevelIdentity:
    scale: Scale  # not normalized
    tolerance: float  # a difference of levels, or of their natural logarithms
    decimals: int  # of the level, or on a log scale of its significand

    @classmethod
    def from_bounds(cls, log: bool, min_level: float, max_level: float) -> Self:
        scale = Scale(log)
        tolerance = RELATIVE_TOLERANCE * np.ptp(scale.to_position(np.array([min_level, max_level])))
        magnitude = 1.0 if log else max(abs(min_level), abs(max_level))
        max_decimals = _MAX_DIGITS - 1 - math.floor(math.log10(magnitude))
        decimals = min(_GUARD_DIGITS - math.ceil(math.log10(tolerance)), max_decimals)
        return cls(scale, max(float(tolerance), 10.0**-decimals), decimals)

    @np.errstate(divide="ignore", invalid="ignore")  # A control's position is −inf.
    def is_equal(self, levels: Array, other_levels: Array) -> Mask:
        difference = self.scale.to_position(levels) - self.scale.to_position(other_levels)
        is_equal: Mask = (abs(difference) <= self.tolerance) | (levels == other_levels)
        return is_equal

    def merge_levels(self, levels: Array) -> Array:
        """Replace each group of equal levels by its member with the shortest decimal notation."""
        distinct, indexes = np.unique(levels, return_inverse=True)
        starts_group = np.append(True, ~self.is_equal(distinct[1:], distinct[:-1]))
        if starts_group.all():
            return levels
        group = starts_group.cumsum() - 1
        order = np.lexsort((np.strings.str_len(distinct.astype(str)), group))
        merged: Array = distinct[order[starts_group]][group[indexes]]
        return merged

    def round_levels(self, levels: Array) -> Array:
        """Remove floating-point error, so that 0.1 + 0.2 becomes 0.3."""
        if not self.scale.log:
            rounded = levels.round(self.decimals)
            rounded += 0.0  # converts -0.0 to 0.0
            return rounded
        exponent = self.decimals - np.floor(np.log10(levels))
        # Positive powers of 10 are exact up to 1e22; negative ones never are.
        multiplier, divisor = 10 ** np.maximum(exponent, 0), 10 ** np.maximum(-exponent, 0)
        restored: Array = np.rint(levels * multiplier / divisor) * divisor / multiplier
        return restored
