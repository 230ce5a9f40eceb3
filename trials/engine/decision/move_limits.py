"""The range of levels that may be advised next. Every value here is in the lab's unit."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from trials.engine.design.level_sets import LevelSet
from trials.engine.types import Array

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# A cohort whose residuals sum to less than this in magnitude responded at exactly the target rate.
_RESIDUAL_SUM_TOLERANCE = 1e-9


class AllowedRange(NamedTuple):
    """The lowest and highest value that may be advised, inclusive."""

    low: Array
    high: Array


@dataclass(frozen=True, slots=True)
class MoveLimits:
    log: bool
    full_range: AllowedRange
    level_set: LevelSet | None
    max_increase: float | None
    max_decrease: float | None
    skip_levels: bool

    @classmethod
    def from_design(cls, design: Design) -> Self:
        level_set, ends = design.get_level_set(), np.array(design.bounds)
        if level_set is not None:
            ends = level_set.to_level(
                np.array([level_set.first_index, level_set.last_index], float)
            )
        full_range = AllowedRange(np.array(ends[0]), np.array(ends[1]))
        log = design.scale == "log"
        skip_levels = design.skip_levels or design.levels is None
        # An increase is limited exactly if `max_increase` is not None.
        max_increase = design.max_increase or (None if skip_levels else math.inf)
        return cls(log, full_range, level_set, max_increase, design.max_decrease, skip_levels)

    def increase_level[Level: (float, Array)](self, level: Level) -> Level:
        """Return `level` after the largest increase, regardless of the bounds."""
        limit = self.max_increase or math.inf
        return level * limit if self.log else level + limit

    def decrease_level[Level: (float, Array)](self, level: Level) -> Level:
        """Return `level` after the largest decrease, regardless of the bounds."""
        limit = self.max_decrease or math.inf
        return level / limit if self.log else level - limit

    def select_base_level(self, previous_level: Array, level: Array) -> Array:
        """Return the level from which the move after `level` is limited.

        That is `level`, unless it is more than two increases above `previous_level`. Such an
        overdose or typing error must not raise the next level with it.
        """
        if self.max_increase is None:
            return level
        previous_level = previous_level.clip(*self.full_range)
        is_overshoot = level > self.increase_level(self.increase_level(previous_level))
        return np.where(is_overshoot, previous_level, level)

    def compute_range(self, last_level: Array, residual_sum: Array | None = None) -> AllowedRange:
        """Return the allowed levels that each run can reach from `last_level`.

        With `residual_sum`, of the last cohort, the range is also coherent: no increase after a
        rate at or above the target, and no decrease after a rate at or below it. The bounds take
        precedence, which matters only if `last_level` is outside them.
        """
        if residual_sum is None and self.max_increase is None and self.max_decrease is None:
            return self.full_range
        low, high = self.full_range
        if self.max_decrease is not None:
            low = self.decrease_level(last_level)
        if self.max_increase is not None:
            high = self.increase_level(last_level)
        if residual_sum is not None:
            low = np.where(residual_sum < _RESIDUAL_SUM_TOLERANCE, last_level, low)
            high = np.where(residual_sum > -_RESIDUAL_SUM_TOLERANCE, last_level, high)
        low, high = low.clip(*self.full_range), high.clip(*self.full_range)
        if self.level_set is None:
            return AllowedRange(low, high)
        if not self.skip_levels:
            high = np.minimum(high, self.level_set.get_next_above(last_level))
        return AllowedRange(self.level_set.round_up(low), self.level_set.round_down(high))

    def clamp_to_allowed_level(self, levels: Array, allowed_range: AllowedRange) -> Array:
        clamped = levels.clip(*allowed_range)
        return clamped if self.level_set is None else self.level_set.round_nearest(clamped)


def get_allowed_range(design: Design, last_level: float | None) -> tuple[float, float]:
    """Return the range that the bounds and move limits allow after `last_level`, if any."""
    limits = MoveLimits.from_design(design)
    low, high = (
        limits.full_range if last_level is None else limits.compute_range(np.array([last_level]))
    )
    return low.item(), high.item()
