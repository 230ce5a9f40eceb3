"""Plates over HTTP, assigned and then recorded in random order: Postgres with fsync on."""

import random
import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import optuna

from benchmarks.measurement import measure_seconds
from benchmarks.step import create_optuna_storage, measure_optuna_rate
from benchmarks.tables import print_table
from benchmarks.workloads import BINARY_DESIGN, generate_history_csv, sample_response
from tests.support.client import HttpApiClient
from tests.support.servers import PostgresServer
from tests.support.service import Service

ROUND_COUNT = 7
PLATES_PER_TRIAL = 10
PLATE_SIZE = 96
BATCH_SIZES = (96, 384, 1536)
LONG_TRIAL_STEP_COUNT = 10_000
CONTINUOUS_DESIGN = BINARY_DESIGN | {"response": "continuous", "target": 0}
WORKLOADS: dict[str, tuple[dict[str, Any], Callable[[float], float]]] = {
    "binary": (BINARY_DESIGN, sample_response),
    "continuous": (CONTINUOUS_DESIGN, lambda level: level - 3 + random.gauss(0, 1)),
}
# Runs in a process of the service, where `tracemalloc` sees the server's allocations.
MEMORY_PROGRAM = """
from benchmarks.assignments import print_peak_memory
from tests.support.client import ApiClient
from django.conf import settings
settings.ALLOWED_HOSTS = ["*"]
print_peak_memory(ApiClient.with_role("investigator"))
"""


class PlateReader:
    """A client with its own trial."""

    def __init__(self, client: HttpApiClient, workload: str = "binary") -> None:
        design, self.sample = WORKLOADS[workload]
        self.client, self.path, self.next_step = client, client.create_trial(design), 1

    def import_history(self, row_count: int) -> None:
        content = generate_history_csv(row_count)
        self.client.post(f"{self.path}/import", content, "text/csv").raise_for_status()
        self.next_step += row_count

    def run_plate(self, size: int = PLATE_SIZE, batch_count: int = 1) -> None:
        """Assign `size` wells, and record their results in `batch_count` requests."""
        body = self.client.post_json(f"{self.path}/assignments", step=self.next_step, count=size)
        wells = random.sample(body["assignments"], size)
        for index in range(batch_count):
            responses = {
                row["step"]: self.sample(row["level"]) for row in wells[index::batch_count]
            }
            self.client.submit_batch(self.path, responses)
        self.next_step += size


def measure_plate_rate(client: HttpApiClient, workload: str) -> float:
    """Return observations per second, over the first plates of a new trial."""
    reader, start_time = PlateReader(client, workload), time.perf_counter()
    for _ in range(PLATES_PER_TRIAL):
        reader.run_plate()
    return PLATES_PER_TRIAL * PLATE_SIZE / (time.perf_counter() - start_time)


def compare_with_optuna(client: HttpApiClient, postgres: PostgresServer) -> None:
    storage = create_optuna_storage(postgres)
    rounds = [
        [measure_optuna_rate(storage), *(measure_plate_rate(client, name) for name in WORKLOADS)]
        for _ in range(ROUND_COUNT)
    ]
    rates = list(map(statistics.median, zip(*rounds, strict=True)))
    labels = [f"Optuna {optuna.__version__}", *(f"Plates of 96, {name}" for name in WORKLOADS)]
    print_table(
        ["Workload", "Observations/s", "Ratio to Optuna"],
        [
            (label, f"{rate:,.0f}", f"{rate / rates[0]:.1f}")
            for label, rate in zip(labels, rates, strict=True)
        ],
    )


def print_time_by_batch_size(client: HttpApiClient) -> None:
    def measure_second_plate(size: int) -> float:
        reader = PlateReader(client)
        reader.run_plate()
        return measure_seconds(partial(reader.run_plate, size)) / size

    rounds = [list(map(measure_second_plate, BATCH_SIZES)) for _ in range(ROUND_COUNT)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    rows = [
        (f"{size:,}", f"{1e6 * time:.0f}") for size, time in zip(BATCH_SIZES, medians, strict=True)
    ]
    print_table(["Batch", "µs per observation"], rows)


def print_peak_memory(client: HttpApiClient) -> None:
    rows = []
    for size in BATCH_SIZES:
        reader = PlateReader(client)
        reader.run_plate()
        tracemalloc.start()
        reader.run_plate(size)
        rows.append((f"{size:,}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f}"))
        tracemalloc.stop()
    print_table(["Batch", "Peak MB allocated"], rows)


def print_long_trial_ratio(client: HttpApiClient) -> None:
    """Each plate's results arrive in 4 interleaved batches, so 3 of them are late."""
    long_trial, short_trial = PlateReader(client), PlateReader(client)
    long_trial.import_history(LONG_TRIAL_STEP_COUNT)
    short_trial.import_history(100)
    ratios = [
        measure_seconds(partial(long_trial.run_plate, batch_count=4))
        / measure_seconds(partial(short_trial.run_plate, batch_count=4))
        for _ in range(ROUND_COUNT)
    ]
    label = f"Time of a plate out of order, after {LONG_TRIAL_STEP_COUNT:,} steps to after 100"
    print_table(["Measurement", "Ratio"], [(label, f"{statistics.median(ratios):.2f}")])


def main() -> None:
    with PostgresServer() as postgres, Service(DATABASE_URL=postgres.url) as service:
        service.prepare().start_web()
        client = service.create_client()
        compare_with_optuna(client, postgres)
        print_time_by_batch_size(client)
        print_long_trial_ratio(client)
        print(service.run_command("shell", "--no-imports", "--command", MEMORY_PROGRAM).stdout)


if __name__ == "__main__":
    main()
