"""Worker-side delivery from the outbox.

A webhook has at most one leased delivery, and each request waits in a thread of its own. A slow
receiver therefore delays neither another webhook nor a study.
"""

import logging
import random
import time
from datetime import timedelta
from http import HTTPStatus
from threading import Thread
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from trials.models import Delivery, Webhook
from trials.models.webhook import DeliveryStatus
from trials.services.errors import TRANSIENT_DATABASE_ERRORS
from trials.services.jobs import leases
from trials.services.webhooks.transport import TransportError, send_delivery

RETRY_DELAYS_SECONDS = (5, 30, 120, 600, 1800, *(hours * 3600 for hours in (1, 3, 6, 12, 24, 24)))
JITTER_FRACTION = 0.1
MAX_LOGGED_ATTEMPTS = 20  # Manual retries are unlimited.
RETENTION = timedelta(days=30)

logger = logging.getLogger(__name__)


def get_claimable_webhooks() -> QuerySet[Webhook]:
    """Return the webhooks that have a due delivery and no leased one."""
    deliveries = Delivery.objects.filter(webhook=OuterRef("id"))
    is_leased = Exists(deliveries.filter(leased_until__gte=timezone.now()))
    return Webhook.objects.filter(Exists(_filter_due(deliveries)), ~is_leased)


def start_next_delivery() -> bool:
    """Claim a delivery and send it in the background. Return False if none was claimable."""
    if delivery := claim_delivery():
        # A daemon does not delay shutdown. Its lease expires, and the delivery is sent again.
        Thread(target=_send_until_idle, args=[delivery], name="webhooks", daemon=True).start()
    return delivery is not None


def claim_delivery() -> Delivery | None:
    return leases.claim_next(get_claimable_webhooks, _prepare_delivery)


def cancel_pending_deliveries(webhook: Webhook) -> None:
    webhook.deliveries.filter(status=DeliveryStatus.PENDING).update(
        status=DeliveryStatus.CANCELLED, next_attempt_at=None, leased_until=None
    )


def delete_expired_deliveries() -> None:
    expired = Delivery.objects.filter(
        created_at__lt=timezone.now() - RETENTION, next_attempt_at=None
    )
    if expired.exists():  # a DELETE takes SQLite's write lock even if it is empty
        expired.delete()


def _filter_due(deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    return deliveries.filter(status=DeliveryStatus.PENDING, next_attempt_at__lte=timezone.now())


def _prepare_delivery(webhook: Webhook) -> Delivery | None:
    if webhook.deleted_at:  # An event was committed concurrently with the deletion.
        cancel_pending_deliveries(webhook)
        return None
    # On Postgres, the locking query's subqueries do not see a lease committed while it waited.
    if not get_claimable_webhooks().filter(id=webhook.id).exists():
        return None
    due = _filter_due(webhook.deliveries.all()).select_for_update()
    delivery = due.order_by("next_attempt_at").first()
    if delivery and delivery.leased_until:  # The lease expired, so the attempt has no result.
        leases.release_lease(delivery, **_build_result(delivery, error=delivery.last_error))
        return None
    return delivery


def _send_until_idle(delivery: Delivery | None) -> None:
    try:
        while leases.run_slice(delivery, _attempt_delivery):
            delivery = claim_delivery()
    except TRANSIENT_DATABASE_ERRORS as error:
        logger.warning("The database is unavailable, so a delivery may be repeated: %r", error)
    finally:
        connection.close()


def _attempt_delivery(delivery: Delivery) -> None:
    connection.close()  # A slow receiver must not occupy a database connection.
    start_time, status, error_message = time.monotonic(), None, ""
    try:
        status = send_delivery(delivery)
    except TransportError as error:
        error_message = str(error)
    except Exception:  # The lease would be released with no backoff.
        logger.exception("%s failed", delivery)
        error_message = "Internal error. See the worker's log"
    if status and not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        error_message = f"Expected status 2xx; got {status}"
    result = _build_result(delivery, status, error_message, time.monotonic() - start_time)
    leases.release_lease(delivery, **result)


def _build_result(
    delivery: Delivery, status: int | None = None, error: str = "", duration: float | None = None
) -> dict[str, Any]:
    """Return the fields that log an attempt and, after an `error`, schedule the next."""
    now, retry_index = timezone.now(), len(delivery.attempts)
    attempt = {
        "at": now.isoformat(),
        "response_status": status,
        "error": error,
        "duration_seconds": duration,
    }
    fields: dict[str, Any] = {"attempts": [*delivery.attempts, attempt][-MAX_LOGGED_ATTEMPTS:]}
    if error:
        logger.warning("Attempt %d of %s failed: %s", delivery.attempt, delivery, error)
    if error and retry_index < len(RETRY_DELAYS_SECONDS):
        delay = RETRY_DELAYS_SECONDS[retry_index] * random.uniform(1 - JITTER_FRACTION, 1)
        return fields | {"next_attempt_at": now + timedelta(seconds=delay)}
    final_status = DeliveryStatus.FAILED if error else DeliveryStatus.SUCCEEDED
    return fields | {"status": final_status, "next_attempt_at": None}
