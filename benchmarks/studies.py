"""Study throughput from POST to stored results, relative to a Python loop of Robbins–Monro."""

import argparse
import time
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measurement import get_cpu_seconds, get_peak_memory_megabytes, measure_seconds
from benchmarks.tables import print_table
from benchmarks.workloads import build_study
from tests.support.client import HttpApiClient
from tests.support.processes import Process, wait_until
from tests.support.servers import PostgresServer, RedisServer
from tests.support.service import Service
from trials.engine.simulation import READY_MADE_STUDIES

BASELINE_STEP_COUNT = 2_000_000
IDLE_CPU_SECONDS = 0.02  # workers that use less than this in POLL_SECONDS are idle
POLL_SECONDS = 0.1

LINEAR_STUDY = READY_MADE_STUDIES["sacks-normal"].spec
PROBIT_STUDY = READY_MADE_STUDIES["all-methods"].spec
[CLASSIC_DESIGN], LINEAR_SCENARIO = LINEAR_STUDY["designs"], LINEAR_STUDY["scenarios"][0]
[ADAPTIVE_DESIGN, *OTHER_DESIGNS] = PROBIT_STUDY["designs"]
[PROBIT_SCENARIO] = PROBIT_STUDY["scenarios"]
MAXIMUM_DESIGN = CLASSIC_DESIGN | {"method": {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1}}
QUADRATIC_SCENARIO = {"curve": "quadratic", "peak": 3, "noise_sd": 1}
DOSES = [10, 20, 40, 80, 160]
ESCALATION_DESIGN = {
    "response": "binary",
    "objective": "mtd",
    "target": 0.3,
    "levels": DOSES,
    "cohort_size": 3,
    "max_observations": 30,
}
TOXICITY_SCENARIO = {"curve": "table", "levels": DOSES, "means": [0.05, 0.15, 0.3, 0.45, 0.6]}
EC50_DESIGN = {
    "response": "continuous",
    "objective": "curve",
    "scale": "log",
    "min_level": 0.001,
    "max_level": 100,
}
HILL_SCENARIO = {"curve": "hill", "midpoint": [0.03, 3], "coefficient": [0.8, 3], "noise_sd": 0.05}

SCALING_STUDY = build_study(CLASSIC_DESIGN, LINEAR_SCENARIO, 1000, 10**6)
THROUGHPUT_STUDIES = [
    SCALING_STUDY,
    build_study(CLASSIC_DESIGN, LINEAR_SCENARIO, 100, 10**7),
    build_study(ADAPTIVE_DESIGN, PROBIT_SCENARIO, 40, 500_000),
    build_study(CLASSIC_DESIGN | {"method": {"name": "adaptive"}}, LINEAR_SCENARIO, 40, 200_000),
    *(build_study(design, PROBIT_SCENARIO, 100, 500_000) for design in OTHER_DESIGNS),
    build_study(ADAPTIVE_DESIGN | {"objective": "curve"}, PROBIT_SCENARIO, 40, 20_000),
    build_study(EC50_DESIGN | {"method": {"name": "adaptive"}}, HILL_SCENARIO, 40, 20_000),
    build_study(MAXIMUM_DESIGN, QUADRATIC_SCENARIO, 100, 4 * 10**6),
    build_study(ESCALATION_DESIGN | {"method": {"name": "boin"}}, TOXICITY_SCENARIO, 30, 10**7),
    build_study(ESCALATION_DESIGN | {"method": {"name": "adaptive"}}, TOXICITY_SCENARIO, 30, 10**6),
]
SMALL_STUDY = build_study(ADAPTIVE_DESIGN, PROBIT_SCENARIO, 40, 10_000)
BACKGROUND_STUDY = build_study(ADAPTIVE_DESIGN, PROBIT_SCENARIO, 100_000, 100_000)


def format_study(study: dict[str, Any]) -> str:
    method = study["designs"][0]["method"]
    return (
        f"`{method['name']}`{' with averaging' if method.get('average') else ''}, "
        f"{'whole curve, ' if study['designs'][0].get('objective') == 'curve' else ''}"
        f"{study['scenarios'][0]['curve']}, "
        f"{study['replicates']:,} replicates of {study['steps']:,} steps"
    )


def run_baseline_loop() -> None:
    level = 0.5
    for step in range(1, BASELINE_STEP_COUNT + 1):
        level -= (2 * level - 6 + 1.5 * np.random.randn()) / step  # noqa: NPY002 - a typical script


def run_study(client: HttpApiClient, study: dict[str, Any]) -> None:
    state = client.post_json("/studies", **study)
    while state["status"] in ("queued", "running"):
        # Polling competes with the workers for CPU, so its interval follows `seconds_left`.
        time.sleep(min(max((state["seconds_left"] or 0) / 2, 0.02), 1))
        state = client.get_json(f"/studies/{state['id']}")
    client.get_json(f"/studies/{state['id']}/results")


def cancel_study(client: HttpApiClient, study_path: str, worker: Process) -> None:
    """Return when the workers are idle, which is later than the status change."""
    client.post_json(f"{study_path}/cancel")
    previous_cpu_seconds = 0.0
    while (cpu_seconds := get_cpu_seconds(worker)) > previous_cpu_seconds + IDLE_CPU_SECONDS:
        previous_cpu_seconds = cpu_seconds
        time.sleep(POLL_SECONDS)


def run_benchmark(service: Service) -> None:
    service.prepare().start_web()
    service.start_beat()
    client, worker = service.create_client(), service.start_worker(process_count=1)
    service.wait_until_ready()

    def measure_study(study: dict[str, Any], round_count: int = 1) -> float:
        return measure_seconds(partial(run_study, client, study), round_count)

    baseline_rate = BASELINE_STEP_COUNT / min(measure_seconds(run_baseline_loop) for _ in range(3))
    single_worker_seconds = measure_study(SCALING_STUDY)
    worker.stop()
    worker = service.start_worker(process_count=2)
    run_study(client, SMALL_STUDY)  # warm-up

    durations = [measure_study(study) for study in THROUGHPUT_STUDIES]
    rates = {"Baseline": baseline_rate} | {
        format_study(study): study["steps"] * study["replicates"] / seconds
        for study, seconds in zip(THROUGHPUT_STUDIES, durations, strict=True)
    }
    print_table(
        ["Study", "Million observations/s", "Ratio to baseline"],
        (
            [name, f"{rate / 1e6:.3g}", f"{rate / baseline_rate:.3g}"]
            for name, rate in rates.items()
        ),
    )

    idle_seconds = measure_study(SMALL_STUDY, round_count=5)
    background_path = f"/studies/{client.post_json('/studies', **BACKGROUND_STUDY)['id']}"
    wait_until(lambda: client.get_json(background_path)["progress"])
    busy_seconds = measure_study(SMALL_STUDY, round_count=5)
    cancel_seconds = measure_seconds(partial(cancel_study, client, background_path, worker))
    print_table(
        ["Measurement", "Result"],
        [
            ["Speedup of 2 workers over 1", f"{single_worker_seconds / durations[0]:.2f}"],
            [f"{format_study(SMALL_STUDY)}, idle workers", f"{idle_seconds:.2f} s"],
            [f"{format_study(SMALL_STUDY)}, busy workers", f"{busy_seconds:.2f} s"],
            ["From cancellation to idle workers", f"{cancel_seconds:.2f} s"],
            ["Worker peak memory", f"{get_peak_memory_megabytes(worker):.0f} MB"],
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="use Postgres and Redis")
    use_postgres = parser.parse_args().postgres
    servers = {"DATABASE_URL": PostgresServer, "REDIS_URL": RedisServer} if use_postgres else {}
    with ExitStack() as stack:
        urls = {name: stack.enter_context(server()).url for name, server in servers.items()}
        run_benchmark(stack.enter_context(Service(**urls)))


if __name__ == "__main__":
    main()
