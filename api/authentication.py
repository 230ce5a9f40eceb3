from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from trials.models import Role
from trials.services.accounts import keys
from trials.services.accounts.access import Actor
from trials.services.errors import ForbiddenError, UnauthenticatedError


class KeyAuthentication(BaseAuthentication):
    """Sets `request.auth` to the API key's `Actor`."""

    def authenticate(self, request: Request) -> tuple[None, Actor] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        return None, keys.authenticate(secret.strip())


class RolePermission(BasePermission):
    """Rejects anonymous requests and writes by viewers early. Services check the exact role."""

    def has_permission(self, request: Request, view: Any) -> bool:
        actor: object = request.auth
        if not isinstance(actor, Actor):
            raise UnauthenticatedError(
                "key_missing", "Send an API key in the header 'Authorization: Bearer KEY'."
            )
        is_read = request.method in SAFE_METHODS or getattr(view, "is_read_only", False)
        if not is_read and not actor.has_role(Role.OPERATOR):
            raise ForbiddenError(
                "role_required", "The viewer role is read-only.", required_role=Role.OPERATOR
            )
        return True


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
