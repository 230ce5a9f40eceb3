"""Advice that changes with the pending subjects' follow-up, and so with no event."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.client import ApiClient, assert_problem
from trials.models import Role

TITE_BOIN = {
    "response": "binary",
    "target": 0.3,
    "levels": [10, 20, 40, 80],
    "max_observations": 30,
    "follow_up_days": 28,
    "cohort_size": 5,
    "method": {"name": "boin"},
}


@pytest.fixture
def trial(api, monkeypatch):
    """Step 5 is pending at 10, after 1 toxicity in 4. Its follow-up raises the advice to 20."""
    trial = api.create_trial(TITE_BOIN)
    api.assign_steps(trial, 5)
    assert api.submit_batch(trial, {1: 1, 2: 0, 3: 0, 4: 0})["next_level"] == 10
    later = timezone.now() + timedelta(days=27)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert api.get_json(trial)["next_level"] == 20
    return trial


def test_late_toxicity_requires_level_even_if_stored_advice_is_unchanged(api, trial):
    nurse = ApiClient.with_role(Role.OPERATOR)
    assert nurse.submit_batch(trial, {5: 1})["next_level"] != 20

    response = api.post(f"{trial}/observations", {"step": 6, "response": 0})

    assert assert_problem(response, 409)["code"] == "level_confirmation_required"


def test_conflict_has_current_next_level(api, trial):
    response = api.post(f"{trial}/observations", {"step": 6, "response": 0})

    assert assert_problem(response, 409)["next_level"] == 20


def test_correction_response_has_current_next_level(api, trial):
    result = api.post_json(f"{trial}/observations/2/corrections", note="Fasted", reason="Chart")

    assert result["next_level"] == 20
