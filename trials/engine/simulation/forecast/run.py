"""Simulation of the remainder of a trial, under curves drawn from its posterior."""

from dataclasses import dataclass
from typing import Self, override

import numpy as np
from numpy.typing import ArrayLike

from trials.engine.decision.batch import MAX_BATCH_SIZE
from trials.engine.design.compiled import compile_design
from trials.engine.design.objectives import get_objective
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.random_streams import create_generator
from trials.engine.serialization import NamedArrays
from trials.engine.simulation.forecast.curves import PosteriorCurves
from trials.engine.simulation.forecast.outlook import (
    DECILE_PROBABILITIES,
    Deciles,
    ForecastOutlook,
    summarize_stop_width,
)
from trials.engine.simulation.resumable import (
    ResumableRun,
    to_byte_array,
    unpack_state,
)
from trials.engine.types import Array, Mask
from trials.engine.validation import MAX_MAGNITUDE, MAX_OBSERVATIONS

RUN_COUNT = 1000
# A continuous curve is refitted to all its readings for each interval. So its forecast has fewer
# runs, and advances by batches of this fraction of the observations so far.
HILL_RUN_COUNT, HILL_BATCH_FRACTION = 250, 0.05
CONTROLLED_RUN_COUNT = 100  # With controls, a binary curve's estimate is integrated run by run.
MIN_OBSERVATIONS = 6
MIN_HORIZON = 1000
FORECAST_STREAM = 2  # separates these random streams from others derived from the trial's seed


def get_forecast_error(design: Design, observation_count: int) -> str | None:
    """Return the reason why a trial cannot be forecast, or None if it can."""
    method = design.method
    has_interval = get_objective(design).has_target and method.provides_interval
    if not (has_interval or design.objective == "mtd"):
        return f"A forecast needs a confidence interval, and method '{method.name}' provides none."
    if not (design.stop_width or design.max_observations or method.name == "three_plus_three"):
        return "A forecast needs a design with a stop_width or max_observations."
    if observation_count < MIN_OBSERVATIONS:
        return f"A forecast needs {MIN_OBSERVATIONS} observations; got {observation_count}."
    return None


@dataclass
class ForecastRun(ResumableRun):
    """Continuations of one trial, each under its own posterior curve. Not for an escalation."""

    design: Design
    initial_observation_count: int
    experiment: Experiment
    curves: PosteriorCurves
    steps_to_stop: Array
    """The additional observations after which each run met `stop_width`; infinite until then."""
    is_running: Mask
    """False once a run has met any stopping rule other than `max_observations`."""
    final_widths: Array
    """Without `stop_width`: each run's interval width when it stopped; NaN until then."""

    @classmethod
    def start(
        cls,
        trial: Experiment,
        levels: ArrayLike,
        responses: ArrayLike,
        run_count: int | None = None,
    ) -> Self:
        """Start a forecast of `trial`, whose history is `levels` and `responses`."""
        design, seed, run_count = trial.design, trial.seed, run_count or RUN_COUNT
        if compile_design(design).seeks_hill_curve:
            run_count = min(run_count, HILL_RUN_COUNT)
        elif design.objective == "curve" and design.is_control(np.asarray(levels).min()):
            run_count = min(run_count, CONTROLLED_RUN_COUNT)
        rng = create_generator(seed, trial.observations, FORECAST_STREAM)
        curves = PosteriorCurves.sample(
            design, np.asarray(levels, float), np.asarray(responses, float), run_count, rng
        )
        experiment = _load_experiment(design, seed, trial.dump()).repeat(run_count, seed)
        steps_to_stop, is_running = np.full(run_count, np.inf), np.ones(run_count, np.bool_)
        widths = np.full(run_count, np.nan)
        return cls(
            design, trial.observations, experiment, curves, steps_to_stop, is_running, widths
        )

    @classmethod
    def load(cls, design: Design, seed: int, state: bytes) -> Self:
        """Invert `dump`. On IncompatibleStateError, the caller must start the forecast again."""
        arrays = unpack_state(state)
        return cls(
            design,
            arrays["initial_observation_count"].item(),
            _load_experiment(design, seed, arrays["experiment"].tobytes()),
            PosteriorCurves(design, arrays["curves"]),
            arrays["steps_to_stop"],
            arrays["is_running"],
            arrays["final_widths"],
        )

    def build_outlook(self) -> ForecastOutlook:
        """Summarize a completed forecast."""
        common_fields = {
            "observations": self.initial_observation_count,
            "runs": self.experiment.size,
            "horizon": self._horizon,
        }
        if self.design.stop_width is None:
            widths = self._get_widths()
            return ForecastOutlook(**common_fields, final_width=Deciles.from_values(widths))
        remaining_count = self.design.max_observations and self._remaining_observation_count
        stop_width_fields = summarize_stop_width(self.steps_to_stop, remaining_count)
        return ForecastOutlook(**common_fields, **stop_width_fields)

    @override
    def _run_step(self) -> bool:
        experiment = self.experiment
        rng = create_generator(experiment.seed, experiment.observations + 1, FORECAST_STREAM)
        if (batch_size := self._get_batch_size()) == 1:
            experiment.tell(self._draw_responses(experiment.ask(), rng))
        else:
            for levels in experiment.ask(count=batch_size):
                experiment.tell(self._draw_responses(levels, rng), levels)
        step_count = experiment.observations - self.initial_observation_count
        if self.design.stop_width is None:
            if (
                self.design.max_reversals
                and (stopped := experiment.stopped() & self.is_running).any()
            ):
                self.final_widths = self._get_widths()
                self.is_running &= ~stopped
            return step_count >= self._horizon or not self.is_running.any()
        decision = experiment.decide()
        self.steps_to_stop[decision.stop_masks["stop_width"] & self.is_running] = step_count
        self.is_running &= ~decision.stopped
        deciles_known = np.isfinite(self.steps_to_stop).mean() >= DECILE_PROBABILITIES[-1]
        probability_known = step_count >= self._remaining_observation_count
        is_known = (deciles_known and probability_known) or not self.is_running.any()
        return bool(is_known) or step_count >= self._horizon

    @override
    def _get_state(self) -> NamedArrays:
        return {
            "initial_observation_count": np.array(self.initial_observation_count),
            "experiment": to_byte_array(self.experiment.dump()),
            "curves": self.curves.parameters,
            "steps_to_stop": self.steps_to_stop,
            "is_running": self.is_running,
            "final_widths": self.final_widths,
        }

    def _get_widths(self) -> Array:
        """Return each run's interval width now, or at its stop; infinite if it has no interval."""
        _, lower, upper = self.experiment.estimate()
        widths = np.where(np.isnan(upper - lower), np.inf, upper - lower)
        return np.where(self.is_running, widths, self.final_widths)

    def _draw_responses(self, levels: Array, rng: np.random.Generator) -> Array:
        return self.curves.draw_responses(levels, rng).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)

    def _get_batch_size(self) -> int:
        """A batch ends with a cohort, at `max_observations`, or at the horizon."""
        if not compile_design(self.design).seeks_hill_curve:
            return 1
        count, experiment = self.experiment.observations, self.experiment
        size = min(max(int(count * HILL_BATCH_FRACTION), 1), MAX_BATCH_SIZE)
        size += -(size + experiment.get_cohort_position()) % self.design.cohort_size
        step_count = count - self.initial_observation_count
        limits = (self._remaining_observation_count - step_count, self._horizon - step_count)
        return min([size, *(limit for limit in limits if limit > 0)])

    @property
    def _remaining_observation_count(self) -> int:
        """The additional observations that `max_observations` allows; 0 if it is not set."""
        max_observations = self.design.max_observations
        return max_observations - self.initial_observation_count if max_observations else 0

    @property
    def _horizon(self) -> int:
        remaining_count = self._remaining_observation_count
        if self.design.stop_width is None:
            return remaining_count
        horizon = max(remaining_count, MIN_HORIZON, 3 * self.initial_observation_count)
        return min(horizon, MAX_OBSERVATIONS - self.initial_observation_count)


def _load_experiment(design: Design, seed: int, state: bytes) -> Experiment:
    """Load `state` without `max_observations`, so that runs can continue past it."""
    return Experiment.load(design.model_copy(update={"max_observations": None}), seed, state)
