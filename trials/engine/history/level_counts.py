"""Binary outcomes counted by level. Whatever is derived from them is independent of their order."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.types import Array, Indexes, Mask

MAX_DISTINCT_LEVELS = 200  # Beyond this, a new level is counted with the nearest existing one.


class LevelCounts(NamedTuple):
    """Arrays of levels × runs. A row whose count is 0 is unused in that run."""

    positions: Array
    counts: Array
    response_counts: Array

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(*np.zeros((3, 1, size)))

    @classmethod
    def create_for_positions(cls, positions: Array, size: int) -> Self:
        """Return dense counts, with one row for each of `positions` in every run."""
        shape = (len(positions), size)
        return cls(np.broadcast_to(positions[:, None], shape), np.zeros(shape), np.zeros(shape))

    def add_at_rows(self, rows: Indexes, counts: Array | int, response_counts: Array) -> None:
        """Add to one row of each run, in place. Unlike `add_observation`, this needs no search."""
        flat_indexes = self._get_flat_indexes(rows)
        self.counts.reshape(-1, copy=False)[flat_indexes] += counts
        self.response_counts.reshape(-1, copy=False)[flat_indexes] += response_counts

    def get_at_rows(self, rows: Indexes) -> tuple[Array, Array]:
        """Return the count and the response count in one row of each run."""
        flat_indexes = self._get_flat_indexes(rows)
        return self.counts.take(flat_indexes), self.response_counts.take(flat_indexes)

    def add_observation(self, position: Array, responded: Mask, tolerance: float) -> Self:
        """Return the updated counts. Positions within `tolerance` of each other share a row."""
        table, runs = np.array(self), np.arange(position.size)
        distance = np.where(self.counts > 0, np.abs(self.positions - position), np.inf)
        used_row_count = np.count_nonzero(self.counts, axis=0)
        is_new = (distance.min(axis=0) > tolerance) & (used_row_count < MAX_DISTINCT_LEVELS)
        row = np.where(is_new, used_row_count, distance.argmin(axis=0))
        if row.max() == len(self.counts):
            table = np.pad(table, ((0, 0), (0, 1), (0, 0)))
        positions, counts, response_counts = table
        positions[row[is_new], runs[is_new]] = position[is_new]
        counts[row, runs] += 1
        response_counts[row, runs] += responded
        return type(self)(positions, counts, response_counts)

    def sort_by_position(self) -> Self:
        order = self.positions.argsort(axis=0)
        return type(self)(*(np.take_along_axis(array, order, axis=0) for array in self))

    def _get_flat_indexes(self, rows: Indexes) -> Indexes:
        return rows * rows.size + np.arange(rows.size)
