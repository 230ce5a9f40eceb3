from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class Correction(models.Model):
    """Replacement values for a step. The latest applies. Append-only, enforced by triggers."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="corrections", db_index=False)
    number = models.PositiveIntegerField(help_text="Counts the trial's corrections from 1.")
    step = models.PositiveIntegerField()
    event = models.PositiveIntegerField(
        default=0, help_text="The trial's event count after the request; 0 if stored by 0.1.0."
    )
    after_step = models.PositiveIntegerField(help_text="The trial's last step at the time.")
    level = models.FloatField()
    response = models.FloatField(null=True, blank=True, help_text="Empty if the step is now void.")
    metadata = models.JSONField(
        default=dict, blank=True, help_text="The subject, note and data, where they were replaced."
    )
    reason = models.TextField()
    level_reason = models.TextField(
        blank=True, help_text="Why a level outside the limits was given."
    )
    recorded_at = models.DateTimeField(default=timezone.now)
    recorded_by = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_correction_a_number", fields=["trial", "number"]),
            models.CheckConstraint(name="correction_has_reason", condition=~models.Q(reason="")),
            models.CheckConstraint(
                name="correction_follows_its_step",
                condition=models.Q(step__range=(1, models.F("after_step"))),
            ),
        ]

    def __str__(self) -> str:
        return f"Correction {self.number}, of step {self.step}"
