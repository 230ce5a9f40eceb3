"""Binary outcomes at arbitrary positions, in a bounded table with a constant-time append."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.block import ObservationBlock
from trials.engine.history.level_counts import LevelCounts
from trials.engine.types import Array

INITIAL_ROW_COUNT = 16
MAX_ROW_COUNT = 128
MERGED_ROW_COUNT = 64  # Merging loses nothing in a run with at most this many distinct levels.
MIN_RELATIVE_DISTANCE = 1e-5  # from the root, as a fraction of the range


class OutcomeLog(NamedTuple):
    """Arrays of rows × runs. Each observation takes a row; a full table merges adjacent rows.

    Unlike `LevelCounts.add_observation`, an append does not search for the level's row, so a level
    may have several. float32 represents every count below 2²⁴ exactly.
    """

    positions: Array
    counts: NDArray[np.float32]
    response_counts: NDArray[np.float32]

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(np.zeros((0, size)), *np.zeros((2, 0, size), np.float32))

    def add_observation(
        self, design: CompiledDesign, previous_count: int, position: Array, residual: Array
    ) -> Self:
        """Return the updated log. It shares arrays with `self`, whose used rows do not change."""
        log, row = self, _count_used_rows(previous_count + 1) - 1
        if previous_count >= MAX_ROW_COUNT and row == MERGED_ROW_COUNT:
            log = self._merge_rows(design)
        if row == len(log.positions):
            shape = max(row, INITIAL_ROW_COUNT), position.size
            log = self._from_arrays(np.concatenate([a, np.zeros(shape, a.dtype)]) for a in log)
        log.positions[row], log.counts[row], log.response_counts[row] = position, 1, residual > 0
        return log

    def count_free_rows(self, observation_count: int) -> int:
        """Return the number of observations that fit before the table grows or merges."""
        return len(self.positions) - _count_used_rows(observation_count)

    def add_block(self, previous_count: int, block: ObservationBlock) -> None:
        """Add at most `count_free_rows` observations, in place."""
        first_row = _count_used_rows(previous_count)
        rows = slice(first_row, first_row + len(block.positions))
        self.positions[rows], self.counts[rows] = block.positions, 1
        self.response_counts[rows] = block.residuals > 0

    def get_rows(self, observation_count: int) -> Self:
        """Return a view of the rows that are in use after `observation_count` observations."""
        return self._from_arrays(array[: _count_used_rows(observation_count)] for array in self)

    def compute_level_counts(self, run: int) -> LevelCounts:
        """Return one run's counts, with a row for each distinct position in ascending order."""
        # Merging leaves a rounding error in the positions, which depends on the order of the rows.
        positions, rows = np.unique(self.positions[:, run].round(12), return_inverse=True)
        counts = (np.bincount(rows, array[:, run]) for array in self[1:])
        return LevelCounts(*(array[:, None] for array in (positions, *counts)))

    @classmethod
    def _from_arrays(cls, arrays: Iterable[NDArray[Any]]) -> Self:
        return cls(*arrays)

    def _merge_rows(self, design: CompiledDesign) -> Self:
        """Split the sorted rows at the gaps that are largest relative to their distance from the
        root, so that the merged rows are narrow near it. The root is the isotonic regression's.
        """
        run_count = self.positions.shape[1]
        runs = np.arange(run_count)[:, None]
        order = np.ascontiguousarray(self.positions.T).argsort(kind="stable") * run_count + runs
        positions, counts, response_counts = (array.take(order) for array in self)  # runs × rows
        crossing = (response_counts - design.target_rate * counts).cumsum(1).argmin(1)
        distances = np.abs(positions - positions[runs, crossing[:, None]])
        distances += MIN_RELATIVE_DISTANCE * (design.max_position - design.min_position)
        relative_gaps = np.diff(positions) / (distances[:, 1:] + distances[:, :-1])
        split_count = MERGED_ROW_COUNT - 1
        starts_group = np.ones(positions.shape, np.bool_)
        merged_gaps = relative_gaps.argpartition(-split_count)[:, :-split_count]
        starts_group[runs, merged_gaps + 1] = False

        starts = np.flatnonzero(starts_group)
        position_sums, counts, response_counts = (
            np.add.reduceat(array.ravel(), starts).reshape(run_count, -1).T
            for array in (positions * counts, counts, response_counts)
        )
        return self._from_arrays(
            map(np.ascontiguousarray, (position_sums / counts, counts, response_counts))
        )


def _count_used_rows(observation_count: int) -> int:
    if observation_count <= MAX_ROW_COUNT:
        return observation_count
    free_row_count = MAX_ROW_COUNT - MERGED_ROW_COUNT
    return MERGED_ROW_COUNT + (observation_count - MAX_ROW_COUNT - 1) % free_row_count + 1
