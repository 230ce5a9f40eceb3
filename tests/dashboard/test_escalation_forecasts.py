from tests.dashboard.pages import run_queued_jobs

DESIGN = {"response": "binary", "target": 0.3, "levels": [10, 20, 40], "cohort_size": 3}
DESIGN |= {"method": {"name": "boin"}, "max_observations": 12, "follow_up_days": 28}


def test_escalation_forecast_counts_pending_patients_in_api_and_page(api, investigator):
    path = api.create_trial(DESIGN)
    api.submit_responses(path, 0, 0, 0, 0, 0, 0)
    assert api.post(f"{path}/assignments", {"step": 7, "count": 3}).status_code == 201
    assert "which dose it is likely to select" in investigator.get_text(f"{path}/")

    investigator.submit_form(f"{path}/forecast/")
    run_queued_jobs()

    [forecast] = api.get(f"{path}/forecasts").json()["results"]
    outlook, page = forecast["outlook"]["escalation"], investigator.get_text(f"{path}/")
    assert [row["level"] for row in outlook["by_level"]] == DESIGN["levels"]
    assert outlook["further_observations"] == 3
    assert "Selects 40 mg" in page
    assert "Target width" not in page
