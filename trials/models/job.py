"""Abstract models for background jobs."""

import uuid
from typing import Literal

from django.db import models
from django.utils import timezone


class JobStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


JobStatusName = Literal[*JobStatus.values]  # type: ignore[valid-type]
UNFINISHED_STATUSES = (JobStatus.QUEUED, JobStatus.RUNNING)


class Job(models.Model):
    """A background job. Its state is stored here; broker messages only wake workers."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    status = models.CharField(
        max_length=10, choices=JobStatus, default=JobStatus.QUEUED, db_index=True
    )
    error = models.TextField(blank=True)
    created_by = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def unfinished(self) -> bool:
        return self.status in UNFINISHED_STATUSES


class LeasedWork(models.Model):
    """A resumable unit of work that one worker at a time leases."""

    leased_until = models.DateTimeField(null=True, blank=True)
    attempt = models.PositiveIntegerField(default=0, help_text="The fencing token of the lease.")
    failed_attempt_count = models.PositiveIntegerField(
        default=0, help_text="Consecutive failed attempts."
    )
    last_error = models.TextField(blank=True)
    serialized_state = models.BinaryField(default=b"")

    class Meta:
        abstract = True
