from django.db import models
from django.utils import timezone

from trials.models.group import TrialGroup
from trials.models.trial import Trial


class AuditEntry(models.Model):
    """A record of one change: its actor, time and reason. Append-only, enforced by triggers."""

    trial = models.ForeignKey(
        Trial, models.PROTECT, null=True, blank=True, related_name="audit", db_index=False
    )
    group = models.ForeignKey(
        TrialGroup, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    action = models.CharField(max_length=40)
    target = models.TextField(blank=True, help_text="What was changed, if not the trial itself.")
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)
    reason = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [
            models.Index(name="audit_by_trial", fields=["trial", "id"]),
            models.Index(
                name="audit_by_group",
                fields=["group", "id"],
                condition=models.Q(group__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"
