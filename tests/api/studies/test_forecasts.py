from datetime import datetime
from unittest.mock import Mock

import pytest

from tests.services.jobs import run_jobs_until_idle
from tests.support.client import ApiClient, assert_problem
from trials.engine import STATE_FORMAT_VERSION
from trials.models import Forecast, Role, Trial
from trials.services.jobs import leases
from trials.services.studies import forecasts
from trials.services.studies.schedules import run_due_schedules

STOPPING_RULES = {"stop_width": 1, "max_observations": 30}


@pytest.fixture(autouse=True)
def _reduce_forecast_size(monkeypatch):
    monkeypatch.setattr("trials.engine.simulation.forecast.run.RUN_COUNT", 50)
    monkeypatch.setattr("trials.engine.simulation.forecast.run.MIN_HORIZON", 40)


@pytest.fixture
def trial(api):
    path = api.create_trial(**STOPPING_RULES)
    api.submit_responses(path, 1, 0, 0, 1, 1, 0, 0, 1)
    return path


def request_forecast(api, trial):
    response = api.post(f"{trial}/forecasts")
    assert response.status_code == 202, response.content
    return f"/forecasts/{response.json()['id']}"


def test_forecast_is_stored_without_changing_trial(api, trial):
    api.post(f"{trial}/observations", {"step": 9, "void": True, "reason": "Misfire"})
    before, forecast = api.get(trial).json(), request_forecast(api, trial)
    assert api.get(forecast).json()["status"] == "queued"
    run_jobs_until_idle()
    [stored] = api.list_results(f"{trial}/forecasts")
    assert (stored["status"], stored["step"]) == ("succeeded", 9)
    assert stored["outlook"]["observations"] == 8
    assert 0 < stored["outlook"]["chance"] < 1
    assert api.get(trial).json() == before


def test_forecast_request_reuses_forecast_until_trial_changes(api, trial):
    first = request_forecast(api, trial)
    assert request_forecast(api, trial) == first
    run_jobs_until_idle()
    assert request_forecast(api, trial) == first
    api.post(f"{trial}/observations/8/corrections", {"response": 0, "reason": "Wrong button"})
    assert request_forecast(api, trial) != first


def test_sliced_forecast_uses_initial_trial_state(api, trial, monkeypatch):
    request_forecast(api, trial)
    run_jobs_until_idle()
    unsliced_outlook = Forecast.objects.get().outlook
    Forecast.objects.all().delete()

    monkeypatch.setattr(leases, "SLICE_SECONDS", 0)
    forecast = request_forecast(api, trial)
    forecasts.run_next_forecast()
    assert api.get(forecast).json()["status"] == "running"
    api.submit_responses(trial, 1)
    run_jobs_until_idle()
    assert api.get(forecast).json().items() >= {"step": 8, "outlook": unsliced_outlook}.items()


def test_state_format_change_restarts_forecast_from_current_trial(api, trial, monkeypatch):
    monkeypatch.setattr(leases, "SLICE_SECONDS", 0)
    forecast = request_forecast(api, trial)
    forecasts.run_next_forecast()
    assert Forecast.objects.get().serialized_state

    monkeypatch.setattr("trials.engine.experiment.STATE_FORMAT_VERSION", STATE_FORMAT_VERSION + 1)
    api.submit_responses(trial, 1)
    run_jobs_until_idle()

    record = api.get(forecast).json()
    assert (record["status"], record["step"], record["outlook"]["observations"]) == (
        "succeeded",
        9,
        9,
    )


def test_ineligible_trial_returns_conflict_with_reason(api, trial):
    assert (
        "observations"
        in assert_problem(api.post(f"{api.create_trial(**STOPPING_RULES)}/forecasts"), 409)[
            "detail"
        ]
    )
    forecast = request_forecast(api, trial)
    api.post(f"{trial}/finish", {"reason": "Out of parts"})
    run_jobs_until_idle()
    assert api.get(forecast).json()["status"] == "cancelled"
    assert "finished" in assert_problem(api.post(f"{trial}/forecasts"), 409)["detail"]


def test_forecast_fails_after_repeated_exceptions(api, trial, monkeypatch):
    forecast = request_forecast(api, trial)
    monkeypatch.setattr(forecasts, "load_experiment", Mock(side_effect=ValueError("injected")))
    run_jobs_until_idle()
    failed = api.get(forecast).json()
    assert failed["status"] == "failed"
    assert "4 times in a row: ValueError" in failed["error"]
    assert request_forecast(api, trial) != forecast


def test_schedule_forecasts_changed_active_trials(api, trial):
    api.submit_responses(api.create_trial(), *[0, 1] * 4)  # has no stopping rule
    body = {"name": "Nightly", "cron": "0 3 * * *", "forecasts": True}
    schedule = api.post("/schedules", body).json()
    run_due_schedules(datetime.fromisoformat(schedule["next_run_at"]))
    run_jobs_until_idle()
    assert list(Forecast.objects.values_list("status", "step")) == [("succeeded", 8)]
    assert api.post("/forecasts").json() == {"queued": 0}
    api.submit_responses(trial, 1)
    assert api.post("/forecasts").json() == {"queued": 1}


def test_scoped_key_reads_only_own_forecasts(api, trial):
    forecast = request_forecast(api, trial)
    own, other = (
        ApiClient.with_role(Role.OPERATOR, trials=[path.split("/")[-1]])
        for path in (trial, api.create_trial())
    )
    for path in (forecast, f"{trial}/forecasts"):
        assert (own.get(path).status_code, other.get(path).status_code) == (200, 404)
    assert_problem(own.post(f"{trial}/forecasts"), 403)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("observations", {"step": 9, "response": 1}),
        ("observations/8/corrections", {"response": 0, "reason": "Wrong button"}),
    ],
)
def test_forecast_is_outdated_after_trial_changes(api, trial, path, body):
    forecast = request_forecast(api, trial)
    assert api.get_json(forecast)["outdated"] is False
    run_jobs_until_idle()
    assert api.get_json(forecast)["outdated"] is False
    api.post_json(f"{trial}/{path}", **body)
    assert api.get_json(forecast)["outdated"] is True


def test_target_width_gives_same_outlook_as_stop_width(api, monkeypatch):
    monkeypatch.setattr(leases, "SLICE_SECONDS", 0)
    outlooks = []
    for rule, options in [({"stop_width": 2}, {}), ({}, {"target_width": 2})]:
        trial = api.create_trial(**rule)
        Trial.objects.update(seed=1)
        api.submit_responses(trial, 1, 0, 0, 1, 1, 0, 0, 1)
        forecast = api.post_json(f"{trial}/forecasts", **options)
        run_jobs_until_idle()
        outlooks.append(api.get_json(f"/forecasts/{forecast['id']}")["outlook"])
    assert outlooks[0] == outlooks[1]
    assert outlooks[1]["needed"]["low"] > 0


def test_forecast_is_reused_only_for_same_target_width(api, trial):
    first = api.post_json(f"{trial}/forecasts", target_width=2)
    conflict = api.post(f"{trial}/forecasts", {"target_width": 3})
    assert (conflict.status_code, conflict.json()["code"]) == (409, "forecast_in_progress")
    run_jobs_until_idle()
    assert api.post_json(f"{trial}/forecasts", target_width=2)["id"] == first["id"]
    assert api.post_json(f"{trial}/forecasts", target_width=3)["id"] != first["id"]
