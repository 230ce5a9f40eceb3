"""The search for a root or an extremum: a `Method` proposes positions on a continuous scale."""

import math
from copy import copy
from dataclasses import replace
from typing import Any, Self, cast, override

import numpy as np

from trials.engine.decision.batch import choose_batch
from trials.engine.decision.pipeline import (
    LevelChoice,
    apply_confirmation,
    choose_level,
    find_binding_limit,
)
from trials.engine.decision.stopping import WaitReason
from trials.engine.design.compiled import compile_design
from trials.engine.design.schema import Design
from trials.engine.diagnostics.rules import DiagnosticResult, evaluate_diagnostics
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.history.summary import HistorySummary
from trials.engine.methods.base import BatchObservation, Method, StepDiagnostics
from trials.engine.procedures.base import Explanation, Procedure, select_run_values
from trials.engine.types import Array, Estimate, Mask

MIN_BLOCK_ROW_COUNT = 3  # Fewer rows are faster one at a time.


class SearchProcedure(Procedure[Any]):
    """Its state is the method's."""

    @override
    @classmethod
    def create(cls, design: Design, size: int, seed: int) -> Self:
        state = cast("Method[Any]", design.method).init(compile_design(design), size)
        return cls(design, seed, 0, HistorySummary.create_for_search(design, size), state)

    @property
    def method(self) -> Method[Any]:
        """Any other `BaseMethod` requires the objective mtd."""
        return cast("Method[Any]", self.design.method)

    @override
    def add_responses(self, responses: Array, levels: Array | None) -> None:
        method, design = self.method, self.context.design
        residual = design.objective.compute_residuals(responses)
        level = self._get_choice().level if levels is None else levels
        origin = position = design.scale.to_position(level)
        if method.accumulates_unrounded_level:
            choice = self._get_choice()
            origin = choice.unrounded_position
            if levels is not None:
                is_advised = design.level_identity.is_equal(level, choice.level)
                origin = np.where(is_advised, origin, position)
        context = self._advance_context(level, position, residual)
        observation = BatchObservation(position, residual, origin, self._get_advised_position)
        self._set_state(context, method.update(self.state, context, observation))

    @override
    def add_rows(self, responses: Array, levels: Array) -> None:
        row = 0
        while row < len(levels):
            row += self._add_first_rows(responses[row:], levels[row:])

    @override
    def get_level(self) -> Array:
        return self._get_choice().level.copy()

    @override
    def get_cohort_position(self, run: int) -> int:
        pending_count = 0 if self.pending is None else int(self.pending.counts[run])
        return (self.context.observation_count + pending_count) % self.design.cohort_size

    @override
    def explain(self, run: int) -> Explanation:
        context, choice = self.context, self._get_choice()
        values: StepDiagnostics = {"gain": math.nan}
        if context.observation_count and not context.is_mid_cohort:
            values |= self.method.explain(self.state, context)
        scale = context.design.scale
        values["gain"] = values["gain"] * (scale.unit or 1.0)
        values["proposed"] = scale.to_level(choice.proposed_position)
        return {**select_run_values(values, run), "limit": find_binding_limit(choice, context, run)}

    @override
    def resume_advice(self) -> Self:
        return self._with_state(self.method.resume_advice(self.state, self.context))

    @property
    @override
    def reading_count(self) -> int | None:
        return self.context.observation_count if self.context.history.readings else None

    @override
    def list_outliers(self) -> Array:
        if self.reading_count is None:
            return super().list_outliers()
        return self.context.list_outliers(self.method.find_outliers(self.state, self.context))

    @override
    def _choose_batch(
        self, count: int, pending: PendingSubjects
    ) -> tuple[Array, dict[WaitReason, Mask]]:
        levels = choose_batch(self.method, self.state, self.context, count, pending, self.get_level)
        return levels, {"cohort_pending": np.isnan(levels[-1])}

    @override
    def _evaluate_diagnostics(self) -> DiagnosticResult:
        return evaluate_diagnostics(self.method, self.state, self.context)

    @override
    def _set_state(self, context: StepContext, state: Any) -> None:
        super()._set_state(context, state)
        self._choice: LevelChoice | None = None

    @override
    def _get_estimate_for_stopping(self) -> Estimate:
        """Return NaN for the unconfirmed runs: on a log scale, an open interval can be narrow."""
        diagnostics = self.get_diagnostics()
        if (positions := diagnostics.unconfirmed_positions) is None:
            return diagnostics.estimate
        return Estimate(*np.where(np.isnan(positions), diagnostics.estimate, np.nan))

    @override
    def _get_advised_position(self, state: Any = None) -> Array:
        """See `BatchObservation.get_advised_position`."""
        if state is not None and self._choice is None:
            return self._with_state(state)._get_advised_position()
        return self.context.design.scale.to_position(self._get_choice().level)

    def _with_state(self, state: Any) -> Self:
        view = copy(self)
        view._set_state(replace(self.context), state)
        return view

    def _add_first_rows(self, responses: Array, levels: Array) -> int:
        """Add the largest possible block, or else one row. Return the number of rows added."""
        context = self.context
        if update := self.method.plan_block_update(self.state, context):
            free_count = context.history.count_free_rows(context.design, context.observation_count)
            row_count = int(min(len(levels), free_count, update.max_row_count))
            if row_count >= MIN_BLOCK_ROW_COUNT:
                block = context.create_block(responses[:row_count], levels[:row_count])
                self._set_state(context.advance_block(block), update.apply(block))
                return row_count
        self.add_responses(responses[0], levels[0])
        return 1

    def _advance_context(self, level: Array, position: Array, residual: Array) -> StepContext:
        return self.context.advance(level, position, residual)

    def _get_choice(self) -> LevelChoice:
        if self._choice is None:
            self._choice = self._choose_level()
        return self._choice

    def _choose_level(self) -> LevelChoice:
        return choose_level(self.method, self.state, self.context)


class ConfirmingProcedure(SearchProcedure):
    """A search for a binary root under `stop_width`, by a method whose levels converge.

    Before a run stops, its levels test that the root exists; see `decision.confirmation`.
    """

    @override
    def _advance_context(self, level: Array, position: Array, residual: Array) -> StepContext:
        context, history = self.context, self.context.history
        if self._choice is None:
            # `update` may request the advice, which reads the moments that `advance` overwrites.
            context = replace(context, history=history._replace(moments=history.moments.copy()))
        return context.advance(level, position, residual)

    @override
    def _choose_level(self) -> LevelChoice:
        choice = super()._choose_level()
        if self.context.is_mid_cohort:
            return choice
        positions = self.get_diagnostics().unconfirmed_positions
        return choice if positions is None else apply_confirmation(choice, self.context, positions)
