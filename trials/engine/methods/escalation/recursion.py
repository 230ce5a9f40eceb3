"""A root-finding method as an escalation rule. It takes one step for each complete cohort."""

from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.cohort import Cohort
from trials.engine.history.context import StepContext
from trials.engine.history.escalation import EscalationContext
from trials.engine.history.summary import HistorySummary
from trials.engine.methods.base import BatchObservation, Method, MethodCost
from trials.engine.methods.escalation.base import EscalationRule
from trials.engine.serialization import flatten_state, unflatten_state
from trials.engine.types import Array, Indexes, Mask


class RecursionState(NamedTuple):
    method: Any
    cohort_count: Indexes
    proposed_position: Array


class RecursionRule(EscalationRule[RecursionState]):
    """The method steps from the cohort's level, so backfill informs only safety and selection."""

    cost: ClassVar[MethodCost] = MethodCost(nanoseconds=200, batch_size=8192)
    depends_only_on_counts: ClassVar[bool] = False

    def __init__(self, method: Method[Any], design: CompiledDesign, levels: Array) -> None:
        self._method, self._design, self._levels = method, design, levels
        self._positions = design.scale.to_position(levels)
        self._midpoints = (self._positions[1:] + self._positions[:-1]) / 2

    def init(self, size: int) -> RecursionState:
        start = np.full(size, self._design.start_position)
        return RecursionState(self._method.init(self._design, size), np.zeros(size, np.intp), start)

    def complete_cohorts(
        self, state: RecursionState, cohort: Cohort, runs: Mask, seed: int
    ) -> RecursionState:
        arrays = {path: array.copy() for path, array in flatten_state(state, "").items()}
        # A method's gain depends on the cohort count, which backfill can make differ between runs.
        for cohort_count in np.unique(state.cohort_count[runs]):
            group = np.flatnonzero(runs & (state.cohort_count == cohort_count))
            group_arrays = {path: array[..., group] for path, array in arrays.items()}
            updated = self._take_step(unflatten_state(state, group_arrays, ""), cohort, group, seed)
            for path, array in flatten_state(updated, "").items():
                arrays[path][..., group] = array
        return cast(RecursionState, unflatten_state(state, arrays, ""))

    def propose(self, state: RecursionState, context: EscalationContext) -> Indexes:
        return self._find_nearest_indexes(state.proposed_position)

    def _take_step(
        self, state: RecursionState, cohort: Cohort, runs: Indexes, seed: int
    ) -> RecursionState:
        design, index = self._design, cohort.level_index[runs]
        position, cohort_count = self._positions[index], state.cohort_count + 1
        residual_sum = cohort.response_count[runs] - design.target_rate * design.cohort_size
        history = HistorySummary.create_empty(design, runs.size)._replace(
            last_level=self._levels[index], cohort_residual_sum=residual_sum
        )
        observation_count = cohort_count.item(0) * design.cohort_size
        step = StepContext(design, seed, observation_count, history, position)
        # Steps smaller than the gap between levels accumulate, unless a limit changed the level.
        is_followed = self._find_nearest_indexes(state.proposed_position) == index
        origin = np.where(is_followed, state.proposed_position, position)
        origin = origin.clip(self._positions[0], self._positions[-1])
        observation = BatchObservation(
            position, step.cohort_mean_residual, origin, lambda *_: position
        )
        method_state = self._method.update(state.method, step, observation)
        return RecursionState(method_state, cohort_count, self._method.propose(method_state, step))

    def _find_nearest_indexes(self, positions: Array) -> Indexes:
        return self._midpoints.searchsorted(positions - self._design.position_tolerance)
