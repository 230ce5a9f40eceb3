"""Running services. Each fixture selects its own backend, whatever DATABASE_URL is."""

from contextlib import contextmanager

import pytest

from tests.support.servers import PostgresServer, RedisServer
from tests.support.service import SHORT_TIMEOUTS, Service


@contextmanager
def create_service(**variables):
    with Service(**SHORT_TIMEOUTS | variables) as service:
        yield service
        print(service.output)  # pytest shows this if the test failed.


@pytest.fixture(scope="session")
def postgres():
    """A shared server. A test that kills or suspends it must restore it."""
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    """The broker of `running_postgres_service`. A test that interrupts it must restore it."""
    with RedisServer() as server:
        yield server


@pytest.fixture
def sqlite_service():
    """A new embedded installation with no process started."""
    with create_service() as service:
        yield service


@pytest.fixture
def postgres_service(postgres):
    """A new installation on an empty Postgres database and Redis, with no process started."""
    with (
        RedisServer() as redis,
        create_service(DATABASE_URL=postgres.create_database(), REDIS_URL=redis.url) as service,
    ):
        yield service


@pytest.fixture(params=["sqlite", "postgres"])
def service(request):
    """A new installation on each backend in turn."""
    return request.getfixturevalue(f"{request.param}_service")


@pytest.fixture(scope="session")
def running_service():
    """A shared embedded `rmserver up`. It contains the data of earlier tests."""
    with create_service() as service:
        service.start_all()
        yield service


@pytest.fixture(scope="session")
def running_postgres_service(postgres, redis):
    """A shared `rmserver up` on the `postgres` and `redis` fixtures."""
    with create_service(DATABASE_URL=postgres.create_database(), REDIS_URL=redis.url) as service:
        service.start_all()
        service.wait_until_ready()
        yield service
        assert "restarting" not in service.output  # Each process survived every outage.


@pytest.fixture(params=["running_service", "running_postgres_service"], ids=["sqlite", "postgres"])
def each_running_service(request):
    return request.getfixturevalue(request.param)
