from django.db import models
from django.utils import timezone


class IdempotencyRecord(models.Model):
    """The response to a request that had an idempotency key, committed with its writes."""

    id = models.CharField(
        primary_key=True, max_length=64, help_text="The digest of the caller and the key."
    )
    request_digest = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField()
    headers = models.JSONField()
    body = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.id
