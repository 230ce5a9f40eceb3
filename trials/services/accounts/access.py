"""Authorization by role and trial scope."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from trials.models import ApiKey, Role, User
from trials.services.errors import ForbiddenError, NotFoundError


@dataclass(frozen=True, slots=True)
class Actor:
    """A user, an API key or the service itself. `name` is recorded in the audit trail."""

    name: str
    role: Role
    trial_ids: frozenset[UUID] | None = None
    """The trials that the actor can access; None for all trials."""
    user_id: int | None = None
    key_id: UUID | None = None
    proxy_group_id: UUID | None = None
    """Set by `blinding.create_proxy_actor`."""

    @classmethod
    def from_user(cls, user: User) -> Self:
        return cls(user.username, Role(user.role), user_id=user.pk)

    @classmethod
    def from_key(cls, key: ApiKey) -> Self:
        trial_ids = None if key.trial_ids is None else frozenset(map(UUID, key.trial_ids))
        return cls(str(key), Role(key.role), trial_ids, key_id=key.id)

    @classmethod
    def for_console(cls) -> Self:
        """Shell access implies database access. No username can contain a space."""
        return cls("command line", Role.ADMIN)

    def has_role(self, role: Role) -> bool:
        return self.role.includes(role)

    def require_role(self, role: Role) -> None:
        if not self.has_role(role):
            raise ForbiddenError(
                "role_required",
                f"The {role} role is required; the current role is {self.role}.",
                required_role=role,
            )

    def require(self, role: Role, trial_id: UUID | None = None) -> None:
        """Require `role` for the trial `trial_id`, or for the whole service if it is None."""
        self.require_role(role)
        if self.trial_ids is None:
            return
        if trial_id is None:
            raise ForbiddenError(
                "key_scope_exceeded", "This API key is restricted to specific trials."
            )
        if trial_id not in self.trial_ids:
            raise NotFoundError.for_resource("trial")
