"""A client for rmserver's REST API. It needs only the standard library, so it can be copied alone.

    trial = Client(url, key).create_trial(name="Plate 1", unit="µM", design={...})
    assignments = trial.ask(count=96)
    trial.tell({a.step: measure(a.level) for a in assignments})
    print(trial.get_estimate().value)

Every request is idempotent, and is retried through connection failures and server restarts.
Keyword arguments named `fields`, `options` and `query` are passed to the API unchanged.
"""

import json
import logging
import random
import selectors
import ssl
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.message import Message
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple, Self, SupportsFloat
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

type Json = dict[str, Any]

MIN_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.1, 5.0
JSON_MEDIA_TYPE = "application/json"
PAGE_SIZE = 1000
MAX_STEP = 2**31 - 1


class ClientError(Exception):
    """The base class of this module's errors."""


class UnavailableError(ClientError):
    """No attempt succeeded within the retry timeout, so the request may or may not be stored."""

    def __init__(self, message: str, request_body: object) -> None:
        super().__init__(message)
        self.request_body = request_body


class StudyFailedError(ClientError):
    """The study failed or was cancelled."""


class ApiError(ClientError):
    """A response that is not 2xx. `problem` is its JSON body, which a proxy's error lacks."""

    def __init__(self, response: Response, problem: Json, request_body: object) -> None:
        self.status, self.problem, self.request_body = response.status, problem, request_body
        self.code: str = problem.get("code", "")
        retry_after = response.headers.get("Retry-After", "")
        self.retry_after_seconds = int(retry_after) if retry_after.isdecimal() else 0
        detail = problem.get("detail", "The response is not from rmserver. Check the URL.")
        if location := response.headers.get("Location"):
            detail = f"The server redirects to {location}, and the client follows no redirect."
        super().__init__(f"HTTP {self.status} {self.code}".rstrip() + f": {detail}")


class InvalidInputError(ApiError):
    @property
    def errors(self) -> list[Json]:
        """The `field`, `code` and `message` of each invalid field."""
        return list(self.problem.get("errors", []))


class AuthenticationError(ApiError):
    """The API key is unknown, revoked or expired."""


class ForbiddenError(ApiError):
    """The key's role, scope or blinding does not permit the request."""


class NotFoundError(ApiError):
    """The resource does not exist, or is outside the key's scope."""


class ConflictError(ApiError):
    """The resource's state does not permit the request."""


class AwaitingResultsError(ConflictError):
    @property
    def available(self) -> int:
        """The number of steps that can be assigned before more results are recorded."""
        return int(self.problem.get("available", 0))


class TrialFinishedError(ConflictError):
    """The trial accepts no new step."""


class TrialPausedError(ConflictError):
    """The trial accepts no new step until it is resumed."""


class StepConflictError(ConflictError):
    """Another request has used the step, or the step is not the next."""


class LevelConfirmationRequiredError(ConflictError):
    """The advice has changed, so the observation must state the `level` that was applied."""


ERROR_CLASSES: Mapping[str | int, type[ApiError]] = {
    "awaiting_results": AwaitingResultsError,
    "trial_finished": TrialFinishedError,
    "trial_paused": TrialPausedError,
    "step_out_of_order": StepConflictError,
    "step_already_assigned": StepConflictError,
    "step_already_recorded": StepConflictError,
    "step_imported": StepConflictError,
    "level_confirmation_required": LevelConfirmationRequiredError,
    HTTPStatus.BAD_REQUEST: InvalidInputError,
    HTTPStatus.UNAUTHORIZED: AuthenticationError,
    HTTPStatus.FORBIDDEN: ForbiddenError,
    HTTPStatus.NOT_FOUND: NotFoundError,
    HTTPStatus.CONFLICT: ConflictError,
}
"""By the problem's `code`, and otherwise by status."""


class Response(NamedTuple):
    status: int
    headers: Message
    body: bytes


class Estimate(NamedTuple):
    """A value is None while the data do not determine it."""

    value: float | None
    lower: float | None
    upper: float | None
    confidence: float


class TrialWarning(NamedTuple):
    code: str
    message: str


class Assignment(NamedTuple):
    step: int
    level: float
    subject: str
    data: dict[str, str]


class Enrollment(NamedTuple):
    """`arm`, `step` and `level` are None for a blinded key."""

    number: int
    subject: str
    status: Literal["pending", "recorded", "void"]
    response: float | None
    arm: str | None
    step: int | None
    level: float | None


class Void(NamedTuple):
    """Replaces the response of a step that has no valid result, such as a misfire."""

    reason: str


@dataclass(frozen=True)
class Advice:
    """A trial's state. `next_level` is None if it has finished, or waits for pending results."""

    status: Literal["active", "paused", "finished"]
    next_step: int | None
    next_level: float | None
    pending: int
    stop_reason: str | None
    selected_level: float | None
    estimate: Estimate
    warnings: list[TrialWarning]
    json: Json = field(repr=False)
    """The complete response."""


def log_retry(error: Exception) -> None:
    logging.getLogger(__name__).warning("The request failed, and will be retried: %s", error)


class Client:
    """One persistent connection to the server at `url`. Threads that share it take turns.

    `timeout` limits each wait on the socket, and `retry_timeout` the time in which further attempts
    start; both are in seconds. `on_retry` receives the error of each attempt that is retried.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout: float = 30,
        retry_timeout: float = 300,
        on_retry: Callable[[Exception], None] = log_retry,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        parts, key = urlsplit(url), key.strip()
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("url must start with http:// or https://, and have no credentials.")
        if not (key and key.isascii() and key.isprintable()):
            raise ValueError("key must be an API key, which starts with rm_.")
        self._connection = (
            HTTPSConnection(parts.netloc, timeout=timeout, context=ssl_context)
            if parts.scheme == "https"
            else HTTPConnection(parts.netloc, timeout=timeout)
        )
        self._base_path = parts.path.rstrip("/").removesuffix("/api/v1") + "/api/v1"
        self._authorization = f"Bearer {key}"
        self._retry_timeout, self._on_retry = retry_timeout, on_retry
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def create_trial(self, *, name: str, design: Mapping[str, Any], **fields: Any) -> Trial:
        return Trial(self, self.post_json("/trials", name=name, design=design, **fields)["id"])

    def get_trial(self, trial_id: str) -> Trial:
        """Return a handle, without a request. So do `get_group` and `get_study`."""
        return Trial(self, trial_id)

    def create_group(self, *, name: str, **fields: Any) -> Group:
        return Group(self, self.post_json("/groups", name=name, **fields)["id"])

    def get_group(self, group_id: str) -> Group:
        return Group(self, group_id)

    def create_study(self, **fields: Any) -> Study:
        return Study(self, self.post_json("/studies", **fields)["id"])

    def get_study(self, study_id: str) -> Study:
        return Study(self, study_id)

    def get_json(self, path: str, /, **query: Any) -> Json:
        """GET any `path` under /api/v1."""
        return _parse_json(self.send_request("GET", path, query=query))

    def post_json(self, path: str, /, **fields: Any) -> Json:
        """POST `fields` to any `path` under /api/v1."""
        return _parse_json(self.send_request("POST", path, fields))

    def iterate_results(self, path: str, /, **query: Any) -> Iterator[Json]:
        """Yield the results of every page of a list."""
        page = self.get_json(path, **{"limit": PAGE_SIZE} | query)
        yield from page["results"]
        while page["next"]:  # Only its query is used, so that the key goes to no other host.
            page = self.get_json(path, **dict(parse_qsl(urlsplit(page["next"]).query)))
            yield from page["results"]

    def send_request(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        is_idempotent: bool = False,
    ) -> Response:
        """Send the request until it gets a 2xx response, or an error that a retry cannot fix.

        A POST gets an `Idempotency-Key`, unless its endpoint `is_idempotent` without one.
        """
        content, headers = body, {}
        if isinstance(content, bytes):
            headers["Content-Type"] = "application/octet-stream"
        elif content is not None:
            content = json.dumps(content, allow_nan=False, default=_convert_to_json).encode()
            headers["Content-Type"] = JSON_MEDIA_TYPE
        if method == "POST" and not is_idempotent:
            headers["Idempotency-Key"] = str(uuid.uuid4())
        if query:
            path += f"?{urlencode(query)}"

        deadline, backoff = time.monotonic() + self._retry_timeout, MIN_BACKOFF_SECONDS
        while True:
            error: Exception
            # The jitter must not advance the global generator, which the caller may have seeded.
            delay = backoff * random.SystemRandom().uniform(0.5, 1)
            try:
                response = self.send_once(method, self._base_path + path, content, headers)
            except ssl.SSLCertVerificationError:
                raise
            except (OSError, HTTPException) as connection_error:
                error = connection_error
            else:
                if HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
                    return response
                error = _build_error(response, body)
                if not _is_retryable(response.status):
                    raise error
                delay += error.retry_after_seconds
            if time.monotonic() + delay > deadline:
                raise UnavailableError(f"{method} {path} failed: {error}", body) from error
            self._on_retry(error)
            time.sleep(delay)
            backoff = min(2 * backoff, MAX_BACKOFF_SECONDS)

    def send_once(
        self, method: str, target: str, content: bytes | None, headers: Mapping[str, str]
    ) -> Response:
        """Request `target`, a whole path with its query. Return the response of any status."""
        headers = {"Authorization": self._authorization, **headers}
        with self._lock:
            connection = self._connection
            try:
                if not _is_open(connection):
                    connection.close()
                    connection.connect()
                # A server that rejects a body closes early, and its response gives the cause.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, target, content, headers)
                response = connection.getresponse()
                return Response(response.status, response.headers, response.read())
            except BaseException:  # A late response must not be read as the next request's.
                connection.close()
                raise


class Resource:
    """A handle, which caches no state."""

    collection_path: str

    def __init__(self, client: Client, resource_id: str) -> None:
        self.client, self.id = client, resource_id
        self.path = f"{self.collection_path}/{quote(str(resource_id), safe='')}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def get_details(self) -> Json:
        return self.client.get_json(self.path)

    def _post_idempotent(self, endpoint: str, body: Json) -> Json:
        path = f"{self.path}/{endpoint}"
        return _parse_json(self.client.send_request("POST", path, body, is_idempotent=True))


class RecordedResource(Resource):
    """A trial or a group: a resource with observations."""

    def get_analysis(self, **query: Any) -> Json:
        return self.client.get_json(f"{self.path}/analysis", **query)

    def import_file(self, path: str | PathLike[str], **options: Any) -> Json:
        content = Path(path).read_bytes()
        response = self.client.send_request("POST", f"{self.path}/import", content, query=options)
        return _parse_json(response)

    def export_csv(self) -> bytes:
        return self.client.send_request("GET", f"{self.path}/export.csv").body


class Trial(RecordedResource):
    collection_path = "/trials"

    def get_advice(self) -> Advice:
        return _parse_advice(self.get_details())

    def get_estimate(self) -> Estimate:
        return self.get_advice().estimate

    def ask(self, count: int = 1, *, allow_fewer: bool = False, **fields: Any) -> list[Assignment]:
        """Assign the next `count` steps, which stay pending until `tell` records their results.

        With `allow_fewer`, assign as many as the design permits now, if that is at least 1.
        Concurrent callers never get the same step.
        """
        while True:
            # A finished trial has no next step, and rejects any step past its last.
            step = self.get_advice().next_step or MAX_STEP
            body = {"step": step, "count": count, **fields}
            try:
                response = self.client.send_request("POST", f"{self.path}/assignments", body)
            except StepConflictError:
                continue
            except AwaitingResultsError as error:
                if not (allow_fewer and 0 < error.available < count):
                    raise
                count = error.available
                for name in fields.keys() & {"subjects", "data"}:
                    fields[name] = fields[name][:count]
                continue
            # A retry replays its own 201, so 200 means that another caller has these steps.
            if response.status == HTTPStatus.CREATED:
                rows = _parse_json(response)["assignments"]
                return [_parse_record(Assignment, row) for row in rows]

    def tell(
        self,
        responses: Mapping[int, SupportsFloat | Void],
        *,
        levels: Mapping[int, SupportsFloat] | None = None,
    ) -> Advice:
        """Record all of `responses`, or none. `levels` are those applied, if not as assigned.

        Both are keyed by step.
        """
        levels = levels or {}
        if unknown_steps := levels.keys() - responses.keys():
            raise ValueError(f"levels has steps with no response: {sorted(unknown_steps)}.")
        rows = [
            {"step": step, "level": levels.get(step), **_serialize_response(response)}
            for step, response in responses.items()
        ]
        return _parse_advice(self._post_idempotent("observations/batch", {"observations": rows}))

    def submit_observation(
        self, step: int, response: SupportsFloat | Void, **fields: Any
    ) -> Advice:
        """Record the next step, or a pending one, and get the following level in one request."""
        body = {"step": step, **_serialize_response(response), **fields}
        return _parse_advice(self._post_idempotent("observations", body))

    def list_pending(self) -> list[Assignment]:
        """Return the assigned steps that have no result, as after a restart of the instrument."""
        rows = self.client.iterate_results(f"{self.path}/assignments", status="pending")
        return [_parse_record(Assignment, row) for row in rows]

    def list_observations(self) -> list[Json]:
        return list(self.client.iterate_results(f"{self.path}/observations"))

    def correct_observation(self, step: int, *, reason: str, **fields: Any) -> Advice:
        return self._post_change(f"observations/{step}/corrections", reason=reason, **fields)

    def amend(self, *, reason: str, **fields: Any) -> Advice:
        return self._post_change("amendments", reason=reason, **fields)

    def pause(self, reason: str) -> Advice:
        return self._post_change("pause", reason=reason)

    def resume(self, reason: str) -> Advice:
        return self._post_change("resume", reason=reason)

    def finish(self, reason: str) -> Advice:
        return self._post_change("finish", reason=reason)

    def _post_change(self, endpoint: str, **fields: Any) -> Advice:
        return _parse_advice(self.client.post_json(f"{self.path}/{endpoint}", **fields))


class Group(RecordedResource):
    collection_path = "/groups"

    def get_arms(self) -> dict[str, Trial]:
        """Return each arm's trial by name. For a blinded key, those trials do not exist."""
        return {arm["name"]: Trial(self.client, arm["trial"]) for arm in self.get_details()["arms"]}

    def enroll_subject(self, subject: str, **fields: Any) -> Enrollment:
        body = {"subject": subject, **fields}
        return _parse_record(Enrollment, self._post_idempotent("enrollments", body))

    def submit_outcome(
        self, subject: str, response: SupportsFloat | Void, **fields: Any
    ) -> Enrollment:
        body = {"subject": subject, **_serialize_response(response), **fields}
        return _parse_record(Enrollment, self._post_idempotent("observations", body))

    def list_enrollments(self, **query: Any) -> list[Enrollment]:
        rows = self.client.iterate_results(f"{self.path}/enrollments", **query)
        return [_parse_record(Enrollment, row) for row in rows]


class Study(Resource):
    collection_path = "/studies"

    def wait_for_results(self, timeout: float = 3600) -> list[Json]:
        """Return a result for each design and scenario. Raise `TimeoutError` after `timeout` s."""
        deadline, interval = time.monotonic() + timeout, MIN_BACKOFF_SECONDS
        while (study := self.get_details())["status"] in ("queued", "running"):
            if (remaining := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"Study {self.id} is {study['status']} after {timeout:g} s.")
            time.sleep(min(interval, remaining))
            interval = min(1.5 * interval, MAX_BACKOFF_SECONDS)
        if study["status"] != "succeeded":
            raise StudyFailedError(study["error"] or f"Study {self.id} was cancelled.")
        return list(self.client.get_json(f"{self.path}/results")["results"])

    def cancel(self, reason: str = "") -> None:
        self.client.post_json(f"{self.path}/cancel", reason=reason)


def _is_open(connection: HTTPConnection) -> bool:
    """An idle connection is readable only if the server has closed it."""
    if connection.sock is None:
        return False
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return not selector.select(0)


def _is_retryable(status: int) -> bool:
    transient = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return status in transient or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _build_error(response: Response, request_body: object) -> ApiError:
    is_problem = response.headers.get_content_type() == "application/problem+json"
    problem = _parse_json(response) if is_problem else {}
    status_class = ERROR_CLASSES.get(response.status, ApiError)
    return ERROR_CLASSES.get(problem.get("code", ""), status_class)(response, problem, request_body)


def _parse_json(response: Response) -> Json:
    body: Json = json.loads(response.body)
    return body


def _parse_record[Record: (Assignment, Enrollment, Estimate, TrialWarning)](
    record_class: type[Record], values: Json
) -> Record:
    """Ignore the fields that a later server adds."""
    return record_class._make(map(values.get, record_class._fields))


def _parse_advice(values: Json) -> Advice:
    names = ("status", "next_step", "next_level", "pending", "stop_reason", "selected_level")
    return Advice(
        **{name: values[name] for name in names},
        estimate=_parse_record(Estimate, values["estimate"]),
        warnings=[_parse_record(TrialWarning, warning) for warning in values["warnings"]],
        json=values,
    )


def _serialize_response(response: SupportsFloat | Void) -> Json:
    if isinstance(response, Void):
        return {"void": True, "reason": response.reason}
    return {"response": response}


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # a NumPy scalar or array
        return value.tolist()
    return float(value)
