"""Simulated dose escalations whose patients arrive, and have their results, over time."""

import math
from typing import NamedTuple, override

import numpy as np

from trials.engine.decision.stopping import Decision
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.serialization import NamedArrays, flatten_state, unflatten_state
from trials.engine.simulation.batch import SAMPLE_PATH_COUNT
from trials.engine.simulation.escalation_batch import EscalationBatch
from trials.engine.simulation.metrics.summary import EscalationMeasure, EscalationMeasurements
from trials.engine.simulation.scenarios.base import BaseScenario
from trials.engine.types import Array, Indexes


class Accrual(NamedTuple):
    patients_per_day: float
    follow_up_days: float
    late_toxicity_fraction: float  # of the toxicities, in the second half of the window

    def draw_toxicity_days(self, size: int, rng: np.random.Generator) -> Array:
        """The distribution function is a power of the elapsed fraction of the window."""
        power = -math.log2(1 - self.late_toxicity_fraction)
        return self.follow_up_days * rng.random(size) ** (1 / power)


class Patients(NamedTuple):
    """Arrays of patients × runs, in the order of treatment. A stopped run's rows are fillers."""

    levels: Array
    responses: Array
    start_days: Array
    result_days: Array  # of the toxicity, or else of the end of follow-up


class AccrualBatch(EscalationBatch):
    """The runs advance together by patient, each on its own clock.

    A level is decided as in a live trial: from the results so far, in the order of treatment, and
    the pending patients. `_experiment` has every result at once, and is only measured.
    """

    def __init__(
        self,
        design: Design,
        scenario: BaseScenario,
        run_count: int,
        seed: int,
        index: int,
        *,
        accrual: Accrual,
    ) -> None:
        super().__init__(design, scenario, run_count, seed, index)
        self._accrual, self._patients = accrual, Patients(*np.empty((4, 0, run_count)))
        # The first patients, whose results every active run has. It is not saved, but replayed.
        self._prefix = self._create_experiment(run_count)

    @override
    def run_steps(self, max_count: int) -> Array:
        """Treat one patient, who arrives after the previous one's treatment, and may then wait."""
        accrual, rng, size = self._accrual, self._rng, self.scenario.size
        days = np.zeros(size)
        if self.step_count:
            gaps = rng.exponential(1 / accrual.patients_per_day, size)
            days = self._patients.start_days[-1] + gaps
        levels, days = self._assign_levels(days)
        is_active = self._is_active
        responses = self.scenario.draw_responses(levels, rng)
        delays = np.where(responses, accrual.draw_toxicity_days(size, rng), accrual.follow_up_days)
        row = levels, responses, days, (days + delays) * is_active
        self._patients = Patients(*map(np.vstack, zip(self._patients, row, strict=True)))
        indexes = self.scenario.levels.searchsorted(levels)
        self._experiment.escalation.tell_counts(indexes, 1, responses, is_active)
        return np.where(is_active, levels, np.nan)[:SAMPLE_PATH_COUNT]

    @override
    def measure_durations(self) -> Array:
        durations: Array = self._patients.result_days.max(axis=0)
        return durations

    @override
    def measure_escalation(self) -> EscalationMeasurements:
        """With pending patients, a safety stop can leave a cohort open."""
        measurements = super().measure_escalation()
        lacks_selection = measurements[EscalationMeasure.NO_SELECTION]
        measurements[EscalationMeasure.EARLY_STOP] |= ~self._is_active & lacks_selection
        return measurements

    @override
    def get_state(self) -> NamedArrays:
        return super().get_state() | flatten_state(self._patients, "patients")

    @override
    def restore_state(self, state: NamedArrays) -> None:
        super().restore_state(state)
        self._patients = unflatten_state(self._patients, state, "patients")

    @override
    def _create_experiment(self, run_count: int) -> Experiment:
        return Experiment(self._design, run_count, self._method_seed)

    def _assign_levels(self, arrival_days: Array) -> tuple[Array, Array]:
        """Return each run's next level and its day, and stop the runs that meet a rule first."""
        patients, prefix, days = self._patients, self._prefix, arrival_days.copy()
        while prefix.observations < self.step_count:
            if (patients.result_days[row := prefix.observations] > days).any():
                break
            prefix.tell(patients.responses[row], patients.levels[row])
        levels = np.full(days.size, self.scenario.levels[0])
        is_undecided = self._is_active
        while is_undecided.any():
            is_pending = patients.result_days > days
            pending_counts = is_pending.sum(axis=0)
            # The runs of one experiment have equally many results. A run that waits for a result
            # is decided again with fewer pending.
            runs = np.flatnonzero(
                is_undecided & (pending_counts == pending_counts[is_undecided].max())
            )
            decision = self._decide_runs(runs, days[runs])
            is_stopped = decision.stopped
            is_waiting = decision.waiting & ~is_stopped
            self._stop_steps[runs[is_stopped]] = self.step_count
            levels[runs] = np.where(decision.waiting, levels[runs], decision.level)
            is_undecided[runs] = is_waiting
            runs = runs[is_waiting]
            days[runs] = patients.result_days[:, runs].min(
                axis=0, where=is_pending[:, runs], initial=np.inf
            )
        return levels, days

    def _decide_runs(self, runs: Indexes, days: Array) -> Decision:
        experiment = self._prefix.take_runs(runs)
        rows = np.array([values[experiment.observations :, runs] for values in self._patients])
        is_pending = Patients(*rows).result_days > days
        rows = np.take_along_axis(rows, is_pending.argsort(axis=0, kind="stable")[None], axis=1)
        result_count = np.count_nonzero(~is_pending[:, 0])
        told, pending = Patients(*rows[:, :result_count]), Patients(*rows[:, result_count:])
        for responses, levels in zip(told.responses, told.levels, strict=True):
            experiment.tell(responses, levels)
        if not len(pending.levels):
            return experiment.decide()
        follow_up = ((days - pending.start_days) / self._accrual.follow_up_days).clip(max=1)
        return experiment.with_pending(pending.levels, follow_up, is_pending[-1]).decide()
