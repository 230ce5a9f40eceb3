"""Simulation of the remainder of a dose escalation, under toxicity curves from its posterior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast, override

import numpy as np
from scipy.special import softmax

from trials.engine.design.ladder import Ladder
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.methods.escalation.adaptive import create_prior
from trials.engine.methods.escalation.rules import compile_escalation
from trials.engine.random_streams import create_generator
from trials.engine.serialization import NamedArrays
from trials.engine.simulation.forecast.outlook import (
    Deciles,
    EscalationOutlook,
    ForecastOutlook,
    LevelOutlook,
    summarize_stop_width,
)
from trials.engine.simulation.forecast.run import FORECAST_STREAM, MIN_HORIZON, RUN_COUNT
from trials.engine.simulation.resumable import ResumableRun, to_byte_array, unpack_state
from trials.engine.types import Array


class Patient(NamedTuple):
    level: float
    response: float | None  # None while pending
    follow_up: float = 0.0  # of a pending patient: the completed fraction of the window


class Endings(NamedTuple):
    """How each run ended; NaN until it has."""

    further_counts: Array
    selected_levels: Array  # also NaN if the run selected none
    is_too_toxic: Array
    meets_stop_width: Array


@dataclass
class EscalationForecastRun(ResumableRun):
    """Continuations of one escalation under its own rules, with every result known at once."""

    initial_observation_count: int  # including the pending patients
    experiment: Experiment
    rates: Array  # levels × runs
    endings: Array  # the fields of `Endings` × runs

    @classmethod
    def start(
        cls, design: Design, seed: int, patients: Sequence[Patient], run_count: int = RUN_COUNT
    ) -> Self:
        """Replay `patients`, in the order of treatment, and draw the pending results."""
        rng = create_generator(seed, len(patients), FORECAST_STREAM)
        ladder, _ = compile_escalation(design)
        indexes = ladder.find_indexes(np.array([patient.level for patient in patients]))
        pairs = list(zip(indexes.tolist(), patients, strict=True))
        rates = _sample_rates(ladder, pairs, run_count, rng)
        experiment = Experiment(design, run_count, seed)
        for index, (level, response, follow_up) in pairs:
            rate = rates[max(index, 0)]
            # The rate in the rest of the window, given no toxicity so far.
            is_toxic = rng.random(run_count) * (1 - follow_up * rate) < (1 - follow_up) * rate
            responses = is_toxic if response is None else np.full(run_count, response)
            experiment.tell(responses, np.full(run_count, level))
        endings = np.full((len(Endings._fields), run_count), np.nan)
        run = cls(len(patients), experiment, rates, endings)
        # With none pending, the trial is still open, so any safety stop has been lifted.
        if any(patient.response is None for patient in patients):
            run._record_endings()
        return run

    @classmethod
    def load(cls, design: Design, seed: int, state: bytes) -> Self:
        """Invert `dump`. On IncompatibleStateError, the caller must start the forecast again."""
        arrays = unpack_state(state)
        experiment = Experiment.load(design, seed, arrays["experiment"].tobytes())
        count = arrays["initial_observation_count"].item()
        return cls(count, experiment, arrays["rates"], arrays["endings"])

    def build_outlook(self) -> ForecastOutlook:
        """Summarize a completed forecast."""
        design, endings = self.experiment.design, Endings(*self.endings)
        stop_width_fields = {}
        if design.stop_width is not None:
            steps_to_stop = np.where(endings.meets_stop_width, endings.further_counts, np.inf)
            stop_width_fields = summarize_stop_width(
                steps_to_stop, design.max_observations and self._horizon
            )
        return ForecastOutlook(
            observations=self.initial_observation_count,
            runs=self.experiment.size,
            horizon=self._horizon,
            escalation=EscalationOutlook(
                by_level=[
                    LevelOutlook(level=level, selected=(endings.selected_levels == level).mean())
                    for level in design.ladder or ()
                ],
                no_selection=np.isnan(endings.selected_levels).mean(),
                early_stop=endings.is_too_toxic.mean(),
                further_observations=endings.further_counts.mean(),
                further_deciles=Deciles.from_values(endings.further_counts),
            ),
            **stop_width_fields,
        )

    @override
    def _run_step(self) -> bool:
        experiment = self.experiment
        if np.isnan(self.endings[0]).any():
            rng = create_generator(experiment.seed, experiment.observations + 1, FORECAST_STREAM)
            indexes = np.searchsorted(experiment.design.ladder or (), experiment.ask())
            rates = self.rates[indexes, np.arange(experiment.size)]
            experiment.tell(rng.random(experiment.size) < rates)
            self._record_endings()
        return not np.isnan(self.endings[0]).any()

    @override
    def _get_state(self) -> NamedArrays:
        return {
            "initial_observation_count": np.array(self.initial_observation_count),
            "experiment": to_byte_array(self.experiment.dump()),
            "rates": self.rates,
            "endings": self.endings,
        }

    @property
    def _horizon(self) -> int:
        max_observations = self.experiment.design.max_observations
        return (
            max_observations - self.initial_observation_count if max_observations else MIN_HORIZON
        )

    def _record_endings(self) -> None:
        experiment, decision = self.experiment, self.experiment.decide()
        count = experiment.observations - self.initial_observation_count
        ends = np.isnan(self.endings[0]) & (decision.stopped | (count >= self._horizon))
        if ends.any():
            masks = decision.stop_masks
            is_too_toxic = masks["all_levels_too_toxic"]
            meets_stop_width = masks.get("stop_width", False) & ~is_too_toxic
            values = count, experiment.select_level(), is_too_toxic, meets_stop_width
            self.endings = np.where(ends, np.broadcast_arrays(*values), self.endings)


def _sample_rates(
    ladder: Ladder, pairs: Sequence[tuple[int, Patient]], size: int, rng: np.random.Generator
) -> Array:
    """Draw levels × `size` rates. The prior is `adaptive`'s, for one more level at each end.

    Every level may then be too toxic, or safe. `pairs` has each patient's index into the ladder.
    """
    rates = create_prior(len(ladder.levels) + 2, ladder.target).rates
    log_weights = np.zeros(rates.shape[1])
    for index, (_, response, follow_up) in pairs:
        rate, weight = rates[index + 1], follow_up if response is None else 1
        with np.errstate(divide="ignore"):
            log_weights += np.log(rate if response else 1 - weight * rate)
    return cast(Array, rng.choice(rates[1:-1], size, p=softmax(log_weights), axis=1))
