"""The audit trail."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from trials.models import AuditEntry, Role, Trial, TrialGroup
from trials.services.accounts.access import Actor


def build_entry(
    *,
    actor: Actor,
    action: str,
    trial: Trial | None = None,
    group: TrialGroup | None = None,
    target: str = "",
    before: dict[str, Any] | None = None,
    after: dict[str, Any] | None = None,
    reason: str = "",
) -> AuditEntry:
    """Return an unsaved audit entry."""
    return AuditEntry(
        trial_id=trial.id if trial else None,
        group_id=group.id if group else None,
        actor=actor.name,
        action=action,
        target=target,
        before=before,
        after=after,
        reason=reason,
    )


def record_entry(**fields: Any) -> None:
    """Save `build_entry(**fields)` in the transaction of the change that it describes."""
    if not transaction.get_connection().in_atomic_block:
        raise RuntimeError("record_entry must be called in the transaction of the audited change.")
    build_entry(**fields).save()


def list_service_entries(*, actor: Actor) -> QuerySet[AuditEntry]:
    """Return the entries that belong to no trial: users, keys, groups, studies and schedules."""
    actor.require(Role.ADMIN)
    return AuditEntry.objects.filter(trial=None)
