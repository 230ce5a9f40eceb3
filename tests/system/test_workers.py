"""Studies on real web servers, workers, beat schedulers, Postgres and Redis."""

import time
from types import SimpleNamespace

import pytest

from tests.engine.simulation.examples import make_spec, simulate_study
from tests.support.processes import wait_until
from tests.support.servers import PostgresServer, RedisServer
from tests.support.service import SHORT_TIMEOUTS, Service
from trials.services.jobs.workers import MAX_TASK_SECONDS

LONG_STUDY = make_spec(steps=1000, replicates=100_000)


def create_study(api, spec):
    return f"/studies/{api.post_json('/studies', name='A study', seed=1, **spec)['id']}"


def get_progress(api, study):
    """Return the study's progress, or None while the database is unavailable."""
    response = api.get(study)
    return response.json()["progress"] if response.ok else None


def wait_for_progress(api, study, previous=0):
    wait_until(
        lambda: (get_progress(api, study) or 0) > previous, describe=lambda: api.get(study).text
    )
    return get_progress(api, study) or previous


def wait_for_results(api, study):
    """Time out only if the study stops advancing, since its duration depends on the load."""
    progress = 0
    while progress < 1:
        progress = wait_for_progress(api, study, progress)
    return api.list_results(f"{study}/results")


def test_classic_study_matches_analytic_rmse(each_running_service):
    api = each_running_service.create_client()

    [result] = wait_for_results(api, create_study(api, make_spec(steps=100, replicates=100_000)))

    assert result["rmse"] == pytest.approx(0.086821, rel=0.01)


def test_small_study_finishes_before_first_chunk_of_large_study(each_running_service):
    api = each_running_service.create_client()
    design = make_spec()["designs"][0] | {"method": {"name": "adaptive"}}
    large_study = create_study(api, make_spec([design], steps=100_000, replicates=100_000))
    try:
        wait_for_progress(api, large_study)
        assert wait_for_results(api, create_study(api, make_spec()))
        assert get_progress(api, large_study) < 0.02  # Less than one chunk.
    finally:
        assert api.post_json(f"{large_study}/cancel")["status"] == "cancelled"


@pytest.fixture(scope="module")
def cluster():
    """Two workers and two beat schedulers on dedicated servers."""
    with (
        PostgresServer() as postgres,
        RedisServer() as redis,
        Service(DATABASE_URL=postgres.url, REDIS_URL=redis.url, **SHORT_TIMEOUTS) as service,
    ):
        service.prepare()
        workers = [service.start_worker(process_count) for process_count in (2, 1)]
        for _ in range(2):
            service.start_beat()
        service.start_web()
        service.wait_until_ready()
        yield SimpleNamespace(service=service, workers=workers, postgres=postgres, redis=redis)
        print(service.output)


def test_study_results_are_bit_identical_after_each_component_is_killed(cluster):
    api = cluster.service.create_client()
    study = create_study(api, LONG_STUDY)

    wait_for_progress(api, study)
    for worker in cluster.workers:
        worker.suspend()  # So that the study cannot finish before the last failure.
    progress_before_failures = get_progress(api, study)
    cluster.workers[0].get_process_tree()[-1].kill()  # One of its two pool processes.
    cluster.redis.delete_all_keys()
    cluster.redis.restart()
    cluster.postgres.restart()
    cluster.workers[0].resume()
    cluster.workers[1].restart()

    assert progress_before_failures < 1
    expected = [result.model_dump() for result in simulate_study(LONG_STUDY)]
    assert wait_for_results(api, study) == expected


@pytest.mark.parametrize("outage", ["suspend", "kill"])
def test_studies_submitted_during_redis_outage_run_after_it(cluster, outage):
    api = cluster.service.create_client()
    api_with_deadline = cluster.service.create_client(timeout=2)  # The documented limit.
    with cluster.redis.simulate_outage(outage):
        # More requests than web threads, so a blocked thread would cause a timeout.
        responses = [api_with_deadline.post("/studies", make_spec()) for _ in range(40)]
        api_with_deadline.post_json(f"{api.create_trial()}/observations", step=1, response=1)

    assert {response.status_code for response in responses} == {202}
    for response in responses:
        assert wait_for_results(api, f"/studies/{response.json()['id']}")


def test_workers_resume_after_redis_dies_with_unacknowledged_messages(cluster):
    api = cluster.service.create_client()
    large_study = create_study(api, make_spec(steps=1000, replicates=10**8))
    wait_for_progress(api, large_study)
    time.sleep(2 * MAX_TASK_SECONDS)  # Each worker is now busy and has prefetched a message.
    with cluster.redis.simulate_outage("kill"):
        time.sleep(3 * MAX_TASK_SECONDS)  # Each starts that task and fails to acknowledge it.
        api.post_json(f"{large_study}/cancel")

    assert wait_for_results(api, create_study(api, make_spec()))


def test_two_schedulers_run_overdue_schedule_once(cluster):
    api = cluster.service.create_client()
    study_id = create_study(api, make_spec()).removeprefix("/studies/")
    schedule = api.post_json("/schedules", name="Leap day", cron="0 0 29 2 *", study=study_id)

    cluster.postgres.execute("UPDATE trials_schedule SET next_run_at = now() - interval '9 years'")

    [run] = wait_until(lambda: api.list_results("/studies", schedule=schedule["id"]))
    assert wait_for_results(api, f"/studies/{run['id']}")
    assert len(api.list_results("/studies", schedule=schedule["id"])) == 1
    assert api.get_json(f"/schedules/{schedule['id']}")["next_run_at"] == schedule["next_run_at"]
