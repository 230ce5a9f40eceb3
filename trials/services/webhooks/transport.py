"""The host allowlist, and the signed HTTP request of one attempt."""

import time
from contextlib import closing, suppress
from http.client import HTTPException
from socket import SHUT_RDWR, socket
from threading import Timer

from django.conf import settings
from django.utils import timezone
lazy from standardwebhooks import Webhook as Signer
lazy from urllib3.connection import HTTPConnection, HTTPSConnection
lazy from urllib3.exceptions import HTTPError, LocationParseError
lazy from urllib3.util import Url, parse_url

from trials.models import Delivery
from trials.services.errors import InvalidInputError

DEFAULT_PORTS = frozendict(http=80, https=443)
MAX_TIMEOUT_SECONDS = 10
TIMEOUT_LEASE_FRACTION = 2 / 3  # The rest of the lease is for storing the result.


class TransportError(Exception):
    """An attempt got no HTTP status. The message has no text that the receiver sent."""


def parse_allowed_url(text: str) -> Url:
    """Return the parts of `text`, if its host is in `RMSERVER_WEBHOOK_HOSTS`. Contacts nothing."""
    url = Url()
    if text.isascii() and text.isprintable():
        with suppress(LocationParseError):
            url = parse_url(text)
    if url.scheme not in DEFAULT_PORTS or not url.host or url.auth or url.port == 0:
        raise InvalidInputError.for_field(
            "url",
            "invalid_webhook_url",
            "The URL must be ASCII, start with http:// or https://, and have no user or password",
        )
    url = url._replace(port=url.port or DEFAULT_PORTS[url.scheme])
    if not {url.host, url.netloc} & set(settings.WEBHOOK_HOSTS):
        raise InvalidInputError.for_field(
            "url",
            "webhook_host_not_allowed",
            f"The host {url.netloc} is not in the server's RMSERVER_WEBHOOK_HOSTS",
        )
    return url


def send_delivery(delivery: Delivery) -> int:
    """POST the delivery, and return the response's status. No redirect is followed."""
    try:
        url = parse_allowed_url(delivery.webhook.url)
    except InvalidInputError as error:
        raise TransportError(error.errors[0].message) from None
    timeout = min(MAX_TIMEOUT_SECONDS, TIMEOUT_LEASE_FRACTION * settings.JOB_LEASE_SECONDS)
    deadline = time.monotonic() + timeout
    try:
        status = _post(url, delivery.body.encode(), _build_headers(delivery), timeout)
    except (OSError, HTTPError, HTTPException) as error:
        if time.monotonic() < deadline:
            cause = error.__cause__ or error
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            raise TransportError(f"The request failed: {reason}") from None
    if time.monotonic() >= deadline:
        raise TransportError(f"No response within {timeout:.3g} s")
    return status


def _build_headers(delivery: Delivery) -> dict[str, str]:
    message_id, now = str(delivery.id), timezone.now()
    return {
        "Content-Type": "application/json",
        "User-Agent": "rmserver",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(delivery.webhook.secret).sign(message_id, now, delivery.body),
    }


def _post(url: Url, body: bytes, headers: dict[str, str], timeout: float) -> int:
    """The response's body is never read, and `http.client` limits the size of its headers."""
    deadline = time.monotonic() + timeout
    connection_class = HTTPSConnection if url.scheme == "https" else HTTPConnection
    host = str(url.host).strip("[]")  # The connection takes an IPv6 address without brackets.
    with closing(connection_class(host, url.port, timeout=timeout)) as connection:
        connection.connect()
        # `timeout` applies to each read, so it does not bound a response that arrives bytewise.
        timer = Timer(deadline - time.monotonic(), _shut_down_socket, [connection.sock])
        timer.start()
        try:
            connection.request("POST", url.request_uri, body, headers, preload_content=False)
            with connection.getresponse() as response:
                return response.status
        finally:
            timer.cancel()


def _shut_down_socket(connection_socket: socket) -> None:
    with suppress(OSError):  # The request has just finished and closed it.
        connection_socket.shutdown(SHUT_RDWR)
