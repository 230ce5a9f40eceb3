"""A group and its enrollments as an actor may see them. Interfaces show nothing else.

A field that could reveal a subject's arm or level, or an arm's count, is CONCEALED: it is absent
unless it is set, and it is set only for an actor who is not blinded.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import F, OuterRef, Subquery
from pydantic import Field

from trials.models import (
    Arm,
    Assignment,
    Correction,
    Enrollment,
    Observation,
    TrialGroup,
    Unblinding,
)
from trials.models.trial import StopReasonName, TrialStatusName, parse_design
from trials.services.accounts.access import Actor
from trials.services.blinding import get_own_unblindings, is_blinded
from trials.services.groups.queries import create_randomization, get_arms
from trials.services.trials.representations import EstimateRecord, Representation
from trials.services.trials.values import serialize_response

type EnrollmentStatus = Literal["pending", "recorded", "void"]

OUTCOME_FIELDS = ("status", "response_type", "response", "corrected", "recorded_at", "recorded_by")
CONCEALED = Field(exclude_if=lambda value: value is None)


class ArmRecord(Representation):
    name: str
    trial: UUID
    """For a blinded caller, this trial does not exist."""
    labels: dict[str, str]
    status: Annotated[TrialStatusName | None, CONCEALED] = None
    stop_reason: Annotated[StopReasonName | None, CONCEALED] = None
    observations: Annotated[int | None, CONCEALED] = None
    pending: Annotated[int | None, CONCEALED] = None
    estimate: Annotated[EstimateRecord | None, CONCEALED] = None


class UnblindingRecord(Representation):
    id: UUID
    holder: str
    """The user or key that may see arms and levels."""
    subject: str | None
    """The one subject of an emergency unblinding; null for all subjects."""
    reason: str
    granted_at: datetime
    granted_by: str
    self_granted: bool
    revoked_at: datetime | None


class GroupSummary(Representation):
    id: UUID
    name: str
    unit: str
    response_name: str
    blinded: bool
    """True until the final unblinding."""
    unblinded_at: datetime | None
    strata: list[str]
    arm_count: int
    enrollment_count: int
    created_at: datetime


class GroupRecord(GroupSummary):
    caller_blinded: bool
    arms: list[ArmRecord]
    unblindings: list[UnblindingRecord]
    """Everyone who was allowed to see arms before the final unblinding, oldest first."""
    block_sizes: Annotated[list[int] | None, CONCEALED] = None
    seed: Annotated[int | None, CONCEALED] = None
    """Present only after the final unblinding."""


class EnrollmentRecord(Representation):
    """A subject and its outcome, with corrections applied."""

    number: int
    subject: str
    stratum: str
    enrolled_at: datetime
    enrolled_by: str
    status: EnrollmentStatus
    response_type: Literal["binary", "continuous"]
    """The same for every subject of a blinded group."""
    response: int | float | None
    corrected: bool
    recorded_at: datetime | None
    recorded_by: str | None
    unblinded: bool
    """Whether the subject has had an emergency unblinding."""
    arm: Annotated[str | None, CONCEALED] = None
    level: Annotated[float | None, CONCEALED] = None
    step: Annotated[int | None, CONCEALED] = None
    """An emergency unblinding omits it, since it counts the arm's subjects."""
    reason: Annotated[str | None, CONCEALED] = None
    """Why the outcome is void or was corrected. Its text may mention the level."""


def serialize_group(actor: Actor, group: TrialGroup) -> GroupRecord:
    caller_blinded, concealed = is_blinded(actor, group), dict[str, Any]()
    if caller_blinded:
        rows = group.arms.order_by("index").values("name", "trial", "labels")
        arms = [ArmRecord(**row) for row in rows]
    else:
        arms = [_serialize_arm(arm) for arm in get_arms(actor=actor, group=group)]
        concealed = {
            "block_sizes": create_randomization(group, len(arms)).block_sizes if arms else (),
            "seed": group.seed if group.unblinded_at else None,
        }
    unblindings = group.unblindings.select_related("enrollment").order_by("granted_at")
    return GroupRecord(
        **{name: getattr(group, name) for name in GroupSummary.model_fields.keys() - {"arm_count"}},
        arm_count=len(arms),
        caller_blinded=caller_blinded,
        arms=arms,
        unblindings=list(map(serialize_unblinding, unblindings)),
        **concealed,
    )


def serialize_unblinding(unblinding: Unblinding) -> UnblindingRecord:
    return UnblindingRecord(
        **vars(unblinding),
        subject=unblinding.enrollment.subject if unblinding.enrollment else None,
        self_granted=unblinding.holder == unblinding.granted_by,
    )


def serialize_enrollment(actor: Actor, group: TrialGroup, row: Enrollment) -> EnrollmentRecord:
    return serialize_enrollments(actor, group, [row])[0]


def serialize_enrollments(
    actor: Actor, group: TrialGroup, rows: Sequence[Enrollment]
) -> list[EnrollmentRecord]:
    if not rows:
        return []
    own_ids = unblinded_ids = set[int | None]()
    if group.blinded or group.unblinded_at:
        unblinded_ids = set(group.unblindings.values_list("enrollment", flat=True))
        own_ids = set(
            get_own_unblindings(actor).filter(group=group).values_list("enrollment", flat=True)
        )
    caller_blinded, steps = is_blinded(actor, group), _get_step_values(rows)
    records = []
    for row in rows:
        step = steps[row.id]
        concealed: tuple[str, ...] = ("arm", "level", "step", "reason")
        if caller_blinded:
            concealed = ("arm", "level") if row.id in own_ids else ()
        records.append(
            EnrollmentRecord(
                number=row.number,
                subject=row.subject,
                stratum=row.stratum,
                enrolled_at=row.enrolled_at,
                enrolled_by=row.enrolled_by,
                unblinded=row.id in unblinded_ids,
                **{name: step[name] for name in (*OUTCOME_FIELDS, *concealed)},
            )
        )
    return records


def _serialize_arm(arm: Arm) -> ArmRecord:
    trial = arm.trial
    return ArmRecord(
        name=arm.name,
        trial=trial.id,
        labels=arm.labels,
        status=trial.status,
        stop_reason=trial.stop_reason or None,
        observations=trial.observation_count,
        pending=trial.pending_count,
        estimate=EstimateRecord.from_row(trial, trial.design),
    )


def _get_step_values(rows: Sequence[Enrollment]) -> dict[int, dict[str, Any]]:
    """Return the unprojected values of each enrollment's step, by the enrollment's id."""
    same_step = {"trial": OuterRef("arm__trial"), "step": OuterRef("step")}
    corrections = Correction.objects.filter(**same_step).order_by("-number")
    steps = Enrollment.objects.filter(id__in=[row.id for row in rows]).values(
        "id",
        "step",
        arm_name=F("arm__name"),
        design_json=F("arm__trial__design_json"),
        assigned_level=Subquery(Assignment.objects.filter(**same_step).values("level")),
        observation_id=Subquery(Observation.objects.filter(**same_step).values("id")),
        correction_id=Subquery(corrections.values("id")[:1]),
    )
    observation_by_id = Observation.objects.in_bulk({step["observation_id"] for step in steps})
    correction_by_id = Correction.objects.in_bulk({step["correction_id"] for step in steps})
    values = {}
    for step in steps:
        design = parse_design(step["design_json"])
        observation = observation_by_id.get(step["observation_id"])
        latest = correction_by_id.get(step["correction_id"], observation)
        response = serialize_response(design, latest.response) if latest else None
        values[step["id"]] = {
            "status": "pending" if not latest else "void" if response is None else "recorded",
            "response_type": design.response,
            "response": response,
            "corrected": latest is not observation,
            "recorded_at": observation and observation.recorded_at,
            "recorded_by": observation and observation.recorded_by,
            "arm": step["arm_name"],
            "level": latest.level if latest else step["assigned_level"],
            "step": step["step"],
            "reason": latest.reason if latest else "",
        }
    return values
