"""A batch of simulated dose escalations, which advances by whole cohorts."""

from typing import override

import numpy as np

from trials.engine.experiment import Experiment
from trials.engine.history.level_counts import LevelCounts
from trials.engine.methods.escalation.rules import compile_escalation
from trials.engine.simulation.batch import SAMPLE_PATH_COUNT
from trials.engine.simulation.metrics.summary import EscalationMeasure, EscalationMeasurements
from trials.engine.simulation.shared_batch import SharedStateBatch
from trials.engine.types import Array, Indexes


class EscalationBatch(SharedStateBatch):
    """Many runs have equal counts, so the experiment holds only the distinct states.

    A stopped run receives no more observations, so its state keeps its results.
    """

    @override
    def run_steps(self, max_count: int) -> Array:
        experiment, cohort_size = self._experiment, self._design.cohort_size
        count = min(max_count, cohort_size - self.step_count % cohort_size)
        level_indexes = self._expand_states(experiment.escalation.decision.advised_index)
        is_active, paths = self._is_active, slice(SAMPLE_PATH_COUNT)
        levels = np.where(is_active[paths], self.scenario.levels[level_indexes[paths]], np.nan)

        # A transition is a state and an outcome: 0 to `count` responses, or none if stopped.
        outcome_count, stopped_outcome = count + 2, count + 1
        transitions = self.scenario.draw_response_counts(level_indexes, count, self._rng)
        transitions[~is_active] = stopped_outcome
        transitions += self._expand_states(experiment.escalation.find_equal_runs() * outcome_count)
        parents, outcomes = self._assign_states(transitions, outcome_count)
        experiment.escalation.branch_runs(
            parents, count, outcomes * 1.0, outcomes != stopped_outcome
        )

        self._stop_steps[is_active & self._expand_states(experiment.stopped())] = self.step_count
        return levels

    @override
    def measure_escalation(self) -> EscalationMeasurements:
        decision, mtd_index = self._experiment.escalation.decision, self.scenario.mtd_index
        selected_index = self._get_selected_indexes()
        response_counts = decision.context.level_counts.response_counts.sum(axis=0)
        return {
            EscalationMeasure.CORRECT_SELECTION: selected_index == mtd_index,
            EscalationMeasure.OVERDOSE_SELECTION: selected_index > mtd_index,
            EscalationMeasure.NO_SELECTION: selected_index < 0,
            EscalationMeasure.OBSERVATIONS_ABOVE_MTD: self._count_above_root(),
            EscalationMeasure.EARLY_STOP: self._expand_states(decision.eliminated_index == 0),
            EscalationMeasure.RESPONSES: self._expand_states(response_counts),
        }

    @override
    def _create_experiment(self, run_count: int) -> Experiment:
        _, rule = compile_escalation(self._design)
        size = 1 if rule.depends_only_on_counts else run_count
        return Experiment(self._design, size, self._method_seed)

    @override
    def _create_level_counts(self, run_count: int) -> None:
        """The experiment has them."""

    @override
    def _get_level_counts(self) -> LevelCounts:
        return LevelCounts(
            *map(self._expand_states, self._experiment.escalation.decision.context.level_counts)
        )

    @override
    def _get_selected_indexes(self) -> Indexes:
        return self._expand_states(self._experiment.escalation.decision.selected_index)

    @override
    def _count_above_root(self) -> Array:
        counts = self._experiment.escalation.decision.context.level_counts.counts
        counts_from_level = np.cumulative_sum(counts[::-1], axis=0, include_initial=True)[::-1]
        above_counts: Array = counts_from_level[self.scenario.mtd_index + 1, self._state_indexes]
        return above_counts
