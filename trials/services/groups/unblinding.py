"""Naming who may see arms and levels, emergency unblinding, and the final unblinding."""

from typing import Any, Self
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic import model_validator
from pydantic_core import PydanticCustomError

from trials.models import ApiKey, Enrollment, Role, Trial, TrialGroup, Unblinding, User
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import ConflictError, InvalidInputError
from trials.services.groups.queries import get_enrollment, get_group_for_update
from trials.services.groups.representations import EnrollmentRecord, serialize_enrollment
from trials.services.lookups import get_or_not_found
from trials.services.validation import Name, Note, Reason, RequestModel


class NameUnblindedRequest(RequestModel):
    key: UUID | None = None
    """The id of an API key."""
    user: Name | None = None
    """A username."""
    reason: Note = ""

    @model_validator(mode="after")
    def _validate_holder(self) -> Self:
        if (self.key is None) == (self.user is None):
            raise PydanticCustomError("holder_required", "Give either a key or a user")
        return self


class UnblindRequest(RequestModel):
    reason: Reason
    subject: Name = ""
    """The subject whose arm and level the caller needs. If omitted, the whole group is unblinded
    for everyone, which ends enrollment and cannot be undone. It cannot be null or blank."""


@transaction.atomic
def name_unblinded(
    *, actor: Actor, group_id: UUID, request: NameUnblindedRequest
) -> tuple[Unblinding, bool]:
    """Return the permission, and whether it is new. An admin may name themselves."""
    group = _get_blinded_group(actor, group_id, Role.ADMIN)
    return _grant_unblinding(
        actor, group, _get_holder(request), request.reason, action="group.name_unblinded"
    )


@transaction.atomic
def revoke_unblinded(
    *, actor: Actor, group_id: UUID, unblinding_id: UUID, reason: str = ""
) -> Unblinding:
    group = get_group_for_update(actor=actor, group_id=group_id, role=Role.ADMIN)
    unblinding = get_or_not_found(group.unblindings.all(), unblinding_id, "unblinding")
    if unblinding.revoked_at is None:
        unblinding.revoked_at = timezone.now()
        unblinding.save(update_fields=["revoked_at"])
        _record_entry(actor, group, "group.revoke_unblinded", reason, holder=unblinding.holder)
    return unblinding


@transaction.atomic
def unblind_subject(*, actor: Actor, group_id: UUID, subject: str, reason: str) -> EnrollmentRecord:
    """Show one subject's arm and level to `actor` alone. Everyone sees that it was done."""
    group = _get_blinded_group(actor, group_id, Role.INVESTIGATOR)
    enrollment = get_enrollment(group, subject)
    _grant_unblinding(
        actor, group, actor, reason, action="group.unblind_subject", enrollment=enrollment
    )
    return serialize_enrollment(actor, group, enrollment)


@transaction.atomic
def unblind_group(*, actor: Actor, group_id: UUID, reason: str) -> TrialGroup:
    """Make the arms ordinary trials, disclose the seed, and therefore end enrollment."""
    group = _get_blinded_group(actor, group_id, Role.INVESTIGATOR)
    group.blinded, group.unblinded_at = False, timezone.now()
    group.save(update_fields=["blinded", "unblinded_at"])
    Trial.with_blinded.filter(blinded_group=group).update(blinded_group=None)
    _record_entry(actor, group, "group.unblind", reason, blinded=False)
    return group


def _get_blinded_group(actor: Actor, group_id: UUID, role: Role) -> TrialGroup:
    group = get_group_for_update(actor=actor, group_id=group_id, role=role)
    if not group.blinded:
        raise ConflictError("group_not_blinded", "The group is not blinded.")
    return group


def _get_holder(request: NameUnblindedRequest) -> Actor:
    if request.key:
        if key := ApiKey.objects.filter(id=request.key, revoked_at=None).first():
            return Actor.from_key(key)
        raise InvalidInputError.for_field(
            "key", "key_not_found", f"Key {request.key} does not exist or is revoked"
        )
    if user := User.objects.filter(username=request.user, is_active=True).first():
        return Actor.from_user(user)
    raise InvalidInputError.for_field(
        "user", "user_not_found", f"There is no active user {request.user!r}"
    )


def _grant_unblinding(
    actor: Actor,
    group: TrialGroup,
    holder: Actor,
    reason: str,
    *,
    action: str,
    enrollment: Enrollment | None = None,
) -> tuple[Unblinding, bool]:
    unblinding, is_new = group.unblindings.get_or_create(
        user_id=holder.user_id,  # type: ignore[misc]  # None matches NULL.
        key_id=holder.key_id,
        enrollment=enrollment,
        revoked_at=None,
        defaults={"holder": holder.name, "reason": reason, "granted_by": actor.name},
    )
    if is_new:
        subject = {"subject": enrollment.subject} if enrollment else {}
        _record_entry(actor, group, action, reason, holder=holder.name, **subject)
    return unblinding, is_new


def _record_entry(actor: Actor, group: TrialGroup, action: str, reason: str, **after: Any) -> None:
    audit.record_entry(
        actor=actor, action=action, group=group, target=group.name, after=after, reason=reason
    )
