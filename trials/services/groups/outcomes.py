"""Outcomes and their corrections, identified by subject instead of by arm and step."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from pydantic import Field, StrictBool

from trials.engine.validation import Number
from trials.models import Role
from trials.services.accounts.access import Actor
from trials.services.blinding import create_proxy_actor
from trials.services.errors import ConflictError
from trials.services.groups.enrollments import EnrollmentResult
from trials.services.groups.queries import get_enrollment, get_group, require_unblinded
from trials.services.groups.representations import serialize_enrollment
from trials.services.trials.corrections import CorrectionRequest, correct_observation
from trials.services.trials.observations import submit_observation
from trials.services.trials.reports import ObservationRequest
from trials.services.trials.values import ResponseValue
from trials.services.validation import ExtraData, Name, Note, Reason, RequestModel, Timestamp

CONFLICT_MESSAGES = frozendict(
    step_already_recorded="Subject {} already has a different outcome. An investigator can "
    "correct it.",
    step_pending="Subject {} has no outcome to correct.",
    correction_unchanged="Subject {} already has this outcome.",
    correction_superseded="A later correction of subject {} has superseded this one. To reapply "
    "it, use a new reason.",
)
"""The conflicts that depend only on the subject's outcome, by code."""


class OutcomeRequest(RequestModel):
    subject: Name
    """An enrolled subject. It makes the request idempotent."""
    response: ResponseValue | None = None
    """0, 1, true or false if binary; a number if continuous. Omitted if void."""
    void: StrictBool = False
    reason: Note = ""
    """Required if void, and for a level outside the bounds or the move limits."""
    level: Number | None = None
    """The level actually applied, if not the assigned one. Not accepted from a blinded caller."""
    note: Note = ""
    data: ExtraData = Field(default_factory=dict)
    observed_at: Timestamp | None = None


class OutcomeCorrectionRequest(RequestModel):
    subject: Name
    response: ResponseValue | None = None
    """The corrected response. Omitted if void."""
    void: StrictBool = False
    reason: Reason


def submit_outcome(*, actor: Actor, group_id: UUID, request: OutcomeRequest) -> EnrollmentResult:
    """A pending step accepts its result even if its arm is paused or finished."""
    group = get_group(actor=actor, group_id=group_id, role=Role.OPERATOR)
    if request.level is not None:
        require_unblinded(actor, group)  # The level's validation would reveal the assigned one.
    enrollment = get_enrollment(group, request.subject)
    report = ObservationRequest(step=enrollment.step, **request.model_dump(exclude={"subject"}))
    with _project_conflicts(enrollment.subject):
        result = submit_observation(
            actor=create_proxy_actor(actor, group), trial_id=enrollment.arm.trial_id, report=report
        )
    return EnrollmentResult(serialize_enrollment(actor, group, enrollment), result.is_new)


def correct_outcome(
    *, actor: Actor, group_id: UUID, request: OutcomeCorrectionRequest
) -> EnrollmentResult:
    group = get_group(actor=actor, group_id=group_id, role=Role.INVESTIGATOR)
    enrollment = get_enrollment(group, request.subject)
    with _project_conflicts(enrollment.subject):
        result = correct_observation(
            actor=create_proxy_actor(actor, group),
            trial_id=enrollment.arm.trial_id,
            step=enrollment.step,
            params=CorrectionRequest(**request.model_dump(exclude={"subject"})),
        )
    return EnrollmentResult(serialize_enrollment(actor, group, enrollment), result.is_new)


@contextmanager
def _project_conflicts(subject: str) -> Iterator[None]:
    """Replace a trial's conflict, which has its step and level, with one about the subject."""
    try:
        yield
    except ConflictError as error:
        if error.code in CONFLICT_MESSAGES:
            raise ConflictError(error.code, CONFLICT_MESSAGES[error.code].format(subject)) from None
        message = f"The outcome of subject {subject} cannot be changed now."
        raise ConflictError("outcome_not_editable", message) from None
