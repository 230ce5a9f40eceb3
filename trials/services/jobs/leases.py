"""Leases, which give one worker exclusive use of a chunk, forecast or delivery.

A worker acquires a lease, computes for one time slice, and stores its result only if no other
worker has acquired the lease since. The lease of a worker that crashes expires.
"""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from trials.models.job import LeasedWork
from trials.services.errors import TRANSIENT_DATABASE_ERRORS

SLICE_SECONDS = 0.75
MAX_FAILED_ATTEMPTS = 4
MAX_ERROR_LENGTH = 500
WORKER_LOST_ERROR = "the worker stopped or ran out of memory"

logger = logging.getLogger(__name__)


def build_unleased_filter() -> Q:
    return Q(leased_until=None) | Q(leased_until__lt=timezone.now())


def claim_next[JobRow: Model, Work: LeasedWork](
    get_claimable_jobs: Callable[[], QuerySet[JobRow]],
    prepare_work: Callable[[JobRow], Work | None],
) -> Work | None:
    """Lease work from the first claimable job, or return None if there is none.

    `prepare_work` runs under the job's row lock. It returns the work to lease, or None if the job
    is no longer claimable.
    """
    while job_id := get_claimable_jobs().values_list("id", flat=True).first():
        with transaction.atomic():
            job = get_claimable_jobs().select_for_update().filter(id=job_id).first()
            if job and (work := prepare_work(job)):
                _acquire_lease(work)
                return work
    return None


def run_slice[Work: LeasedWork](work: Work | None, advance: Callable[[Work], None]) -> bool:
    """Call `advance` on leased `work`. Return False if `work` is None.

    An exception is recorded and releases the lease for another attempt. If the database is
    unavailable, the lease is left to expire.
    """
    if work is None:
        return False
    try:
        advance(work)
    except TRANSIENT_DATABASE_ERRORS:
        raise
    except Exception as error:
        logger.exception("%s failed", work)
        message = f"{type(error).__name__}: {error}"[:MAX_ERROR_LENGTH]
        _filter_own_lease(work).update(leased_until=None, last_error=message)
    return True


def release_lease(work: LeasedWork, **fields: Any) -> bool:
    """Store `fields` and release the lease. Return False, storing nothing, if it was lost."""
    rows = _filter_own_lease(work)
    return bool(rows.update(leased_until=None, failed_attempt_count=0, last_error="", **fields))


def get_retry_limit_error(work: LeasedWork) -> str | None:
    """Return an error message if `work` has failed `MAX_FAILED_ATTEMPTS` consecutive times."""
    if work.failed_attempt_count < MAX_FAILED_ATTEMPTS:
        return None
    return f"failed {work.failed_attempt_count} times in a row: {work.last_error}"


def start_slice_timer() -> Callable[[], bool]:
    """Return a predicate that is true for the next `SLICE_SECONDS`.

    Workers neither lower their priority nor yield the CPU between steps. On a loaded machine,
    either starves the job, and a starved worker may be holding a database lock.
    """
    deadline = time.monotonic() + SLICE_SECONDS
    return lambda: time.monotonic() < deadline


def _acquire_lease(work: LeasedWork) -> None:
    """The attempt is recorded as failed until `release_lease`, in case the worker is killed."""
    work.leased_until = timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
    work.attempt += 1
    work.failed_attempt_count += 1
    work.last_error = WORKER_LOST_ERROR
    work.save(update_fields=["leased_until", "attempt", "failed_attempt_count", "last_error"])


def _filter_own_lease(work: LeasedWork) -> QuerySet[Any]:
    rows = type(work)._default_manager.filter(pk=work.pk, attempt=work.attempt)
    return rows.exclude(leased_until=None)
