import uuid

from django.db import models
from django.utils import timezone as django_timezone

from trials.models.limits import MAX_NAME_LENGTH
from trials.models.study import Study


class Schedule(models.Model):
    """A cron schedule that reruns `study` or, if that is null, forecasts the active trials."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    cron = models.CharField(max_length=MAX_NAME_LENGTH)
    timezone = models.CharField(max_length=MAX_NAME_LENGTH)
    study = models.ForeignKey(
        Study, models.PROTECT, null=True, blank=True, related_name="schedules"
    )
    created_by = models.TextField()
    created_at = models.DateTimeField(default=django_timezone.now)

    next_run_at = models.DateTimeField(
        null=True, blank=True, db_index=True, help_text="Empty while it is paused."
    )
    last_run_at = models.DateTimeField(null=True, blank=True)
    skipped = models.PositiveIntegerField(
        default=0, help_text="Runs skipped because the previous run was unfinished."
    )

    def __str__(self) -> str:
        return self.name

    @property
    def paused(self) -> bool:
        return self.next_run_at is None

    @property
    def forecasts(self) -> bool:
        return self.study_id is None
