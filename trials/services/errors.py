"""The errors that services raise. Each has a stable `code`, on which callers can branch."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NamedTuple, Self

from django.db import InterfaceError, OperationalError

TRANSIENT_DATABASE_ERRORS = (InterfaceError, OperationalError)
"""Connection failures, lock timeouts and a full disk: the operation can be retried."""


class ServiceError(Exception):
    """`context` has the values that a client needs to recover, such as `next_step`.

    The REST API returns them as extension members of the problem.
    """

    status: HTTPStatus

    def __init__(self, code: str, message: str, **context: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.context = context


class FieldError(NamedTuple):
    field: str
    """A dotted path into the input; empty if the error concerns the whole input."""
    code: str
    message: str
    context: Mapping[str, Any] = frozendict()
    """The values that `message` was formatted from."""


class InvalidInputError(ServiceError):
    """The input failed validation. `errors` has an entry for each invalid field."""

    status = HTTPStatus.BAD_REQUEST

    def __init__(self, *errors: FieldError, **context: Any) -> None:
        self.errors = list(errors)
        message = "; ".join(
            f"{error.field}: {error.message}" if error.field else error.message for error in errors
        )
        super().__init__("invalid_input", message, **context)

    @classmethod
    def for_field(cls, field: str, code: str, message: str, **context: Any) -> Self:
        return cls(FieldError(field, code, message, context))


class UnauthenticatedError(ServiceError):
    """The API key is missing, unknown, expired or revoked."""

    status = HTTPStatus.UNAUTHORIZED


class ForbiddenError(ServiceError):
    """The actor's role or scope does not permit the operation."""

    status = HTTPStatus.FORBIDDEN


class NotFoundError(ServiceError):
    """The resource does not exist, or is outside the actor's scope."""

    status = HTTPStatus.NOT_FOUND

    @classmethod
    def for_resource(cls, resource: str) -> Self:
        return cls(f"{resource}_not_found", f"The {resource} does not exist.")


class ConflictError(ServiceError):
    """The input is valid, but the resource's current state does not permit the operation."""

    status = HTTPStatus.CONFLICT


class IdempotencyKeyReusedError(ServiceError):
    """The idempotency key was used for a different request, whose response had `first_headers`."""

    status = HTTPStatus.UNPROCESSABLE_CONTENT

    def __init__(self, first_headers: Mapping[str, str]) -> None:
        super().__init__(
            "idempotency_key_reused",
            "The Idempotency-Key was already used with a different URL or body. Use a new key.",
        )
        self.first_headers = first_headers


class TooLargeError(ServiceError):
    """The input exceeds a documented size limit."""

    status = HTTPStatus.CONTENT_TOO_LARGE


class RequestTimeoutError(ServiceError):
    """The client stopped sending the request's body."""

    status = HTTPStatus.REQUEST_TIMEOUT


class ServerBusyError(ServiceError):
    """The server has no capacity for the request now."""

    status = HTTPStatus.SERVICE_UNAVAILABLE

    def __init__(self, cause: str) -> None:
        super().__init__("server_busy", f"{cause} Retry the same request.")
