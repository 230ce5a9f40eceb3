"""Error responses, as RFC 9457 problem details."""

import logging
import sys
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json
from rest_framework.exceptions import APIException

from trials.services import errors
from trials.services.health import storage

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 2

logger = logging.getLogger(__name__)


class ProblemFieldError(BaseModel):
    field: str
    code: str
    message: str


class Problem(BaseModel):
    """A conflict in a trial also carries `next_step`, `next_level` and `trial_status`."""

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    errors: list[ProblemFieldError] = []


def build_problem_response(
    status: int, detail: str, *, code: str = "", **extensions: Any
) -> HttpResponse:
    """`code` defaults to the name of the HTTP status, such as `not_found`."""
    http_status = HTTPStatus(status)
    code = code or http_status.name.lower()
    body = Problem(title=http_status.phrase, status=status, code=code, detail=detail, **extensions)
    response = HttpResponse(to_json(body), status=status, content_type=MEDIA_TYPE)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response["Retry-After"] = RETRY_AFTER_SECONDS
    return response


def build_error_response(error: errors.ServiceError) -> HttpResponse:
    extensions = dict(error.context)
    if isinstance(error, errors.InvalidInputError):
        extensions["errors"] = [field_error._asdict() for field_error in error.errors]
    return build_problem_response(error.status, error.message, code=error.code, **extensions)


def build_disk_full_response() -> HttpResponse:
    detail = "The database's disk is full. Free some space, then retry the same request."
    return build_problem_response(503, detail, code="disk_full")


def handle_exception(error: BaseException | None, context: object = None) -> HttpResponse | None:
    """Convert an expected error. On None, Django logs it and calls `handle_server_error`."""
    match error:
        case errors.ServiceError():
            return build_error_response(error)
        case APIException():
            return build_problem_response(
                error.status_code, str(error.detail), code=error.default_code
            )
        case _ if isinstance(error, errors.TRANSIENT_DATABASE_ERRORS):
            logger.warning("The database is unavailable: %r", error)
            if storage.detect_disk_full_error(error):
                return build_disk_full_response()
            return build_problem_response(
                503,
                "The database is unavailable. Retry the same request.",
                code="database_unavailable",
            )
    return None


def handle_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_problem_response(
        400, "The request is malformed or too large, or its host name is not allowed."
    )


def handle_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_problem_response(403, "Permission denied.")


def handle_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_problem_response(404, "No resource exists at this URL.")


def handle_server_error(request: HttpRequest) -> HttpResponse:
    return handle_exception(sys.exception()) or build_problem_response(
        500, "Internal server error. See the server log."
    )
