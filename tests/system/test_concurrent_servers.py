from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from threading import Barrier

import pytest

from tests.support.client import CONTINUOUS
from tests.support.processes import find_free_port
from tests.support.servers import execute_sql

CLIENT_COUNT = 8
STEP_COUNT = 25


def assert_each_step_is_accepted_once(service):
    """Clients of two web servers submit different responses for each step simultaneously."""
    service.environment["RMSERVER_WEB_PROCESSES"] = "1"
    ports = [service.port, find_free_port()]
    for port in ports:
        service.start_web(port)
    trial = service.create_client().create_trial(CONTINUOUS)
    barrier = Barrier(CLIENT_COUNT, timeout=60)

    def submit_all_steps(client_index):
        api = service.create_client(port=ports[client_index % 2])
        results = []
        for step in range(1, STEP_COUNT + 1):
            barrier.wait()
            response = api.post(f"{trial}/observations", {"step": step, "response": client_index})
            results.append((response.status_code, step, client_index))
        return results

    with ThreadPoolExecutor(CLIENT_COUNT) as executor:
        results = list(chain.from_iterable(executor.map(submit_all_steps, range(CLIENT_COUNT))))

    accepted = sorted((step, index) for status, step, index in results if status == 201)
    assert [step for step, _ in accepted] == list(range(1, STEP_COUNT + 1)), "one 201 per step"
    assert {status for status, _, _ in results} == {201, 409}
    query = "SELECT step, response FROM trials_observation ORDER BY step"
    assert execute_sql(service.environment["DATABASE_URL"], query) == accepted
    service.run_command("verify")


def test_two_web_servers_accept_each_step_once(postgres_service):
    assert_each_step_is_accepted_once(postgres_service.prepare())


def test_race_check_fails_without_precondition_and_unique_constraint(postgres_service):
    environment = postgres_service.prepare().environment
    statement = "ALTER TABLE trials_observation DROP CONSTRAINT one_observation_a_step"
    execute_sql(environment["DATABASE_URL"], statement)
    environment["DJANGO_SETTINGS_MODULE"] = "tests.system.settings_without_lock"

    with pytest.raises(AssertionError, match="one 201 per step"):
        assert_each_step_is_accepted_once(postgres_service)
