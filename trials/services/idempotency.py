"""At-most-once execution of requests that carry an idempotency key.

The response is stored in the transaction of the request's writes, so a crash leaves both or
neither. Concurrent duplicates all run; the primary key lets one commit, and the others roll back
and return its response.
"""

import hashlib
import hmac
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from trials.models import IdempotencyRecord
from trials.services.accounts.access import Actor
from trials.services.errors import IdempotencyKeyReusedError, InvalidInputError, ServiceError

KEY_LIFETIME = timedelta(hours=24)
MAX_KEY_LENGTH = 255


class StoredResponse(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str = ""


class IdempotentRequest:
    """A request whose `key` is scoped to `actor`. A retry must have the same `content`."""

    def __init__(self, actor: Actor, key: str, content: bytes) -> None:
        if not 1 <= len(key) <= MAX_KEY_LENGTH:
            raise InvalidInputError.for_field(
                "Idempotency-Key",
                "idempotency_key_length",
                f"The key must have 1 to {MAX_KEY_LENGTH} characters; got {len(key)}",
            )
        scoped_key = json.dumps([actor.name, key]).encode()
        self._id = hashlib.sha256(scoped_key).hexdigest()
        # Keyed by a value that is not stored, because `content` may include a password.
        self._digest = hmac.new(key.encode(), content, "sha256").hexdigest()

    def find_response(self) -> StoredResponse | None:
        """Return the response to an earlier attempt. Raise if that had other content."""
        record = IdempotencyRecord.objects.filter(id=self._id).first()
        if record is None:
            return None
        if record.created_at < timezone.now() - KEY_LIFETIME:
            _get_expired_records().filter(id=self._id).delete()
            return None
        response = StoredResponse(record.status, record.headers, record.body)
        if record.request_digest != self._digest:
            raise IdempotencyKeyReusedError(response.headers)
        return response

    def execute_once[Response](
        self,
        handle: Callable[[], Response],
        serialize: Callable[[Response], StoredResponse | None],
    ) -> Response | StoredResponse:
        """Return the stored response if there is one, and otherwise call `handle`.

        The key stays unused if `handle` raises or `serialize` returns None.
        """
        if stored := self.find_response():
            return stored
        try:
            with _open_transaction():
                response = handle()
                if stored := serialize(response):
                    IdempotencyRecord.objects.create(
                        id=self._id, request_digest=self._digest, **stored._asdict()
                    )
                    return response
        except IntegrityError, ServiceError:
            if stored := self.find_response():  # a concurrent duplicate caused the error
                return stored
            raise
        return self.find_response() or response


def get_request_content(request: HttpRequest) -> bytes:
    """Return what a retry of `request` repeats, which excludes a multipart body's boundary."""
    path = request.get_full_path()
    if not request.META.get("CONTENT_TYPE", "").startswith("multipart/form-data"):
        return json.dumps(path).encode() + request.body
    file_digests = []
    for name, files in request.FILES.lists():
        for file in files:
            digest = hashlib.sha256(file.read()).hexdigest()
            file.seek(0)
            file_digests.append([name, digest])
    return json.dumps([path, sorted(request.POST.lists()), file_digests]).encode()


def delete_expired_records() -> None:
    if _get_expired_records().exists():  # a DELETE takes SQLite's write lock even if it is empty
        _get_expired_records().delete()


def _get_expired_records() -> QuerySet[IdempotencyRecord]:
    return IdempotencyRecord.objects.filter(created_at__lt=timezone.now() - KEY_LIFETIME)


@contextmanager
def _open_transaction() -> Iterator[None]:
    """Open a transaction that blocks no other writer while a file is parsed or replayed."""
    database: Any = connection
    deferral = database.defer_write_lock() if database.vendor == "sqlite" else nullcontext()
    with deferral, transaction.atomic():
        yield
