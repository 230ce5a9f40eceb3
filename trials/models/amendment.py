from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class Amendment(models.Model):
    """A change to a trial's design. Append-only, enforced by triggers."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="amendments", db_index=False)
    event = models.PositiveIntegerField(help_text="The trial's event count after the change.")
    after_step = models.PositiveIntegerField(help_text="The trial's last step at the time.")
    before = models.JSONField(help_text="The previous values of the changed fields, by name.")
    after = models.JSONField()
    reason = models.TextField()
    recorded_at = models.DateTimeField(default=timezone.now)
    recorded_by = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_amendment_an_event", fields=["trial", "event"]),
            models.CheckConstraint(name="amendment_has_reason", condition=~models.Q(reason="")),
        ]

    def __str__(self) -> str:
        return f"Amendment after step {self.after_step}"
