import pytest

from tests.support.client import BINARY, CONTINUOUS, assert_problem
from trials.models import Trial

PROBIT = {"curve": "probit", "midpoint": 4, "spread": 1}


def test_new_trial_starts_at_range_midpoint(api):
    created = api.post("/trials", {"name": "ED50", "unit": "mg", "design": BINARY})

    assert created.status_code == 201
    trial = created.json()
    assert trial == trial | {
        "name": "ED50",
        "unit": "mg",
        "status": "active",
        "stop_reason": None,
        "next_step": 1,
        "next_level": 5.0,
        "observations": 0,
        "estimate": {"value": None, "lower": None, "upper": None, "confidence": 0.95},
        "warnings": [],
        "simulated": False,
    }
    assert trial["design"]["method"]["name"] == "adaptive"
    assert api.get(f"/trials/{trial['id']}").json() == trial


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"start": 11}, "design.start"),
        ({"target": 1}, "design.target"),
        ({"target": True}, "design.target"),
        ({"scale": "log"}, "design.min_level"),
        ({"resolution": 1, "max_increase": 0.5}, "design.max_increase"),
        ({"max_levle": 10}, "design.max_levle"),
        ({"method": {"name": "classic"}}, "design.method.gain"),
        ({"method": {"name": "classic", "gain": 1, "decay": 2}}, "design.method.decay"),
        ({"method": {"name": "guess"}}, "design.method"),
    ],
)
def test_invalid_design_returns_field_error(api, change, field):
    assert_problem(api.post("/trials", {"name": "x", "design": BINARY | change}), 400, field)
    assert not Trial.objects.exists()


def test_incompatible_scenario_is_rejected(api):
    body = {"name": "x", "design": CONTINUOUS, "scenario": PROBIT}
    assert "noise_sd" in assert_problem(api.post("/trials", body), 400, "scenario")["detail"]


def test_trial_list_paginates_newest_first(api):
    names = [f"Trial {number}" for number in range(7)]
    for name in names:
        api.create_trial(name=name)

    assert [trial["name"] for trial in api.list_results("/trials", limit=3)] == names[::-1]


def test_trial_list_supports_search_and_filters(api):
    api.create_trial(name="Ropivacaine (100%)")
    api.create_trial(name="Étude", scenario=PROBIT)
    api.post(api.create_trial(name="Held") + "/pause", {"reason": "audit"})
    api.post(api.create_trial(name="Old") + "/archive")

    def list_names(**query):
        return {trial["name"] for trial in api.list_results("/trials", **query)}

    assert list_names() == {"Ropivacaine (100%)", "Étude", "Held"}
    assert list_names(search="ROPI") == list_names(search="e (100%") == {"Ropivacaine (100%)"}
    assert list_names(search=".") == set()
    assert list_names(simulated="true") == list_names(search="étude") == {"Étude"}
    assert list_names(status="paused") == {"Held"}
    assert list_names(archived="true") == {"Old"}


def test_clone_copies_design_without_history(api):
    trial = api.create_trial(target=0.9, resolution=0.5)
    api.submit_responses(trial, 1, 0)

    clone = api.post(f"{trial}/clone", {"name": "Second arm"}).json()

    assert clone["design"] == api.get(trial).json()["design"]
    assert (clone["name"], clone["unit"], clone["next_step"]) == ("Second arm", "mg", 1)


def test_trial_allows_rename_but_not_redesign_or_deletion(api):
    trial = api.create_trial()

    assert api.patch(trial, {"name": "Better"}).json()["name"] == "Better"
    assert_problem(api.patch(trial, {"name": "x", "design": CONTINUOUS}), 400, "design")
    assert_problem(api.client.delete(f"/api/v1{trial}"), 405)


def test_paused_trial_keeps_level_and_rejects_observations(api):
    trial = api.create_trial()
    [result] = api.submit_responses(trial, 1)

    api.post(f"{trial}/pause", {"reason": "Pump service"})
    rejected = api.post(f"{trial}/observations", {"step": 2, "response": 0})
    resumed = api.post(f"{trial}/resume", {"reason": "Pump is back"}).json()

    assert assert_problem(rejected, 409)["next_step"] == 2
    assert (resumed["status"], resumed["next_level"]) == ("active", result["next_level"])


def test_finished_trial_has_estimate_and_no_next_level(api):
    trial = api.create_trial()
    last = api.submit_responses(trial, 1, 0, 1, 0)[-1]

    finished = api.post(f"{trial}/finish", {"reason": "Enough"}).json()

    assert (finished["status"], finished["stop_reason"]) == ("finished", "manual")
    assert (finished["next_step"], finished["next_level"]) == (None, None)
    assert finished["estimate"] == last["estimate"]


@pytest.mark.parametrize("verb", ["pause", "resume", "finish"])
@pytest.mark.parametrize("body", [{}, {"reason": "  "}])
def test_status_transition_requires_reason(api, verb, body):
    assert_problem(api.post(f"{api.create_trial()}/{verb}", body), 400, "reason")


def test_simulation_stops_when_trial_finishes(api):
    trial = api.create_trial(scenario=PROBIT, max_observations=60, confidence=0.99999)

    first = api.post(f"{trial}/simulate", {"steps": 10}).json()
    last = api.post(f"{trial}/simulate", {"steps": 100}).json()

    assert (first["observations"], first["simulated"]) == (10, True)
    assert (last["observations"], last["stop_reason"]) == (60, "max_observations")
    assert last["estimate"]["lower"] < 4 < last["estimate"]["upper"]


def test_real_and_simulated_observations_cannot_mix(api):
    real, simulated = api.create_trial(), api.create_trial(scenario=PROBIT)

    assert_problem(api.post(f"{real}/simulate", {"steps": 1}), 409)
    assert_problem(api.post(f"{simulated}/observations", {"step": 1, "response": 1}), 409)
    assert_problem(api.post(f"{simulated}/import", "level,response\n5,1\n", "text/csv"), 409)
