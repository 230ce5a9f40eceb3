"""Startup time, shutdown time and idle resource use of `rmserver up` on SQLite."""

import statistics
import time

from benchmarks.measurement import get_cpu_seconds, measure_seconds
from benchmarks.tables import print_table
from benchmarks.workloads import BINARY_DESIGN
from tests.support.processes import Process
from tests.support.service import Service

ROUND_COUNT = 3
IDLE_SECONDS = 12  # includes the first periodic tasks of beat and the worker


def measure_startup(service: Service, label: str) -> tuple[Process, dict[str, float]]:
    start_time = time.perf_counter()
    supervisor = service.start_all()
    metrics = {f"{label}, until the first response (s)": time.perf_counter() - start_time}
    service.wait_until_ready()
    metrics[f"{label}, until the worker and beat are ready (s)"] = time.perf_counter() - start_time
    return supervisor, metrics


def measure_idle_usage(supervisor: Process) -> dict[str, float]:
    initial_cpu_seconds = get_cpu_seconds(supervisor)
    time.sleep(IDLE_SECONDS)
    cpu_seconds = get_cpu_seconds(supervisor) - initial_cpu_seconds
    memory = [process.memory_full_info() for process in supervisor.get_process_tree()]
    return {
        "Idle CPU (% of a core)": 100 * cpu_seconds / IDLE_SECONDS,
        "Idle memory, total PSS (MB)": sum(usage.pss for usage in memory) / 1e6,
        "Idle memory, total RSS (MB)": sum(usage.rss for usage in memory) / 1e6,
    }


def measure_footprint() -> dict[str, float]:
    with Service() as service:
        supervisor, first_start = measure_startup(service, "First start")
        supervisor.stop()
        supervisor, restart = measure_startup(service, "Restart")

        client = service.create_client()
        trial = client.post_json("/trials", name="Idle", unit="mg", design=BINARY_DESIGN)
        client.post_json(f"/trials/{trial['id']}/observations", step=1, response=1)
        metrics = first_start | restart | measure_idle_usage(supervisor)
        return metrics | {"Shutdown (s)": measure_seconds(supervisor.stop)}


def main() -> None:
    rounds = [measure_footprint() for _ in range(ROUND_COUNT)]
    samples = {name: [metrics[name] for metrics in rounds] for name in rounds[0]}
    print_table(
        ["`rmserver up` on SQLite", f"Median of {ROUND_COUNT}", "Maximum"],
        (
            [name, f"{statistics.median(values):.1f}", f"{max(values):.1f}"]
            for name, values in samples.items()
        ),
    )


if __name__ == "__main__":
    main()
