"""Lookups of groups, arms and enrollments."""

from uuid import UUID

from django.db.models import Count, Exists, OuterRef, QuerySet

from trials.engine.randomization import BlockRandomization, get_default_block_sizes
from trials.models import Arm, AuditEntry, Enrollment, Observation, Role, TrialGroup
from trials.services.accounts.access import Actor
from trials.services.blinding import is_blinded
from trials.services.errors import ForbiddenError, NotFoundError
from trials.services.lookups import get_or_not_found


def list_groups(*, actor: Actor) -> QuerySet[TrialGroup]:
    actor.require(Role.VIEWER)
    return TrialGroup.objects.annotate(arm_count=Count("arms"))


def get_group(*, actor: Actor, group_id: UUID, role: Role = Role.VIEWER) -> TrialGroup:
    actor.require(role)
    return get_or_not_found(TrialGroup.objects.all(), group_id, "group")


def get_group_for_update(*, actor: Actor, group_id: UUID, role: Role) -> TrialGroup:
    """Return the group, locked until the transaction ends. Lock it before any of its trials."""
    actor.require(role)
    # A full lock could deadlock with the foreign key check of a trial that is being updated.
    return get_or_not_found(TrialGroup.objects.select_for_update(no_key=True), group_id, "group")


def require_unblinded(actor: Actor, group: TrialGroup) -> None:
    if is_blinded(actor, group):
        raise ForbiddenError(
            "group_blinded",
            "The group is blinded. Until its final unblinding, arms and levels are available only "
            "to those whom an admin has named.",
        )


def get_arms(*, actor: Actor, group: TrialGroup) -> list[Arm]:
    """Return the arms in order, each with its `trial`. Raise if `actor` is blinded."""
    require_unblinded(actor, group)
    arms = group.arms.select_related("trial").defer("trial__state", "trial__prefix_state")
    return list(arms.order_by("index"))


def list_enrollments(group: TrialGroup, *, pending_only: bool = False) -> QuerySet[Enrollment]:
    """Return unprojected rows. Show them only through `serialize_enrollments`."""
    enrollments = group.enrollments.order_by("number")
    result = Observation.objects.filter(trial=OuterRef("arm__trial"), step=OuterRef("step"))
    return enrollments.filter(~Exists(result)) if pending_only else enrollments


def find_enrollment(group: TrialGroup, subject: str) -> Enrollment | None:
    return group.enrollments.select_related("arm").filter(subject_key=subject.casefold()).first()


def get_enrollment(group: TrialGroup, subject: str) -> Enrollment:
    if (enrollment := find_enrollment(group, subject)) is None:
        raise NotFoundError("subject_not_found", f"Subject {subject} is not enrolled.")
    return enrollment


def list_audit_entries(group: TrialGroup) -> QuerySet[AuditEntry]:
    """The group's own entries, none of which names an arm's subject, level or count."""
    return AuditEntry.objects.filter(group=group)


def create_randomization(group: TrialGroup, arm_count: int) -> BlockRandomization:
    block_sizes = tuple(group.block_sizes) or get_default_block_sizes(arm_count)
    return BlockRandomization(group.seed, arm_count, block_sizes)
