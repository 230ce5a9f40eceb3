"""The latest continuous observations one by one, so that outliers can be found and left out."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.estimators.outliers import find_extreme_runs, find_substitute_rows
from trials.engine.history.block import ObservationBlock
from trials.engine.history.groups import create_groups, merge_groups
from trials.engine.types import Array, Indexes, Mask

RETAINED_FRACTION = 0.25  # of a full window; the older rows are archived
MAX_LISTED_OUTLIERS = 20  # the earliest ones
_INITIAL_ROW_COUNT = 48


class Outliers(NamedTuple):
    """One entry for each outlier in the window."""

    rows: Indexes
    runs: Indexes
    substitute_rows: Indexes  # of an accepted reading at a near level


class Readings(NamedTuple):
    buffer: Array  # (position, residual) × rows × runs; see `count_window_rows`
    groups: Array  # the accepted readings before the window, if the design archives them
    archived_outliers: Array  # observation indexes × runs, padded with NaN

    @classmethod
    def create_empty(cls, capacity: int, size: int) -> Self:
        buffer = np.zeros((2, min(capacity, _INITIAL_ROW_COUNT), size))
        return cls(buffer, np.zeros((6, 0, size)), np.zeros((0, size)))

    def add_observation(self, capacity: int, row: int, position: Array, residual: Array) -> Self:
        """Return the updated readings. This invalidates `self`, whose buffer is reused."""
        buffer = self.buffer
        if row == buffer.shape[1]:
            buffer = np.pad(buffer, ((0, 0), (0, min(row // 2, capacity - row)), (0, 0)))
        buffer[0, row], buffer[1, row] = position, residual
        return self if buffer is self.buffer else self._replace(buffer=buffer)

    def add_block(self, first_row: int, block: ObservationBlock) -> None:
        """Write the block into the buffer, which must have room for it."""
        rows = slice(first_row, first_row + len(block.positions))
        self.buffer[:, rows] = block.positions, block.residuals

    def find_outliers(self, row_count: int, candidates: Mask | None = None) -> Outliers:
        """Test the `candidates` runs; by default, those with one extreme residual."""
        positions, residuals = self.buffer[:, :row_count]
        if candidates is None:
            candidates = find_extreme_runs(positions, residuals)
        runs = np.flatnonzero(candidates)
        if not runs.size:
            return Outliers(runs, runs, runs)
        substitutes = find_substitute_rows(positions[:, runs], residuals[:, runs])
        rows, columns = np.nonzero(substitutes != np.arange(row_count)[:, None])
        return Outliers(rows, runs[columns], substitutes[rows, columns])

    def get_accepted_groups(self, row_count: int, outliers: Outliers, runs: Indexes) -> Array:
        """Return the archived groups of `runs`, then one for each row: empty for an outlier."""
        window = create_groups(*self.buffer[:, :row_count, runs])
        if outliers.rows.size:
            is_selected = np.isin(outliers.runs, runs) & (outliers.rows < row_count)
            rows, outlier_runs, substitute_rows = (array[is_selected] for array in outliers)
            columns = np.searchsorted(runs, outlier_runs)
            window[0, rows, columns] = 0
            window[1:3, rows, columns] = self.buffer[:, substitute_rows, outlier_runs]
        return np.concatenate([self.groups[..., runs], window], axis=1)

    def list_outliers(self, first_index: int, outliers: Outliers) -> Array:
        """Return `archived_outliers` with `outliers` added; `first_index` is that of row 0."""
        if not outliers.rows.size:
            return self.archived_outliers
        runs, columns = np.unique(outliers.runs, return_inverse=True)
        indexes = np.full((outliers.rows.max() + 1, runs.size), np.nan)
        indexes[outliers.rows, columns] = first_index + outliers.rows
        indexes = np.sort(np.concatenate([self.archived_outliers[:, runs], indexes]), axis=0)
        indexes = indexes[: min(np.isfinite(indexes).sum(axis=0).max(), MAX_LISTED_OUTLIERS)]
        padding = max(len(indexes) - len(self.archived_outliers), 0)
        listed = np.pad(self.archived_outliers, ((0, padding), (0, 0)), constant_values=np.nan)
        listed[: len(indexes), runs] = indexes
        return listed

    def archive_rows(
        self, first_index: int, row_count: int, outliers: Outliers, tolerance: float | None
    ) -> Self:
        """Remove the first `row_count` rows, which hold all `outliers`. This invalidates `self`.

        With a `tolerance` for equal positions, the accepted readings are added to `groups`.
        """
        buffer, groups, _ = self
        runs = np.arange(buffer.shape[2])
        if tolerance is not None:
            groups = merge_groups(self.get_accepted_groups(row_count, outliers, runs), tolerance)
        buffer[:, :-row_count] = buffer[:, row_count:]
        return type(self)(buffer, groups, self.list_outliers(first_index, outliers))


def count_archived_rows(capacity: int, observation_count: int) -> int:
    """Return the index of the window's first observation."""
    block_size = capacity - int(capacity * RETAINED_FRACTION)
    return max(-((capacity - observation_count) // block_size), 0) * block_size


def count_window_rows(capacity: int, observation_count: int) -> int:
    return observation_count - count_archived_rows(capacity, observation_count)
