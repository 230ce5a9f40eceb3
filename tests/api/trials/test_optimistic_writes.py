"""Assignments and batches run the engine without a lock, and store nothing until it is done."""

import pytest

from tests.support.client import CONTINUOUS, assert_problem
from tests.support.database import run_concurrently
from trials.models import Observation, Trial
from trials.services.trials import assignments, observations
from trials.services.trials.verification import find_discrepancies


def inject_before_first_call(monkeypatch, module, function_name, concurrent_request):
    """`concurrent_request` runs in another thread, so it would time out on a held lock."""

    def call_after_request(*args, **kwargs):
        monkeypatch.undo()
        run_concurrently(concurrent_request)
        return getattr(module, function_name)(*args, **kwargs)

    monkeypatch.setattr(module, function_name, call_after_request)


def post_batch(api, trial, *rows):
    numbered_rows = [{"step": step, "response": 0, **row} for step, row in enumerate(rows, 1)]
    return api.post(f"{trial}/observations/batch", {"observations": numbered_rows})


@pytest.mark.django_db(transaction=True)
def test_batch_of_new_steps_is_recomputed_after_concurrent_step(api, monkeypatch):
    trial = api.create_trial()
    first_step = {"step": 1, "response": 0, "level": 5}
    inject_before_first_call(
        monkeypatch,
        observations,
        "apply_results",
        lambda: api.post_json(f"{trial}/observations", **first_step),
    )

    assert post_batch(api, trial, *[{"level": 5}] * 3).status_code == 201
    assert [row["step"] for row in api.list_results(f"{trial}/observations")] == [1, 2, 3]
    assert not list(find_discrepancies(Trial.objects.get()))


@pytest.mark.django_db(transaction=True)
def test_assignment_conflicts_with_concurrent_step(api, monkeypatch):
    trial = api.create_trial()
    inject_before_first_call(
        monkeypatch, assignments, "apply_advice", lambda: api.submit_responses(trial, 1)
    )

    problem = assert_problem(api.post(f"{trial}/assignments", {"step": 1, "count": 3}), 409)
    assert problem["code"] == "step_already_assigned"
    assert api.list_results(f"{trial}/assignments") == []


def test_batch_of_new_steps_warns_of_subject_repeated_within_it(api):
    rows = [{"level": 5, "subject": subject} for subject in "aba"]
    warnings = post_batch(api, api.create_trial(), *rows).json()["warnings"]

    assert "Subject a is also recorded at step 1." in [row["message"] for row in warnings]


def test_batch_stores_values_exactly(api):
    trial = api.create_trial(CONTINUOUS)
    responses = [0.1 + 0.2, 5e-324, -1.2345678901234567e20]
    text = {"note": 'µ "%s" \\n \N{MOUSE}', "data": {"null": "null", "é": "{}"}}
    rows = [
        {"step": step, "response": response, "observed_at": "2026-01-02T03:04:05.678901Z", **text}
        for step, response in enumerate(responses, 1)
    ]
    api.assign_steps(trial, len(rows))
    api.post_json(f"{trial}/observations/batch", observations=rows)

    stored_rows = api.list_results(f"{trial}/observations")
    assert [{name: row[name] for name in rows[0]} for row in stored_rows] == rows
    assert Observation.objects.filter(by_level__isnull=True).count() == len(rows)
