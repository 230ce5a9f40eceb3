"""What a worker runs on a notification and on the periodic tick."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from trials.models import Chunk, Delivery, Forecast
from trials.models.job import UNFINISHED_STATUSES
from trials.services.idempotency import delete_expired_records
from trials.services.jobs import checkpoints, leases, notifications
from trials.services.studies import chunks, forecasts, schedules
from trials.services.webhooks import deliveries

MAX_TASK_SECONDS = 1.0


class JobKind(NamedTuple):
    run_next_slice: Callable[[], bool]
    get_claimable_jobs: Callable[[], QuerySet[Any]]
    unfinished_work: QuerySet[Any]
    """The rows that workers lease."""


JOB_KINDS = (
    # A delivery runs in a thread, so it does not make its worker busy.
    JobKind(
        deliveries.start_next_delivery, deliveries.get_claimable_webhooks, Delivery.objects.none()
    ),
    JobKind(chunks.run_next_chunk, chunks.get_claimable_studies, Chunk.objects.all()),
    JobKind(
        forecasts.run_next_forecast,
        forecasts.get_claimable_forecasts,
        Forecast.objects.filter(status__in=UNFINISHED_STATUSES),
    ),
)


def run_next_slices() -> bool:
    """Run one time slice of each kind of job. Return False if no job was claimable."""
    results = [kind.run_next_slice() for kind in JOB_KINDS]
    return any(results)


def run_jobs() -> None:
    """Run jobs for `MAX_TASK_SECONDS`, then requeue, so that ticks and shutdowns can run."""
    deadline = time.monotonic() + MAX_TASK_SECONDS
    while run_next_slices():
        if time.monotonic() >= deadline:
            notifications.notify_workers()
            return


def run_tick() -> None:
    """Notify workers of claimable jobs, as after a lost message, and run the due schedules."""
    if any(kind.get_claimable_jobs().exists() for kind in JOB_KINDS):
        # One extra notification per busy worker doubles their number each tick until all are busy.
        unleased = leases.build_unleased_filter()
        busy_count = sum(kind.unfinished_work.exclude(unleased).count() for kind in JOB_KINDS)
        notifications.notify_workers(1 + busy_count)
    schedules.run_due_schedules(timezone.now())
    delete_expired_records()
    checkpoints.delete_expired_checkpoints()
    deliveries.delete_expired_deliveries()
