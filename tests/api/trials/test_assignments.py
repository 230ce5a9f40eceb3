"""Assignments, and their results singly or in a batch."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from tests.support.client import CONTINUOUS, ApiClient, assert_problem
from tests.support.database import disable_triggers
from trials.engine import Experiment
from trials.models import Assignment, Observation, Role, Trial
from trials.services.trials import capacity, recording
from trials.services.trials.verification import find_discrepancies

BOIN = {"response": "binary", "target": 0.3, "levels": [1, 2, 3, 4], "cohort_size": 3}
BOIN |= {"method": {"name": "boin"}}


def assert_conflict(response, code):
    problem = assert_problem(response, 409)
    assert problem["code"] == code
    return problem


def post_result(api, trial, step, **body):
    return api.post(f"{trial}/observations", {"step": step, **body})


def post_batch(api, trial, *rows):
    return api.post(f"{trial}/observations/batch", {"observations": rows})


def list_pending_steps(api, trial):
    return [row["step"] for row in api.list_results(f"{trial}/assignments", status="pending")]


def test_assignment_retry_returns_same_levels_after_later_events(api):
    trial, body = api.create_trial(), {"step": 1, "count": 3, "subjects": ["a", "b", "c"]}
    first = api.post(f"{trial}/assignments", body)
    api.submit_batch(trial, {2: 1})
    api.assign_steps(trial, 2)

    retry = api.post(f"{trial}/assignments", body)

    assert (first.status_code, retry.status_code) == (201, 200)
    assert retry.json() == first.json()
    assert list_pending_steps(api, trial) == [1, 3, 4, 5]
    assert [row["step"] for row in api.list_results(f"{trial}/assignments", status="recorded")] == [
        2
    ]
    assert api.get_json(trial).items() >= {"pending": 4, "next_step": 6, "observations": 1}.items()


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"step": 1, "count": 2}, "step_already_assigned"),
        ({"step": 1, "count": 4}, "step_already_assigned"),
        ({"step": 2, "count": 2}, "step_already_assigned"),
        ({"step": 1, "count": 3, "subjects": ["a", "b", "c"]}, "step_already_assigned"),
        ({"step": 6}, "step_out_of_order"),
    ],
)
def test_assignment_rejects_request_that_is_not_a_retry(api, body, code):
    trial = api.create_trial()
    api.assign_steps(trial, 3)
    api.assign_steps(trial, 1)

    assert assert_conflict(api.post(f"{trial}/assignments", body), code)["next_step"] == 5


@pytest.mark.parametrize(
    "body",
    [
        {"count": 0},
        {"count": 1537},
        {"count": 2, "subjects": ["a"]},
        {"assigned_at": "2999-01-01T00:00:00Z"},
    ],
)
def test_assignment_rejects_invalid_request(api, body):
    assert_problem(api.post(f"{api.create_trial()}/assignments", {"step": 1, **body}), 400)
    assert not Assignment.objects.exists()


def test_viewer_cannot_assign_or_submit_batch(api):
    trial, viewer = api.create_trial(), ApiClient.with_role(Role.VIEWER)

    assert_problem(viewer.post(f"{trial}/assignments", {"step": 1}), 403)
    assert_problem(post_batch(viewer, trial, {"step": 1, "response": 1}), 403)


def test_simulated_trial_rejects_assignment(api):
    trial = api.create_trial(scenario={"curve": "logistic", "midpoint": 5, "spread": 1})

    assert_conflict(api.post(f"{trial}/assignments", {"step": 1}), "trial_simulated")


def test_result_inherits_subject_and_data_of_assignment(api):
    trial = api.create_trial()
    api.assign_steps(trial, 2, subjects=["a", "b"], data=[{"well": "A1"}, {"well": "A2"}])

    assert_problem(post_result(api, trial, 2, response=1, subject="a"), 400, "subject")
    codes = [post_result(api, trial, 2, response=1, data={"lot": "7"}).status_code for _ in "12"]

    [row] = api.list_results(f"{trial}/observations")
    assert codes == [201, 200]
    assert (row["subject"], row["data"]) == ("b", {"well": "A2", "lot": "7"})


def test_batch_retry_returns_original_response(api):
    trial, rows = api.create_trial(), [{"step": step, "response": step % 2} for step in (3, 1)]
    api.assign_steps(trial, 4)
    first = post_batch(api, trial, *rows)
    api.submit_batch(trial, {2: 0, 4: 1})

    retry = post_batch(api, trial, *rows)

    assert (first.status_code, retry.status_code) == (201, 200)
    assert retry.json() == first.json()
    assert [row["step"] for row in first.json()["observations"]] == [1, 3]
    assert (first.json()["pending"], first.json()["next_step"]) == (2, 5)


@pytest.mark.parametrize(
    ("row", "status"),
    [
        ({"step": 3, "response": 2}, 400),
        ({"step": 2, "response": 1}, 400),
        ({"step": 3, "response": 1, "level": 99}, 400),
        ({"step": 1, "response": 0}, 409),
        ({"step": 5, "response": 1, "level": 5}, 409),
    ],
)
def test_batch_with_one_bad_row_stores_nothing(api, row, status):
    trial = api.create_trial()
    api.assign_steps(trial, 3)
    api.submit_batch(trial, {1: 1})

    problem = assert_problem(post_batch(api, trial, {"step": 2, "response": 1}, row), status)

    assert problem["step"] == row["step"]
    assert all(error["field"].startswith("observations.1.") for error in problem["errors"])
    assert list_pending_steps(api, trial) == [2, 3]


def test_failure_during_batch_insert_stores_nothing(api):
    trial = api.create_trial()
    api.assign_steps(trial, 3)
    before = api.get_json(f"{trial}/export.json")

    failure = patch.object(recording.statements, "insert_all", side_effect=RuntimeError)
    with failure, pytest.raises(RuntimeError):
        api.submit_batch(trial, {1: 0, 2: 1, 3: 1})

    assert api.get_json(f"{trial}/export.json") == before


def test_batch_of_new_steps_needs_levels_once_advice_moves(api):
    trial, rows = api.create_trial(BOIN), [{"step": step, "response": 0} for step in range(1, 5)]

    assert_conflict(post_batch(api, trial, *rows), "level_confirmation_required")
    assert post_batch(api, trial, *rows[:3], rows[3] | {"level": 2}).status_code == 201
    assert [row["level"] for row in api.list_results(f"{trial}/observations")] == [1, 1, 1, 2]


def test_late_result_from_other_client_requires_level_of_next_step(api):
    trial, reader = api.create_trial(CONTINUOUS), ApiClient.with_role(Role.OPERATOR)
    api.assign_steps(trial)
    reader.submit_batch(trial, {1: 30})

    assert_conflict(post_result(api, trial, 2, response=1), "level_confirmation_required")
    assert post_result(reader, trial, 2, response=1).status_code == 201


def test_sequential_method_waits_until_cohort_has_results(api):
    trial = api.create_trial(BOIN)
    request = api.post(f"{trial}/assignments", {"step": 1, "count": 4})
    assert assert_conflict(request, "awaiting_results")["available"] == 3
    api.assign_steps(trial, 3)

    assert api.get_json(trial).items() >= {"status": "active", "next_level": None}.items()
    for response in (
        api.post(f"{trial}/assignments", {"step": 4}),
        post_result(api, trial, 4, response=0),
        api.get(f"{trial}/preview", response=0),
    ):
        assert assert_conflict(response, "awaiting_results")["wait_reason"] == "cohort_pending"
    assert post_result(api, trial, 2, void=True, reason="Withdrew").json()["next_level"] == 1
    api.assign_steps(trial)
    assert api.submit_batch(trial, {4: 0, 3: 0, 1: 0})["next_level"] == 2


def test_max_observations_counts_pending_steps(api):
    trial = api.create_trial(max_observations=3)
    api.assign_steps(trial, 3)

    problem = assert_conflict(api.post(f"{trial}/assignments", {"step": 4}), "awaiting_results")
    post_result(api, trial, 1, void=True, reason="Empty well")
    api.assign_steps(trial)

    assert problem["wait_reason"] == "max_observations"
    assert api.submit_batch(trial, {2: 0, 3: 1})["status"] == "active"
    assert api.submit_batch(trial, {4: 1})["stop_reason"] == "max_observations"


def test_stop_width_waits_for_pending_steps_before_finishing(api):
    trial = api.create_trial(CONTINUOUS, stop_width=50)
    api.assign_steps(trial)
    for _ in range(60):
        if (advice := api.get_json(trial))["next_level"] is None:
            break
        level, step = advice["next_level"], advice["next_step"]
        post_result(api, trial, step, response=level - 3 + step % 3 / 10)

    problem = api.post(f"{trial}/assignments", {"step": advice["next_step"]})
    assert assert_conflict(problem, "awaiting_results")["wait_reason"] == "stopping_rule"
    assert (
        post_result(api, trial, 1, void=True, reason="Lost").json()["stop_reason"] == "stop_width"
    )


@pytest.mark.parametrize(
    ("verb", "status"), [("pause", "paused"), ("archive", "paused"), ("finish", "finished")]
)
def test_inactive_trial_takes_pending_result_but_no_assignment(api, verb, status):
    trial = api.create_trial(BOIN)
    api.assign_steps(trial, 2)
    api.post_json(f"{trial}/{verb}", reason="Review")

    assert_conflict(api.post(f"{trial}/assignments", {"step": 3}), f"trial_{status}")
    result = post_result(api, trial, 2, response=1)

    assert result.status_code == 201
    assert result.json().items() >= {"status": status, "pending": 1}.items()
    assert result.json()["by_level"][0]["responses"] == 1
    assert find_discrepancies(Trial.objects.get()) == []


def test_lock_rejects_trial_with_pending_step(api):
    trial = api.create_trial()
    api.assign_steps(trial)
    api.post_json(f"{trial}/finish", reason="Done")

    assert_conflict(api.post(f"{trial}/lock"), "steps_pending")


def test_lifted_safety_stop_admits_one_assignment(api):
    trial = api.create_trial(BOIN)
    api.assign_steps(trial, 3)
    assert api.submit_batch(trial, {1: 1, 2: 1, 3: 1})["stop_reason"] == "all_levels_too_toxic"
    api.post_json(f"{trial}/resume", reason="Unrelated to the drug")

    assert_conflict(api.post(f"{trial}/assignments", {"step": 4, "count": 2}), "awaiting_results")
    api.assign_steps(trial)
    assert api.get_json(trial).items() >= {"status": "active", "next_level": None}.items()
    assert api.submit_batch(trial, {4: 1})["stop_reason"] == "all_levels_too_toxic"
    assert find_discrepancies(Trial.objects.get()) == []


@pytest.mark.parametrize("last_step", [1, 3, 4])
def test_safety_stop_with_follow_up_is_independent_of_result_order(api, last_step):
    trial, responses = api.create_trial(BOIN, follow_up_days=28), {1: 1, 2: 1, 3: 0, 4: 1}
    api.assign_steps(trial, 3)
    api.submit_batch(trial, {2: 1})
    api.submit_batch(trial, {step: responses[step] for step in (1, 3) if step != last_step})
    api.assign_steps(trial)
    api.submit_batch(trial, {step: responses[step] for step in responses if step != last_step})

    result = api.submit_batch(trial, {last_step: responses[last_step]})

    assert (result["stop_reason"], result["pending"]) == ("all_levels_too_toxic", 0)
    assert find_discrepancies(Trial.objects.get()) == []


def test_next_level_moves_with_follow_up_time(api):
    trial, now = api.create_trial(BOIN, follow_up_days=28), timezone.now()
    api.submit_responses(trial, 0, 0, 0)
    api.assign_steps(trial, 3, assigned_at=(now - timedelta(days=7)).isoformat())
    assert api.submit_batch(trial, {4: 1, 5: 0})["next_level"] == 1

    with patch.object(timezone, "now", return_value=now + timedelta(days=19)):
        assert api.get_json(trial)["next_level"] == 2
        assert api.assign_steps(trial)[0]["level"] == 2

    assert find_discrepancies(Trial.objects.get()) == []


def test_follow_up_trial_requires_level_of_one_call_step(api):
    trial = api.create_trial(BOIN, follow_up_days=28)
    api.assign_steps(trial, assigned_at=(timezone.now() - timedelta(days=9)).isoformat())

    assert_conflict(post_result(api, trial, 2, response=0), "level_confirmation_required")
    assert post_result(api, trial, 2, response=0, level=1).status_code == 201


def test_forgotten_pending_step_blocks_steps_beyond_span(api, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_PENDING_SPAN", 3)
    trial = api.create_trial()
    api.assign_steps(trial, 3)

    assert_conflict(api.post(f"{trial}/assignments", {"step": 4}), "pending_step_too_old")
    api.submit_batch(trial, {1: 0})
    assert api.post(f"{trial}/assignments", {"step": 4}).status_code == 201


def test_late_result_replays_only_steps_from_first_pending(api):
    trial = api.create_trial()
    api.post(f"{trial}/import", "level,response\n" + "4,0\n6,1\n" * 100, "text/csv")
    api.assign_steps(trial, 4)
    api.submit_batch(trial, {203: 0, 204: 1})
    tell_history = Experiment.tell_history

    with patch.object(Experiment, "tell_history", autospec=True, side_effect=tell_history) as tell:
        api.submit_batch(trial, {202: 1})

    assert [step for call in tell.call_args_list for step in call.args[3]] == [202, 203, 204]


def test_late_result_replays_history_if_cached_prefix_is_incompatible(api):
    trial = api.create_trial()
    api.submit_responses(trial, 0, 1)
    api.assign_steps(trial, 3)
    api.submit_batch(trial, {5: 1})
    Trial.objects.update(state_version=0)

    api.submit_batch(trial, {4: 0})

    assert api.get_json(trial)["observations"] == 4
    assert find_discrepancies(Trial.objects.get()) == []


def test_preview_of_pending_step_matches_its_result(api):
    trial = api.create_trial(CONTINUOUS)
    api.assign_steps(trial, 3)
    api.submit_batch(trial, {3: 12})

    preview = api.get_json(f"{trial}/preview", step=1, response=-4)

    assert preview.items() <= api.submit_batch(trial, {1: -4}).items()
    assert_conflict(api.get(f"{trial}/preview", step=1, response=0), "step_out_of_order")


def test_pathways_include_pending_cohort(api):
    trial = api.create_trial(BOIN)
    expected = api.get_json(f"{trial}/pathways")
    api.assign_steps(trial, 3)
    assert api.get_json(f"{trial}/pathways") == expected

    plate_trial = api.create_trial()
    api.assign_steps(plate_trial, 3)
    assert_conflict(api.get(f"{plate_trial}/pathways"), "pathways_unavailable")


def test_correction_rejects_pending_step(api):
    trial = api.create_trial()
    api.assign_steps(trial)

    response = api.post(f"{trial}/observations/1/corrections", {"response": 1, "reason": "Typo"})

    assert_conflict(response, "step_pending")


def test_exports_with_pending_steps_are_complete_and_importable(api):
    trial, copy = api.create_trial(CONTINUOUS), api.create_trial(CONTINUOUS)
    levels = {row["step"]: row["level"] for row in api.assign_steps(trial, 12)}
    api.submit_batch(trial, {step: levels[step] + step % 3 for step in levels if step % 5})

    export = api.get_json(f"{trial}/export.json")
    imported = api.post(f"{copy}/import", api.get(f"{trial}/export.csv").content, "text/csv").json()

    assert [row["step"] for row in export["assignments"] if row["status"] == "pending"] == [5, 10]
    assert [(row["action"], row["target"]) for row in export["audit"][1:]] == [
        ("assignment.create", "steps 1 to 12"),
        ("observation.record", "steps 1 to 12"),
    ]
    assert (imported["imported"], imported["estimate"]) == (10, export["trial"]["estimate"])


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (lambda: Assignment.objects.filter(step=4).update(level=9.5), "step 4 was assigned 9.5"),
        (lambda: Assignment.objects.filter(step=4).delete(), "should have observations 1 to 5"),
        (lambda: Observation.objects.filter(step=3).delete(), "should have 3 pending steps"),
        (lambda: Observation.objects.filter(step=3).update(advised_level=9.5), "but assigned"),
        (lambda: Trial.objects.update(prefix_state=Trial.objects.get().state), "stored state"),
    ],
)
def test_verify_detects_altered_record(api, alter, message):
    trial = api.create_trial()
    api.assign_steps(trial, 3)
    api.submit_batch(trial, {1: 0, 3: 1})
    api.assign_steps(trial, 2)

    with disable_triggers():
        alter()

    assert message in "; ".join(find_discrepancies(Trial.objects.get()))
