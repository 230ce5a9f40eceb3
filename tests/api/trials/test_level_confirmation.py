"""Levels outside the bounds or the move limits, reported or corrected."""

import pytest

from tests.support.client import assert_problem


@pytest.fixture
def trial(api):
    """Step 1 was at 1, and step 2 is advised at 2."""
    trial = api.create_trial(max_level=100, start=1, max_increase=1, max_decrease=0.5)
    assert api.submit_responses(trial, 0)[0]["next_level"] == 2
    return trial


def get_error_code(response):
    return assert_problem(response, 400, "level")["errors"][0]["code"]


@pytest.mark.parametrize(
    ("level", "code"),
    [
        (20, "level_exceeds_move_limit"),
        (0.2, "level_exceeds_move_limit"),
        (200, "level_out_of_bounds"),
    ],
)
class TestExtremeLevel:
    def test_observation_requires_reason(self, api, trial, level, code):
        body = {"step": 2, "response": 0, "level": level}

        assert get_error_code(api.post(f"{trial}/observations", body)) == code
        result = api.post_json(f"{trial}/observations", **body, reason="Pump fault")

        assert result["level"] == level
        assert result["next_level"] <= 2

    def test_correction_requires_level_reason(self, api, trial, level, code):
        api.submit_responses(trial, 0)
        path, body = f"{trial}/observations/2/corrections", {"level": level, "reason": "Pump log"}

        assert get_error_code(api.post(path, body)) == code
        result = api.post_json(path, **body, level_reason="Pump fault")

        assert result["next_level"] <= 2
        [correction] = api.list_results(f"{trial}/observations")[1]["corrections"]
        assert correction["level_reason"] == "Pump fault"


@pytest.mark.parametrize("level", [2.02, 0.6], ids=["near the advice", "near the last level"])
def test_level_within_one_move_needs_no_reason(api, trial, level):
    assert api.post_json(f"{trial}/observations", step=2, response=0, level=level)["level"] == level
    api.post_json(f"{trial}/observations/2/corrections", level=level + 0.1, reason="Pump log")
