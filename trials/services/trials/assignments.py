"""Idempotent assignment of levels to steps whose results come later."""

from copy import copy
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple, Self, cast
from uuid import UUID

import numpy as np
from django.db import transaction
from django.utils import timezone
from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from trials.engine.decision.batch import MAX_BATCH_SIZE
from trials.models import Assignment, Role, Trial, statements
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.advice import apply_advice, create_pending_view
from trials.services.trials.capacity import build_wait_error, require_next_steps
from trials.services.trials.history import (
    PendingStep,
    format_step_range,
    get_assignments,
    get_pending_steps,
)
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    get_trial_for_update,
    require_no_scenario,
)
from trials.services.trials.recording import store_rows
from trials.services.trials.states import load_experiment
from trials.services.trials.values import StepNumber
from trials.services.validation import ExtraData, Label, RequestModel, Timestamp

MAX_CLOCK_SKEW = timedelta(minutes=5)


class AssignmentRequest(RequestModel):
    step: StepNumber
    """The trial's `next_step`, which the first assignment gets. It makes the request idempotent."""
    count: int = Field(1, strict=True, ge=1, le=MAX_BATCH_SIZE)
    subjects: Annotated[list[Label], Field(max_length=MAX_BATCH_SIZE)] | None = None
    """The id of each subject or sample."""
    data: Annotated[list[ExtraData], Field(max_length=MAX_BATCH_SIZE)] | None = None
    """Extra text fields of each step, such as the well. Its result inherits them."""
    assigned_at: Timestamp | None = None
    """When follow-up began, if not now. Pending subjects count as they stood at that time."""

    @model_validator(mode="after")
    def _validate_lengths(self) -> Self:
        for name, values in (("subjects", self.subjects), ("data", self.data)):
            if values is not None and len(values) != self.count:
                raise PydanticCustomError(
                    "count_mismatch",
                    "{name} must have one item for each of the {count} steps; got {length}",
                    {"name": name, "count": self.count, "length": len(values)},
                )
        return self

    def get_metadata(self) -> list[tuple[str, dict[str, str]]]:
        """Return each step's subject and data."""
        subjects, data = self.subjects or [""] * self.count, self.data or [{}] * self.count
        return list(zip(subjects, data, strict=True))


class AssignedStep(NamedTuple):
    """The fields of an `Assignment` that differ within a batch."""

    step: int
    level: float
    subject: str
    data: dict[str, str]


class AssignmentResult(NamedTuple):
    trial: Trial
    assignments: list[AssignedStep]
    is_new: bool


def create_assignments(
    *, actor: Actor, trial_id: UUID, request: AssignmentRequest
) -> AssignmentResult:
    """Assign all of the requested steps, or none.

    The engine runs without the lock, and again under it only after a concurrent write.
    """
    trial = get_trial(actor=actor, trial_id=trial_id, role=Role.OPERATOR)
    if result := _assign_steps(actor, trial, request):
        return result
    with transaction.atomic():
        trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.OPERATOR)
        return cast(AssignmentResult, _assign_steps(actor, trial, request))


def _assign_steps(
    actor: Actor, trial: Trial, request: AssignmentRequest
) -> AssignmentResult | None:
    """Return None, storing nothing, if `trial` is stale."""
    require_no_scenario(trial)
    if request.step <= trial.last_step:
        return AssignmentResult(trial, _get_duplicate_assignments(trial, request), is_new=False)
    require_next_steps(trial, request.step, request.count)
    now = timezone.now()
    assigned_at = _validate_assigned_at(request.assigned_at or now, now)
    experiment, pending = load_experiment(trial), get_pending_steps(trial)
    decision = create_pending_view(trial, experiment, pending, assigned_at).decide(request.count)
    if wait_reason := decision.get_wait_reason(0):
        raise build_wait_error(trial, wait_reason, int(np.isfinite(decision.level).sum()))
    levels = decision.level[:, 0].tolist()
    steps = [
        AssignedStep(request.step + index, levels[index], *metadata)
        for index, metadata in enumerate(request.get_metadata())
    ]

    original = copy(trial)
    if not pending:
        trial.first_pending_step, trial.prefix_state = request.step, experiment.dump()
    trial.last_step, trial.last_step_at, trial.level_changed_by = steps[-1].step, now, ""
    trial.event_count += 1
    pending += [PendingStep(step.step, step.level, assigned_at) for step in steps]
    # An active trial meets the safety rule only after an investigator has lifted the stop.
    is_lifted = decision.get_stop_reason(0) == "all_levels_too_toxic"
    apply_advice(trial, experiment, pending, lift_safety_stop=is_lifted, keep_estimate=True)
    template = Assignment(
        trial=trial,
        event=trial.event_count,
        engine_version=trial.design.algorithm_version,
        assigned_at=assigned_at,
        recorded_at=now,
        recorded_by=actor.name,
    )
    entry = audit.build_entry(
        actor=actor,
        action="assignment.create",
        trial=trial,
        target=format_step_range(request.step, trial.last_step),
        before={"next_level": original.next_level},
        after={"levels": levels, "next_level": trial.next_level, "status": trial.status},
    )
    with transaction.atomic():
        if not store_rows(original, trial, [entry]):
            return None
        statements.insert_all(template, AssignedStep._fields, steps)
    return AssignmentResult(trial, steps, is_new=True)


def _validate_assigned_at(assigned_at: datetime, now: datetime) -> datetime:
    """A future time would credit the pending subjects with follow-up that they have not had."""
    if assigned_at > now + MAX_CLOCK_SKEW:
        raise InvalidInputError.for_field(
            "assigned_at", "assigned_at_in_future", "assigned_at must not be in the future"
        )
    return assigned_at


def _get_duplicate_assignments(trial: Trial, request: AssignmentRequest) -> list[AssignedStep]:
    """Return the assignments that this request repeats. Raise if it differs from the first."""
    nearby = get_assignments(trial).filter(
        step__range=(request.step - 1, request.step + request.count)
    )
    first = nearby.filter(step=request.step).first()
    if first is not None and (request.assigned_at or first.recorded_at) == first.assigned_at:
        rows = nearby.filter(event=first.event).values_list(*AssignedStep._fields)
        steps = [AssignedStep(*row) for row in rows]
        if steps[0].step == first.step and [step[2:] for step in steps] == request.get_metadata():
            return steps
    raise build_conflict_error(
        trial,
        "step_already_assigned",
        f"Step {request.step} was already assigned or recorded by a different request.",
    )
