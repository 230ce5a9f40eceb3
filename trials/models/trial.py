import secrets
import uuid
from functools import lru_cache
from typing import Literal

from django.db import models
from django.utils import timezone

from trials.models.limits import MAX_NAME_LENGTH, MAX_UNIT_LENGTH
lazy from trials.engine import Design

SEED_LIMIT = 10**15  # a spreadsheet keeps 15 digits, and an export carries the seed


@lru_cache(maxsize=512)
def parse_design(design_json: str) -> Design:
    return Design.model_validate_json(design_json)


def new_seed() -> int:
    return secrets.randbelow(SEED_LIMIT)


class UnblindedTrialManager(models.Manager["Trial"]):
    """Omits the arms of blinded groups, so that a query without an actor cannot reveal one."""

    def get_queryset(self) -> models.QuerySet[Trial]:
        return super().get_queryset().filter(blinded_group=None)


class Trial(models.Model):
    """A sequential experiment and its current advice, which is derived from its observations."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        FINISHED = "finished"

    class StopReason(models.TextChoices):
        MANUAL = "manual", "Finished by an investigator"
        MAX_OBSERVATIONS = "max_observations", "Reached the planned number of observations"
        STOP_WIDTH = "stop_width", "Reached the required precision"
        MAX_REVERSALS = "max_reversals", "Reached the planned number of reversals"
        MAX_STEPS = "max_steps", "Reached the maximum number of steps"
        ALL_LEVELS_TOO_TOXIC = "all_levels_too_toxic", "Stopped for safety: too toxic"
        MTD_SELECTED = "mtd_selected", "Found the maximum tolerated dose"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    unit = models.CharField(max_length=MAX_UNIT_LENGTH, blank=True)
    response_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    # Text, so that it can key the cache of parsed designs.
    design_json = models.TextField("design")
    scenario = models.JSONField(null=True, blank=True)
    simulated = models.BooleanField(default=False)
    seed = models.BigIntegerField(default=new_seed)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    stop_reason = models.CharField(max_length=20, choices=StopReason, blank=True)
    locked = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    blinded_group = models.ForeignKey(
        "trials.TrialGroup",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        help_text="The group that hides this trial until its final unblinding.",
    )

    last_step = models.PositiveIntegerField(default=0, help_text="Assigned or recorded.")
    last_step_at = models.DateTimeField(null=True, blank=True)
    observation_count = models.PositiveIntegerField(default=0, help_text="Void steps excluded.")
    correction_count = models.PositiveIntegerField(default=0)
    pending_count = models.PositiveIntegerField(default=0)
    first_pending_step = models.PositiveIntegerField(null=True, blank=True)
    event_count = models.PositiveIntegerField(
        default=0,
        help_text="Orders assignments, results, corrections and amendments.",
    )

    next_level = models.FloatField(null=True, blank=True)
    engine_version = models.PositiveIntegerField(help_text="The algorithm version of the advice.")
    estimate = models.FloatField(null=True, blank=True)
    lower = models.FloatField(null=True, blank=True)
    upper = models.FloatField(null=True, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    by_level = models.JSONField(
        null=True, blank=True, help_text="The counts and rate at each level, for the objective mtd."
    )
    parameters = models.JSONField(
        null=True, blank=True, help_text="Each parameter's estimate, for the objective curve."
    )
    level_changed_by = models.TextField(
        blank=True, help_text="Who last changed the next level since it was first advised."
    )

    # A cache of the replayed history. `state_version` is the algorithm version that produced the
    # state and the estimate. The state format version is in the header of `state`.
    state = models.BinaryField()
    state_version = models.PositiveIntegerField()
    # While steps are pending: the state before the first of them, and the last valid step in
    # `state`. That may be 0 if it precedes every pending step.
    prefix_state = models.BinaryField(null=True)
    last_told_step = models.PositiveIntegerField(default=0)

    objects = UnblindedTrialManager()
    with_blinded = models.Manager["Trial"]()

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="trial_advises_until_finished",
                condition=(
                    models.Q(status__in=["active", "paused"], next_level__isnull=False)
                    | models.Q(status__in=["active", "paused"], pending_count__gt=0)
                    | models.Q(status="finished", next_level__isnull=True)
                ),
            ),
            models.CheckConstraint(
                name="trial_locked_only_when_finished",
                condition=models.Q(locked=False) | models.Q(status="finished"),
            ),
            models.CheckConstraint(
                name="trial_with_scenario_is_simulated",
                condition=models.Q(scenario__isnull=True) | models.Q(simulated=True),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name

    @property
    def design(self) -> Design:
        return parse_design(self.design_json)

    @property
    def selected_level(self) -> float | None:
        return None if self.by_level is None else self.estimate

    @property
    def is_stopped_for_safety(self) -> bool:
        return self.stop_reason == self.StopReason.ALL_LEVELS_TOO_TOXIC

    @property
    def is_waiting(self) -> bool:
        """Whether the design needs pending results before it gives another level."""
        return self.next_level is None and self.status != self.Status.FINISHED

    @property
    def next_step(self) -> int | None:
        return None if self.status == self.Status.FINISHED else self.last_step + 1


TrialStatusName = Literal[*Trial.Status.values]  # type: ignore[valid-type]
StopReasonName = Literal[*Trial.StopReason.values]  # type: ignore[valid-type]
