from functools import lru_cache

from django.db import models
from django.utils import timezone

from trials.models.job import Job, JobStatus, LeasedWork
from trials.models.limits import MAX_NAME_LENGTH
lazy from trials.engine.simulation import StudyPartition, StudySpec


@lru_cache(maxsize=16)
def _parse_partition(spec_json: str) -> StudyPartition:
    return StudyPartition(StudySpec.model_validate_json(spec_json))


class Study(Job):
    """A simulation of designs against scenarios."""

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # Text, so that it can key the cache of partitions.
    spec_json = models.TextField("specification")
    seed = models.BigIntegerField()
    engine_version = models.PositiveIntegerField()
    schedule = models.ForeignKey(
        "trials.Schedule", models.SET_NULL, null=True, blank=True, related_name="runs"
    )
    scheduled_for = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)

    cost = models.BigIntegerField(help_text="Estimated, in nanoseconds.")
    cost_left = models.BigIntegerField()
    chunk_count = models.PositiveIntegerField()
    started_chunk_count = models.PositiveIntegerField(default=0)
    merged_chunk_count = models.PositiveIntegerField(default=0)
    summary = models.BinaryField(default=b"", help_text="The partial summary of the current pair.")

    class Meta:
        verbose_name_plural = "studies"
        constraints = [
            models.UniqueConstraint(name="one_run_a_due_time", fields=["schedule", "scheduled_for"])
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def partition(self) -> StudyPartition:
        return _parse_partition(self.spec_json)

    @property
    def spec(self) -> StudySpec:
        return self.partition.spec

    @property
    def progress(self) -> float:
        return 1 - self.cost_left / self.cost

    @property
    def seconds_left(self) -> float | None:
        """The remaining time, extrapolated from the mean rate since `started_at`."""
        if self.status != JobStatus.RUNNING or not self.started_at or not self.progress:
            return None
        elapsed = max(0, (timezone.now() - self.started_at).total_seconds())
        return round(elapsed * (1 - self.progress) / self.progress, 1)


class Chunk(LeasedWork):
    """A started part of a study. The row is created when claimed and deleted when merged."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="chunks", db_index=False)
    index = models.PositiveIntegerField()
    completed_cost = models.BigIntegerField(default=0)
    complete = models.BooleanField(default=False, help_text="If true, the state is a summary.")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_row_a_chunk", fields=["study", "index"])]

    def __str__(self) -> str:
        return f"Chunk {self.index}"


class StudyResult(models.Model):
    """The metrics of one design under one scenario."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="results", db_index=False)
    design = models.PositiveIntegerField()
    scenario = models.PositiveIntegerField()
    # Text, because Postgres's JSON type would rewrite the numbers.
    result_json = models.TextField("result")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_result_a_pair", fields=["study", "design", "scenario"]
            )
        ]

    def __str__(self) -> str:
        return f"Design {self.design}, scenario {self.scenario}"
