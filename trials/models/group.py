import uuid

from django.db import models
from django.utils import timezone

from trials.models.key import ApiKey
from trials.models.limits import MAX_NAME_LENGTH, MAX_UNIT_LENGTH
from trials.models.trial import Trial, new_seed
from trials.models.user import User


class TrialGroup(models.Model):
    """Trials that are randomized or compared together. Its row lock serializes enrollment."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    unit = models.CharField(max_length=MAX_UNIT_LENGTH, blank=True)
    response_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    design_json = models.TextField(
        "design", blank=True, help_text="The design of the arms that an import creates."
    )
    seed = models.BigIntegerField(default=new_seed)
    block_sizes = models.JSONField(default=list, blank=True, help_text="Empty for the default.")
    strata = models.JSONField(default=list, blank=True)
    blinded = models.BooleanField(default=False, help_text="True until the final unblinding.")
    unblinded_at = models.DateTimeField(null=True, blank=True)
    enrollment_count = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.name


class Arm(models.Model):
    """A trial's membership of a group. Append-only, enforced by triggers."""

    group = models.ForeignKey(TrialGroup, models.PROTECT, related_name="arms", db_index=False)
    index = models.PositiveIntegerField(help_text="Counts from 0. The first arm is the reference.")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    labels = models.JSONField(default=dict, blank=True, help_text="Such as a condition, by name.")
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="arms")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_arm_an_index", fields=["group", "index"]),
            models.UniqueConstraint(name="one_arm_a_trial", fields=["group", "trial"]),
        ]

    def __str__(self) -> str:
        return self.name


class Enrollment(models.Model):
    """A subject's allocation to an arm, and its step there. Append-only, enforced by triggers."""

    group = models.ForeignKey(
        TrialGroup, models.PROTECT, related_name="enrollments", db_index=False
    )
    number = models.PositiveIntegerField(help_text="Counts the group's enrollments from 1.")
    subject = models.TextField()
    subject_key = models.TextField(help_text="The case-folded subject.")
    stratum = models.TextField(blank=True)
    arm = models.ForeignKey(Arm, models.PROTECT, related_name="enrollments", db_index=False)
    step = models.PositiveIntegerField()
    block_index = models.PositiveIntegerField()
    slot_index = models.PositiveIntegerField()
    skipped_arms = models.JSONField(
        default=list, blank=True, help_text="The arms that had an earlier slot and were not open."
    )
    enrolled_at = models.DateTimeField(default=timezone.now)
    enrolled_by = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_enrollment_a_number", fields=["group", "number"]),
            models.UniqueConstraint(
                name="one_enrollment_a_subject", fields=["group", "subject_key"]
            ),
            models.UniqueConstraint(
                name="one_enrollment_a_slot",
                fields=["group", "stratum", "block_index", "slot_index"],
            ),
            models.UniqueConstraint(name="one_enrollment_a_step", fields=["arm", "step"]),
        ]

    def __str__(self) -> str:
        return self.subject


class Unblinding(models.Model):
    """Permission for a user or key to see arms and levels: of `enrollment`, or else of all."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    group = models.ForeignKey(TrialGroup, models.PROTECT, related_name="unblindings")
    enrollment = models.ForeignKey(
        Enrollment, models.PROTECT, null=True, blank=True, related_name="unblindings"
    )
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    key = models.ForeignKey(ApiKey, models.PROTECT, null=True, blank=True, related_name="+")
    holder = models.TextField(help_text="The name of the user or key at the time.")
    reason = models.TextField(blank=True)
    granted_at = models.DateTimeField(default=timezone.now)
    granted_by = models.TextField()
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.holder
