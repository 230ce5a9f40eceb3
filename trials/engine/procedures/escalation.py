"""Dose escalation, for the objective `mtd`: an `EscalationRule` proposes indexes into a ladder."""

import math
from dataclasses import replace
from typing import Any, NamedTuple, Self, override

import numpy as np

from trials.engine.decision.escalation import EscalationDecision
from trials.engine.decision.stopping import StopReason, WaitReason
from trials.engine.design.compiled import compile_design
from trials.engine.design.schema import Design
from trials.engine.diagnostics.rules import DiagnosticResult
from trials.engine.estimators.mtd import compute_rate_interval, find_mtd_bounds
from trials.engine.history.cohort import Cohort
from trials.engine.history.context import StepContext
from trials.engine.history.equal_runs import group_equal_runs
from trials.engine.history.escalation import EscalationContext
from trials.engine.history.level_counts import LevelCounts
from trials.engine.history.pending import PendingCounts, PendingSubjects
from trials.engine.history.summary import HistorySummary
from trials.engine.methods.escalation.rules import compile_escalation
from trials.engine.procedures.base import Explanation, Procedure, select_run_values
from trials.engine.serialization import map_state
from trials.engine.types import Array, Estimate, Indexes, Mask


class EscalationState(NamedTuple):
    level_counts: LevelCounts
    cohort: Cohort
    rule: Any


class LevelSummary(NamedTuple):
    """The observed rate at one level, with its exact interval; None if the level is untried."""

    level: float
    observations: int
    responses: int
    rate: float | None
    lower: float | None
    upper: float | None
    eliminated: bool


class EscalationProcedure(Procedure[EscalationState]):
    """The safety rules are applied last, to every level.

    Once the lowest level is eliminated, a run is stopped but still advises that level. To lift the
    stop is therefore to tell another result, after which the rule is evaluated again.
    """

    decision: EscalationDecision
    _result_decision: EscalationDecision  # without the pending subjects, for the estimate

    def __init__(
        self, design: Design, seed: int, count: int, history: HistorySummary, state: EscalationState
    ) -> None:
        self._ladder, self._rule = compile_escalation(design)
        super().__init__(design, seed, count, history, state)

    @override
    @classmethod
    def create(cls, design: Design, size: int, seed: int) -> Self:
        ladder, rule = compile_escalation(design)
        state = EscalationState(
            LevelCounts.create_for_positions(ladder.scale.to_position(ladder.levels), size),
            Cohort.create_empty(ladder.start_index, size),
            rule.init(size),
        )
        return cls(
            design, seed, 0, HistorySummary.create_empty(compile_design(design), size), state
        )

    @override
    def add_responses(self, responses: Array, levels: Array | None) -> None:
        responded = responses > 0
        index = self.decision.advised_index if levels is None else self._ladder.find_indexes(levels)
        # A level that was advised from partial follow-up cannot be classified as backfill.
        has_backfill = self.design.follow_up_days is None
        advised_index = self.decision.advised_index if has_backfill else np.zeros_like(index)
        # Below the ladder, only a response says anything about the lowest level.
        counts = (index >= 0) | responded
        self._add_observations(1, index, advised_index, counts * 1.0, responded * 1.0)

    def branch_runs(
        self, parents: Indexes, count: int, response_counts: Array, is_active: Mask
    ) -> None:
        """Replace the runs by copies of `parents`, and give each active one `count` results.

        The results are at the advised level, and must fit in its cohort. They are not validated.
        """
        index = self.decision.advised_index.take(parents)
        self.state = map_state(lambda array: array.take(parents, -1), self.state)
        history = HistorySummary.create_empty(self.context.design, parents.size)
        self.context = replace(self.context, history=history, last_position=np.zeros(parents.size))
        self.tell_counts(index, count, response_counts, is_active)

    def tell_counts(
        self, index: Indexes, count: int, response_counts: Array, is_active: Mask
    ) -> None:
        """As `branch_runs`, for the same runs, at the ladder's `index`."""
        self._add_observations(
            count, index, index, is_active * float(count), is_active * response_counts
        )

    def find_equal_runs(self) -> Indexes:
        """Return, for each run, one representative of the runs that will decide as it does."""
        if not self._rule.depends_only_on_counts:
            return np.arange(self.context.run_count)
        (_, counts, response_counts), cohort, _ = self.state
        first_runs, groups = group_equal_runs(np.vstack([counts, response_counts, *cohort]))
        return first_runs.take(groups)

    @override
    def find_stopped_runs(self) -> dict[StopReason, Mask]:
        step = self.decision
        masks: dict[StopReason, Mask] = {"all_levels_too_toxic": step.eliminated_index == 0}
        finished = self._rule.find_finished_runs(step.context, step.eliminated_index)
        if finished is not None:
            masks["mtd_selected"] = finished & ~step.is_held
        return masks | super().find_stopped_runs()

    def select_level(self) -> Array:
        return self._ladder.to_levels(self._result_decision.selected_index)

    @override
    def get_cohort_position(self, run: int) -> int:
        return int(self._get_cohort_positions()[run])

    def get_ceiling(self) -> Array:
        """Return the highest level that the safety rules allow each run to advise now."""
        return self._ladder.levels.take(self.decision.ceiling_index)

    def is_eliminated(self, level: float, run: int) -> bool:
        """Whether `level`, which need not be on the ladder, is counted with an eliminated one."""
        index = self._ladder.find_indexes(np.array([level]))
        return bool(index[0] >= self.decision.eliminated_index[run])

    def summarize_levels(self, run: int) -> list[LevelSummary]:
        _, counts, response_counts = (array[:, run] for array in self.state.level_counts)
        lower, upper = compute_rate_interval(counts, response_counts, self.design.confidence)
        rows = np.array([self._ladder.levels, counts, response_counts, lower, upper]).T.tolist()
        eliminated_index, summaries = int(self.decision.eliminated_index[run]), []
        for index, (level, count, response_count, low, high) in enumerate(rows):
            rate, low, high = (response_count / count, low, high) if count else (None, None, None)
            is_eliminated = index >= eliminated_index
            summaries.append(
                LevelSummary(level, int(count), int(response_count), rate, low, high, is_eliminated)
            )
        return summaries

    @override
    def explain(self, run: int) -> Explanation:
        decision, levels = self.decision, self._ladder.levels
        context, reason = decision.context, decision.get_reason(run)
        counts, response_counts = context.current_counts
        values = {
            "gain": math.nan,
            "proposed": levels.take(decision.proposed_index, mode="clip"),
            "ceiling": self.get_ceiling(),
            "current_level": levels.take(context.cohort.level_index),
            "observations": counts,
            "responses": response_counts,
            **self._rule.explain(self.state.rule, context, decision.advised_index),
        }
        limit = "cohort_size" if reason == "cohort" else decision.find_binding_limit(run)
        return {**select_run_values(values, run), "limit": limit, "reason": reason}

    @override
    def _set_state(self, context: StepContext, state: EscalationState) -> None:
        super()._set_state(context, state)
        count = context.observation_count
        is_final = count + context.control_count >= (self.design.max_observations or math.inf)
        is_time_to_event = self._rule.uses_follow_up and self.design.follow_up_days is not None
        step = EscalationContext(
            self._ladder, count, is_final, state.level_counts, state.cohort, is_time_to_event
        )
        self.decision = self._result_decision = EscalationDecision(self._rule, state.rule, step)

    @override
    def with_pending(self, pending: PendingSubjects) -> Self:
        view = super().with_pending(pending)
        view.decision = self._result_decision
        if view.pending is not None and view.decision.context.is_time_to_event:
            counts = PendingCounts.from_subjects(view.pending, self._ladder)
            level_counts, told_cohort, _ = self.state
            cohort = counts.get_latest_cohort(told_cohort, level_counts, self.design.cohort_size)
            context = replace(view.decision.context, cohort=cohort, pending=counts)
            view.decision = EscalationDecision(self._rule, self.state.rule, context)
        return view

    @override
    def get_level(self) -> Array:
        return self._ladder.levels.take(self.decision.advised_index)

    @override
    def _choose_batch(
        self, count: int, pending: PendingSubjects
    ) -> tuple[Array, dict[WaitReason, Mask]]:
        """Each row is decided with the previous rows pending, so every ceiling applies to it."""
        view, levels = self, np.full((count, self.context.run_count), np.nan)
        wait_masks: dict[WaitReason, Mask] = {}
        is_waiting = np.zeros(self.context.run_count, np.bool_)
        for row in range(count):
            if row:
                view = self.with_pending(pending := pending.append(levels[row - 1]))
            for reason, mask in view._find_waiting_runs().items():
                wait_masks[reason] = wait_masks.get(reason, False) | (mask & ~is_waiting)
                is_waiting |= mask
            if is_waiting.all():
                break
            levels[row] = np.where(is_waiting, np.nan, view.get_level())
        return levels, wait_masks

    def _find_waiting_runs(self) -> dict[WaitReason, Mask]:
        pending, decision = self.pending, self.decision
        if pending is None:
            return {}
        has_pending = pending.counts > 0
        is_lifted = decision.eliminated_index == 0  # Lifting a safety stop admits one subject.
        if decision.context.pending is not None:
            is_waiting = self._rule.find_waiting_runs(decision.context) & ~decision.is_held
            return {"follow_up": has_pending & (is_waiting | is_lifted)}
        level = self.get_level()
        is_full = self._get_cohort_positions() >= self.design.cohort_size
        is_moved = (
            self._ladder.find_indexes(pending.get_last_levels(level)) != decision.advised_index
        )
        return {"cohort_pending": has_pending & (is_full | is_moved | is_lifted)}

    def _get_cohort_positions(self) -> Array:
        context = self.decision.context
        cohort = context.cohort
        continues = context.is_cohort_open & (self.decision.advised_index == cohort.level_index)
        positions = cohort.observation_count * continues
        if self.pending is None or context.pending is not None:
            return positions
        return positions + self.pending.counts

    @override
    def _evaluate_diagnostics(self) -> DiagnosticResult:
        """The root's warnings do not apply: the highest or lowest level is a valid selection."""
        ladder, value = self._ladder, self.select_level()
        step, confidence = self._result_decision.context, self.design.confidence
        _, counts, response_counts = step.closed_counts
        bounds = find_mtd_bounds(
            counts, response_counts, ladder.target, confidence, step.table_size
        )
        lower, upper = map(ladder.to_levels, bounds)
        is_bounded = ~np.isnan(value + lower + upper)
        interval = np.where(is_bounded, [np.fmin(lower, value), np.fmax(upper, value)], np.nan)
        return DiagnosticResult(Estimate(value, *interval), {})

    def _add_observations(
        self,
        step_count: int,
        index: Indexes,
        advised_index: Indexes,
        counts: Array,
        response_counts: Array,
    ) -> None:
        level_counts, cohort, rule_state = self.state
        level_counts.add_at_rows(np.maximum(index, 0), counts, response_counts)
        cohort, completed = cohort.add_observations(
            index, advised_index, counts, response_counts, self.design.cohort_size
        )
        rule_state = self._rule.complete_cohorts(rule_state, cohort, completed, self.context.seed)
        context = replace(
            self.context, observation_count=self.context.observation_count + step_count
        )
        self._set_state(context, EscalationState(level_counts, cohort, rule_state))
