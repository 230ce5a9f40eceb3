"""Throughput and latency of one observation over HTTP: default method, Postgres with fsync on."""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import chain

import optuna

from benchmarks.tables import print_table
from benchmarks.workloads import (
    BINARY_DESIGN,
    PROBIT_SCENARIO,
    build_study,
    generate_history_csv,
    sample_response,
)
from tests.support.processes import wait_until
from tests.support.servers import PostgresServer, RedisServer
from tests.support.service import Service

ROUND_COUNT = 9
STEPS_PER_ROUND = 1000
CONCURRENT_CLIENT_COUNT = 200
LATENCY_SAMPLE_COUNT = 5000
LONG_TRIAL_STEP_COUNT = 10_000
FILLER_TRIAL_COUNT, FILLER_STEP_COUNT = 10, 100_000
BACKGROUND_STUDY = build_study(BINARY_DESIGN, PROBIT_SCENARIO, steps=1000, replicates=1_000_000)

type Metrics = dict[str, str]


class Instrument:
    """A client with its own trial and its own persistent connection."""

    def __init__(self, service: Service, imported_row_count: int = 0) -> None:
        client = service.create_client()
        trial = client.post_json("/trials", name="Benchmark", design=BINARY_DESIGN)
        self.path = f"/trials/{trial['id']}"
        if imported_row_count:
            content = generate_history_csv(imported_row_count)
            client.post(f"{self.path}/import", content, "text/csv").raise_for_status()
        self.trial_state = client.get_json(self.path)
        client.close()
        self.headers = {
            "Authorization": f"Bearer {service.key}",
            "Content-Type": "application/json",
        }
        self.connection = HTTPConnection("127.0.0.1", service.port, timeout=30)

    def measure_step(self) -> float:
        """Submit one observation, and return its latency in seconds."""
        start_time = time.perf_counter()
        body = {
            "step": self.trial_state["next_step"],
            "response": sample_response(self.trial_state["next_level"]),
        }
        self.connection.request(
            "POST", f"/api/v1{self.path}/observations", json.dumps(body).encode(), self.headers
        )
        response = self.connection.getresponse()
        self.trial_state = json.load(response)
        if response.status != 201:
            raise RuntimeError(f"Expected status 201; got {response.status}: {self.trial_state}")
        return time.perf_counter() - start_time

    def measure_steps(self, step_count: int) -> list[float]:
        return [self.measure_step() for _ in range(step_count)]


def measure_optuna_rate(storage: optuna.storages.RDBStorage, step_count: int = 100) -> float:
    """Return steps per second on a new study, which is Optuna's fastest case."""
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler())
    start_time = time.perf_counter()
    for _ in range(step_count):
        trial = study.ask()
        study.tell(trial, sample_response(trial.suggest_float("level", 0, 10)))
    return step_count / (time.perf_counter() - start_time)


def create_optuna_storage(postgres: PostgresServer) -> optuna.storages.RDBStorage:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    postgres.execute("CREATE DATABASE optuna")
    address = postgres.url.partition("://")[2].rpartition("/")[0]
    return optuna.storages.RDBStorage(f"postgresql+psycopg://{address}/optuna")


def compare_with_optuna(service: Service, postgres: PostgresServer) -> Metrics:
    storage = create_optuna_storage(postgres)
    rounds = [
        (
            1 / statistics.fmean(Instrument(service).measure_steps(STEPS_PER_ROUND)),
            measure_optuna_rate(storage),
        )
        for _ in range(ROUND_COUNT)
    ]
    rmserver_rate, optuna_rate = map(statistics.median, zip(*rounds, strict=True))
    return {
        "rmserver, 1 client": f"{rmserver_rate:,.0f} steps/s",
        f"Optuna {optuna.__version__}, 1 client": f"{optuna_rate:,.0f} steps/s",
        "Throughput ratio, rmserver to Optuna": f"{rmserver_rate / optuna_rate:.1f}",
    }


def measure_latency_ratio(pairs: list[tuple[Instrument, Instrument]]) -> float:
    """Return the ratio of median latencies over 100 steps each, interleaved to cancel drift."""
    rounds = [
        (first.measure_steps(10), second.measure_steps(10))
        for first, second in pairs
        for _ in range(10)
    ]
    first_median, second_median = (
        statistics.median(chain(*latencies)) for latencies in zip(*rounds, strict=True)
    )
    return first_median / second_median


def measure_long_trial(service: Service) -> Metrics:
    pairs = [
        (Instrument(service, LONG_TRIAL_STEP_COUNT - 50), Instrument(service, 50)) for _ in range(3)
    ]
    for long_trial, short_trial in pairs:
        long_trial.connection = short_trial.connection  # the same web process serves both
    label = f"Latency ratio, step {LONG_TRIAL_STEP_COUNT:,} to step 100"
    return {label: f"{measure_latency_ratio(pairs):.2f}"}


def measure_large_database(service: Service, postgres: PostgresServer) -> Metrics:
    Instrument(service).measure_step()  # the template row
    [(columns,)] = postgres.execute(
        "SELECT string_agg(column_name, ',') FROM information_schema.columns "
        "WHERE table_name = 'trials_observation' AND column_name NOT IN ('id', 'trial_id', 'step')"
    )
    client = service.create_client()
    for _ in range(FILLER_TRIAL_COUNT):
        trial_id = client.post_json("/trials", name="Filler", design=BINARY_DESIGN)["id"]
        postgres.execute(
            f"INSERT INTO trials_observation (trial_id, step, {columns}) "
            f"SELECT '{trial_id}', n, {columns} FROM generate_series(1, {FILLER_STEP_COUNT}) n, "
            "(SELECT * FROM trials_observation LIMIT 1) template_row"
        )
    postgres.execute("VACUUM ANALYZE")
    postgres.execute("CHECKPOINT")
    with PostgresServer() as empty_postgres, Service(DATABASE_URL=empty_postgres.url) as baseline:
        baseline.prepare().start_web()
        pairs = [(Instrument(service), Instrument(baseline)) for _ in range(10)]
        ratio = measure_latency_ratio(pairs)
    row_count = FILLER_TRIAL_COUNT * FILLER_STEP_COUNT
    return {f"Latency ratio, {row_count:,} more observations to an empty database": f"{ratio:.2f}"}


def measure_concurrent_clients(service: Service, step_count: int = 40) -> Metrics:
    instruments = [Instrument(service) for _ in range(CONCURRENT_CLIENT_COUNT)]
    start_time = time.perf_counter()
    with ThreadPoolExecutor(CONCURRENT_CLIENT_COUNT) as pool:
        futures = [pool.submit(instrument.measure_steps, step_count) for instrument in instruments]
    rate = CONCURRENT_CLIENT_COUNT * step_count / (time.perf_counter() - start_time)
    return {
        f"rmserver, {CONCURRENT_CLIENT_COUNT} concurrent clients": f"{rate:,.0f} steps/s",
        "Clients with an error": str(sum(future.exception() is not None for future in futures)),
    }


def measure_tail_latency(service: Service) -> Metrics:
    def measure_99th_percentile() -> float:
        latencies = Instrument(service).measure_steps(LATENCY_SAMPLE_COUNT)
        return statistics.quantiles(latencies, n=100)[-1]

    client, idle_latency = service.create_client(), measure_99th_percentile()
    study_path = f"/studies/{client.post_json('/studies', **BACKGROUND_STUDY)['id']}"
    wait_until(lambda: client.get_json(study_path)["progress"] > 0)
    ratio = measure_99th_percentile() / idle_latency
    if (status := client.get_json(study_path)["status"]) != "running":
        raise RuntimeError(f"BACKGROUND_STUDY must run throughout the measurement; got {status!r}.")
    client.post_json(f"{study_path}/cancel")
    return {
        "99th percentile latency, 1 client": f"{1000 * idle_latency:.1f} ms",
        "99th percentile latency ratio, busy to idle workers": f"{ratio:.1f}",
    }


def main() -> None:
    with (
        PostgresServer() as postgres,
        RedisServer() as redis,
        Service(DATABASE_URL=postgres.url, REDIS_URL=redis.url) as service,
    ):
        [(fsync,)] = postgres.execute("SHOW fsync")
        if fsync != "on":
            raise RuntimeError(f"fsync must be 'on'; got {fsync!r}.")
        service.start_all()
        service.wait_until_ready()
        metrics = (
            compare_with_optuna(service, postgres)
            | measure_long_trial(service)
            | measure_concurrent_clients(service)
            | measure_large_database(service, postgres)
            | measure_tail_latency(service)
        )
    print_table(["Measurement", "Result"], metrics.items())


if __name__ == "__main__":
    main()
