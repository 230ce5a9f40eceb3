from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


def compute_follow_up_days(assigned_at: datetime, now: datetime) -> float:
    return max((now - assigned_at) / timedelta(days=1), 0.0)


class Assignment(models.Model):
    """A level given out before its result. Append-only, enforced by triggers.

    It is pending until its step has an `Observation`. A step that is recorded in one call has none.
    """

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="assignments", db_index=False)
    step = models.PositiveIntegerField()
    event = models.PositiveIntegerField(help_text="The trial's event count after the request.")
    level = models.FloatField()
    engine_version = models.PositiveIntegerField(help_text="The algorithm version of the advice.")
    subject = models.TextField(blank=True)
    data = models.JSONField(default=dict, blank=True, help_text="Extra text fields, by name.")
    assigned_at = models.DateTimeField(help_text="When the level was chosen and follow-up began.")
    recorded_at = models.DateTimeField(default=timezone.now)
    recorded_by = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_assignment_a_step", fields=["trial", "step"]),
        ]

    def __str__(self) -> str:
        return f"Assignment of step {self.step}"

    def get_follow_up_days(self, now: datetime) -> float:
        return compute_follow_up_days(self.assigned_at, now)
