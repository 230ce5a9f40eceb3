"""Whole curves, controls and stops on reversals, through REST."""

import pytest

from tests.support.client import assert_problem
from trials.models import Trial
from trials.services.trials.verification import find_discrepancies

RANGE = {"response": "binary", "min_level": 1, "max_level": 100}
LANGLIE = RANGE | {"scale": "log", "method": {"name": "langlie"}}


def test_curve_trial_shows_parameters_and_verify_checks_them(api):
    trial = api.create_trial(LANGLIE)
    assert api.get_json(trial)["parameters"]["spread"]["value"] is None
    api.submit_responses(trial, 1, 0, 0, 1, 1, 0)

    body = api.get_json(trial)

    assert (body["design"]["objective"], body["design"]["target"]) == ("curve", 0.5)
    assert body["parameters"]["midpoint"] | {"confidence": 0.95} == body["estimate"]
    spread = body["parameters"]["spread"]
    assert 0 < spread["lower"] < spread["value"] < spread["upper"]
    stored = Trial.objects.get()
    assert list(find_discrepancies(stored)) == []
    stored.parameters["spread"]["upper"] /= 2
    Trial.objects.update(parameters=stored.parameters)
    assert any("parameters" in message for message in find_discrepancies(stored))


def test_control_needs_no_reason_and_keeps_next_level(api):
    trial = api.create_trial(LANGLIE, max_increase=2)
    api.submit_responses(trial, 0)
    next_level = api.get_json(trial)["next_level"]

    body = api.post_json(f"{trial}/observations", step=2, level=0, response=0)

    assert (body["next_step"], body["next_level"]) == (3, next_level)
    response = api.post(f"{trial}/observations", {"step": 3, "level": 90, "response": 0})
    assert_problem(response, 400, "level")
    assert list(find_discrepancies(Trial.objects.get())) == []


def test_staircase_finishes_at_response_that_causes_last_reversal(api):
    method = {"name": "up_and_down", "step": 5, "down_after": 2}
    trial = api.create_trial(RANGE, target=0.707, method=method, max_reversals=2)
    api.submit_responses(trial, 1, 1, 0, 1)
    assert api.get_json(trial)["status"] == "active"

    body = api.post_json(f"{trial}/observations", step=5, response=1)

    assert (body["status"], body["stop_reason"]) == ("finished", "max_reversals")
    assert api.get_json(trial)["parameters"] is None


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"target": 0.5, "guess_rate": 0.5}, "target"),
        ({"target": 0.99, "lapse_rate": 0.02}, "target"),
        ({"objective": "curve", "response": "continuous", "target": 50}, "target"),
        ({"objective": "curve", "guess_rate": 0.6, "lapse_rate": 0.4}, "lapse_rate"),
        ({"target": 5, "response": "continuous", "guess_rate": 0.1}, "guess_rate"),
        ({"target": 0.3, "levels": [1, 2], "start": 1, "max_reversals": 4}, "max_reversals"),
        ({"target": 0.5, "method": {"name": "up_and_down", "step": 1, "down_after": 3}}, "method"),
        ({"method": {"name": "neyer", "mean_min": 9, "mean_max": 5, "sigma_guess": 1}}, "method"),
        ({"objective": "root", "target": 0.5, "method": {"name": "langlie"}}, "objective"),
    ],
    ids=str,
)
def test_create_trial_rejects_inconsistent_curve_fields(api, fields, field):
    response = api.post("/trials", {"name": "A trial", "design": RANGE | fields})
    assert_problem(response, 400, f"design.{field}")
