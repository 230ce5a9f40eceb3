from django.db import models

from trials.models.job import UNFINISHED_STATUSES, Job, LeasedWork
from trials.models.trial import Trial


class Forecast(Job, LeasedWork):
    """A simulation of the rest of a trial, from its state when a worker started the job."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="forecasts")
    step = models.PositiveIntegerField(null=True, blank=True, help_text="The trial's last step.")
    event_count = models.PositiveIntegerField(null=True, blank=True)
    target_width = models.FloatField(
        null=True, blank=True, help_text="Replaces the design's stop_width in this forecast."
    )
    outlook = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_unfinished_forecast_per_trial",
                fields=["trial"],
                condition=models.Q(status__in=UNFINISHED_STATUSES),
            )
        ]

    def __str__(self) -> str:
        return f"Forecast of {self.created_at:%Y-%m-%d %H:%M}"

    @property
    def outdated(self) -> bool:
        """Whether the trial has had another event since the forecast started."""
        trial_version = (self.trial.last_step, self.trial.event_count)
        return self.step is not None and (self.step, self.event_count) != trial_version
