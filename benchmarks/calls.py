"""Latency of REST endpoints, commands and library functions, by trial size and database."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

from benchmarks.measurement import get_peak_memory_megabytes, measure_seconds
from benchmarks.tables import print_table
from benchmarks.workloads import (
    BINARY_DESIGN,
    BOIN_DESIGN,
    CONTINUOUS_DESIGN,
    PROBIT_SCENARIO,
    build_study,
    generate_group_csv,
    generate_history_csv,
    sample_response,
)
from tests.support.client import ApiClient
from tests.support.groups import create_group
from tests.support.servers import PostgresServer
from tests.support.service import Service
from trials.engine import Design, Experiment, robbins_monro
from trials.engine.fits import analyse
from trials.files import read_history

OBSERVATION_COUNTS = (1000, 10_000)
ROUND_COUNT = 3
MAX_REPEATED_SECONDS = 0.3  # A slower call is timed once.
OBSERVATIONS_PER_WELL = 10
OBSERVATIONS_PER_ARM = 500
STUDY = build_study(BINARY_DESIGN, PROBIT_SCENARIO, steps=40, replicates=1000)
REASON = "Benchmark"

type NamedCalls = Iterator[tuple[str, Callable[[], object]]]
type Metrics = dict[str, float]


def generate_service_calls(service: Service, observation_count: int) -> NamedCalls:
    client, sequence = service.create_client(), count(1)

    def create_trial(design: dict[str, Any] = BINARY_DESIGN, **fields: Any) -> str:
        return f"/trials/{client.post_json('/trials', name='x', design=design, **fields)['id']}"

    def import_trial(design: dict[str, Any], content: bytes) -> str:
        path = create_trial(design)
        client.post(f"{path}/import", content, "text/csv").raise_for_status()
        return path

    def void_next_step(path: str) -> None:
        step_path = f"{path}/observations/{next(sequence)}"
        client.post_json(f"{step_path}/corrections", void=True, reason=REASON)

    def pause_and_resume(path: str) -> None:
        client.post_json(f"{path}/pause", reason=REASON)
        client.post_json(f"{path}/resume", reason=REASON)

    def build_get_call(path: str) -> Callable[[], None]:
        return lambda: client.get(path).raise_for_status()

    for design in (CONTINUOUS_DESIGN, BINARY_DESIGN):
        content = generate_history_csv(observation_count, design)
        path = import_trial(design, content)
        yield f"Import, {design['response']}", partial(import_trial, design, content)
        yield f"Correction, {design['response']}", partial(void_next_step, path)
        yield f"Analysis, {design['response']}", build_get_call(f"{path}/analysis")
    steps = count(observation_count + 1)
    yield "Export CSV", build_get_call(f"{path}/export.csv")
    yield "Export JSON", build_get_call(f"{path}/export.json")
    yield (
        "Submit an observation",
        lambda: client.post_json(f"{path}/observations", step=next(steps), response=1),
    )
    yield "Preview", build_get_call(f"{path}/preview?response=1")
    yield "Get a trial", build_get_call(path)
    yield "List observations", build_get_call(f"{path}/observations")
    yield "List audit entries", build_get_call(f"{path}/audit")
    yield "List trials", build_get_call("/trials")
    yield "Create a trial", create_trial
    yield "Clone a trial", partial(client.post_json, f"{path}/clone", name="x")
    yield "Pause and resume", partial(pause_and_resume, path)
    yield (
        "Amend a trial",
        lambda: client.post_json(
            f"{path}/amendments", max_observations=50_000 + next(sequence), reason=REASON
        ),
    )
    yield from generate_batch_calls(client, observation_count // OBSERVATIONS_PER_WELL)
    yield from generate_group_calls(client, observation_count)
    yield from generate_escalation_calls(client)
    simulated_path = create_trial(scenario=PROBIT_SCENARIO)
    yield "Simulate 100 steps", partial(client.post_json, f"{simulated_path}/simulate", steps=100)
    yield "Create a key", partial(client.post_json, "/keys", name="x", role="viewer")
    yield "Submit a study", partial(client.post_json, "/studies", **STUDY)
    yield "List studies", build_get_call("/studies")
    yield "List webhooks", build_get_call("/webhooks")
    yield "`/metrics`", build_get_call(f"{service.url}/metrics")
    yield "OpenAPI schema", build_get_call("/schema")
    yield "`/healthz`", build_get_call(f"{service.url}/healthz")
    yield (
        "`rmserver create_key`",
        partial(service.run_command, "create_key", "x", "--role", "viewer"),
    )
    trial_id = path.removeprefix("/trials/")
    yield "`rmserver verify TRIAL`", partial(service.run_command, "verify", trial_id)
    yield "`rmserver backup`", lambda: service.run_command("backup", f"{next(sequence)}.backup")


def generate_batch_calls(client: ApiClient, size: int) -> NamedCalls:
    path = client.create_trial(CONTINUOUS_DESIGN)

    def run_assignments() -> None:
        rows = client.assign_steps(path, size)
        responses = {row["step"]: sample_response(row["level"], CONTINUOUS_DESIGN) for row in rows}
        client.submit_batch(path, responses)

    def run_plate() -> None:
        step = client.get_json(path)["next_step"]
        plate = client.post_json(f"{path}/plates", step=step, count=min(size, 384), size=384)
        rows = "".join(
            f"{row['well']},{sample_response(row['level'], CONTINUOUS_DESIGN)}\n"
            for row in plate["wells"]
        )
        results_path = f"{path}/plates/{plate['number']}/results"
        response = client.post(results_path, f"well,response\n{rows}", "text/csv")
        assert response.status_code == 201, response.content

    def submit_new_steps() -> None:
        first_step = client.get_json(path)["next_step"]
        rows = [
            {"step": step, "level": 4, "response": step % 2, "reason": REASON}
            for step in range(first_step, first_step + size)
        ]
        client.post_json(f"{path}/observations/batch", observations=rows)

    yield "Assign and record n/10 steps", run_assignments
    yield "Create and upload a plate of n/10 wells, at most 384", run_plate
    yield "Batch of n/10 unassigned steps", submit_new_steps
    yield "List assignments", partial(client.get_json, f"{path}/assignments")
    yield "List plates", partial(client.get_json, f"{path}/plates")
    yield "Get a plate", partial(client.get_json, f"{path}/plates/1")


def generate_group_calls(client: ApiClient, observation_count: int) -> NamedCalls:
    arm_count, subjects = observation_count // OBSERVATIONS_PER_ARM, count(1)
    content, imported_paths = generate_group_csv(observation_count, arm_count), []
    create_blinded_group = partial(create_group, client, [BINARY_DESIGN] * arm_count, blinded=True)
    path = create_blinded_group()

    def import_group() -> None:
        imported_paths.append(create_group(client, [], design=BINARY_DESIGN))
        response = client.post(f"{imported_paths[-1]}/import", content, "text/csv")
        assert response.status_code == 201, response.content

    def export_group() -> None:
        response = client.get(f"{imported_paths[0]}/export.csv")
        assert response.status_code == 200, response.content

    def run_subject() -> None:
        subject = f"S{next(subjects)}"
        client.post_json(f"{path}/enrollments", subject=subject)
        client.post_json(f"{path}/observations", subject=subject, response=1)

    yield "Create a blinded group of n/500 arms", create_blinded_group
    yield "Enroll and record a subject", run_subject
    yield "List enrollments", partial(client.get_json, f"{path}/enrollments")
    yield "Import a group", import_group
    yield "Get a group", partial(client.get_json, imported_paths[0])
    yield "Export a group", export_group
    yield "List groups", partial(client.get_json, "/groups")


def generate_escalation_calls(client: ApiClient) -> NamedCalls:
    path = client.create_trial(BOIN_DESIGN)
    yield "Pathways", partial(client.get_json, f"{path}/pathways")
    yield "Decision table", partial(client.post_json, "/designs/decision-table", design=BOIN_DESIGN)


def generate_library_calls(observation_count: int) -> NamedCalls:
    design, content = Design(**BINARY_DESIGN), generate_history_csv(observation_count)
    rows = read_history(content, design).rows
    levels, responses = [row.level for row in rows], [row.response for row in rows]
    measure = partial(sample_response, design=CONTINUOUS_DESIGN)

    def run_experiment() -> None:
        experiment = Experiment(design)
        for _ in range(observation_count):
            experiment.tell(sample_response(experiment.ask().item()))

    def run_batches() -> None:
        experiment = Experiment(design)
        for _ in range(observation_count // 100):
            for level in experiment.ask(100)[:, 0].tolist():
                experiment.tell(sample_response(level), levels=level)

    yield "`ask` and `tell`, 1 run", run_experiment
    yield "`ask` and `tell`, batches of 100", run_batches
    yield "`robbins_monro`", partial(robbins_monro, measure, 0, 0.5, observation_count)
    yield "`read_history`", partial(read_history, content, design)
    yield "`analyse`", partial(analyse, design, levels, responses)


def measure_call(call: Callable[[], object]) -> float:
    seconds = measure_seconds(call)
    return seconds if seconds > MAX_REPEATED_SECONDS else measure_seconds(call, ROUND_COUNT)


def measure_calls(calls: NamedCalls) -> Metrics:
    return {f"{name} (ms)": 1000 * measure_call(call) for name, call in calls}


def measure_service(observation_count: int, **environment: str) -> Metrics:
    with Service(RMSERVER_WEB_PROCESSES="1", **environment) as service:
        web_process = service.prepare().start_web()
        metrics = measure_calls(generate_service_calls(service, observation_count))
        return metrics | {"Web process peak memory (MB)": get_peak_memory_megabytes(web_process)}


def measure_postgres_service(observation_count: int) -> Metrics:
    with PostgresServer() as postgres:
        return measure_service(observation_count, DATABASE_URL=postgres.url)


def measure_library(observation_count: int) -> Metrics:
    return measure_calls(generate_library_calls(observation_count))


def main() -> None:
    for label, measure in (
        ("SQLite", measure_service),
        ("Postgres", measure_postgres_service),
        ("Library", measure_library),
    ):
        small, large = map(measure, OBSERVATION_COUNTS)
        print_table(
            [label, *(f"n = {size:,} observations" for size in OBSERVATION_COUNTS), "Ratio"],
            (
                [name, f"{value:,.1f}", f"{large[name]:,.1f}", f"{large[name] / value:.1f}"]
                for name, value in small.items()
            ),
        )


if __name__ == "__main__":
    main()
