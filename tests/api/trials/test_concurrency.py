"""Concurrent requests, on separate connections with real commits."""

from functools import partial

import pytest

from tests.support.database import run_concurrently
from trials.models import Correction, Observation, Trial
from trials.services.trials.verification import find_discrepancies

pytestmark = pytest.mark.django_db(transaction=True)


def collect_status_codes(*calls):
    return sorted(response.status_code for response in run_concurrently(*calls))


def test_conflicting_observations_store_exactly_one(api):
    trial = api.create_trial()

    for step in range(1, 11):
        post = partial(api.post, f"{trial}/observations")
        requests = [partial(post, {"step": step, "response": response}) for response in (0, 1)]
        assert collect_status_codes(*requests) == [201, 409]

    assert Observation.objects.count() == 10


def test_duplicate_requests_are_stored_once(api):
    post = partial(api.post, f"{api.create_trial()}/observations", {"step": 1, "response": 1})

    assert collect_status_codes(*[post] * 6) == [200] * 5 + [201]


def test_concurrent_corrections_and_observation_are_all_applied(api):
    trial = api.create_trial()
    api.submit_responses(trial, *[1, 0] * 20)

    def build_correction_request(step, level):
        body = {"level": level, "reason": f"Measured at {level}"}
        return partial(api.post, f"{trial}/observations/{step}/corrections", body)

    for step in range(41, 47):
        observe = partial(api.post, f"{trial}/observations", {"step": step, "response": step % 2})
        first, second = (
            build_correction_request(1, step / 10),
            build_correction_request(2, step / 9),
        )
        assert collect_status_codes(first, first, second, observe) == [200, 201, 201, 201]

    assert Correction.objects.count() == 12
    assert find_discrepancies(Trial.objects.get()) == []


def test_concurrent_observation_does_not_revert_pause(api):
    for _ in range(15):
        trial = api.create_trial()
        observe = partial(api.post, f"{trial}/observations", {"step": 1, "response": 1})
        observed, _ = run_concurrently(
            observe, partial(api.post, f"{trial}/pause", {"reason": "Stop"})
        )

        record = api.get(trial).json()
        assert record["status"] == "paused"
        assert record["observations"] == (observed.status_code == 201)


def test_concurrent_imports_store_exactly_one(api):
    upload = partial(
        api.post, f"{api.create_trial()}/import", "level,response\n5,1\n3,0", "text/csv"
    )

    assert collect_status_codes(upload, upload) == [201, 409]
    assert Observation.objects.count() == 2


def test_racing_assignments_give_each_step_out_once(api):
    trial = api.create_trial(max_observations=12)
    assign = partial(api.post, f"{trial}/assignments")

    for _ in range(3):
        step = api.get_json(trial)["next_step"]
        observe = partial(api.post, f"{trial}/observations", {"step": step, "response": 1})
        requests = [partial(assign, {"step": step, "count": count}) for count in (2, 3)]
        first, second, observed = (r.status_code for r in run_concurrently(*requests, observe))
        # The observation is the step's result if an assignment came first.
        assert (observed, sorted([first, second])) in [(201, [201, 409]), (201, [409, 409])]

    assert find_discrepancies(Trial.objects.get()) == []


def test_duplicate_assignment_requests_get_same_levels(api):
    post = partial(api.post, f"{api.create_trial()}/assignments", {"step": 1, "count": 8})

    responses = run_concurrently(*[post] * 4)

    assert sorted(response.status_code for response in responses) == [200, 200, 200, 201]
    assert len({response.content for response in responses}) == 1


def test_conflicting_batches_store_exactly_one(api):
    trial = api.create_trial()
    api.assign_steps(trial, 5)

    def build_batch_request(steps, response):
        body = {"observations": [{"step": step, "response": response} for step in steps]}
        return partial(api.post, f"{trial}/observations/batch", body)

    requests = build_batch_request([1, 2, 3], 0), build_batch_request([3, 4, 5], 1)

    assert collect_status_codes(*requests) == [201, 409]
    assert len(set(Observation.objects.values_list("response"))) == 1
    assert Observation.objects.count() == 3


def test_concurrent_results_assignment_correction_and_amendment_are_all_applied(api):
    trial = api.create_trial()
    api.submit_responses(trial, 1, 0)
    api.assign_steps(trial, 3)

    for step in range(3, 15, 3):
        bodies = [
            *(("observations", {"step": step + n, "response": n % 2}) for n in range(3)),
            ("assignments", {"step": step + 3, "count": 3}),
            (f"observations/{step - 1}/corrections", {"level": step / 7, "reason": "Measured"}),
            ("amendments", {"max_observations": 50 + step, "reason": "Budget"}),
        ]
        requests = [partial(api.post, f"{trial}/{path}", body) for path, body in bodies]
        assert collect_status_codes(*requests) == [201] * 6

    assert api.get_json(trial).items() >= {"observations": 14, "pending": 3}.items()
    assert find_discrepancies(Trial.objects.get()) == []
