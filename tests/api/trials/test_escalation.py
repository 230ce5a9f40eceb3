"""Dose escalation through REST: safety rules, the selection and the safety stop."""

import pytest

from tests.support.client import ApiClient, assert_problem
from trials.models import Role, Trial
from trials.services.trials.verification import find_discrepancies

ESCALATION = {
    "response": "binary",
    "target": 0.3,
    "levels": [10, 20, 40, 80, 160],
    "start": 10,
    "cohort_size": 3,
    "max_observations": 30,
}
each_method = pytest.mark.parametrize(
    "method", [{"name": name} for name in ("adaptive", "boin", "crm", "three_plus_three")], ids=str
)


def submit_cohorts(api, trial, cohorts):
    """Submit responses such as "000 010", and return the last step's response."""
    return api.submit_responses(trial, *map(int, cohorts.replace(" ", "")))[-1]


def submit_at_level(api, trial, level, response, **fields):
    step = api.get_json(trial)["next_step"]
    body = {"step": step, "level": level, "response": response, **fields}
    return api.post(f"{trial}/observations", body)


def correct_response(api, trial, step, response):
    path = f"{trial}/observations/{step}/corrections"
    return api.post_json(path, response=response, reason="Adjudicated")


def assert_verifies(trial):
    assert find_discrepancies(Trial.objects.get(id=trial.split("/")[2])) == []


@each_method
def test_trial_stops_without_selection_if_lowest_dose_is_toxic(api, method):
    trial = api.create_trial(ESCALATION, method=method)

    step = submit_cohorts(api, trial, "111")

    for body in (step, api.get_json(trial), api.get_json(f"{trial}/export.json")["trial"]):
        assert (body["status"], body["stop_reason"]) == ("finished", "all_levels_too_toxic")
        assert (body["next_level"], body["selected_level"]) == (None, None)
        assert all(dose["eliminated"] for dose in body["by_level"])
    assert_verifies(trial)


@each_method
def test_trial_does_not_skip_dose_that_max_increase_allows(api, method):
    levels = [100, 125, 150, 175, 200, 250, 300]
    trial = api.create_trial(ESCALATION, levels=levels, start=100, max_increase=200, method=method)

    assert submit_cohorts(api, trial, "000")["next_level"] == 125


@pytest.mark.parametrize("name", ["adaptive", "boin", "crm"])
def test_next_dose_is_independent_of_order_within_cohorts(api, name):
    first, second = (
        submit_cohorts(api, api.create_trial(ESCALATION, method={"name": name}), cohorts)
        for cohorts in ("000 100 110 000", "000 001 011 000")
    )

    assert first["next_level"] == second["next_level"]
    assert first["by_level"] == second["by_level"]


@each_method
def test_backfill_is_counted_without_moving_trial(api, method):
    trial = api.create_trial(ESCALATION, method=method)
    assert submit_cohorts(api, trial, "000 000 000")["next_level"] == 80

    step = submit_at_level(api, trial, 20, 0).json()

    assert step["next_level"] == 80
    assert step["by_level"][1]["observations"] == 4


def test_estimate_has_no_closed_interval_without_toxicity(api):
    estimate = submit_cohorts(api, api.create_trial(ESCALATION), "000 000 000")["estimate"]

    assert estimate["upper"] is None


def test_finished_trial_selects_dose_and_reports_rates(api):
    trial = api.create_trial(ESCALATION, method={"name": "three_plus_three"})

    step = submit_cohorts(api, trial, "000 010 000 110")

    assert (step["stop_reason"], step["selected_level"]) == ("mtd_selected", 20)
    assert step["by_level"][1] == pytest.approx(
        {
            **{"level": 20, "observations": 6, "responses": 1, "eliminated": False},
            **{"rate": 1 / 6, "lower": 0.004211, "upper": 0.641235},
        },
        abs=1e-6,
    )
    assert step["by_level"][4]["rate"] is None


def test_retry_returns_original_selection_and_rates(api):
    trial = api.create_trial(ESCALATION)
    original = submit_cohorts(api, trial, "000")
    submit_cohorts(api, trial, "111")

    assert api.post_json(f"{trial}/observations", step=3, response=0) == original


def test_root_objective_has_no_selection_or_safety_stop(api):
    step = submit_cohorts(api, api.create_trial(ESCALATION, objective="root"), "111")

    assert (step["status"], step["selected_level"], step["by_level"]) == ("active", None, None)


@pytest.mark.parametrize("level", [20, 30, 160])
def test_observation_at_eliminated_dose_requires_reason(api, level):
    trial = api.create_trial(ESCALATION)
    submit_cohorts(api, trial, "000 111")

    problem = assert_problem(submit_at_level(api, trial, level, 0), 400, "reason")
    accepted = submit_at_level(api, trial, level, 0, reason="Dosed before the review")

    assert problem["errors"][0]["code"] == "level_eliminated"
    assert (accepted.status_code, accepted.json()["next_level"]) == (201, 10)


def test_safety_stop_survives_corrections_until_investigator_resumes(api):
    trial = api.create_trial(ESCALATION)
    submit_cohorts(api, trial, "111")

    for step in (1, 2, 3):
        corrected = correct_response(api, trial, step, 0)
        assert corrected["stop_reason"] == "all_levels_too_toxic"
        assert corrected["selected_level"] is corrected["estimate"]["value"] is None
    assert_verifies(trial)
    assert_problem(api.post(f"{trial}/resume"), 400, "reason")
    assert_problem(ApiClient.with_role(Role.OPERATOR).post(f"{trial}/resume", {"reason": "X"}), 403)
    api.post_json(f"{trial}/resume", reason="Safety committee")

    resumed, entry = api.get_json(trial), api.list_results(f"{trial}/audit")[-1]
    assert (resumed["status"], resumed["next_level"], resumed["selected_level"]) == (
        "active",
        20,
        10,
    )
    assert (entry["action"], entry["reason"]) == ("trial.resume", "Safety committee")
    assert entry["before"]["stop_reason"] == "all_levels_too_toxic"
    assert_verifies(trial)


def test_resume_admits_one_patient_while_lowest_dose_is_eliminated(api):
    trial = api.create_trial(ESCALATION)
    submit_cohorts(api, trial, "111")

    assert api.post_json(f"{trial}/resume", reason="Already dosed")["next_level"] == 10
    assert submit_cohorts(api, trial, "1")["stop_reason"] == "all_levels_too_toxic"
    assert_verifies(trial)


def test_resume_rejects_locked_safety_stop(api):
    trial = api.create_trial(ESCALATION)
    submit_cohorts(api, trial, "111")
    api.post_json(f"{trial}/lock")

    assert (
        assert_problem(api.post(f"{trial}/resume", {"reason": "X"}), 409)["code"] == "trial_locked"
    )


def test_simulated_trial_never_treats_eliminated_dose(api):
    scenario = {"curve": "table", "levels": ESCALATION["levels"], "means": [0, 0, 1, 1, 1]}
    trial = api.create_trial(ESCALATION, scenario=scenario, target=0.25)

    api.post_json(f"{trial}/simulate", steps=30)

    result = api.get_json(trial)
    assert [dose["observations"] for dose in result["by_level"]][2:] == [3, 0, 0]
    assert result["selected_level"] == 20


@pytest.mark.parametrize(("objective", "status"), [("mtd", "finished"), ("root", "active")])
def test_import_of_export_applies_objective_of_new_trial(api, objective, status):
    source, copy = api.create_trial(ESCALATION), api.create_trial(ESCALATION, objective=objective)
    submit_cohorts(api, source, "111")

    api.post(f"{copy}/import", api.get(f"{source}/export.csv").content, "text/csv")

    assert (api.get_json(copy)["status"], api.get_json(copy)["observations"]) == (status, 3)
    assert_verifies(copy)
