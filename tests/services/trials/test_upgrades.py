"""Trials whose rows are as 0.1.0 and the migrations left them."""

import pytest

from tests.support.database import disable_triggers
from trials.models import AuditEntry, Observation, Trial
from trials.services.trials.verification import find_discrepancies

ESCALATION = {
    "response": "binary",
    "target": 0.3,
    "levels": [100, 125, 150, 175, 200, 250, 300],
    "start": 100,
    "max_increase": 200,
    "cohort_size": 3,
    "max_observations": 3,
    "objective": "root",
}


def create_finished_trial(api, *responses):
    trial = api.create_trial(ESCALATION)
    api.submit_responses(trial, *responses)
    entry = AuditEntry.objects.get(action="trial.create")
    del entry.after["design"]["objective"]
    with disable_triggers():
        AuditEntry.objects.filter(id=entry.id).update(after=entry.after)
        Observation.objects.update(engine_version=1, stop_reason="", last_step=None)
    return trial


def test_retry_of_final_step_reports_finished_trial(api):
    trial = create_finished_trial(api, 0, 0, 0)

    result = api.post_json(f"{trial}/observations", step=3, response=0)

    assert (result["status"], result["next_step"], result["next_level"]) == ("finished", None, None)


@pytest.mark.parametrize(
    ("response", "path", "body", "expected"),
    [
        (0, "amendments", {"max_observations": 30}, (125, None)),
        (1, "amendments", {"max_observations": 30}, (None, "all_levels_too_toxic")),
        (0, "observations/1/corrections", {"void": True}, (100, None)),
    ],
)
def test_reopened_escalation_gets_safety_rules(api, response, path, body, expected):
    trial = create_finished_trial(api, *[response] * 3)

    result = api.post_json(f"{trial}/{path}", **body, reason="Reviewed")

    assert (result["next_level"], result["stop_reason"]) == expected
    assert api.get_json(trial)["design"]["objective"] == "mtd"
    assert api.list_results(f"{trial}/audit")[-1]["action"] == "trial.upgrade"
    assert find_discrepancies(Trial.objects.get()) == []


def test_reopened_trial_keeps_requested_root_objective(api):
    trial = api.create_trial(ESCALATION)
    api.submit_responses(trial, 0, 0, 0)

    result = api.post_json(f"{trial}/amendments", max_observations=30, reason="Reviewed")

    assert (result["status"], result["design"]["objective"]) == ("active", "root")
