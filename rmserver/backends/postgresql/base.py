"""Django's Postgres backend with fast detection of a dead or unresponsive server.

The kernel of a suspended server still acknowledges packets, and the server cannot enforce its own
timeouts, so a statement would block indefinitely. A client-side statement timeout would abort valid
long statements. Instead, a statement that receives no data for `PROBE_INTERVAL_SECONDS` probes the
server with a new connection.
"""

import select
import time
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Self

import psycopg
from django.db.backends.postgresql import base
from psycopg.abc import PQGen
from psycopg.errors import ConnectionTimeout

PROBE_INTERVAL_SECONDS = 1.0
RECONNECT_DELAY_SECONDS = 1.0
UNRESPONSIVE_MESSAGE = "the database server is not responding"


class MonitoredConnection(psycopg.Connection[Any]):
    # A circuit breaker for the process: without it, each queued request waits for its own timeout.
    next_connect_time = 0.0
    parameters: dict[str, Any]

    @classmethod
    def connect(cls, conninfo: str = "", **parameters: Any) -> Self:
        if time.monotonic() < cls.next_connect_time:
            raise ConnectionTimeout(UNRESPONSIVE_MESSAGE)
        try:
            connection = super().connect(conninfo, **parameters)
        except ConnectionTimeout:
            cls.next_connect_time = time.monotonic() + RECONNECT_DELAY_SECONDS
            raise
        connection.parameters = parameters
        return connection

    def wait[T](self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._monitor_operation(gen), *args, **kwargs)

    def _monitor_operation[T](self, operation: PQGen[T]) -> PQGen[T]:
        """Delegate to `operation`. psycopg resumes it every 0.1 s, even with no socket event."""
        last_activity_time = time.monotonic()
        try:
            requested_events = next(operation)
            while True:
                ready_events = yield requested_events
                if ready_events:
                    last_activity_time = time.monotonic()
                elif time.monotonic() - last_activity_time > PROBE_INTERVAL_SECONDS:
                    self._probe_server()
                    last_activity_time = time.monotonic()
                requested_events = operation.send(ready_events)
        except StopIteration as stop:
            result: T = stop.value
            return result

    def _probe_server(self) -> None:
        # Any other error, such as "too many clients", shows that the server is responding.
        with suppress(psycopg.OperationalError):
            try:
                self.connect(**self.parameters).close()
            except ConnectionTimeout:
                self.pgconn.finish()
        if self.closed:
            raise ConnectionTimeout(UNRESPONSIVE_MESSAGE)


class DatabaseWrapper(base.DatabaseWrapper):
    Database: Any = SimpleNamespace(**{**vars(psycopg), "connect": MonitoredConnection.connect})

    def is_usable(self) -> bool:
        """Check without a round trip: an idle socket is readable only if the server closed it."""
        if self.connection is None or self.connection.closed:
            return False
        poller = select.poll()
        poller.register(self.connection.fileno(), select.POLLIN)
        return not poller.poll(0)
