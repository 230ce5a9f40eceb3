"""A batch of simulated trials that advance together and are measured against their true roots."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trials.engine.decision.stopping import can_stop_early
from trials.engine.design.scale import Scale
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.history.level_counts import LevelCounts
from trials.engine.serialization import NamedArrays, flatten_state, unflatten_state
from trials.engine.simulation.metrics.summary import (
    EscalationMeasurements,
    LevelMeasure,
    LevelMeasurements,
    Measure,
    Measurements,
    SpreadMeasure,
    SpreadMeasurements,
    compute_length_unit,
)
from trials.engine.simulation.resumable import to_byte_array
from trials.engine.simulation.scenarios.base import BaseScenario
from trials.engine.simulation.scenarios.sampling import SampledScenario
from trials.engine.types import Array, Indexes, Mask

SAMPLE_PATH_COUNT = 5


class Batch:
    """`run_count` runs of one design and scenario.

    A run that meets a stopping rule stays in the arrays, but its measurements are frozen.
    """

    def __init__(
        self, design: Design, scenario: BaseScenario, run_count: int, seed: int, index: int
    ) -> None:
        self._design = design
        self._can_stop_early = can_stop_early(design)
        # Common random numbers: the stream depends on `index` and `seed`, not on the design.
        self._rng = np.random.Generator(np.random.SFC64([index, seed]))
        self._method_seed = int(self._rng.bit_generator.random_raw()) >> 1
        self.scenario = SampledScenario.sample(scenario, design, run_count, self._rng)
        self._experiment = self._create_experiment(run_count)
        self._stop_steps = np.zeros(run_count, np.int32)  # 0 until the run stops
        self._estimates_at_stop = np.full((3, run_count), np.nan)
        self._spreads_at_stop = np.full((3, run_count * (design.objective == "curve")), np.nan)
        self._above_root_counts = np.zeros(run_count, np.int32)
        self._level_counts = self._create_level_counts(run_count)

    @property
    def step_count(self) -> int:
        return self._experiment.observations

    @property
    def all_stopped(self) -> bool:
        return self._can_stop_early and bool(self._stop_steps.all())

    def run_steps(self, max_count: int) -> Array:
        """Simulate 1 to `max_count` observations in each run, all at one level.

        Return that level in the first `SAMPLE_PATH_COUNT` runs, with NaN for stopped runs.
        """
        levels, responses = self._observe_next_level()
        if self._level_counts is not None:
            rows, counts = self.scenario.levels.searchsorted(levels), self._is_active * 1.0
            self._level_counts.add_at_rows(rows, counts, responses * counts)
        if self._can_stop_early:
            levels = np.where(self._is_active, levels, np.nan)
        if self._can_stop_now():
            self._stop_runs(self._is_active & self._experiment.stopped())
        self._above_root_counts += levels > self.scenario.root
        return levels[:SAMPLE_PATH_COUNT]

    def measure_runs(self) -> Measurements:
        """Measure each run at this step, or at its stop. NaN marks an undefined measurement."""
        estimate, lower, upper = self.get_estimates()
        root, (min_level, max_level) = self.scenario.root, self._design.bounds
        scale = 1 / compute_length_unit(self._design)
        observation_counts = self.count_observations()
        error, width = (estimate - root) * scale, (upper - lower) * scale
        no_root, no_interval = np.isnan(root), np.isnan(width)
        squared_error = np.square(error)
        variance_bound = np.square(self.scenario.cramer_rao_sd * scale) / observation_counts
        # The Cramér–Rao bound is asymptotic, so it applies to the error on the design's scale.
        squared_error_on_scale = (
            np.square(root * np.log(estimate / root) * scale)
            if self._design.scale == "log"
            else squared_error
        )
        exposure = np.where(no_root, np.nan, self._count_above_root() / observation_counts)
        return {
            Measure.ERROR: error,
            Measure.SQUARED_ERROR: squared_error,
            Measure.VARIANCE_BOUND: variance_bound,
            Measure.SQUARED_ERROR_TO_BOUND_RATIO: squared_error_on_scale / variance_bound,
            Measure.COVERED: ((lower <= root) & (root <= upper))[~(no_root | no_interval)],
            Measure.WIDTH: width,
            Measure.NO_ESTIMATE: np.isnan(estimate),
            Measure.NO_INTERVAL: no_interval,
            Measure.OBSERVATION_COUNT: observation_counts,
            Measure.EXPOSURE: exposure,
            Measure.ESTIMATE: estimate * scale,
            Measure.ROOT: root * scale,
            Measure.NO_ROOT: no_root,
            Measure.ROOT_OUTSIDE: (root < min_level) | (root > max_level),
        }

    def measure_levels(self) -> LevelMeasurements:
        """Measure each run at each of the scenario's `levels`, if there are any."""
        if (level_counts := self._get_level_counts()) is None:
            return {}
        _, counts, response_counts = level_counts
        return {
            LevelMeasure.TRUE_RATE: self.scenario.level_means,
            LevelMeasure.SELECTED: np.arange(len(counts))[:, None] == self._get_selected_indexes(),
            LevelMeasure.OBSERVATIONS: counts,
            LevelMeasure.RESPONSES: response_counts,
        }

    def measure_escalation(self) -> EscalationMeasurements:
        return {}

    def measure_spread(self) -> SpreadMeasurements:
        if self._design.objective != "curve":
            return {}
        (value, lower, upper), spread = self._get_spreads(), self.scenario.spread
        error, is_covered = np.log(value / spread), (lower <= spread) & (spread <= upper)
        return {
            SpreadMeasure.LOG_ERROR: error,
            SpreadMeasure.SQUARED_LOG_ERROR: np.square(error),
            SpreadMeasure.COVERED: is_covered[~np.isnan(lower + upper + spread)],
        }

    def measure_durations(self) -> Array:
        """Return each run's days from its first treatment to its last result; NaN if unknown."""
        return np.full(self.scenario.size, np.nan)

    def count_observations(self) -> Array:
        return np.where(self._is_active, float(self.step_count), self._stop_steps)

    def get_estimates(self) -> tuple[Array, ...]:
        """Return the estimate, lower bound and upper bound of each run."""
        current = self._experiment.estimate()
        if not self._can_stop_early:
            return current
        return tuple(np.where(self._is_active, current, self._estimates_at_stop))

    def get_state(self) -> NamedArrays:
        counts = {} if self._level_counts is None else flatten_state(self._level_counts, "levels")
        return {
            **counts,
            "experiment": to_byte_array(self._experiment.dump()),
            "rng": self._rng.bit_generator.state["state"]["state"],
            "stop_steps": self._stop_steps,
            "estimates_at_stop": self._estimates_at_stop,
            "spreads_at_stop": self._spreads_at_stop,
            "above_root_counts": self._above_root_counts,
        }

    def restore_state(self, state: NamedArrays) -> None:
        """Resume from the `get_state()` of a batch that was constructed with the same arguments."""
        experiment_state = state["experiment"].tobytes()
        self._experiment = Experiment.load(self._design, self._method_seed, experiment_state)
        bit_generator = self._rng.bit_generator
        bit_generator.state = {**bit_generator.state, "state": {"state": state["rng"]}}
        self._stop_steps = state["stop_steps"]
        self._estimates_at_stop = state["estimates_at_stop"]
        self._spreads_at_stop = state["spreads_at_stop"]
        self._above_root_counts = state["above_root_counts"]
        if self._level_counts is not None:
            self._level_counts = unflatten_state(self._level_counts, state, "levels")

    @property
    def _is_active(self) -> Mask:
        return np.asarray(self._stop_steps == 0)

    def _observe_next_level(self) -> tuple[Array, Array]:
        """Tell one response in each run, and return the levels and the responses."""
        levels = self._experiment.ask()
        responses = self.scenario.draw_responses(levels, self._rng)
        self._experiment.tell(responses)
        return levels, responses

    def _can_stop_now(self) -> bool:
        return self._can_stop_early

    def _create_experiment(self, run_count: int) -> Experiment:
        return Experiment(self._design, run_count, self._method_seed)

    def _create_level_counts(self, run_count: int) -> LevelCounts | None:
        levels = self.scenario.levels
        return LevelCounts.create_for_positions(levels, run_count) if levels.size else None

    def _get_level_counts(self) -> LevelCounts | None:
        return self._level_counts

    def _get_selected_indexes(self) -> Indexes:
        """Return the index of the listed level nearest each estimate; −1 without an estimate."""
        scale, (estimate, *_) = Scale(self._design.scale == "log"), self.get_estimates()
        positions = scale.to_position(self.scenario.levels)
        indexes = ((positions[1:] + positions[:-1]) / 2).searchsorted(scale.to_position(estimate))
        return np.where(np.isnan(estimate), -1, indexes)

    def _count_above_root(self) -> NDArray[Any]:
        return self._above_root_counts

    def _stop_runs(self, mask: Mask) -> None:
        if mask.any():
            self._estimates_at_stop = np.where(mask, self.get_estimates(), self._estimates_at_stop)
            if self._design.objective == "curve":
                self._spreads_at_stop = self._get_spreads()
            self._stop_steps[mask] = self.step_count

    def _get_spreads(self) -> Array:
        return np.where(self._is_active, self._experiment.estimate_spread(), self._spreads_at_stop)
