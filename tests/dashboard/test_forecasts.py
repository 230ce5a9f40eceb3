import pytest

from tests.dashboard.pages import DashboardClient, get_field_errors, run_queued_jobs
from trials.models import Forecast, Role


@pytest.fixture
def trial(api, monkeypatch):
    """A trial with no stopping rule."""
    monkeypatch.setattr("trials.engine.simulation.forecast.run.RUN_COUNT", 50)
    monkeypatch.setattr("trials.engine.simulation.forecast.run.MIN_HORIZON", 40)
    path = api.create_trial()
    api.submit_responses(path, 1, 0, 0, 1, 1, 0, 0, 1)
    return path


def test_forecast_for_typed_width_becomes_outdated_for_every_role(api, investigator, trial):
    assert "Target width (mg)" in investigator.get_text(f"{trial}/")
    investigator.submit_form(f"{trial}/forecast/", target_width="2,5")
    run_queued_jobs()
    page = investigator.get_text(f"{trial}/")
    assert "Target width2.5 mg Observations still needed" in page
    assert "Out of date" not in page
    api.submit_responses(trial, 1)
    for client in (investigator, DashboardClient(Role.OPERATOR), DashboardClient(Role.VIEWER)):
        assert "Out of date" in client.get_text(f"{trial}/")


@pytest.mark.parametrize("text", ["", "0", "wide"])
def test_forecast_form_rejects_invalid_width(investigator, trial, text):
    response = investigator.post(
        f"{trial}/forecast/", {"target_width": text}, headers={"HX-Request": "true"}
    )
    assert get_field_errors(response).keys() == {"target_width"}
    assert not Forecast.objects.exists()
