import uuid

from django.db import models
from django.utils import timezone

from trials.models.limits import MAX_NAME_LENGTH
from trials.models.role import Role


class ApiKey(models.Model):
    """An API key's role and scope. Its secret is stored only as a hash."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    prefix = models.CharField(max_length=16, help_text="The key's first characters.")
    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=20, choices=Role)
    # A list, not a join table: it never changes, and every request reads it with the key.
    trial_ids = models.JSONField("limited to trials", null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"
        constraints = [
            models.CheckConstraint(name="key_role", condition=models.Q(role__in=Role.values))
        ]

    def __str__(self) -> str:
        return f"{self.name} (key {self.prefix})"
