import uuid
from typing import Literal

from django.db import models
from django.utils import timezone

from trials.models.job import LeasedWork

MAX_URL_LENGTH = 2000


class WebhookEvent(models.TextChoices):
    TRIAL_FINISHED = "trial.finished", "A trial finishes, for any reason"
    TRIAL_STOPPED_FOR_SAFETY = "trial.stopped_for_safety", "A trial stops for safety"
    TRIAL_WARNING = "trial.warning", "A trial gains a warning"
    STUDY_ENDED = "study.ended", "A study succeeds, fails or is cancelled"


class DeliveryStatus(models.TextChoices):
    PENDING = "pending"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


DeliveryStatusName = Literal[*DeliveryStatus.values]  # type: ignore[valid-type]


class Webhook(models.Model):
    """A receiver's subscription to events.

    Deletion only sets `deleted_at`, so that it cannot violate the foreign key of a delivery that a
    concurrent step inserts.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    events = models.JSONField()
    secret = models.TextField(blank=True, help_text="The signing secret. Deletion erases it.")
    created_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"webhook {self.id}"


class Delivery(LeasedWork):
    """An outbox row: one event for one webhook, committed with the change that it reports."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    webhook = models.ForeignKey(Webhook, models.PROTECT, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=40)
    body = models.TextField(help_text="The exact JSON that each attempt signs and sends.")
    status = models.CharField(max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    attempts = models.JSONField(default=list, help_text="The latest attempts, oldest first.")
    next_attempt_at = models.DateTimeField(
        null=True, default=timezone.now, help_text="Null unless the delivery is pending."
    )
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    serialized_state = None  # type: ignore[assignment]  # An attempt is not resumable.

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(name="delivery_by_webhook", fields=["webhook", "created_at"]),
            models.Index(name="delivery_queue", fields=["webhook", "status", "next_attempt_at"]),
            models.Index(
                name="delivery_leased",
                fields=["webhook"],
                condition=models.Q(leased_until__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"delivery {self.id}"
