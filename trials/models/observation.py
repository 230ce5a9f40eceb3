from django.db import models
from django.utils import timezone

from trials.models.trial import Trial


class Observation(models.Model):
    """A step as originally reported, and the resulting advice. Append-only, by triggers."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="observations", db_index=False)
    step = models.PositiveIntegerField()
    event = models.PositiveIntegerField(
        default=0, help_text="The trial's event count after the request; 0 if stored by 0.1.0."
    )
    advised_level = models.FloatField(null=True, blank=True, help_text="Empty if imported.")
    engine_version = models.PositiveIntegerField(
        null=True, blank=True, help_text="The algorithm version of the advice."
    )
    level = models.FloatField()
    response = models.FloatField(null=True, blank=True, help_text="Empty if the step is void.")
    reason = models.TextField(blank=True)
    subject = models.TextField(blank=True)
    note = models.TextField(blank=True)
    data = models.JSONField(default=dict, blank=True, help_text="Extra text fields, by name.")
    observed_at = models.DateTimeField(null=True, blank=True)
    recorded_at = models.DateTimeField(default=timezone.now)
    recorded_by = models.TextField()

    # The API response, stored so that a retry returns the same body.
    last_step = models.PositiveIntegerField(null=True, blank=True, help_text="Empty means `step`.")
    pending_count = models.PositiveIntegerField(default=0)
    is_paused = models.BooleanField(default=False)
    next_level = models.FloatField(null=True, blank=True)
    estimate = models.FloatField(null=True, blank=True)
    lower = models.FloatField(null=True, blank=True)
    upper = models.FloatField(null=True, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    stop_reason = models.CharField(max_length=20, blank=True)
    by_level = models.JSONField(null=True, blank=True)
    explanation = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_observation_a_step", fields=["trial", "step"]),
            models.CheckConstraint(name="steps_count_from_one", condition=models.Q(step__gte=1)),
        ]
        indexes = [
            models.Index(
                name="observation_by_subject",
                fields=["trial", "subject"],
                condition=~models.Q(subject=""),
            )
        ]

    def __str__(self) -> str:
        return f"Step {self.step}"

    @property
    def selected_level(self) -> float | None:
        return None if self.by_level is None else self.estimate

    @property
    def imported(self) -> bool:
        return self.advised_level is None
