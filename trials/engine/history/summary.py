"""The state that the experiment keeps for every method, beside the method's own."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from trials.engine.design.compiled import CompiledDesign, compile_design
from trials.engine.history.block import ObservationBlock
from trials.engine.history.controls import Controls
from trials.engine.history.level_counts import LevelCounts
from trials.engine.history.outcome_log import OutcomeLog
from trials.engine.history.readings import (
    Outliers,
    Readings,
    count_archived_rows,
    count_window_rows,
)
from trials.engine.history.reversals import Reversals
from trials.engine.history.running_moments import RunningMoments
from trials.engine.types import Array

if TYPE_CHECKING:
    from trials.engine.design.schema import Design


class HistorySummary(NamedTuple):
    """A summary that the design does not need is None, and is neither updated nor serialized."""

    last_level: Array  # the start level, before the first observation
    base_level: Array  # the level that the move limits apply from
    cohort_residual_sum: Array  # over the current or just completed cohort
    moments: RunningMoments  # updated only if the objective has a target
    controls: Controls  # in no other field, and not in the observation count
    level_counts: LevelCounts | None = None
    outcomes: OutcomeLog | None = None
    readings: Readings | None = None
    reversals: Reversals | None = None

    @classmethod
    def create_empty(cls, design: CompiledDesign, size: int) -> Self:
        """Return a history with none of the optional summaries."""
        return cls(
            np.full(size, design.start_level),
            np.full(size, design.start_level),
            np.zeros(size),
            RunningMoments.create_empty(size),
            Controls.create_empty(size),
        )

    @classmethod
    def create_for_search(cls, design: Design, size: int) -> Self:
        """Return an empty history with the summaries that the method and the diagnostics read."""
        compiled = compile_design(design)
        capacity = compiled.reading_capacity
        # On a log scale, limited moves return to a level only up to rounding; the counts find it.
        can_return = design.scale == "log" and design.max_increase and design.max_decrease
        counts_levels = design.method.uses_level_counts or can_return
        logs_outcomes = compiled.is_binary and compiled.objective.has_target
        return cls.create_empty(compiled, size)._replace(
            level_counts=LevelCounts.create_empty(size) if counts_levels else None,
            outcomes=OutcomeLog.create_empty(size) if logs_outcomes else None,
            readings=Readings.create_empty(capacity, size) if capacity else None,
            reversals=Reversals.create_empty(size) if design.max_reversals else None,
        )

    def add_observation(
        self,
        design: CompiledDesign,
        previous_count: int,
        level: Array,
        position: Array,
        residual: Array,
    ) -> Self:
        """Return the updated summary. This invalidates `self`."""
        _, _, residual_sum, moments, controls, level_counts, outcomes, readings, reversals = self
        if readings:
            capacity = design.reading_capacity
            first_index = count_archived_rows(capacity, previous_count + 1)
            if row_count := first_index - count_archived_rows(capacity, previous_count):
                moments, readings = self._archive_rows(design, first_index - row_count, row_count)
            row = previous_count - first_index
            readings = readings.add_observation(capacity, row, position, residual)
        if design.objective.has_target:
            moments = moments.add_observation(design, previous_count, position, residual)
        if level_counts:
            tolerance = design.position_tolerance
            level_counts = level_counts.add_observation(position, residual > 0, tolerance)
        if outcomes:
            outcomes = outcomes.add_observation(design, previous_count, position, residual)
        if reversals and previous_count:
            reversals = self.count_reversals(design, position)
        starts_cohort = previous_count % design.cohort_size == 0
        return type(self)(
            level,
            design.limits.select_base_level(self.last_level, level),
            residual if starts_cohort else residual_sum + residual,
            moments,
            controls,
            level_counts,
            outcomes,
            readings,
            reversals,
        )

    def count_free_rows(self, design: CompiledDesign, count: int) -> int:
        """Return the largest block that `add_block` accepts after `count` observations."""
        if self.level_counts or self.reversals:
            return 0
        row_count = self.moments.count_free_rows(count)
        if self.outcomes:
            row_count = min(row_count, self.outcomes.count_free_rows(count))
        if self.readings:
            window_size = count_window_rows(design.reading_capacity, count)
            row_count = min(row_count, self.readings.buffer.shape[1] - window_size)
        return row_count

    def add_block(
        self, design: CompiledDesign, previous_count: int, block: ObservationBlock
    ) -> Self:
        """As `add_observation` for each row, if the objective has a target."""
        self.moments.add_block(design, block)
        if self.outcomes:
            self.outcomes.add_block(previous_count, block)
        if self.readings:
            first_row = count_window_rows(design.reading_capacity, previous_count)
            self.readings.add_block(first_row, block)
        previous_level, level = block.levels[-2:]
        return self._replace(
            last_level=level,
            base_level=design.limits.select_base_level(previous_level, level),
            cohort_residual_sum=block.cohort_residual_sums[-1],
        )

    def count_reversals(self, design: CompiledDesign, next_position: Array) -> Reversals:
        """Return the reversals after a move from the last level to `next_position`."""
        distance = next_position - design.scale.to_position(self.last_level)
        return require_summary(self.reversals).add_move(distance, design.position_tolerance)

    def replace_outliers(
        self, design: CompiledDesign, first_index: int, outliers: Outliers
    ) -> RunningMoments:
        """Return the moments with each outlier's substitute in its place."""
        if not outliers.rows.size:
            return self.moments
        rows, runs, substitute_rows = outliers
        buffer = require_summary(self.readings).buffer
        old, new = buffer[:, [rows, substitute_rows], runs].swapaxes(0, 1)
        return self.moments.replace_observations(design, first_index + rows, runs, old, new)

    def _archive_rows(
        self, design: CompiledDesign, first_index: int, row_count: int
    ) -> tuple[RunningMoments, Readings]:
        readings = require_summary(self.readings)
        candidates = np.ones(self.last_level.size, np.bool_) if design.fits_readings else None
        found = readings.find_outliers(design.reading_capacity, candidates)
        outliers = Outliers(*(array[found.rows < row_count] for array in found))
        moments = self.replace_outliers(design, first_index, outliers)
        tolerance = design.position_tolerance if design.fits_readings else None
        return moments, readings.archive_rows(first_index, row_count, outliers, tolerance)


def require_summary[SummaryT](summary: SummaryT | None) -> SummaryT:
    if summary is None:
        raise LookupError("The design does not keep this summary; see create_for_search.")
    return summary
