"""The interface between `Experiment` and the procedure for its design's objective."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trials.engine.decision.stopping import Advice, StopReason, WaitReason, get_stopping_rules
from trials.engine.design.compiled import compile_design
from trials.engine.design.schema import Design
from trials.engine.diagnostics.rules import DiagnosticResult
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.history.summary import HistorySummary
from trials.engine.methods.base import StepDiagnostics
from trials.engine.serialization import NamedArrays, flatten_state, map_state, unflatten_state
from trials.engine.types import Array, Estimate, Indexes, Mask

type Explanation = dict[str, float | str | None]


class Procedure[StateT](ABC):
    """The state of the runs, and the operations on it. Arguments have already been validated."""

    _diagnostics: DiagnosticResult | None

    # Set only in a view; see `with_pending`.
    pending: PendingSubjects | None = None
    _pending_control_counts: Indexes | int = 0

    def __init__(
        self, design: Design, seed: int, count: int, history: HistorySummary, state: StateT
    ) -> None:
        """`count` is the number of observations in `history`, without the controls."""
        self.design, compiled = design, compile_design(design)
        last_position = compiled.scale.to_position(history.last_level)
        self._set_state(StepContext(compiled, seed, count, history, last_position), state)

    @classmethod
    @abstractmethod
    def create(cls, design: Design, size: int, seed: int) -> Self:
        """Return `size` runs before any observation."""

    @abstractmethod
    def add_responses(self, responses: Array, levels: Array | None) -> None:
        """Add one observation to each run; at the advised levels if `levels` is None."""

    @abstractmethod
    def get_level(self) -> Array:
        """Return each run's advised level for one more subject, in a new array."""

    @abstractmethod
    def get_cohort_position(self, run: int) -> int:
        """Return the number of subjects that the cohort of the advised level already has."""

    @abstractmethod
    def explain(self, run: int) -> Explanation:
        """Return the values that led from the last observation to the advised level."""

    @abstractmethod
    def _choose_batch(
        self, count: int, pending: PendingSubjects
    ) -> tuple[Array, dict[WaitReason, Mask]]:
        """Return count × runs levels, NaN where a run must wait, and the reasons to wait."""

    @abstractmethod
    def _evaluate_diagnostics(self) -> DiagnosticResult: ...

    def add_rows(self, responses: Array, levels: Array) -> None:
        """Add rows × runs observations, none of them a control."""
        for response_row, level_row in zip(responses, levels, strict=True):
            self.add_responses(response_row, level_row)

    def add_control(self, responses: Array) -> None:
        self._set_state(self.context.add_control(responses), self.state)

    def with_pending(self, pending: PendingSubjects) -> Self:
        """Return a read-only view that shares the state, and is valid until that changes."""
        view = copy(self)
        if self.design.scale == "log":
            is_control = pending.levels == 0
            view._pending_control_counts = np.count_nonzero(is_control, axis=0)
            pending = pending._replace(levels=np.where(is_control, np.nan, pending.levels))
        view.pending = pending if pending.counts.any() else None
        return view

    def choose_levels(self, count: int | None) -> tuple[Array, dict[WaitReason, Mask]]:
        """Return `count` rows of levels, or one level for each run, and the reasons to wait."""
        context, control_counts = self.context, self._pending_control_counts
        if count is None and self.pending is None and not np.count_nonzero(control_counts):
            return self.get_level(), {}
        row_count = count or 1
        pending = self.pending or PendingSubjects.create_empty(context.run_count)
        levels, wait_masks = self._choose_batch(row_count, pending)
        if (max_observations := self.design.max_observations) is not None:
            told_count = context.observation_count + context.control_count
            remaining = max_observations - told_count - pending.counts - control_counts
            is_full = (remaining < row_count) & (remaining <= np.isfinite(levels).sum(axis=0))
            wait_masks = {"max_observations": is_full, **wait_masks}
            levels = np.where(np.arange(row_count)[:, None] < remaining, levels, np.nan)
        return levels[0] if count is None else levels, wait_masks

    def get_diagnostics(self) -> DiagnosticResult:
        if self._diagnostics is None:
            self._diagnostics = self._evaluate_diagnostics()
        return self._diagnostics

    def find_stopped_runs(self) -> dict[StopReason, Mask]:
        """Return a mask for each stopping rule, in order of precedence."""
        advice = Advice(self._get_estimate_for_stopping, self._get_advised_position)
        return {
            rule.reason: rule.find_stopped_runs(self.context, advice)
            for rule in get_stopping_rules(self.design)
        }

    def take_runs(self, runs: Indexes, seed: int) -> Self:
        """Return an independent procedure with copies of `runs`, which may repeat."""

        def take(array: NDArray[Any]) -> NDArray[Any]:
            taken: NDArray[Any] = array.take(runs, -1)
            return taken

        history, state = map_state(take, self.context.history), map_state(take, self.state)
        return type(self)(self.design, seed, self.context.observation_count, history, state)

    def resume_advice(self) -> Self:
        """Return a view with the same advice and estimate, for runs that follow it from now on."""
        return self

    def get_arrays(self) -> NamedArrays:
        return flatten_state(self.context.history, "history") | flatten_state(self.state, "method")

    def with_arrays(self, seed: int, count: int, arrays: NamedArrays) -> Self:
        """Invert `get_arrays` of any procedure with this design."""
        history = unflatten_state(self.context.history, arrays, "history")
        state = unflatten_state(self.state, arrays, "method")
        return type(self)(self.design, seed, count, history, state)

    @property
    def reading_count(self) -> int | None:
        """The number of observations that were tested for outliers; None if there is no test."""
        return None

    def list_outliers(self) -> Array:
        """Return rows × runs indexes below `reading_count`, padded with NaN."""
        return np.empty((0, self.context.run_count))

    def _set_state(self, context: StepContext, state: StateT) -> None:
        self.context, self.state = context, state
        # Computed on first use: a replay does not need them, and a study rarely does.
        self._diagnostics = None

    def _get_estimate_for_stopping(self) -> Estimate:
        return self.get_diagnostics().estimate

    def _get_advised_position(self) -> Array:
        return self.context.design.scale.to_position(self.get_level())


def select_run_values(values: StepDiagnostics, run: int) -> dict[str, float | None]:
    """Return one run's values, with None where they are not finite."""
    numbers = {
        name: float(value[run] if isinstance(value, np.ndarray) else value)
        for name, value in values.items()
    }
    return {name: number if math.isfinite(number) else None for name, number in numbers.items()}
