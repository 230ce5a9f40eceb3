"""Request bodies, which are buffered on the event loop so that a slow client occupies no thread."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from django.conf import settings
from granian.rsgi.types import RSGIReadError

from trials.services.errors import (
    InvalidInputError,
    RequestTimeoutError,
    ServerBusyError,
    TooLargeError,
)

SMALL_BODY_BYTES = 64 * 2**10
MAX_BUFFERED_BYTES = 128 * 2**20
MAX_TRANSFER_SECONDS = 600


class BodyBuffer:
    """Bounds the memory of all bodies in a process. A small body is accepted even at the bound."""

    def __init__(self) -> None:
        self._buffered_bytes = 0

    @asynccontextmanager
    async def receive(self, chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        """Yield the complete body, which counts against `MAX_BUFFERED_BYTES` until exit."""
        body, size = bytearray(), 0
        get_time = asyncio.get_running_loop().time
        deadline = get_time() + MAX_TRANSFER_SECONDS
        try:
            try:
                async with asyncio.timeout(settings.BODY_TIMEOUT_SECONDS) as timeout:
                    async for chunk in chunks:
                        self._reserve(len(chunk), body_size=size + len(chunk))
                        size += len(chunk)
                        body += chunk
                        idle_deadline = get_time() + settings.BODY_TIMEOUT_SECONDS
                        timeout.reschedule(min(idle_deadline, deadline))
            except TimeoutError:
                raise RequestTimeoutError(
                    "body_timeout",
                    f"The body stalled for {settings.BODY_TIMEOUT_SECONDS} s, or took more than "
                    f"{MAX_TRANSFER_SECONDS} s in total. Nothing was stored.",
                ) from None
            except RSGIReadError:
                raise InvalidInputError.for_field(
                    "", "body_truncated", "The connection was closed before the end of the body"
                ) from None
            yield body.take_bytes()
        finally:
            self._buffered_bytes -= size

    def _reserve(self, byte_count: int, *, body_size: int) -> None:
        validate_body_size(body_size)
        if body_size > SMALL_BODY_BYTES and self._buffered_bytes + byte_count > MAX_BUFFERED_BYTES:
            raise ServerBusyError("Too many uploads are in progress.")
        self._buffered_bytes += byte_count


async def read_chunks(protocol: Any, content_length: int | None) -> AsyncIterator[bytes]:
    """Read a small body in one call, since each call is a round trip to Granian's I/O thread."""
    if content_length is None or content_length > SMALL_BODY_BYTES:
        async for chunk in protocol.reader():
            yield chunk
    elif content_length:
        yield await protocol.read()


def validate_body_size(size: int) -> None:
    if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        raise TooLargeError(
            "body_too_large",
            "The request body exceeds the limit of 32 MB for a file or 1 MB for JSON.",
        )
