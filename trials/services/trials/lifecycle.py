"""Trial status transitions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction

from trials.models import Role, Trial
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.trials.advice import (
    PROGRESS_FIELDS,
    apply_advice,
    decide_next_step,
    load_pending_view,
    stop_if_rule_met,
    stop_trial,
)
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial_for_update,
    require_editable,
)
from trials.services.trials.states import load_experiment
from trials.services.validation import OptionalReasonRequest, ReasonRequest
from trials.services.webhooks import outbox

LIFECYCLE_FIELDS = ("status", "stop_reason", "next_level", "locked", "archived")


def pause_trial(*, actor: Actor, trial_id: UUID, params: ReasonRequest) -> Trial:
    """Reject new steps until the trial is resumed. A pending step still takes its result."""
    with _apply_transition(actor, trial_id, "pause", params) as trial:
        _require_status(trial, Trial.Status.ACTIVE)
        trial.status = Trial.Status.PAUSED
    return trial


def resume_trial(*, actor: Actor, trial_id: UUID, params: ReasonRequest) -> Trial:
    """Accept observations again, after a pause or a safety stop."""
    with _apply_transition(actor, trial_id, "resume", params) as trial:
        if not trial.is_stopped_for_safety:
            _require_status(trial, Trial.Status.PAUSED)
        require_editable(trial)
        if trial.is_stopped_for_safety:
            apply_advice(trial, load_experiment(trial), lift_safety_stop=True)
            trial.save(update_fields=PROGRESS_FIELDS)
        else:
            trial.status = Trial.Status.ACTIVE
            _, stop_reason = decide_next_step(trial, load_pending_view(trial))
            stop_if_rule_met(trial, stop_reason)
    return trial


def finish_trial(*, actor: Actor, trial_id: UUID, params: ReasonRequest) -> Trial:
    """Finish the trial permanently. Its observations can still be corrected."""
    with _apply_transition(actor, trial_id, "finish", params) as trial:
        _require_status(trial, Trial.Status.ACTIVE, Trial.Status.PAUSED)
        require_editable(trial)
        stop_trial(trial, Trial.StopReason.MANUAL)
    return trial


def lock_trial(*, actor: Actor, trial_id: UUID, params: OptionalReasonRequest) -> Trial:
    """Prevent corrections to a finished trial."""
    with _apply_transition(actor, trial_id, "lock", params) as trial:
        _require_status(trial, Trial.Status.FINISHED)
        if trial.pending_count:
            raise build_conflict_error(
                trial, "steps_pending", "Record or void the pending steps before locking the trial."
            )
        trial.locked = True
    return trial


def unlock_trial(*, actor: Actor, trial_id: UUID, params: ReasonRequest) -> Trial:
    """Allow corrections to a locked trial again. Requires the admin role."""
    with _apply_transition(actor, trial_id, "unlock", params, Role.ADMIN) as trial:
        trial.locked = False
    return trial


def archive_trial(*, actor: Actor, trial_id: UUID, params: OptionalReasonRequest) -> Trial:
    """Hide the trial from lists and make it read-only. An active trial is paused."""
    with _apply_transition(actor, trial_id, "archive", params) as trial:
        trial.archived = True
        if trial.status == Trial.Status.ACTIVE:
            trial.status = Trial.Status.PAUSED
    return trial


def unarchive_trial(*, actor: Actor, trial_id: UUID, params: OptionalReasonRequest) -> Trial:
    """Show the trial in lists and allow changes again."""
    with _apply_transition(actor, trial_id, "unarchive", params) as trial:
        trial.archived = False
    return trial


TRANSITIONS: dict[str, tuple[Callable[..., Trial], type[ReasonRequest | OptionalReasonRequest]]] = {
    "pause": (pause_trial, ReasonRequest),
    "resume": (resume_trial, ReasonRequest),
    "finish": (finish_trial, ReasonRequest),
    "lock": (lock_trial, OptionalReasonRequest),
    "unlock": (unlock_trial, ReasonRequest),
    "archive": (archive_trial, OptionalReasonRequest),
    "unarchive": (unarchive_trial, OptionalReasonRequest),
}
"""The service function and the request model of each transition."""


@contextmanager
def _apply_transition(
    actor: Actor,
    trial_id: UUID,
    verb: str,
    params: ReasonRequest | OptionalReasonRequest,
    role: Role = Role.INVESTIGATOR,
) -> Iterator[Trial]:
    with transaction.atomic():
        trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=role)
        before = _get_lifecycle_values(trial)
        with outbox.record_trial_events(trial):
            yield trial
        after = _get_lifecycle_values(trial)
        changed = [field for field in LIFECYCLE_FIELDS if before[field] != after[field]]
        if not changed:
            raise build_conflict_error(
                trial, "transition_redundant", f"There is nothing to {verb}."
            )
        trial.save(update_fields=changed)
        audit.record_entry(
            actor=actor,
            action=f"trial.{verb}",
            trial=trial,
            before={field: before[field] for field in changed},
            after={field: after[field] for field in changed},
            reason=params.reason,
        )


def _get_lifecycle_values(trial: Trial) -> dict[str, Any]:
    return {field: getattr(trial, field) for field in LIFECYCLE_FIELDS}


def _require_status(trial: Trial, *allowed: Trial.Status) -> None:
    if trial.status not in allowed:
        raise build_conflict_error(
            trial,
            "transition_not_allowed",
            f"The trial is {trial.status}, not {' or '.join(allowed)}.",
        )
