"""Requests that cannot finish must not block steps. benchmarks/isolation.py measures latency."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest
import requests

from rmserver.web.pools import BULK_PROCESS_COUNT, MAX_BULK_REQUESTS
from tests.support.client import assert_problem
from tests.support.metrics import parse_metrics
from tests.support.processes import have_exited, wait_until
from tests.support.service import Service
from tests.support.uploads import start_stalled_upload


@pytest.fixture(scope="module")
def web_service():
    with Service(RMSERVER_BODY_TIMEOUT_SECONDS="1") as service:
        service.prepare().start_web()
        yield service
        print(service.output)


def get_bulk_processes(service):
    """They are the only grandchildren of Granian's main process."""
    server = service.processes[0].get_process_tree()[0]
    return [process for worker in server.children() for process in worker.children()]


def test_stalled_uploads_do_not_block_steps(running_service):
    api = running_service.create_client(timeout=10)  # Less than the body timeout.
    trial = api.create_trial()

    with ExitStack() as uploads:
        for _ in range(40):
            uploads.enter_context(start_stalled_upload(running_service, f"{trial}/import"))

        api.submit_responses(trial, 1, 0)
        assert api.get(f"{trial}/export.csv").ok
        assert requests.get(f"{running_service.url}/healthz", timeout=10).ok


def test_stalled_upload_times_out_and_connection_closes(web_service):
    path = f"{web_service.create_client().create_trial()}/import"

    with start_stalled_upload(web_service, path) as upload, upload.makefile("rb") as stream:
        response = stream.read()

    assert response.startswith(b"HTTP/1.1 408")
    assert b'"body_timeout"' in response


def test_full_bulk_pool_rejects_exports_and_accepts_steps(web_service):
    api = web_service.create_client()
    trial = api.create_trial()
    clients = [web_service.create_client() for _ in range(MAX_BULK_REQUESTS + 1)]

    with ThreadPoolExecutor(len(clients)) as executor, ExitStack() as suspensions:
        for process in get_bulk_processes(web_service):
            process.suspend()
            suspensions.callback(process.resume)
        exports = [executor.submit(client.get, f"{trial}/export.csv") for client in clients]
        [rejected], queued = wait(exports, return_when=FIRST_COMPLETED)
        api.submit_responses(trial, 1, 0)
        assert api.get("/trials").ok

    assert assert_problem(rejected.result(), 503)["code"] == "server_busy"
    assert int(rejected.result().headers["Retry-After"]) > 0
    assert {export.result().status_code for export in queued} == {200}


def test_bulk_pool_recovers_after_process_is_killed(web_service):
    api = web_service.create_client()
    trial = api.create_trial()
    processes = get_bulk_processes(web_service)
    assert len(processes) == BULK_PROCESS_COUNT

    processes[0].kill()
    wait_until(lambda: have_exited(processes))

    assert api.get(f"{trial}/export.csv").ok


def test_metrics_sum_requests_of_all_web_processes(sqlite_service):
    service = sqlite_service
    service.environment["RMSERVER_WEB_PROCESSES"] = "2"
    service.prepare().start_web()
    wait_until(lambda: len(list(service.data_directory.glob("metrics/*/counter_*"))) == 2)
    trial = service.create_client().create_trial()

    for _ in range(20):  # Each client has its own connection, which either process may accept.
        api = service.create_client()
        api.submit_responses(trial, 1)
        assert api.post(f"{trial}/observations", {}).status_code == 400

    for _ in range(5):
        metrics = parse_metrics(service.create_client().get(f"{service.url}/metrics"))
        assert metrics["rmserver_step_duration_seconds_count",] == 20
        assert metrics["rmserver_request_errors_total", "live", "4xx"] == 20
