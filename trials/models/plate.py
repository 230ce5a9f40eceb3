from django.db import models

from trials.models.trial import Trial


class Plate(models.Model):
    """The wells of consecutive assigned steps. Append-only, enforced by triggers."""

    trial = models.ForeignKey(Trial, models.PROTECT, related_name="plates", db_index=False)
    number = models.PositiveIntegerField(help_text="Counts from 1 in each trial.")
    name = models.TextField(help_text="A label or barcode.")
    size = models.PositiveIntegerField()
    first_step = models.PositiveIntegerField()
    wells = models.JSONField(help_text="The well of each step from `first_step` on, such as B7.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_plate_a_number", fields=["trial", "number"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def last_step(self) -> int:
        return self.first_step + len(self.wells) - 1
