"""The projection through which every read of a blinded group passes. It denies by default.

An arm of a blinded group does not exist for a blinded actor, whatever the actor's role:
`Trial.objects` omits it, and `get_trial` reports it as not found. Only an `Unblinding` admits an
actor. The group's own records are projected in `groups/representations.py`.
"""

from dataclasses import replace
from uuid import UUID

from django.db.models import Model, Q, QuerySet

from trials.models import Trial, TrialGroup, Unblinding
from trials.services.accounts.access import Actor


def get_own_unblindings(actor: Actor) -> QuerySet[Unblinding]:
    in_force = Unblinding.objects.filter(revoked_at=None)
    if actor.user_id is not None:
        return in_force.filter(user_id=actor.user_id)
    return in_force.none() if actor.key_id is None else in_force.filter(key_id=actor.key_id)


def is_blinded(actor: Actor, group: TrialGroup) -> bool:
    return group.blinded and not _is_named_unblinded(actor, group.id)


def is_trial_hidden(actor: Actor, trial: Trial) -> bool:
    group_id = trial.blinded_group_id
    return group_id not in (None, actor.proxy_group_id) and not _is_named_unblinded(actor, group_id)


def get_unhidden_trials(actor: Actor) -> QuerySet[Trial]:
    group_ids = get_own_unblindings(actor).filter(enrollment=None).values("group")
    return Trial.with_blinded.filter(Q(blinded_group=None) | Q(blinded_group__in=group_ids))


def exclude_blinded_records[Row: Model](rows: QuerySet[Row]) -> QuerySet[Row]:
    """Omit the rows whose `trial` is an arm of a blinded group."""
    return rows.exclude(trial__in=Trial.with_blinded.filter(blinded_group__isnull=False))


def create_proxy_actor(actor: Actor, group: TrialGroup) -> Actor:
    """Return the actor with which a service of `group` writes to an arm on behalf of `actor`.

    Neither its results nor its errors may reach `actor` unprojected.
    """
    return replace(actor, proxy_group_id=group.id)


def _is_named_unblinded(actor: Actor, group_id: UUID | None) -> bool:
    return get_own_unblindings(actor).filter(group=group_id, enrollment=None).exists()
