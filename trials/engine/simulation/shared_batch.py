"""Batches in which runs with equal histories share one state of the experiment."""

from typing import override

import numpy as np
from numpy.typing import NDArray

from trials.engine.decision.stopping import can_stop_early
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.serialization import NamedArrays
from trials.engine.simulation.batch import Batch
from trials.engine.simulation.scenarios.base import BaseScenario
from trials.engine.types import Array, Indexes

# Beyond this number of states for each run, copying them costs more than sharing them saves.
MAX_SHARED_STATE_FRACTION = 0.7


class SharedStateBatch(Batch):
    """The experiment holds the distinct states. Each run has an index into them."""

    def __init__(
        self, design: Design, scenario: BaseScenario, run_count: int, seed: int, index: int
    ) -> None:
        super().__init__(design, scenario, run_count, seed, index)
        self._state_indexes = np.arange(run_count).clip(max=self._experiment.size - 1)

    @override
    def get_state(self) -> NamedArrays:
        return super().get_state() | {"state_indexes": self._state_indexes}

    @override
    def restore_state(self, state: NamedArrays) -> None:
        super().restore_state(state)
        self._state_indexes = state["state_indexes"]

    @override
    def get_estimates(self) -> tuple[Array, ...]:
        return tuple(map(self._expand_states, self._experiment.estimate()))

    def _expand_states[T: np.generic](self, values: NDArray[T]) -> NDArray[T]:
        """Convert an array over the distinct states to one over the runs."""
        return values.take(self._state_indexes, -1)

    def _assign_states(self, transitions: Indexes, outcome_count: int) -> tuple[Indexes, Indexes]:
        """Give each run the state after its transition: its state × `outcome_count` + its outcome.

        Return each new state's parent and outcome. This is `np.unique`, but in linear time.
        """
        is_present = np.zeros(transitions.max() + 1, np.bool_)
        is_present[transitions] = True
        self._state_indexes = (is_present.cumsum() - 1).take(transitions)
        return np.divmod(np.flatnonzero(is_present), outcome_count)


class BinaryTreeBatch(SharedStateBatch):
    """After n binary responses there are at most 2ⁿ states, so the first steps cost almost nothing.

    Once most runs differ, each gets its own state, in the order of the runs.
    """

    @staticmethod
    def supports_design(design: Design) -> bool:
        """The adaptive method draws no random numbers, and its steps are costly enough to share."""
        is_adaptive_binary = (design.method.name, design.response) == ("adaptive", "binary")
        return is_adaptive_binary and not can_stop_early(design)

    @override
    def _create_experiment(self, run_count: int) -> Experiment:
        return super()._create_experiment(1)

    @override
    def _observe_next_level(self) -> tuple[Array, Array]:
        experiment, run_count = self._experiment, self.scenario.size
        if experiment.size == run_count:
            return super()._observe_next_level()
        state_levels = experiment.ask()
        levels = self._expand_states(state_levels)
        responses = self.scenario.draw_responses(levels, self._rng)
        parents, outcomes = self._assign_states(2 * self._state_indexes + (responses > 0), 2)
        if parents.size > MAX_SHARED_STATE_FRACTION * run_count:
            parents, outcomes = self._expand_states(parents), self._expand_states(outcomes)
            self._state_indexes = np.arange(run_count)
        self._experiment = experiment.take_runs(parents)
        self._experiment.tell(outcomes, state_levels.take(parents))
        return levels, responses

    @override
    def _get_spreads(self) -> Array:
        return self._expand_states(np.array(self._experiment.estimate_spread()))
