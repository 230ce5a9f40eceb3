"""A replay of a trial's events in the order in which they happened, in memory."""

from collections.abc import Iterator
from copy import copy
from datetime import datetime
from heapq import merge
from typing import Any

from trials.engine import Experiment
from trials.models import Amendment, Correction, Trial
from trials.services.trials.advice import create_pending_view
from trials.services.trials.amendments import amend_design
from trials.services.trials.history import (
    HistoryStep,
    PendingStep,
    get_amendments,
    get_assignments,
    get_corrections,
    get_observations,
)
from trials.services.trials.states import PrefixReplay, add_results


class TrialReplay:
    """What was known after the events applied so far. The engine runs only on request."""

    def __init__(self, trial: Trial) -> None:
        self.trial = copy(trial)
        self.pending: dict[int, PendingStep] = {}
        self._results: dict[int, HistoryStep] = {}
        self._untold: list[HistoryStep] = []
        self._experiment: Experiment | None = None
        self.trial.last_step, self.trial.state_version = 0, trial.design.algorithm_version
        for amendment in get_amendments(trial).reverse():
            self._set_design_values(amendment.before)

    def add_assignment(self, step: PendingStep) -> None:
        if not self.pending:
            self.trial.prefix_state = self._get_experiment().dump()
            self.trial.first_pending_step = step.step
        self.pending[step.step], self.trial.last_step = step, step.step

    def add_result(self, step: HistoryStep) -> None:
        self.pending.pop(step.step, None)
        self._untold.append(step)
        self.trial.last_step = max(self.trial.last_step, step.step)

    def apply_change(self, change: Correction | Amendment) -> None:
        self._store_untold()
        self._experiment = None
        if isinstance(change, Amendment):
            self._set_design_values(change.after)
        else:
            self._results[change.step] = HistoryStep(change.step, change.level, change.response)

    def get_view(self, now: datetime | None) -> Experiment:
        """Return the experiment with the pending subjects as they stand at `now`."""
        experiment = self._get_experiment()
        return create_pending_view(self.trial, experiment, list(self.pending.values()), now)

    def _get_experiment(self) -> Experiment:
        trial, first_pending_step = self.trial, next(iter(self.pending), None)
        if self._experiment is None:
            self._store_untold()
            trial.first_pending_step, history = first_pending_step, self._read_history(0)
            replay = PrefixReplay.create(trial, history)
            self._experiment = replay.finish(trial, history[replay.last_step :])
        elif self._untold:
            self._experiment = add_results(
                trial,
                sorted(self._untold),
                first_pending_step,
                self._read_history,
                self._experiment,
            )
            self._store_untold()
        return self._experiment

    def _store_untold(self) -> None:
        self._results |= {step.step: step for step in self._untold}
        self._untold = []

    def _read_history(self, after_step: int) -> list[HistoryStep]:
        steps = range(after_step + 1, self.trial.last_step + 1)
        return [self._results[step] for step in steps if step in self._results]

    def _set_design_values(self, values: dict[str, Any]) -> None:
        self.trial.design_json = amend_design(self.trial.design, values).model_dump_json()


def iterate_event_rows(trial: Trial) -> Iterator[tuple[str, Any]]:
    """Yield each row, oldest first, with its kind: "assignment", "result" or "change".

    The rows of 0.1.0 all have event 0, and are ordered by step.
    """
    shared_fields = ("event", "step", "level", "engine_version")
    assignments = get_assignments(trial).values_list(*shared_fields, "assigned_at", named=True)
    results = get_observations(trial).values_list(
        *shared_fields, "response", "advised_level", "recorded_at", named=True
    )
    streams: list[Iterator[tuple[int, int, str, Any]]] = [
        ((row.event, row.step, "assignment", row) for row in assignments),
        ((row.event, row.step, "result", row) for row in results.order_by("event", "step")),
        ((row.event, row.after_step, "change", row) for row in get_corrections(trial)),
        ((row.event, row.after_step, "change", row) for row in get_amendments(trial)),
    ]
    for _, _, kind, row in merge(*streams, key=lambda item: item[:2]):
        yield kind, row
