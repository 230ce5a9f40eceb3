"""Time and memory to import, correct and export a trial of the maximum length.

It runs on SQLite, or on Postgres with the argument `postgres`.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.measurement import get_cpu_seconds, get_peak_memory_megabytes, measure_seconds
from benchmarks.tables import print_table
from benchmarks.workloads import BINARY_DESIGN, CONTINUOUS_DESIGN, generate_history_csv
from tests.support.client import HttpApiClient
from tests.support.servers import PostgresServer
from tests.support.service import Service
from trials.files import MAX_ROWS

TIMEOUT_SECONDS = 600

type Result = list[str]


def measure_round_trip(design: dict[str, Any], **environment: str) -> list[Result]:
    """Each operation runs in a new web process, so that the peak memory is its own."""
    results, exports = [], []
    with Service(RMSERVER_WEB_PROCESSES="1", **environment) as service:
        service.prepare()

        def measure(name: str, operation: Callable[[HttpApiClient], object]) -> None:
            process = service.start_web()
            client = service.create_client(timeout=TIMEOUT_SECONDS)
            initial_cpu_seconds = get_cpu_seconds(process)
            seconds = measure_seconds(partial(operation, client))
            cpu_seconds = get_cpu_seconds(process) - initial_cpu_seconds
            megabytes = get_peak_memory_megabytes(process)
            results.append([name, f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{megabytes:.0f}"])
            process.stop()

        paths = []

        def import_file(content: bytes, client: HttpApiClient) -> None:
            paths.append(client.create_trial(design))
            client.post(f"{paths[-1]}/import", content, "text/csv").raise_for_status()

        def void_first_step(client: HttpApiClient) -> None:
            client.post_json(f"{paths[0]}/observations/1/corrections", void=True, reason="Misfire")

        def export_file(extension: str, client: HttpApiClient) -> None:
            response = client.get(f"{paths[0]}/export.{extension}")
            response.raise_for_status()
            exports.append(response.content)

        measure("Import 2 columns", partial(import_file, generate_history_csv(MAX_ROWS, design)))
        measure("Correct step 1", void_first_step)
        measure("Export CSV", partial(export_file, "csv"))
        measure("Export JSON", partial(export_file, "json"))
        measure("Import the export", partial(import_file, exports[0]))
    return results


def print_results(database: str, **environment: str) -> None:
    for design in (BINARY_DESIGN, CONTINUOUS_DESIGN):
        title = f"{MAX_ROWS:,} {design['response']} steps on {database}"
        headings = [title, "Elapsed (s)", "Web CPU (s)", "Web peak memory (MB)"]
        print_table(headings, measure_round_trip(design, **environment))


def main() -> None:
    if "postgres" in sys.argv[1:]:
        with PostgresServer() as postgres:
            print_results("Postgres", DATABASE_URL=postgres.url)
    else:
        print_results("SQLite")


if __name__ == "__main__":
    main()
