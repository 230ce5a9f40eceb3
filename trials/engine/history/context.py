"""Everything that a method may read about the runs between two observations."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trials.engine.decision.move_limits import AllowedRange
from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.block import ObservationBlock, compute_cohort_sums
from trials.engine.history.level_counts import LevelCounts
from trials.engine.history.outcome_log import OutcomeLog
from trials.engine.history.readings import Outliers, Readings, count_window_rows
from trials.engine.history.running_moments import Moments
from trials.engine.history.summary import HistorySummary, require_summary
from trials.engine.random_streams import create_generator
from trials.engine.types import Array, Mask


@dataclass(slots=True)
class StepContext:
    design: CompiledDesign
    seed: int
    observation_count: int  # without the controls
    history: HistorySummary
    last_position: Array
    # Values that a method derives from its state and reuses within this step.
    cache: dict[str, Any] = field(default_factory=dict, init=False)
    # Observation indexes × runs, padded with NaN. Set only by `exclude_outliers`.
    outlier_indexes: Array | None = field(default=None, init=False)
    _level_range: AllowedRange | None = field(default=None, init=False)
    _position_range: AllowedRange | None = field(default=None, init=False)

    def advance(self, level: Array, position: Array, residual: Array) -> StepContext:
        """Return the context after one more observation. This invalidates `self`."""
        design, count = self.design, self.observation_count
        history = self.history.add_observation(design, count, level, position, residual)
        return StepContext(design, self.seed, count + 1, history, position)

    def create_block(self, responses: Array, levels: Array) -> ObservationBlock:
        """Return the block of these rows × runs observations, which follow the history."""
        design, size = self.design, self.design.cohort_size
        residuals = design.objective.compute_residuals(responses)
        offset = self.observation_count % size
        sums = compute_cohort_sums(residuals, size, offset, self.cohort_residual_sum)
        return ObservationBlock(levels, design.scale.to_position(levels), residuals, sums)

    def advance_block(self, block: ObservationBlock) -> StepContext:
        """As `advance` for each row; see `HistorySummary.count_free_rows`."""
        design, count = self.design, self.observation_count
        history = self.history.add_block(design, count, block)
        count += len(block.positions)
        return StepContext(design, self.seed, count, history, block.positions[-1])

    def add_control(self, responses: Array) -> StepContext:
        history = self.history._replace(controls=self.history.controls.add_observation(responses))
        return replace(self, history=history)

    @property
    def control_count(self) -> int:
        return int(self.history.controls.counts[0])

    @property
    def run_count(self) -> int:
        return self.last_position.size

    @property
    def last_level(self) -> Array:
        return self.history.last_level

    @property
    def cohort_count(self) -> int:
        """The number of complete cohorts."""
        return self.observation_count // self.design.cohort_size

    @property
    def is_mid_cohort(self) -> bool:
        return self.observation_count % self.design.cohort_size > 0

    @property
    def cohort_residual_sum(self) -> Array:
        return self.history.cohort_residual_sum

    @property
    def cohort_mean_residual(self) -> Array:
        """Of the cohort that has just been completed."""
        size = self.design.cohort_size
        return self.cohort_residual_sum if size == 1 else self.cohort_residual_sum / size

    @property
    def level_range(self) -> AllowedRange:
        """The lowest and highest level that may be advised now."""
        if self._level_range is None:
            is_coherent = self.design.is_coherent and not self.is_mid_cohort
            residual_sum = self.cohort_residual_sum if is_coherent else None
            self._level_range = self.design.limits.compute_range(
                self.history.base_level, residual_sum
            )
        return self._level_range

    @property
    def position_range(self) -> AllowedRange:
        if self._position_range is None:
            to_position = self.design.scale.to_position
            self._position_range = AllowedRange(*map(to_position, self.level_range))
        return self._position_range

    def compute_moments(self, first_segment: int = 0) -> Moments:
        return self.history.moments.compute_moments(self.observation_count, first_segment)

    @property
    def level_counts(self) -> LevelCounts:
        return require_summary(self.history.level_counts)

    @property
    def outcomes(self) -> OutcomeLog:
        """The rows of the log that are in use."""
        return require_summary(self.history.outcomes).get_rows(self.observation_count)

    @property
    def readings(self) -> Readings:
        return require_summary(self.history.readings)

    @property
    def window_size(self) -> int:
        """The number of continuous readings that are kept one by one."""
        return count_window_rows(self.design.reading_capacity, self.observation_count)

    @property
    def window(self) -> Array:
        """The latest continuous readings: (position, residual) × rows × runs."""
        return self.readings.buffer[:, : self.window_size]

    def find_outliers(self, candidates: Mask | None = None) -> Outliers:
        return self.readings.find_outliers(self.window_size, candidates)

    def list_outliers(self, outliers: Outliers) -> Array:
        """Return the observation indexes of these and the archived outliers, padded with NaN."""
        first_index = self.observation_count - self.window_size
        return self.readings.list_outliers(first_index, outliers)

    def exclude_outliers(self, outliers: Outliers) -> StepContext:
        """Return this context with `outlier_indexes` set, and its moments free of them."""
        first_index = self.observation_count - self.window_size
        history = self.history
        moments = history.replace_outliers(self.design, first_index, outliers)
        context = replace(self, history=history._replace(moments=moments))
        context.cache = self.cache
        context.outlier_indexes = self.list_outliers(outliers)
        return context

    @property
    def has_outlier(self) -> Mask:
        if self.outlier_indexes is None:
            return np.zeros(self.run_count, np.bool_)
        return np.asarray(np.isfinite(self.outlier_indexes).any(axis=0))

    def release_coherence(self, may_decrease: Mask, may_increase: Mask) -> None:
        """Lift the coherence rule at this step, for runs whose last level was not advised."""
        free_range = self.design.limits.compute_range(self.history.base_level)
        self._level_range = AllowedRange(
            np.where(may_decrease, free_range.low, self.level_range.low),
            np.where(may_increase, free_range.high, self.level_range.high),
        )
        self._position_range = None

    def clamp_position(self, positions: Array) -> Array:
        """Clamp positions to `position_range`, without rounding them to allowed levels."""
        return positions.clip(*self.position_range)

    def round_position(self, positions: Array) -> Array:
        """Return the positions that would be advised for these proposals, of shape (..., runs)."""
        clamped = self.clamp_position(positions)
        if self.design.level_set is None:
            return clamped
        return self.design.scale.to_position(self.to_allowed_level(clamped))

    def to_allowed_level(self, clamped_positions: Array) -> Array:
        """Return the levels to advise. Equal levels (see `LevelIdentity`) are the same float."""
        design = self.design
        if design.level_set is not None:
            return design.level_set.round_nearest(design.scale.to_level(clamped_positions))
        if self.history.level_counts:
            clamped_positions = self._snap_to_tried_position(clamped_positions)
        levels = design.level_identity.round_levels(design.scale.to_level(clamped_positions))
        for rounded, exact in design.exact_levels:
            levels[levels == rounded] = exact
        return levels

    def draw_uniform(self) -> Array:
        """Return one draw from [0, 1) for each run, determined by the seed and the step."""
        return create_generator(self.seed, self.observation_count).random(self.run_count)

    def _snap_to_tried_position(self, positions: Array) -> Array:
        """Undo the rounding errors of earlier moves, on a return to a level or at a bound."""
        design, table = self.design, self.level_counts
        distance = np.where(table.counts > 0, abs(table.positions - positions), np.inf)
        nearest = table.positions[distance.argmin(axis=0), np.arange(self.run_count)]
        for tried in (nearest, design.min_position, design.max_position):
            is_equal = abs(positions - tried) <= design.position_tolerance
            positions = np.where(is_equal, tried, positions)
        return positions
