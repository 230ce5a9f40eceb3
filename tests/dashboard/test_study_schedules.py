"""Batches and accrual in the study form, the results page and the CSV."""

import csv

import pytest

from tests.dashboard.pages import get_field_errors, get_page_text, run_queued_jobs
from tests.dashboard.test_study_forms import SPEC, create_study, get_displayed_values
from tests.engine.simulation.test_schedule import RATES, WEIGHTED
from trials.models import Study

BATCH_SPEC = SPEC | {"batch_size": 20, "replicates": 3}
ACCRUAL_SPEC = {"steps": 9, "replicates": 5, "designs": [WEIGHTED], "scenarios": [RATES]}
ACCRUAL_SPEC |= {"accrual_per_day": 0.25, "follow_up_days": 21, "late_toxicity_fraction": 0.7}


@pytest.mark.parametrize(
    ("spec", "metric", "heading"),
    [(BATCH_SPEC, "rounds", "Rounds"), (ACCRUAL_SPEC, "duration_days", "Duration (days)")],
)
def test_study_shows_schedule_metric_in_api_page_and_csv(api, investigator, spec, metric, heading):
    path = create_study(api, spec)
    run_queued_jobs()

    [result] = api.get(f"{path}/results").json()["results"]
    [row] = csv.DictReader(api.get(f"{path}/results.csv").text.lstrip("\ufeff").splitlines())

    assert float(row[metric]) == result[metric] >= 2
    assert heading in get_page_text(investigator.get(f"{path}/"))
    assert api.get(path).json()["batch_size"] == spec.get("batch_size")


@pytest.mark.parametrize("spec", [BATCH_SPEC, ACCRUAL_SPEC])
def test_study_form_copies_schedule(api, investigator, spec):
    path = create_study(api, spec)
    values = get_displayed_values(investigator.get(f"{path}/copy/").context["form"])
    investigator.submit_form(f"{path}/copy/", **values)
    original, copy = Study.objects.all()
    assert copy.spec == original.spec


def test_study_form_rejects_accrual_of_root_design(api, investigator):
    path = create_study(api, SPEC)
    values = get_displayed_values(investigator.get(f"{path}/copy/").context["form"])
    page = investigator.submit_form(f"{path}/copy/", **values | {"accrual_per_day": "1"})
    assert "every design is a dose escalation" in str(get_field_errors(page))
