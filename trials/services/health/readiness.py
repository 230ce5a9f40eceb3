"""Availability of the database, the broker, the workers and beat."""

from django.db import Error, connection
from pydantic import BaseModel

from trials.services.health import heartbeats


class Readiness(BaseModel):
    database: bool
    broker: bool
    workers: bool
    beat: bool

    @property
    def unavailable_components(self) -> list[str]:
        return [component for component, is_available in self if not is_available]


def check_readiness() -> Readiness:
    live_sources = (
        heartbeats.get_recent_heartbeats() if heartbeats.record_heartbeat("web") else set()
    )
    return Readiness(
        database=is_database_available(),
        broker="web" in live_sources,
        workers="workers" in live_sources,
        beat="beat" in live_sources,
    )


def is_database_available() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        return False
    return True
