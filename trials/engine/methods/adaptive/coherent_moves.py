"""Counts the consecutive moves that could have been sequential advice."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.history.block import ObservationBlock, find_trailing_rows, shift_rows
from trials.engine.history.context import StepContext
from trials.engine.types import Array, Mask

MIN_IMPORT_VIOLATIONS = 5  # An operator's override causes at most 2 incoherent moves.
MIN_IMPORT_REPEATS = 8


class CoherentMoves(NamedTuple):
    """A move is coherent if it is down after a rate above the target, or up after one below it."""

    length: Array  # the number of moves since the last one that was not coherent
    violation_count: Array  # of the moves in the opposite direction, in the whole history
    repeat_count: Array  # of the observations at the same level as the previous one
    position: Array
    residual_sum: Array  # of the cohort at `position`

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(*np.zeros((5, size)))

    def add_observation(self, context: StepContext) -> Self:
        move = context.last_position - self.position
        product = move * self.residual_sum
        length = (self.length + (product < 0)) * (product <= 0)
        counts = self.violation_count + (product > 0), self.repeat_count + (move == 0)
        return type(self)(length, *counts, context.last_position, context.cohort_residual_sum)

    def add_block(self, block: ObservationBlock) -> Self:
        moves = block.positions - shift_rows(self.position, block.positions)
        products = moves * shift_rows(self.residual_sum, block.cohort_residual_sums)
        is_counted = find_trailing_rows(products <= 0)
        return type(self)(
            self.length * is_counted[0] + (is_counted & (products < 0)).sum(axis=0),
            self.violation_count + (products > 0).sum(axis=0),
            self.repeat_count + (moves == 0).sum(axis=0),
            block.positions[-1],
            block.cohort_residual_sums[-1],
        )

    def find_imported_runs(self, context: StepContext) -> Mask:
        """Return the runs whose history cannot be advice with a few overrides."""
        is_imported = self.violation_count >= MIN_IMPORT_VIOLATIONS
        if context.design.level_set is None:
            # A file of grouped doses mostly repeats its level, and advice on a range rarely does.
            cohort_count = context.cohort_count
            repeats = self.repeat_count - (context.observation_count - cohort_count)
            is_imported |= repeats >= max(cohort_count / 2, MIN_IMPORT_REPEATS)
        return is_imported
