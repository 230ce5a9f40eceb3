"""Management of webhooks and their delivery log, which requires the admin role."""

import base64
import secrets
from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, StringConstraints

from trials.models import Delivery, Role, Webhook
from trials.models.webhook import MAX_URL_LENGTH, DeliveryStatus, WebhookEvent
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import ConflictError
from trials.services.jobs import notifications
from trials.services.lookups import get_or_not_found
from trials.services.validation import RequestModel
from trials.services.webhooks import deliveries, outbox
from trials.services.webhooks.transport import parse_allowed_url

MAX_WEBHOOKS = 20  # Bounds a worker's threads, and the rows that one event inserts.
SECRET_BYTES = 32
TEST_EVENT = "webhook.test"


class CreateWebhookRequest(RequestModel):
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_URL_LENGTH)]
    """Its host must be in the server's `RMSERVER_WEBHOOK_HOSTS`."""
    events: list[WebhookEvent] = Field(min_length=1, max_length=len(WebhookEvent))


@transaction.atomic
def create_webhook(*, actor: Actor, params: CreateWebhookRequest) -> Webhook:
    """Only the response to this call may show the webhook's `secret`."""
    webhooks = list_webhooks(actor=actor)
    url = parse_allowed_url(params.url)
    if webhooks.count() >= MAX_WEBHOOKS:
        raise ConflictError(
            "too_many_webhooks", f"The limit is {MAX_WEBHOOKS} webhooks. Delete one first."
        )
    webhook = Webhook.objects.create(
        url=params.url,
        events=[event.value for event in WebhookEvent if event in params.events],
        secret=f"whsec_{base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()}",
        created_by=actor.name,
    )
    after = {"host": url.netloc, "events": webhook.events}  # The path may contain a credential.
    audit.record_entry(actor=actor, action="webhook.create", target=str(webhook), after=after)
    return webhook


def list_webhooks(*, actor: Actor) -> QuerySet[Webhook]:
    actor.require(Role.ADMIN)
    return Webhook.objects.filter(deleted_at=None)


def get_webhook(*, actor: Actor, webhook_id: UUID) -> Webhook:
    return get_or_not_found(list_webhooks(actor=actor), webhook_id, "webhook")


@transaction.atomic
def delete_webhook(*, actor: Actor, webhook_id: UUID) -> None:
    webhook = get_or_not_found(
        list_webhooks(actor=actor).select_for_update(), webhook_id, "webhook"
    )
    webhook.deleted_at, webhook.secret = timezone.now(), ""
    webhook.save(update_fields=["deleted_at", "secret"])
    deliveries.cancel_pending_deliveries(webhook)
    audit.record_entry(actor=actor, action="webhook.delete", target=str(webhook))


def create_test_delivery(*, actor: Actor, webhook_id: UUID) -> Delivery:
    webhook = get_webhook(actor=actor, webhook_id=webhook_id)
    delivery = outbox.build_delivery(webhook, TEST_EVENT, {"id": webhook.id})
    outbox.store_deliveries([delivery])
    return delivery


@transaction.atomic
def retry_delivery(*, actor: Actor, webhook_id: UUID, delivery_id: UUID) -> Delivery:
    """Make a delivery of any status due now. It keeps its id, body and log."""
    webhook = get_webhook(actor=actor, webhook_id=webhook_id)
    delivery = get_or_not_found(webhook.deliveries.select_for_update(), delivery_id, "delivery")
    delivery.status, delivery.next_attempt_at = DeliveryStatus.PENDING, timezone.now()
    delivery.save(update_fields=["status", "next_attempt_at"])
    audit.record_entry(actor=actor, action="webhook.retry", target=str(delivery))
    notifications.notify_workers_on_commit()
    return delivery
