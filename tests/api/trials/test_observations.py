import numpy as np
import pytest

from tests.support.client import BINARY, CONTINUOUS, assert_problem
from trials.engine import Design, Experiment
from trials.models import Observation, Trial
from trials.services.trials.advice import MAX_STEPS

CLASSIC = {"name": "classic", "gain": 1}


def post_observation(api, trial, **body):
    return api.post(f"{trial}/observations", body)


def test_classic_levels_match_robbins_monro_recursion(api):
    trial = api.create_trial(CONTINUOUS, start=0.5, method=CLASSIC)
    level, noise = 0.5, np.random.default_rng(1).normal(0, 1.5, 30)

    for step, error in enumerate(noise, start=1):
        response = 2 * level - 6 + error
        result = post_observation(api, trial, step=step, response=response).json()
        assert result["level"] == result["advised_level"] == pytest.approx(level, abs=1e-9)
        level -= response / step
        assert result["next_level"] == pytest.approx(level, abs=1e-9)

    gains = [row["explanation"]["gain"] for row in api.list_results(f"{trial}/observations")]
    assert gains == pytest.approx([1 / step for step in range(1, 31)])


def test_outlier_warning_names_its_step_after_void_step(api):
    trial, noise = api.create_trial(CONTINUOUS), np.random.default_rng(1).normal(0, 0.5, 12)
    level = post_observation(api, trial, step=1, void=True, reason="Misfire").json()["next_level"]
    target = CONTINUOUS["target"]

    for step, error in enumerate(noise, start=2):
        response = target + (50_000 if step == 9 else 2 * level - 6 + error)
        result = post_observation(api, trial, step=step, response=response).json()
        level = result["next_level"]

    [warning] = result["warnings"]
    assert warning["code"] == "outlier"
    assert "step 9 " in warning["message"]


def test_trial_that_cannot_give_interval_warns_at_creation(api):
    method = {"name": "up_and_down", "step": 1}
    trial = api.create_trial(target=0.95, max_observations=40, method=method)
    assert [item["code"] for item in api.get_json(trial)["warnings"]] == ["interval_impossible"]


def test_live_levels_match_library(api):
    trial, experiment = api.create_trial(), Experiment(Design(**BINARY))

    for result in api.submit_responses(trial, 1, 0, True, False, 0, 1, 1):
        experiment.tell(result["response"])
        assert result["next_level"] == experiment.ask()[0]
        assert type(result["response"]) is int


def test_retry_returns_original_response_after_trial_finishes(api):
    trial = api.create_trial(max_observations=3)
    results = api.submit_responses(trial, 1, 0, 1)

    for first in results:
        retry = post_observation(api, trial, step=first["step"], response=first["response"])
        assert (retry.status_code, retry.json()) == (200, first)
    assert [result["status"] for result in results] == ["active", "active", "finished"]
    assert Observation.objects.count() == 3


def test_retry_with_metadata_is_idempotent(api):
    trial = api.create_trial()
    body = {"step": 1, "response": 1, "level": 5.1, "subject": "P-07", "note": "µ ≥ 1"}
    body["observed_at"] = "2030-01-31T10:30:00.000250+01:00"

    assert [post_observation(api, trial, **body).status_code for _ in range(2)] == [201, 200]
    [row] = api.list_results(f"{trial}/observations")
    assert row == row | body | {"observed_at": "2030-01-31T09:30:00.000250Z"}


@pytest.mark.parametrize(
    "body",
    [
        {"step": 1, "response": 0},
        {"step": 1, "response": 1, "level": 6},
        {"step": 1, "response": 1, "subject": "someone else"},
        {"step": 1, "void": True, "reason": "misfire"},
        {"step": 3, "response": 1},
    ],
)
def test_changed_or_out_of_order_step_conflicts(api, body):
    trial = api.create_trial()
    api.submit_responses(trial, 1)

    assert assert_problem(post_observation(api, trial, **body), 409)["next_step"] == 2
    assert Observation.objects.count() == 1


@pytest.mark.parametrize(
    ("design", "body", "field"),
    [
        (BINARY, '{"response": 1}', "step"),
        (BINARY, '{"step": 0, "response": 1}', "step"),
        (BINARY, '{"step": true, "response": 1}', "step"),
        (BINARY, '{"step": "1", "response": 1}', "step"),
        (BINARY, '{"step": 1}', "response"),
        (BINARY, '{"step": 1, "response": 0.5}', "response"),
        (BINARY, '{"step": 1, "response": "1"}', "response"),
        (BINARY, '{"step": 1, "response": [1]}', "response"),
        (BINARY, '{"step": 1, "response": {"a": 1}}', "response"),
        (BINARY, '{"step": 1, "response": 1, "levl": 5}', "levl"),
        (BINARY, '{"step": 1, "response": 1, "level": true}', "level"),
        (BINARY, '{"step": 1, "response": 1, "level": 50}', "level"),
        (BINARY, '{"step": 1, "response": 1, "note": "a\\u0000b"}', "note"),
        (BINARY, '{"step": 1, "response": 1, "note": "\\ud800"}', "note"),
        (BINARY, '{"step": 1, "response": 1, "observed_at": "2030-01-31T09:30"}', "observed_at"),
        (BINARY, '{"step": 1, "response": 1, "observed_at": 1900000000}', "observed_at"),
        (BINARY, '{"step": 1, "response": 1, "observed_at": "0001-01-01T00:00+01"}', "observed_at"),
        (BINARY, '{"step": 1, "void": true}', "reason"),
        (BINARY, '{"step": 1, "void": true, "reason": "x", "response": 1}', "response"),
        (BINARY, '{"step": 1, "void": "yes", "reason": "x"}', "void"),
        (CONTINUOUS, '{"step": 1, "response": true}', "response"),
        (CONTINUOUS, '{"step": 1, "response": NaN}', "response"),
        (CONTINUOUS, '{"step": 1, "response": -Infinity}', "response"),
        (CONTINUOUS, '{"step": 1, "response": 1e999}', "response"),
        (CONTINUOUS, '{"step": 1, "response": 1e308}', "response"),
    ],
)
def test_invalid_observation_returns_field_error_and_is_not_stored(api, design, body, field):
    trial = api.create_trial(design)

    assert_problem(api.post(f"{trial}/observations", body), 400, field)
    assert not Observation.objects.exists()


def test_out_of_bounds_level_is_accepted_with_reason(api):
    result = post_observation(
        api, api.create_trial(), step=1, response=1, level=50, reason="Wrong vial"
    ).json()

    assert result["level"] == 50
    assert 0 <= result["next_level"] <= 10


def test_log_scale_rejects_negative_level(api):
    trial = api.create_trial(min_level=0.1, scale="log")
    response = post_observation(api, trial, step=1, response=0, level=-1, reason="Typo")

    assert "log scale" in assert_problem(response, 400, "level")["detail"]


def test_log_scale_records_level_zero_as_control(api):
    trial = api.create_trial(min_level=0.1, scale="log")
    result = api.post_json(f"{trial}/observations", step=1, response=0, level=0)

    assert (result["level"], result["advised_level"], result["next_level"]) == (0, 1, 1)


def test_method_updates_from_applied_level(api):
    trial = api.create_trial(CONTINUOUS, start=11.875, method=CLASSIC)

    result = post_observation(api, trial, step=1, response=1, level=11.88).json()

    assert (result["advised_level"], result["level"]) == (11.875, 11.88)
    assert result["next_level"] == pytest.approx(10.88)


def test_void_step_keeps_level_and_gain(api):
    trial = api.create_trial(CONTINUOUS, start=0, method=CLASSIC)
    api.submit_responses(trial, -4)

    void = post_observation(api, trial, step=2, void=True, reason="misfire").json()
    [after] = api.submit_responses(trial, 2)

    assert void == void | {"void": True, "response": None, "next_step": 3, "next_level": 4}
    assert after["next_level"] == 4 - 2 / 2
    assert api.get(trial).json()["observations"] == 2


def test_rounded_levels_have_no_floating_point_error(api):
    rising, falling = (
        api.create_trial(min_level=0.8, max_level=1.0, resolution=0.1) for _ in range(2)
    )

    results = api.submit_responses(rising, *[0] * 4) + api.submit_responses(falling, *[1] * 4)

    assert {repr(result["level"]) for result in results} == {"0.8", "0.9", "1.0"}


def test_responses_at_min_level_warn_and_give_no_estimate(api):
    last = api.submit_responses(api.create_trial(start=0), *[1] * 10)[-1]

    assert "root_below_range" in [warning["code"] for warning in last["warnings"]]
    assert last["estimate"]["value"] is None


def test_trial_finishes_at_stop_width(api):
    trial = api.create_trial(
        scenario={"curve": "probit", "midpoint": 4, "spread": 0.3}, stop_width=1
    )

    finished = api.post(f"{trial}/simulate", {"steps": 500}).json()

    assert finished["stop_reason"] == "stop_width"
    assert finished["estimate"]["upper"] - finished["estimate"]["lower"] <= 1


@pytest.mark.parametrize("body", [{"response": 1}, {"void": True, "reason": "misfire"}])
def test_trial_finishes_at_max_steps(api, body):
    trial = api.create_trial()
    Trial.objects.update(last_step=MAX_STEPS - 1)

    assert post_observation(api, trial, step=MAX_STEPS, **body).status_code == 201
    assert api.get(trial).json()["stop_reason"] == "max_steps"
    assert_problem(post_observation(api, trial, step=MAX_STEPS + 1, **body), 409)


@pytest.mark.parametrize("method", [{"name": "adaptive"}, {"name": "up_and_down", "step": 1}])
def test_preview_predicts_advice_without_changing_trial(api, method):
    trial = api.create_trial(target=0.8, method=method)

    for response in (1, 0, 1, 1, 1, 0, 1, 1):
        before = api.get(trial).json()
        preview = api.get(f"{trial}/preview", response=response).json()
        assert api.get(trial).json() == before
        [result] = api.submit_responses(trial, response)
        assert result == result | preview


@pytest.mark.parametrize("query", [{}, {"response": "2"}, {"response": "nan"}, {"response": "x"}])
def test_preview_rejects_invalid_response(api, query):
    assert_problem(api.get(f"{api.create_trial()}/preview", **query), 400, "response")
