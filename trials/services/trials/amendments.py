"""Amendments of a trial's sample size and stopping width. The history is replayed under them."""

from copy import copy
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction

from trials.engine import Design
from trials.engine.validation import ObservationCount, Positive
from trials.models import Amendment, Role, Trial
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.advice import PROGRESS_FIELDS, apply_advice
from trials.services.trials.history import get_amendments, get_effective_history
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    get_trial_for_update,
    require_editable,
)
from trials.services.trials.states import PrefixReplay
from trials.services.trials.upgrades import upgrade_if_reopened
from trials.services.validation import Reason, RequestModel, validate_input
from trials.services.webhooks import outbox


class AmendmentRequest(RequestModel):
    max_observations: ObservationCount | None = None
    """The new sample size. Null removes the limit; omit it to keep the current one."""
    stop_width: Positive | None = None
    """The new stopping width. Null removes the rule; omit it to keep the current one."""
    reason: Reason

    def get_values(self) -> dict[str, Any]:
        return self.model_dump(exclude={"reason"}, exclude_unset=True)


class AmendmentResult(NamedTuple):
    trial: Trial
    is_new: bool


def amend_trial(*, actor: Actor, trial_id: UUID, request: AmendmentRequest) -> AmendmentResult:
    """A trial that a stopping rule finished continues, if the amended rule is not met."""
    # As for a correction, the replay runs before the lock is acquired.
    while True:
        snapshot = get_trial(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
        if _is_retry(snapshot, request):
            return AmendmentResult(snapshot, is_new=False)
        _require_amendable(snapshot, request)
        amended = copy(snapshot)
        amended.design_json = amend_design(snapshot.design, request.get_values()).model_dump_json()
        replay = PrefixReplay.create(amended, get_effective_history(snapshot))

        with transaction.atomic():
            trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
            if not PrefixReplay.is_valid(snapshot, trial):
                continue
            _require_amendable(trial, request)
            before = {"next_level": trial.next_level, "status": trial.status}
            trial.design_json = amended.design_json
            later_steps = get_effective_history(trial, after_step=replay.last_step)
            with outbox.record_trial_events(trial):
                apply_advice(trial, replay.finish(trial, later_steps))
            _store_amendment(actor, trial, request, snapshot.design, before)
            upgrade_if_reopened(trial, before["status"])
        return AmendmentResult(trial, is_new=True)


def amend_design(design: Design, values: dict[str, Any]) -> Design:
    return validate_input(Design, design.model_dump() | values)


def _is_retry(trial: Trial, request: AmendmentRequest) -> bool:
    """Return whether this amendment is already applied. Raise if superseded, empty or a no-op."""
    if not (values := request.get_values()):
        raise InvalidInputError.for_field(
            "max_observations",
            "amendment_empty",
            "At least one of max_observations and stop_width is required",
        )
    is_change = values != trial.design.model_dump(include=set(values))
    earlier = get_amendments(trial).filter(reason=request.reason)
    was_applied = any(amendment.after == values for amendment in earlier)
    if was_applied and is_change:  # a late retry must not undo a newer amendment
        raise build_conflict_error(
            trial,
            "amendment_superseded",
            "A later amendment has superseded this one. To reapply it, use a new reason.",
        )
    if not was_applied and not is_change:
        raise build_conflict_error(
            trial, "amendment_unchanged", "The design already has these values."
        )
    return was_applied


def _require_amendable(trial: Trial, request: AmendmentRequest) -> None:
    require_editable(trial)
    if trial.stop_reason == Trial.StopReason.MANUAL:
        raise build_conflict_error(
            trial, "trial_finished", "An investigator finished the trial, so it cannot be amended."
        )
    minimum = trial.observation_count + trial.pending_count
    if request.max_observations is not None and request.max_observations < minimum:
        raise InvalidInputError.for_field(
            "max_observations",
            "max_observations_too_small",
            f"max_observations must be at least {minimum}, the observations and pending steps",
            minimum=minimum,
        )


def _store_amendment(
    actor: Actor, trial: Trial, request: AmendmentRequest, previous: Design, before: dict[str, Any]
) -> None:
    if before["next_level"] not in (None, trial.next_level):
        trial.level_changed_by = actor.name
    trial.event_count += 1
    trial.save(update_fields=[*PROGRESS_FIELDS, "design_json"])
    values = request.get_values()
    amendment = Amendment.objects.create(
        trial=trial,
        event=trial.event_count,
        after_step=trial.last_step,
        before=previous.model_dump(include=set(values)),
        after=values,
        reason=request.reason,
        recorded_by=actor.name,
    )
    audit.record_entry(
        actor=actor,
        action="trial.amend",
        trial=trial,
        before=amendment.before | before,
        after=values | {"next_level": trial.next_level, "status": trial.status},
        reason=request.reason,
    )
