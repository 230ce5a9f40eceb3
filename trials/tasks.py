"""The Celery tasks. They take no arguments, because job state is stored in the database."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task

from trials.services.errors import TRANSIENT_DATABASE_ERRORS
from trials.services.jobs import workers

logger = logging.getLogger(__name__)


@contextmanager
def _suppress_transient_database_errors() -> Iterator[None]:
    """Log the error. A later tick retries the work."""
    try:
        yield
    except TRANSIENT_DATABASE_ERRORS as error:
        logger.warning("The database is unavailable: %r", error)


@shared_task
def work() -> None:
    with _suppress_transient_database_errors():
        workers.run_jobs()


@shared_task
def tick() -> None:
    with _suppress_transient_database_errors():
        workers.run_tick()
