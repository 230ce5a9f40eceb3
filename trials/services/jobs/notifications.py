"""Broker messages that wake workers.

Job state is stored in the database, and a notification identifies no job: the worker that receives
it claims the job with the highest priority. Notifications may therefore be lost, delayed or
duplicated. The periodic tick replaces lost ones.
"""

import logging
from threading import BoundedSemaphore, Thread

from celery import current_app
from django.db import transaction
from kombu.exceptions import OperationalError

# A notification that waits this long is surplus, since all workers are busy, and expires.
# That bounds the queue without knowing the number of workers.
EXPIRY_SECONDS = 4
MAX_SENDER_THREADS = 4

logger = logging.getLogger(__name__)
_sender_slots = BoundedSemaphore(MAX_SENDER_THREADS)


def notify_workers(count: int = 1) -> None:
    try:
        for _ in range(count):
            current_app.send_task("trials.tasks.work", expires=EXPIRY_SECONDS)
    except OperationalError as error:
        logger.warning("The broker is unavailable; jobs will start when it recovers: %s", error)


def notify_workers_on_commit(count: int = 1) -> None:
    """Notify from a background thread, so that an unresponsive broker blocks no request."""

    def send_and_release() -> None:
        try:
            notify_workers(count)
        finally:
            _sender_slots.release()

    def start_sender() -> None:
        if _sender_slots.acquire(blocking=False):
            Thread(target=send_and_release, name="notifications", daemon=True).start()

    transaction.on_commit(start_sender)
