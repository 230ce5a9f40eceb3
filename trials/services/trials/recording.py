"""The one path by which results are stored, whether one or a batch, for new or pending steps."""

from collections.abc import Sequence
from copy import copy
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from trials.models import AuditEntry, Observation, Trial, statements
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.jobs import notifications
from trials.services.trials.advice import (
    PROGRESS_FIELDS,
    apply_advice,
    is_time_dependent,
    stop_if_rule_met,
)
from trials.services.trials.history import (
    HistoryStep,
    PendingStep,
    format_step_range,
    get_effective_history,
    get_pending_steps,
)
from trials.services.trials.states import add_results
from trials.services.trials.values import serialize_step
from trials.services.webhooks import outbox

# Any concurrent write that invalidates a result (an event or a pause) changes one of these.
PRECONDITION_FIELDS = ("event_count", "status", "state")


class StepResult(NamedTuple):
    """The fields of an `Observation` that differ within a batch."""

    step: int
    level: float
    response: float | None
    advised_level: float | None
    engine_version: int | None
    reason: str = ""
    subject: str = ""
    note: str = ""
    data: dict[str, str] = {}
    observed_at: datetime | None = None


def record_results(
    actor: Actor, trial: Trial, results: Sequence[StepResult], warnings: Sequence[object] = ()
) -> Observation | None:
    """Store `results` as one event: the next step, or any pending steps in step order.

    Return the last step's observation, with `warnings` after the trial's own, or None if `trial`
    is stale and nothing was stored.
    """
    original = copy(trial)
    observation, entry = apply_results(actor, trial, results)
    observation.warnings += warnings
    if len(results) == 1:
        return observation if store_rows(original, trial, [observation, entry]) else None
    with transaction.atomic():
        if not store_rows(original, trial, [observation, entry]):
            return None
        statements.insert_all(observation, StepResult._fields, results[:-1])
    return observation


def store_rows(original: Trial, trial: Trial, rows: Sequence[Observation | AuditEntry]) -> bool:
    """Store `trial` and the rows of its new events. Return False if `original` is stale."""
    expected = {field: getattr(original, field) for field in PRECONDITION_FIELDS}
    deliveries = outbox.build_trial_deliveries(original, trial)
    is_stored = statements.save_if_unchanged(
        trial, PROGRESS_FIELDS, expected=expected, new_rows=[*rows, *deliveries]
    )
    if is_stored and deliveries:
        notifications.notify_workers_on_commit()
    return is_stored


def apply_results(
    actor: Actor, trial: Trial, results: Sequence[StepResult], now: datetime | None = None
) -> tuple[Observation, AuditEntry]:
    """Apply one event to `trial` in memory. Return its last observation and its audit entry."""
    before, now = {"next_level": trial.next_level}, now or timezone.now()
    # A time-dependent trial may have advised other levels than the stored one.
    is_next_step, was_time_dependent = results[0].step > trial.last_step, is_time_dependent(trial)
    explanation = advance_trial(trial, [HistoryStep(*result[:3]) for result in results], now)
    if is_next_step:
        trial.level_changed_by = ""
    elif before["next_level"] is not None and (
        was_time_dependent or before["next_level"] != trial.next_level
    ):
        trial.level_changed_by = actor.name  # Another client may have applied the previous level.
    observation = Observation(
        trial_id=trial.id,
        event=trial.event_count,
        recorded_at=now,
        recorded_by=actor.name,
        last_step=trial.last_step,
        pending_count=trial.pending_count,
        is_paused=trial.status == Trial.Status.PAUSED,
        next_level=trial.next_level,
        estimate=trial.estimate,
        lower=trial.lower,
        upper=trial.upper,
        warnings=list(trial.warnings),
        stop_reason=trial.stop_reason,
        by_level=trial.by_level,
        explanation=explanation,
        **results[-1]._asdict(),
    )
    return observation, _build_audit_entry(actor, trial, results, before)


def advance_trial(trial: Trial, steps: Sequence[HistoryStep], now: datetime) -> dict[str, object]:
    """Apply `steps`, in step order, to `trial` in memory. Return the method's explanation."""
    explanation: dict[str, object] = {}
    if trial.pending_count or steps[0].response is not None:
        pending = _get_remaining_steps(trial, steps)
        experiment = add_results(
            trial,
            steps,
            pending[0].step if pending else None,
            lambda after_step: get_effective_history(trial, after_step=after_step),
        )
        trial.last_step, trial.last_step_at = max(trial.last_step, steps[-1].step), now
        apply_advice(trial, experiment, pending)
        if not pending and steps[-1].response is not None:
            explanation = dict(experiment.explain())
    else:  # A void next step keeps next_level, even if the algorithm version has changed.
        trial.last_step, trial.last_step_at = trial.last_step + 1, now
        stop_if_rule_met(trial)
    trial.event_count += 1
    return explanation


def _get_remaining_steps(trial: Trial, steps: Sequence[HistoryStep]) -> list[PendingStep]:
    """Return the pending steps that `steps` do not answer."""
    answered_steps = {step.step for step in steps if step.step <= trial.last_step}
    if len(answered_steps) == trial.pending_count:
        return []
    return [row for row in get_pending_steps(trial) if row.step not in answered_steps]


def _build_audit_entry(
    actor: Actor, trial: Trial, results: Sequence[StepResult], before: dict[str, Any]
) -> AuditEntry:
    design, first = trial.design, results[0]
    values, reason = serialize_step(design, first.level, first.response), first.reason
    if len(results) > 1:
        rows = [
            {"step": row.step, **serialize_step(design, row.level, row.response)} for row in results
        ]
        values = {"observations": rows}
        reason = "; ".join(dict.fromkeys(row.reason for row in results if row.reason))
    return audit.build_entry(
        actor=actor,
        action="observation.record",
        trial=trial,
        target=format_step_range(first.step, results[-1].step),
        before=before,
        after={**values, "next_level": trial.next_level, "status": trial.status},
        reason=reason,
    )
