import pytest
from django.core.cache import caches

from tests.support.processes import wait_until
from trials.services.health import heartbeats, readiness

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _delete_heartbeats():
    caches["heartbeats"].delete_many(["workers", "beat"])


def test_readiness_reports_process_missing_until_first_heartbeat():
    assert readiness.check_readiness().unavailable_components == ["workers", "beat"]

    heartbeats.record_heartbeat("beat")

    assert readiness.check_readiness().unavailable_components == ["workers"]


def test_heartbeat_expires_after_ttl(settings):
    settings.HEARTBEAT_TTL_SECONDS = 1
    heartbeats.record_heartbeat("workers")

    wait_until(lambda: "workers" not in heartbeats.get_recent_heartbeats(), timeout=10)
