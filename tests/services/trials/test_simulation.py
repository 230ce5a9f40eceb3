import pytest

from tests.support.database import run_concurrently
from trials.services.trials import simulation

SCENARIO = {"curve": "probit", "midpoint": 4, "spread": 1}


@pytest.mark.django_db(transaction=True)
def test_simulate_holds_no_lock_and_continues_after_concurrent_steps(api, monkeypatch):
    trial = api.create_trial(scenario=SCENARIO)

    def apply_results_after_concurrent_request(*args):
        monkeypatch.undo()
        run_concurrently(lambda: api.post_json(f"{trial}/simulate", steps=3))
        return simulation.apply_results(*args)

    monkeypatch.setattr(simulation, "apply_results", apply_results_after_concurrent_request)
    api.post_json(f"{trial}/simulate", steps=5)

    steps = [row["step"] for row in api.list_results(f"{trial}/observations")]
    actions = [entry["action"] for entry in api.list_results(f"{trial}/audit")]
    assert steps == list(range(1, 9))
    assert actions.count("observation.record") == 8
