"""The Celery applications, and the heartbeats that the readiness check reads."""

import os
from contextlib import suppress
from logging.config import dictConfig
from typing import Any

from celery import Celery, bootsteps, signals
from django.conf import settings
from kombu.exceptions import OperationalError

from trials.services.health import heartbeats

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rmserver.settings")
app = Celery("rmserver")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["trials"])
# Celery's current app is thread-local, and the web server sends tasks from many threads.
app.set_default()

# Beat sends tasks by name only. Omitting Celery's Django fixup halves its memory.
beat_app = Celery("beat", fixups=[], set_as_current=False)
beat_app.config_from_object("django.conf:settings", namespace="CELERY")


class PeriodicStep(bootsteps.StartStopStep):
    """Calls `run` on each tick, only while the worker is consuming tasks from the broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    timer_entry: Any = None

    def start(self, parent: Any) -> None:
        self.run()
        self.timer_entry = parent.timer.call_repeatedly(settings.TICK_INTERVAL_SECONDS, self.run)

    def stop(self, parent: Any) -> None:
        if self.timer_entry:
            self.timer_entry.cancel()

    def run(self) -> None:
        raise NotImplementedError


class WorkerHeartbeat(PeriodicStep):
    def run(self) -> None:
        heartbeats.record_heartbeat("workers")


class EmbeddedBeat(PeriodicStep):
    """Does the work of a beat process, which would take 50 MB to send one message per tick."""

    def run(self) -> None:
        tick: dict[str, Any] = settings.CELERY_BEAT_SCHEDULE["tick"]
        with suppress(OperationalError):  # The consumer logs the outage and reconnects.
            app.send_task(tick["task"], **tick["options"])
            record_beat_heartbeat()


app.steps["consumer"].add(WorkerHeartbeat)


@signals.setup_logging.connect
def configure_logging(**kwargs: Any) -> None:
    dictConfig(settings.LOGGING)


@signals.beat_init.connect
def start_beat_heartbeat(**kwargs: Any) -> None:
    record_beat_heartbeat()
    signals.after_task_publish.connect(record_beat_heartbeat)


def record_beat_heartbeat(**kwargs: Any) -> None:
    heartbeats.record_heartbeat("beat")
