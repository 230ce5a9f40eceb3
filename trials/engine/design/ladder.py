"""The ladder: the ascending levels that a design with the objective `mtd` may advise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Self

import numpy as np

from trials.engine.design.compiled import compile_design
from trials.engine.design.level_sets import MAX_LISTED_LEVELS, ResolutionLevels
from trials.engine.design.scale import Scale
from trials.engine.types import Array, Indexes

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# On a range, the ladder has at least this many gaps, each rounded down to this many digits.
MIN_RANGE_STEP_COUNT = 4
GAP_DIGITS = 3
# A level within this fraction of the gap below a ladder level is counted as that level.
GAP_TOLERANCE = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Ladder:
    """The levels, and the design's limits as indexes into them."""

    levels: Array
    scale: Scale
    lower_edges: Array  # the lowest position that is counted as each level
    start_index: int
    min_next_index: Indexes  # from each level, under `max_decrease`
    max_next_index: Indexes  # from each level, under `max_increase`
    is_range: bool
    target: float
    cohort_size: int

    @classmethod
    def from_design(cls, design: Design) -> Self:
        compiled, levels = compile_design(design), np.array(design.ladder, np.float64)
        scale = Scale(compiled.scale.log)
        gaps = np.diff(positions := scale.to_position(levels))
        low, high = compiled.limits.compute_range(levels)
        return cls(
            levels=levels,
            scale=scale,
            lower_edges=positions - GAP_TOLERANCE * np.append(gaps[0], gaps),
            start_index=int(levels.searchsorted(compiled.start_level)),
            min_next_index=np.resize(levels.searchsorted(low), levels.size),
            max_next_index=np.resize(levels.searchsorted(high), levels.size),
            is_range=design.levels is None,
            target=compiled.target_rate,
            cohort_size=design.cohort_size,
        )

    def find_indexes(self, levels: Array) -> Indexes:
        """Return the index with which each level is counted, or −1 if it is below the ladder.

        Rounding down is conservative: the true rate at the index is at most the level's.
        """
        return self.lower_edges.searchsorted(self.scale.to_position(levels), side="right") - 1

    def to_levels(self, indexes: Indexes) -> Array:
        """Return NaN where the index is −1."""
        return np.where(indexes < 0, np.nan, self.levels.take(indexes))


@lru_cache(maxsize=1024)
def create_range_ladder(design: Design) -> tuple[float, ...]:
    """Return levels from bound to bound through the start, as far apart as the move limits allow.

    The result is truncated, but still longer than `MAX_LISTED_LEVELS`, if the limits need more.
    """
    low, high = design.bounds
    start = low if design.start is None else design.start
    if (level_set := design.get_declared_level_set()) is not None:
        low, start, high = level_set.round_nearest(np.array([low, start, high])).tolist()
    below = islice(_generate_levels(design, start, low), MAX_LISTED_LEVELS)
    above = islice(_generate_levels(design, start, high), MAX_LISTED_LEVELS)
    return (*reversed(list(below)), start, *above)


def _generate_levels(design: Design, level: float, end: float) -> Iterator[float]:
    """Yield the levels after `level`, up or down to `end`."""
    log, (low, high), is_up = design.scale == "log", design.bounds, end > level
    max_step = (
        (high / low) ** (1 / MIN_RANGE_STEP_COUNT) if log else (high - low) / MIN_RANGE_STEP_COUNT
    )
    step = min(max_step, design.max_increase or math.inf, design.max_decrease or math.inf)
    declared_level_set = design.get_declared_level_set()
    while level != end:
        signed_step = step if is_up else 1 / step if log else -step
        unrounded = level * signed_step if log else level + signed_step
        if (unrounded > end) == is_up or math.isclose(unrounded, end, rel_tol=1e-12):
            yield end
            return
        exponent = math.floor(math.log10(abs(level * (signed_step - 1)) if log else step))
        level_set = declared_level_set or ResolutionLevels(
            float(f"1e{exponent + 1 - GAP_DIGITS}"), low, high
        )
        current, limit = np.array([[level], [unrounded]])
        if is_up:
            level = max(level_set.round_down(limit), level_set.get_next_above(current)).item()
        else:
            level = min(level_set.round_up(limit), level_set.get_next_below(current)).item()
        yield level
