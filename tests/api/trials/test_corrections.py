import pytest

from tests.support.client import BINARY, ApiClient, assert_problem
from trials.engine import Design, Experiment
from trials.models import Correction, Observation, Role

RESPONSES = [1, 0, 1, 0, 0, 1, 1, 0, 1, 0]


@pytest.fixture
def trial(api):
    trial = api.create_trial()
    api.submit_responses(trial, *RESPONSES)
    return trial


def post_correction(api, trial, step, reason="Wrong button", **values):
    return api.post(f"{trial}/observations/{step}/corrections", {**values, "reason": reason})


def replay_next_level(rows):
    experiment = Experiment(Design(**BINARY))
    for row in rows:
        if not row["void"]:
            experiment.tell(row["response"], levels=row["level"])
    return experiment.ask()[0]


@pytest.mark.parametrize("values", [{"response": 0}, {"level": 7.5}, {"void": True}])
def test_correction_keeps_original_and_recomputes_next_level(api, trial, values):
    before, old_level = (
        api.list_results(f"{trial}/observations"),
        api.get(trial).json()["next_level"],
    )

    response = post_correction(api, trial, 3, **values)

    after = api.list_results(f"{trial}/observations")
    assert response.status_code == 201
    assert after[2] == after[2] | values | {"corrected": True}
    [correction] = after[2]["corrections"]
    assert correction["before"] == {"level": before[2]["level"], "response": 1, "void": False}
    assert correction["reason"] == "Wrong button"
    assert after[:2] + after[3:] == before[:2] + before[3:]
    assert Observation.objects.get(step=3).response == 1
    new_level = api.get(trial).json()["next_level"]
    assert response.json()["next_level"] == new_level == replay_next_level(after) != old_level


def test_reverted_correction_restores_next_level(api, trial):
    level = api.get(trial).json()["next_level"]

    post_correction(api, trial, 3, void=True)
    restored = post_correction(api, trial, 3, "It did fire", response=1)

    assert restored.json()["next_level"] == level


def test_retried_correction_is_stored_once(api, trial):
    first, retry = (post_correction(api, trial, 3, response=0) for _ in range(2))

    assert (first.status_code, retry.status_code) == (201, 200)
    assert retry.json() == first.json()
    assert Correction.objects.count() == 1


def test_late_retry_does_not_revert_newer_correction(api, trial):
    post_correction(api, trial, 3, response=0)
    post_correction(api, trial, 3, "The first entry was right", response=1)

    assert_problem(post_correction(api, trial, 3, response=0), 409)
    assert api.list_results(f"{trial}/observations")[2]["response"] == 1


def test_corrected_observation_accepts_original_retry(api, trial):
    post_correction(api, trial, 3, response=0)

    assert api.post(f"{trial}/observations", {"step": 3, "response": 1}).status_code == 200
    assert api.list_results(f"{trial}/observations")[2]["response"] == 0


@pytest.mark.parametrize(
    ("step", "values", "status"),
    [
        (3, {"response": 0, "reason": ""}, 400),
        (3, {}, 400),
        (3, {"response": 2}, 400),
        (3, {"response": 0, "void": True}, 400),
        (3, {"response": 1}, 409),
        (0, {"response": 0}, 404),
        (11, {"response": 0}, 404),
    ],
)
def test_invalid_correction_is_rejected(api, trial, step, values, status):
    assert_problem(post_correction(api, trial, step, **values), status)
    assert not Correction.objects.exists()


def test_voiding_step_reactivates_trial_at_max_observations(api):
    trial = api.create_trial(max_observations=3)
    api.submit_responses(trial, 1, 0, 1)

    assert post_correction(api, trial, 1, response=0).json()["status"] == "finished"
    reopened = post_correction(api, trial, 2, void=True).json()

    assert (reopened["status"], reopened["next_step"]) == ("active", 4)


@pytest.mark.parametrize(("verb", "status"), [("finish", "finished"), ("pause", "paused")])
def test_correction_preserves_manual_status(api, trial, verb, status):
    api.post(f"{trial}/{verb}", {"reason": "Safety review"})

    assert post_correction(api, trial, 2, void=True).json()["status"] == status


def test_corrections_across_stopping_rule_keep_trial_paused(api):
    trial = api.create_trial(max_observations=2)
    api.post(f"{trial}/observations", {"step": 1, "void": True, "reason": "misfire"})
    api.submit_responses(trial, 1)
    api.post(f"{trial}/pause", {"reason": "Safety review"})

    assert post_correction(api, trial, 1, response=0).json()["status"] == "paused"
    assert post_correction(api, trial, 1, "Void after all", void=True).json()["status"] == "paused"
    post_correction(api, trial, 1, "It did fire", response=0)

    resumed = api.post(f"{trial}/resume", {"reason": "Review closed"}).json()
    assert resumed["stop_reason"] == "max_observations"


class TestClientWithStaleLevel:
    @pytest.fixture(params=["from response", "from trial read"])
    def instrument(self, request, api, trial):
        instrument = ApiClient.with_role(Role.OPERATOR)
        (instrument if request.param == "from response" else api).submit_responses(trial, 1)
        self.stale_level = instrument.get(trial).json()["next_level"]
        self.corrected_level = post_correction(api, trial, 3, response=0).json()["next_level"]
        return instrument

    def test_observation_requires_explicit_level(self, instrument, trial):
        body = {"step": 12, "response": 1}

        assert_problem(instrument.post(f"{trial}/observations", body), 409)
        response = instrument.post(
            f"{trial}/observations", body | {"level": self.stale_level}
        ).json()

        assert (response["level"], response["advised_level"]) == (
            self.stale_level,
            self.corrected_level,
        )

    def test_reading_trial_does_not_waive_explicit_level(self, instrument, trial):
        instrument.get(trial)

        response = instrument.post(f"{trial}/observations", {"step": 12, "response": 1})

        assert response.json()["code"] == "level_confirmation_required"

    def test_level_is_optional_again_at_following_step(self, instrument, trial):
        instrument.post(f"{trial}/observations", {"step": 12, "response": 1, "level": 5})

        assert (
            instrument.post(f"{trial}/observations", {"step": 13, "response": 1}).status_code == 201
        )

    def test_author_of_correction_may_omit_level(self, api, instrument, trial):
        assert api.submit_responses(trial, 1)[0]["level"] == self.corrected_level
