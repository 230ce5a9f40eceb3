"""Injects failures while instruments submit. `InstrumentPool` then checks the stored rows."""

import shutil
import subprocess
from pathlib import Path

import pytest
import requests

from tests.support.client import BINARY, assert_problem
from tests.support.processes import wait_until
from tests.system.instruments import CONNECTION_ERROR, InstrumentPool
from tests.system.studies import SMALL_STUDY, run_small_study, wait_for_study

each_outage = pytest.mark.parametrize("outage", ["kill", "suspend"])


def assert_unavailable(response):
    assert_problem(response, 503)
    assert int(response.headers["Retry-After"]) > 0


def test_observations_are_stored_once_when_web_server_is_killed(service):
    web = service.prepare().start_web()
    with InstrumentPool(service, delay_seconds=0) as pool:
        for _ in range(3):
            pool.wait_for_progress()
            web.restart()
        pool.wait_for_progress()

    assert pool.retry_counts[CONNECTION_ERROR] > 0


@each_outage
def test_api_returns_503_during_postgres_outage(running_postgres_service, postgres, outage):
    service = running_postgres_service
    with InstrumentPool(service, size=24) as pool:  # More than the web threads, so requests queue.
        pool.wait_for_progress()
        with postgres.simulate_outage(outage):
            pool.wait_for_status(503)
            assert_unavailable(requests.get(f"{service.url}/healthz", timeout=15))
        pool.wait_for_progress()

    assert pool.retry_counts[CONNECTION_ERROR] == 0
    run_small_study(service.create_client())


def test_api_reconnects_after_postgres_restart(running_postgres_service, postgres):
    api = running_postgres_service.create_client()
    assert all(api.get("/trials").ok for _ in range(20))

    postgres.restart()

    assert all(api.get("/trials").ok for _ in range(20))


@each_outage
def test_trials_continue_and_studies_wait_during_redis_outage(
    running_postgres_service, redis, outage
):
    service = running_postgres_service
    api = service.create_client()
    with InstrumentPool(service) as pool:
        pool.wait_for_progress()
        with redis.simulate_outage(outage):
            study = api.post_json("/studies", **SMALL_STUDY)
            readiness = api.get("/readiness")
            pool.wait_for_progress()
        redis.delete_all_keys()
        pool.wait_for_progress()

    assert not pool.retry_counts
    assert_unavailable(readiness)
    assert (readiness.json()["database"], readiness.json()["broker"]) == (True, False)
    wait_for_study(api, study)
    service.wait_until_ready()


def test_api_serves_200_concurrent_instruments_without_error(service):
    service.prepare().start_web()

    with InstrumentPool(service, size=200, delay_seconds=0) as pool:
        pool.wait_for_progress(step_count=3)

    assert not pool.retry_counts


@pytest.fixture
def tmpfs_command_prefix(tmp_path):
    """A command prefix that mounts a 16 MB tmpfs at `tmp_path` in a private mount namespace."""
    script = f'mount -t tmpfs -o size=16m tmpfs {tmp_path} && exec "$@"'
    prefix = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("mount namespaces are unavailable")
    return prefix


def test_api_returns_503_while_disk_is_full(sqlite_service, tmpfs_command_prefix, tmp_path):
    service = sqlite_service
    service.environment["RMSERVER_DATA_DIR"] = str(tmp_path / "data")
    namespace_owner = service.start_process([*tmpfs_command_prefix, "sleep", "300"])
    wait_until(lambda: namespace_owner.get_process_tree()[0].name() == "sleep")
    nsenter_options = ["--user", "--mount", "--preserve-credentials"]
    service.program[:0] = ["nsenter", f"--target={namespace_owner.pid}", *nsenter_options]
    filler_path = Path(f"/proc/{namespace_owner.pid}/root{tmp_path}/filler")
    service.start_all()

    with InstrumentPool(service) as pool:
        pool.wait_for_progress()
        with pytest.raises(OSError, match="No space left"):
            filler_path.write_bytes(bytes(16 * 2**20))
        pool.wait_for_status(503)
        health = requests.get(f"{service.url}/healthz")
        creation = service.create_client().post("/trials", {"name": "x", "design": BINARY})
        filler_path.unlink()
        pool.wait_for_progress()

    assert assert_problem(health, 503)["code"] == "disk_full"
    assert assert_problem(creation, 503)["code"] == "disk_full"
    assert requests.get(f"{service.url}/healthz").ok
    assert pool.retry_counts[CONNECTION_ERROR] == 0
    run_small_study(service.create_client())
