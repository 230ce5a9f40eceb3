"""Idempotent enrollment: a subject's allocation to an arm, and the assignment of its level."""

from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from trials.engine.randomization import Allocation, ArmStatus
from trials.models import Enrollment, Role, Trial, TrialGroup
from trials.services.accounts.access import Actor
from trials.services.blinding import create_proxy_actor
from trials.services.errors import ConflictError, InvalidInputError
from trials.services.groups.queries import (
    create_randomization,
    find_enrollment,
    get_group_for_update,
)
from trials.services.groups.representations import EnrollmentRecord, serialize_enrollment
from trials.services.trials.advice import load_pending_view
from trials.services.trials.assignments import AssignmentRequest, create_assignments
from trials.services.trials.capacity import MAX_PENDING_SPAN
from trials.services.trials.queries import get_trial_for_update
from trials.services.validation import Label, Name, RequestModel


class EnrollmentRequest(RequestModel):
    subject: Name
    """The id of the subject, or of one presentation of interleaved staircases. It makes the
    request idempotent."""
    stratum: Label = ""
    """Required if the group has strata."""


class EnrollmentResult(NamedTuple):
    record: EnrollmentRecord
    is_new: bool


@transaction.atomic
def enroll_subject(*, actor: Actor, group_id: UUID, request: EnrollmentRequest) -> EnrollmentResult:
    group = get_group_for_update(actor=actor, group_id=group_id, role=Role.OPERATOR)
    _validate_stratum(group, request.stratum)
    if enrollment := find_enrollment(group, request.subject):
        _require_same_request(enrollment, request)
        return EnrollmentResult(serialize_enrollment(actor, group, enrollment), is_new=False)
    if group.unblinded_at:
        raise ConflictError("enrollment_closed", "The final unblinding has ended enrollment.")
    if group.blinded:
        _require_concealed_waiting(group)

    proxy = create_proxy_actor(actor, group)
    allocation, trial = _allocate_subject(proxy, group, request.stratum)
    assignment = AssignmentRequest(step=trial.last_step + 1, subjects=[request.subject])
    create_assignments(actor=proxy, trial_id=trial.id, request=assignment)
    group.enrollment_count += 1
    group.save(update_fields=["enrollment_count"])
    enrollment = group.enrollments.create(
        number=group.enrollment_count,
        subject=request.subject,
        subject_key=request.subject.casefold(),
        stratum=request.stratum,
        arm=group.arms.get(index=allocation.arm_index),
        step=assignment.step,
        block_index=allocation.block_index,
        slot_index=allocation.slot_index,
        skipped_arms=allocation.skipped_arms,
        enrolled_by=actor.name,
    )
    return EnrollmentResult(serialize_enrollment(actor, group, enrollment), is_new=True)


def get_stratum_index(group: TrialGroup, stratum: str) -> int:
    return int(group.strata.index(stratum)) if group.strata else 0


def _validate_stratum(group: TrialGroup, stratum: str) -> None:
    if stratum not in (group.strata or [""]):
        expected = f"one of {', '.join(group.strata)}" if group.strata else "omitted"
        raise InvalidInputError.for_field(
            "stratum", "invalid_stratum", f"The stratum must be {expected}; got {stratum!r}"
        )


def _require_same_request(enrollment: Enrollment, request: EnrollmentRequest) -> None:
    """An id that differs only in case is probably the same subject, but may be another."""
    if (enrollment.subject, enrollment.stratum) != (request.subject, request.stratum):
        stratum = f", in stratum {enrollment.stratum}" if enrollment.stratum else ""
        raise ConflictError(
            "subject_already_enrolled",
            f"Subject {enrollment.subject} is already enrolled{stratum}.",
        )


def _require_concealed_waiting(group: TrialGroup) -> None:
    """If any arm's design can wait for a result, make every subject wait for the previous one.

    Rejecting a subject only when its arm waits would show that it shares the pending subject's
    arm, and skipping that arm would show that it does not.
    """
    trials = Trial.with_blinded.filter(arms__group=group)
    if not trials.filter(pending_count__gt=0).exists():
        return
    designs = (trial.design for trial in trials.only("design_json"))
    if any(design.objective == "mtd" or not design.method.spreads_batches for design in designs):
        raise _build_wait_error()


def _allocate_subject(proxy: Actor, group: TrialGroup, stratum: str) -> tuple[Allocation, Trial]:
    """Return the allocation and its arm's trial, which is locked."""
    trial_ids = list(group.arms.order_by("index").values_list("trial", flat=True))
    if not trial_ids:
        raise ConflictError("enrollment_closed", "The group has no arms yet.")
    trials: dict[int, Trial] = {}

    def get_arm_status(index: int) -> ArmStatus:
        trials[index] = get_trial_for_update(
            actor=proxy, trial_id=trial_ids[index], role=Role.OPERATOR
        )
        return _get_arm_status(trials[index])

    in_stratum = group.enrollments.filter(stratum=stratum)
    block_index = in_stratum.aggregate(last=Max("block_index", default=0))["last"]
    used_slots = in_stratum.filter(block_index=block_index).values_list("slot_index", flat=True)
    allocation = create_randomization(group, len(trial_ids)).allocate_subject(
        get_stratum_index(group, stratum), block_index, used_slots, get_arm_status
    )
    if allocation:
        return allocation, trials[allocation.arm_index]
    if any(trial.pending_count for trial in trials.values()):
        raise _build_wait_error()
    raise ConflictError("enrollment_closed", "Every arm is finished or paused.")


def _get_arm_status(trial: Trial) -> ArmStatus:
    pending_span = trial.last_step + 1 - (trial.first_pending_step or trial.last_step)
    if trial.status != Trial.Status.ACTIVE or trial.scenario or pending_span >= MAX_PENDING_SPAN:
        return ArmStatus.CLOSED
    if not trial.is_waiting:
        return ArmStatus.OPEN
    # An arm that waits only in order to finish must not keep the block open.
    reason = load_pending_view(trial).decide().get_wait_reason(0)
    return ArmStatus.CLOSED if reason in (None, "max_observations") else ArmStatus.WAITING


def _build_wait_error() -> ConflictError:
    return ConflictError(
        "awaiting_results", "Record the pending outcomes before enrolling another subject."
    )
