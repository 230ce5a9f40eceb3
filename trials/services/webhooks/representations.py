"""Webhooks and deliveries as the interfaces show them, without the signing secret."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import Field, Json

from trials.models.webhook import DeliveryStatusName, WebhookEvent
from trials.services.trials.representations import Representation


class WebhookRecord(Representation):
    id: UUID
    url: str
    events: list[WebhookEvent]
    created_by: str
    created_at: datetime


class AttemptRecord(Representation):
    at: datetime
    """When the attempt ended."""
    response_status: int | None
    error: str
    """Empty if the attempt succeeded."""
    duration_seconds: float | None
    """Null if the worker stopped during the attempt."""


class DeliveryRecord(Representation):
    id: UUID
    """The `webhook-id` header of every attempt."""
    event: str
    payload: Json[dict[str, Any]] = Field(validation_alias="body")
    status: DeliveryStatusName
    attempts: list[AttemptRecord]
    """Oldest first."""
    next_attempt_at: datetime | None
    created_at: datetime
