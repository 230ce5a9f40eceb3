"""User accounts. They are deactivated, never deleted, so audited usernames are not reused."""

from django.db import transaction
from django.db.models import F

from trials.models import Role, User
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import ConflictError

AUDITED_FIELDS = ("username", "full_name", "role", "is_active")


def create_user(*, actor: Actor, username: str, password: str, role: Role) -> User:
    user = User(username=username, role=role)
    user.set_password(password)
    user.full_clean()
    save_user(actor=actor, user=user)
    return user


@transaction.atomic
def save_user(*, actor: Actor, user: User) -> None:
    """Save a new or edited user. The caller has validated the fields."""
    actor.require(Role.ADMIN)
    # Lock every admin row, so that two admins cannot demote each other concurrently.
    admins = list(User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True))
    if admins == [user] and not user.is_staff:
        raise ConflictError(
            "last_admin", "This is the last admin. Give another user the admin role first."
        )
    stored = User.objects.filter(id=user.id)
    before = stored.values(*AUDITED_FIELDS).first()
    if before is None:
        require_distinct_username(user.username)
        user.save()
    else:
        user.save(update_fields=AUDITED_FIELDS)  # a stale copy must not restore an old password
        if before["is_active"] != user.is_active:
            stored.update(session_version=F("session_version") + 1)
    audit.record_entry(
        actor=actor,
        action="person.edit" if before else "person.create",
        target=user.username,
        before=before and dict(before),
        after={field: getattr(user, field) for field in AUDITED_FIELDS},
    )


@transaction.atomic
def set_password(*, actor: Actor, user: User, password: str) -> None:
    """Set the user's password. The actor must be that user or an admin."""
    if actor != Actor.from_user(user):
        actor.require(Role.ADMIN)
    user.set_password(password)
    user.save(update_fields=["password"])
    audit.record_entry(actor=actor, action="person.set_password", target=user.username)


def require_distinct_username(username: str) -> None:
    """Not a constraint, because a database of 0.1.0 may have usernames that differ only by case."""
    for existing in User.objects.values_list("username", flat=True):
        if existing.casefold() == username.casefold():
            raise ConflictError(
                "username_taken",
                f"The user {existing} exists. Usernames must differ by more than case.",
            )
