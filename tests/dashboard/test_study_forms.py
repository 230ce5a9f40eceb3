"""Copies, labels, warnings and error messages of studies, and the pages of schedules."""

import csv

import pytest

from tests.dashboard.pages import get_field_errors, get_page_text, run_queued_jobs
from tests.dashboard.test_studies import DESIGN, NEW_STUDY_URL, SCENARIO, build_form_data, run_study
from trials.dashboard.forms.studies import MAX_SUBFORMS
from trials.engine.simulation import (
    READY_MADE_STUDIES,
    StudySpec,
    format_design_labels,
    format_scenario_labels,
)
from trials.models import Schedule, Study
from trials.services.studies import schedules

BINARY_FIELDS = {"rate": "50%", "min_level": "0", "max_level": "10"}
PROBIT_FIELDS = {"curve": "probit", "probit_midpoint": "5", "probit_spread": "1"}
TABLE_FIELDS = {"curve": "table", "table_levels": "0; 10", "table_means": "0; 1"}
BINARY = {"response": "binary", "target": 0.5, "min_level": 0, "max_level": 10}
PROBIT = {"curve": "probit", "midpoint": 5, "spread": 1}
SPEC = {"steps": 40, "replicates": 20, "designs": [BINARY], "scenarios": [PROBIT]}
UNUSUAL_SPEC = SPEC | {
    "designs": [
        {"response": "binary", "target": 1 / 3, "levels": [1e-7, 1.234, 1000], "scale": "log"},
        BINARY | {"resolution": 0.5, "confidence": 0.85, "cohort_size": 3, "stop_width": 2},
    ],
    "scenarios": [
        {"curve": "table", "levels": [0, 1000], "means": [0, 1], "lapse": [0.01, 0.05]},
        {"curve": "hill", "midpoint": [1, 2], "top": 0.9, "direction": "decreasing"},
    ],
}


def create_study(api, spec):
    response = api.post("/studies", {"name": "Original", **spec})
    assert response.status_code == 202, response.content
    return f"/studies/{response.json()['id']}"


def get_displayed_values(form):
    """Return the data that a browser would submit for the study form `form`."""
    values = {
        field.html_name: field.value()
        for part in (form, *form.designs, *form.scenarios)
        for field in part
        if field.value() is not None
    }
    return values | {
        "designs": [design.prefix for design in form.designs],
        "scenarios": [scenario.prefix for scenario in form.scenarios],
    }


@pytest.mark.parametrize(
    "spec", [UNUSUAL_SPEC, *(preset.spec for preset in READY_MADE_STUDIES.values())]
)
def test_copy_of_cancelled_study_differs_only_in_edited_value(api, investigator, spec):
    path = create_study(api, spec)
    assert "Copy and edit" in get_page_text(investigator.submit_form(f"{path}/cancel/"))
    page = investigator.get(f"{path}/copy/")
    assert "not an exact copy" not in page.text
    values = get_displayed_values(page.context["form"]) | {"replicates": "7"}
    investigator.submit_form(f"{path}/copy/", **values)
    original, copy = Study.objects.order_by("created_at")
    assert copy.spec == original.spec.model_copy(update={"replicates": 7})
    assert copy.seed == original.seed


def test_copy_warns_if_form_cannot_hold_study(api, investigator):
    path = create_study(api, SPEC | {"designs": [BINARY] * (MAX_SUBFORMS + 1)})
    assert "This is not an exact copy" in investigator.get_text(f"{path}/copy/")


@pytest.mark.parametrize(
    ("design", "scenario", "field", "expected"),
    [
        (DESIGN, SCENARIO | {"noise_sd": ""}, "noise_sd", "For design 1: “Noise SD” is required"),
        (DESIGN, SCENARIO | {"lapse": "5%"}, "lapse", "“Lapse” does not apply"),
        (DESIGN, SCENARIO | {"noise_sd": "2 to 1"}, "noise_sd", "lower number first: 1 to 2"),
        (BINARY_FIELDS, PROBIT_FIELDS | {"noise_sd": "1"}, "noise_sd", "“Noise SD” does not"),
        (BINARY_FIELDS, PROBIT_FIELDS | {"noise": "heavy"}, "noise", "“Noise” does not apply"),
        (BINARY_FIELDS, PROBIT_FIELDS | {"lapse": "5"}, "lapse", "add the sign: 5%"),
        (BINARY_FIELDS, PROBIT_FIELDS | {"probit_top": "0"}, "probit_top", "than “Bottom”, 0"),
        (BINARY_FIELDS, TABLE_FIELDS | {"table_levels": "2; 1"}, "table_levels", "1 follows 2"),
        (BINARY_FIELDS, TABLE_FIELDS | {"table_means": "1"}, "table_means", "“Means” must have 2"),
    ],
)
def test_scenario_error_names_field_by_label(investigator, design, scenario, field, expected):
    page = investigator.submit_form(NEW_STUDY_URL, **build_form_data([design], [scenario]))
    [(name, message)] = get_field_errors(page).items()
    assert name == f"scenarios0-{field}"
    assert expected in message
    assert "_" not in message


def test_study_size_error_names_fields_by_label(investigator):
    fields = build_form_data(steps="100000", replicates="100000000")
    errors = get_field_errors(investigator.submit_form(NEW_STUDY_URL, **fields))
    assert "Reduce “Runs” or “Observations in each run”" in errors["replicates"]


@pytest.mark.parametrize(("text", "expected"), [("5%", 0.05), ("1% to 2,5 %", (0.01, 0.025))])
def test_lapse_accepts_percentage(investigator, text, expected):
    fields = build_form_data([BINARY_FIELDS], [PROBIT_FIELDS | {"lapse": text}])
    investigator.submit_form(NEW_STUDY_URL, **fields)
    assert Study.objects.get().spec.scenarios[0].lapse == expected


def test_results_without_true_level_omit_error_charts(investigator):
    scenario = PROBIT_FIELDS | {"probit_top": "0.4"}
    page = investigator.get(run_study(investigator, designs=[BINARY_FIELDS], scenarios=[scenario]))
    assert "There is no true level" in page.text
    assert "No run " not in page.text
    assert page.text.count('class="chart"') == 1


def test_design_longer_than_study_gets_warning(api, investigator):
    designs = [BINARY | {"max_observations": count} for count in (40, 60, 100)]
    path = create_study(api, SPEC | {"designs": designs})
    warnings = api.get(path).json()["warnings"]
    assert [(warning["design"], warning["code"]) for warning in warnings] == [
        (1, "design_truncated"),
        (2, "design_truncated"),
    ]
    expected = "allows 60 observations, but the study ends each run after 40"
    assert expected in investigator.get_text(f"{path}/")
    run_queued_jobs()
    assert investigator.get_text(f"{path}/").count(expected) == 1
    sizes = api.list_results(f"{path}/sample-size", rmse=0.05)
    assert sizes[1]["extrapolated"] == sizes[0]["extrapolated"] > 40


def test_results_csv_appends_labels_numbered_as_in_form(api):
    path = create_study(api, READY_MADE_STUDIES["five-starts"].spec | {"steps": 5, "replicates": 5})
    run_queued_jobs()
    text = api.get(f"{path}/results.csv").content.decode("utf-8-sig")
    header, *rows = csv.reader(text.splitlines())
    assert header[:5] == ["design", "scenario", "method", "curve", "step"]
    assert header[-5:-2] == ["warnings", "design_number", "design_label"]
    assert [rows[1][0], *rows[1][-4:]] == [
        "1",
        "2",
        "2. Classic (gain 0.75), start -3",
        "1",
        "Straight line: noise SD 1.5, slope 2, intercept -6",
    ]


def test_labels_show_where_long_lists_differ():
    first = list(range(1, 31))
    lists = [first, [*first[:20], 21.5, *first[21:]]]
    designs = [{"response": "binary", "target": 0.5, "levels": levels} for levels in lists]
    scenarios = [{"curve": "table", "levels": [0, 9], "means": [0, top]} for top in (0.8, 1)]
    spec = StudySpec(**SPEC | {"designs": designs, "scenarios": scenarios})
    assert format_design_labels(spec) == [
        "1. Adaptive, levels (1; …; 21; …; 30)",
        "2. Adaptive, levels (1; …; 21.5; …; 30)",
    ]
    assert format_scenario_labels(spec) == [
        "1. Table: levels (0; 9), means (0; 0.8)",
        "2. Table: levels (0; 9), means (0; 1)",
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("europe/paris", "Europe/Paris"), ("utc", "UTC"), ("AMERICA/NEW YORK", "America/New_York")],
)
def test_schedule_accepts_time_zone_in_any_case(api, name, expected):
    body = {"name": "Nightly", "cron": "0 2 * * *", "timezone": name, "forecasts": True}
    assert api.post("/schedules", body).json()["timezone"] == expected


def test_schedule_pages_update_when_run_starts(api, investigator):
    study_id = create_study(api, SPEC).rpartition("/")[2]
    api.post("/schedules", {"name": "Nightly", "cron": "0 2 * * *", "study": study_id})
    schedule = Schedule.objects.get()
    pages = {path: investigator.get(path) for path in ("/schedules/", f"/schedules/{schedule.id}/")}
    assert {investigator.poll_page(*item).status_code for item in pages.items()} == {204}
    schedules.run_due_schedules(schedule.next_run_at)
    assert {investigator.poll_page(*item).status_code for item in pages.items()} == {200}


def test_curve_study_shows_spread_metrics_on_page_and_in_csv(api, investigator):
    scenario = {"curve": "probit", "midpoint": 4, "spread": 1}
    spec = {"designs": [BINARY | {"objective": "curve"}], "scenarios": [scenario]}
    path = create_study(api, spec | {"steps": 20, "replicates": 20})
    run_queued_jobs()
    [result] = api.list_results(f"{path}/results")
    page = investigator.get(f"{path}/")
    assert "Spread coverage" in page.text
    assert f"<td>{result['spread_rmse']:.3g}" in page.text
    [row] = csv.DictReader(api.get(f"{path}/results.csv").content.decode("utf-8-sig").splitlines())
    assert float(row["spread_coverage"]) == result["spread_coverage"]
