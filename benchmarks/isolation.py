"""The latency of live steps while slow requests, a study and other programs load the machine."""

import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event

from benchmarks.measurement import measure_seconds
from benchmarks.tables import print_table
from benchmarks.workloads import BINARY_DESIGN, PROBIT_SCENARIO, build_study, generate_history_csv
from tests.support.client import HttpApiClient
from tests.support.servers import PostgresServer, RedisServer
from tests.support.service import Service
from tests.support.uploads import start_stalled_upload

IDLE_SECONDS, LOADED_SECONDS = 5, 25
STEP_INTERVAL_SECONDS = 0.02
STALLED_UPLOAD_COUNT = 16
EXPORT_COUNT = 8
EXPORT_ROW_COUNT = 10_000


def stall_upload(service: Service, trial: str) -> str:
    with start_stalled_upload(service, f"{trial}/import") as upload:
        return f"upload {upload.recv(1000).split()[1].decode()}"


def export_trial(api: HttpApiClient, path: str) -> str:
    return f"export {api.get(path).status_code}"


def simulate_trial(api: HttpApiClient) -> str:
    trial = api.create_trial(BINARY_DESIGN, PROBIT_SCENARIO)
    return f"simulate {api.post(f'{trial}/simulate', {'steps': 1000}).status_code}"


def create_slow_requests(service: Service) -> list[Callable[[], str]]:
    create_client = partial(service.create_client, timeout=300)
    api = create_client()
    trial = api.create_trial(BINARY_DESIGN)
    history = generate_history_csv(EXPORT_ROW_COUNT)
    api.post(f"{trial}/import", history, "text/csv").raise_for_status()
    export_paths = [f"{trial}/export.csv", f"{trial}/export.json"] * (EXPORT_COUNT // 2)
    return [
        *[partial(stall_upload, service, trial)] * STALLED_UPLOAD_COUNT,
        *(partial(export_trial, create_client(), path) for path in export_paths),
        partial(simulate_trial, api),
    ]


@contextmanager
def apply_load(service: Service, outcomes: Counter[str]) -> Iterator[None]:
    """Repeat each slow request until exit, and then count their results in `outcomes`."""
    api, requests, stop = service.create_client(), create_slow_requests(service), Event()
    study = api.post_json("/studies", **build_study(BINARY_DESIGN, PROBIT_SCENARIO, 1000, 10**6))

    def repeat(request: Callable[[], str]) -> list[str]:
        results = []
        while not stop.is_set():
            results.append(request())
        return results

    with ExitStack() as stack:
        executor = stack.enter_context(ThreadPoolExecutor(len(requests)))
        stack.callback(stop.set)
        for _ in range(os.process_cpu_count() or 1):
            stack.callback(service.start_process([sys.executable, "-c", "while True: pass"]).kill)
        futures = [executor.submit(repeat, request) for request in requests]
        yield
        progress = api.post_json(f"/studies/{study['id']}/cancel")["progress"]
    outcomes.update(result for future in futures for result in future.result())
    outcomes["study runs"] = round(progress * study["replicates"])


def measure_latency(service: Service, duration_seconds: float) -> list[str]:
    """Return the step count, three quantiles of a step, and the slowest health check."""
    api = service.create_client()
    trial = api.create_trial(BINARY_DESIGN)
    steps, health_checks = [], []
    deadline = time.monotonic() + duration_seconds
    while time.monotonic() < deadline:
        body = {"step": len(steps) + 1, "response": len(steps) % 2}
        steps.append(measure_seconds(partial(api.post_json, f"{trial}/observations", **body)))
        health_checks.append(measure_seconds(partial(api.get_json, f"{service.url}/healthz")))
        time.sleep(STEP_INTERVAL_SECONDS)
    percentiles = statistics.quantiles(steps, n=100, method="inclusive")
    durations = percentiles[49], percentiles[98], max(steps), max(health_checks)
    return [str(len(steps)), *(f"{1000 * seconds:.0f}" for seconds in durations)]


def measure_database(name: str, **variables: str) -> Iterator[list[str]]:
    with Service(**variables) as service:
        service.start_all()
        service.wait_until_ready()
        yield [name, "None", *measure_latency(service, IDLE_SECONDS)]
        outcomes: Counter[str] = Counter()
        with apply_load(service, outcomes):
            latency = measure_latency(service, LOADED_SECONDS)
        load = ", ".join(f"{outcome}: {count}" for outcome, count in sorted(outcomes.items()))
        yield [name, load, *latency]


def generate_rows() -> Iterator[list[str]]:
    yield from measure_database("SQLite")
    with PostgresServer() as postgres, RedisServer() as redis:
        yield from measure_database("Postgres", DATABASE_URL=postgres.url, REDIS_URL=redis.url)


def main() -> None:
    latency_headings = ["Median (ms)", "p99 (ms)", "Maximum (ms)", "Slowest `/healthz` (ms)"]
    print_table(["Database", "Load completed", "Steps", *latency_headings], generate_rows(), 2)


if __name__ == "__main__":
    main()
