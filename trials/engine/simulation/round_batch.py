"""Simulated trials that are assigned many levels at once, as on a plate."""

from typing import override

import numpy as np

from trials.engine.design.schema import Design
from trials.engine.serialization import NamedArrays
from trials.engine.simulation.batch import Batch
from trials.engine.simulation.scenarios.base import BaseScenario
from trials.engine.types import Array


class RoundBatch(Batch):
    """Each round assigns `round_size` levels. A run can stop only when all have results."""

    def __init__(
        self,
        design: Design,
        scenario: BaseScenario,
        run_count: int,
        seed: int,
        index: int,
        *,
        round_size: int,
        horizon: int,
    ) -> None:
        super().__init__(design, scenario, run_count, seed, index)
        self._round_size, self._horizon = round_size, horizon
        self._pending_levels = np.empty((0, run_count))

    @override
    def get_state(self) -> NamedArrays:
        return super().get_state() | {"pending_levels": self._pending_levels}

    @override
    def restore_state(self, state: NamedArrays) -> None:
        super().restore_state(state)
        self._pending_levels = state["pending_levels"]

    @override
    def _observe_next_level(self) -> tuple[Array, Array]:
        if not len(self._pending_levels):
            count = min(self._round_size, self._horizon - self.step_count)
            self._pending_levels = self._experiment.ask(count)
        levels, self._pending_levels = self._pending_levels[0], self._pending_levels[1:]
        responses = self.scenario.draw_responses(levels, self._rng)
        self._experiment.tell(responses, levels)
        return levels, responses

    @override
    def _can_stop_now(self) -> bool:
        return super()._can_stop_now() and not len(self._pending_levels)
