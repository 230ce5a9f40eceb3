import pytest

from tests.support.client import ApiClient, assert_problem
from trials.models import Role, Trial
from trials.services.trials.verification import find_discrepancies


def post_amendment(api, trial, reason="Approved by the board", **values):
    return api.post(f"{trial}/amendments", {"reason": reason, **values})


def test_larger_sample_size_reopens_finished_trial(api):
    trial = api.create_trial(max_observations=2)
    api.submit_responses(trial, 0, 1)

    first, retry = (post_amendment(api, trial, max_observations=3) for _ in range(2))

    assert (first.status_code, retry.status_code) == (201, 200)
    assert first.json()["status"] == "active"
    assert api.submit_responses(trial, 1)[0]["stop_reason"] == "max_observations"
    [row] = api.list_results(f"{trial}/amendments")
    assert (row["before"], row["after"]) == ({"max_observations": 2}, {"max_observations": 3})
    assert api.get_json(f"{trial}/export.json")["amendments"] == [row]
    assert find_discrepancies(Trial.objects.get()) == []


def test_null_removes_only_the_named_rule(api):
    trial = api.create_trial(max_observations=9, stop_width=1)

    design = post_amendment(api, trial, stop_width=None).json()["design"]

    assert (design["max_observations"], design["stop_width"]) == (9, None)


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({}, "max_observations"),
        ({"max_observations": 2}, "max_observations"),
        ({"stop_width": -1}, "stop_width"),
        ({"max_observations": 9, "reason": ""}, "reason"),
        ({"target": 0.3}, "target"),
    ],
)
def test_amendment_rejects_invalid_values(api, values, field):
    trial = api.create_trial()
    api.assign_steps(trial, 3)

    assert_problem(post_amendment(api, trial, **values), 400, field)


def test_amendment_rejects_late_retry_no_op_and_finished_trial(api):
    trial = api.create_trial()
    post_amendment(api, trial, max_observations=20)
    post_amendment(api, trial, max_observations=30)

    responses = [
        post_amendment(api, trial, max_observations=20),
        post_amendment(api, trial, "Again", max_observations=30),
    ]
    api.post_json(f"{trial}/finish", reason="Done")
    responses.append(post_amendment(api, trial, max_observations=40))

    codes = [assert_problem(response, 409)["code"] for response in responses]
    assert codes == ["amendment_superseded", "amendment_unchanged", "trial_finished"]


def test_operator_cannot_amend(api):
    operator = ApiClient.with_role(Role.OPERATOR)

    assert_problem(post_amendment(operator, api.create_trial(), max_observations=9), 403)
