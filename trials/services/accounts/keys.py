"""Creation, revocation and authentication of API keys."""

import hashlib
import secrets
from datetime import timedelta
from typing import Annotated, Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from trials.models import ApiKey, Role, Trial, statements
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.blinding import get_unhidden_trials
from trials.services.errors import InvalidInputError, UnauthenticatedError
from trials.services.lookups import get_or_not_found
from trials.services.validation import Name, RequestModel, Timestamp

PREFIX_LENGTH = 11
LAST_USED_PRECISION = timedelta(minutes=1)  # limits updates of last_used_at


class CreateKeyRequest(RequestModel):
    name: Name
    role: Role
    trials: Annotated[list[UUID], Field(min_length=1, max_length=1000)] | None = None
    """Restricts the key to these trials. Defaults to all trials."""
    expires_at: Timestamp | None = None


def create_key(*, actor: Actor, params: CreateKeyRequest) -> tuple[ApiKey, str]:
    """Return the stored key and its secret. Only a hash of the secret is stored."""
    actor.require(Role.ADMIN)
    if params.expires_at and params.expires_at <= timezone.now():
        raise InvalidInputError.for_field(
            "expires_at", "expiry_in_past", "The time must be in the future"
        )
    existing = get_unhidden_trials(actor).filter(id__in=params.trials or [])
    if unknown_ids := set(params.trials or []) - set(existing.values_list("id", flat=True)):
        trial_id = min(unknown_ids)
        raise InvalidInputError.for_field(
            "trials", "trial_not_found", f"Trial {trial_id} does not exist", trial_id=trial_id
        )
    secret = f"rm_{secrets.token_hex(24)}"
    serialized = params.model_dump(mode="json")
    with transaction.atomic():
        key = ApiKey.objects.create(
            name=params.name,
            prefix=secret[:PREFIX_LENGTH],
            digest=_hash_secret(secret),
            role=params.role,
            trial_ids=serialized["trials"],
            expires_at=params.expires_at,
        )
        _record_key_entries(key, actor=actor, action="key.create", after=serialized)
    return key, secret


@transaction.atomic
def revoke_key(*, actor: Actor, key_id: UUID, reason: str = "") -> ApiKey:
    key = get_or_not_found(list_keys(actor=actor).select_for_update(), key_id, "key")
    if key.revoked_at is None:
        key.revoked_at = timezone.now()
        key.save(update_fields=["revoked_at"])
        _record_key_entries(
            key,
            actor=actor,
            action="key.revoke",
            before={"revoked": False},
            after={"revoked": True},
            reason=reason,
        )
    return key


def list_keys(*, actor: Actor) -> QuerySet[ApiKey]:
    actor.require(Role.ADMIN)
    return ApiKey.objects.all()


def authenticate(secret: str) -> Actor:
    key = statements.select_row(ApiKey, "digest", _hash_secret(secret))
    now = timezone.now()
    if key is None:
        raise UnauthenticatedError("key_unknown", "The API key is not known.")
    if key.revoked_at:
        raise UnauthenticatedError("key_revoked", "The API key has been revoked.")
    if key.expires_at and key.expires_at <= now:
        raise UnauthenticatedError("key_expired", "The API key has expired.")
    if key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION:
        ApiKey.objects.filter(id=key.id).update(last_used_at=now)
    return Actor.from_key(key)


def _record_key_entries(key: ApiKey, *, after: dict[str, Any], **fields: Any) -> None:
    """Record the change in the service's audit trail, and in that of each of the key's trials."""
    audit.record_entry(target=str(key), after=after, **fields)
    # A trial's readers may have no access to the key's other trials.
    trial_values = {name: value for name, value in after.items() if name != "trials"}
    for trial in Trial.with_blinded.filter(id__in=key.trial_ids or []).only("id"):
        audit.record_entry(trial=trial, target=str(key), after=trial_values, **fields)


def _hash_secret(secret: str) -> str:
    # The secret has 192 random bits, so it does not need a slow password hash.
    return hashlib.sha256(secret.encode()).hexdigest()
