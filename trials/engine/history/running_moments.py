"""Running sums of positions and residuals, from which warnings and intervals are computed."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.block import ObservationBlock, add_in_order
from trials.engine.types import Array, Indexes, Mask, find_max, find_min

# A variance below this fraction of the squared mean is floating-point error.
RELATIVE_VARIANCE_TOLERANCE = 1e-11
_FIRST_SEGMENT_LENGTH = 2
_SUM_ERROR = 1e-15  # relative


class Moments(NamedTuple):
    """Sample moments of positions, measured from the start position, and of residuals."""

    observation_count: int
    mean_position: Array
    mean_residual: Array
    position_variance: Array
    covariance: Array
    residual_variance: Array

    @classmethod
    def from_sums(cls, observation_count: int, sums: Array) -> Self:
        x, r, xx, xr, rr = sums / observation_count
        return cls(observation_count, x, r, xx - x * x, xr - x * r, rr - r * r)

    @property
    def slope(self) -> Array:
        """Of the regression of residuals on positions; NaN if the position is constant."""
        tolerance = RELATIVE_VARIANCE_TOLERANCE * self.mean_position * self.mean_position
        variance = self.position_variance
        return self.covariance / np.where(variance > tolerance, variance, np.nan)

    @property
    def mean_square_residual(self) -> Array:
        return self.residual_variance + self.mean_residual * self.mean_residual


class RunningMoments(NamedTuple):
    """Sums over consecutive segments of the history, and over the observations at each bound.

    A new segment starts whenever the number of observations doubles.
    """

    segment_sums: Array  # segments × (Σx, Σr, Σx², Σxr, Σr²) × runs
    bound_sums: Array  # (count, Σr, Σr²) × (lowest allowed level, highest) × runs

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(np.zeros((1, 5, size)), np.zeros((3, 2, size)))

    @property
    def segment_count(self) -> int:
        return len(self.segment_sums)

    def copy(self) -> Self:
        return type(self)(self.segment_sums.copy(), self.bound_sums.copy())

    def add_observation(
        self, design: CompiledDesign, previous_count: int, position: Array, residual: Array
    ) -> Self:
        """Return the updated sums. This invalidates `self`, whose arrays are reused for speed."""
        updated = self
        if previous_count >= _FIRST_SEGMENT_LENGTH and previous_count.bit_count() == 1:
            segments = np.concatenate([self.segment_sums, np.zeros_like(self.segment_sums[:1])])
            updated = self._replace(segment_sums=segments)
        x, r, xx, xr, rr = updated.segment_sums[-1]
        offset = position - design.start_position
        x += offset
        r += residual
        xr += offset * residual
        offset *= offset
        xx += offset
        rr += residual * residual
        if find_min(position) <= design.min_allowed_position:
            self._add_at_bound(0, np.flatnonzero(position <= design.min_allowed_position), residual)
        if find_max(position) >= design.max_allowed_position:
            self._add_at_bound(1, np.flatnonzero(position >= design.max_allowed_position), residual)
        return updated

    def count_free_rows(self, observation_count: int) -> int:
        """Return the number of observations that fit in the current segment."""
        return (_FIRST_SEGMENT_LENGTH << (self.segment_count - 1)) - observation_count

    def add_block(self, design: CompiledDesign, block: ObservationBlock) -> None:
        """Add at most `count_free_rows` observations, in place."""
        positions, r = block.positions, block.residuals
        x = positions - design.start_position
        terms = np.array([x, r, x * x, x * r, r * r]).swapaxes(0, 1)
        self.segment_sums[-1] = add_in_order(self.segment_sums[-1], terms)
        at_bounds = _find_at_bounds(design, positions)
        if at_bounds.any():
            terms = np.array([np.ones_like(r), r, r * r])[:, None] * at_bounds
            self.bound_sums[:] = add_in_order(self.bound_sums, terms.transpose(2, 0, 1, 3))

    def replace_observations(
        self,
        design: CompiledDesign,
        indexes: Indexes,
        runs: Indexes,
        old: Array,
        new: Array,
    ) -> Self:
        """Return a copy in which the (position, residual) pairs `old` are replaced by `new`."""
        result = self.copy()
        segments = np.log2(np.maximum(indexes, 1)).astype(np.intp)
        # The subtraction cannot restore what a huge residual absorbed, so Σr² is rounded upward.
        for (position, r), sign, square_factor in ((old, -1, 1 - _SUM_ERROR), (new, 1, 1)):
            x, square = position - design.start_position, square_factor * r * r
            terms = sign * np.array([x, r, x * x, x * r, square])
            np.add.at(result.segment_sums.swapaxes(0, 1), (slice(None), segments, runs), terms)
            at_bounds = _find_at_bounds(design, position)
            terms = sign * np.array([np.ones_like(r), r, square])[:, None] * at_bounds
            np.add.at(result.bound_sums, (slice(None), slice(None), runs), terms)
        return result

    def compute_moments(self, observation_count: int, first_segment: int = 0) -> Moments:
        """Return the moments of the observations from the start of `first_segment` onward."""
        skipped_count = _FIRST_SEGMENT_LENGTH << (first_segment - 1) if first_segment else 0
        sums = np.add.reduce(self.segment_sums[first_segment:])
        return Moments.from_sums(observation_count - skipped_count, sums)

    def compute_recent_moments(self, observation_count: int) -> Moments:
        """Return the moments of the last 2 segments, which are 50% to 75% of the history."""
        return self.compute_moments(observation_count, max(self.segment_count - 2, 0))

    def _add_at_bound(self, bound_index: int, runs: Indexes, residual: Array) -> None:
        count, residual_sum, square_sum = self.bound_sums[:, bound_index]
        residual = residual[runs]
        count[runs] += 1
        residual_sum[runs] += residual
        square_sum[runs] += residual * residual


def _find_at_bounds(design: CompiledDesign, positions: Array) -> Mask:
    """Return the masks of the positions at the lowest and at the highest allowed level."""
    low, high = design.min_allowed_position, design.max_allowed_position
    return np.array([positions <= low, positions >= high])
