import re

import pytest

from tests.dashboard.pages import get_field_errors, get_page_text, get_traces, run_queued_jobs
from trials.dashboard.forms.studies import MAX_SUBFORMS, StudyForm
from trials.models import Schedule, Study
from trials.services.studies import schedules

NEW_STUDY_URL = "/studies/new/"
CONTINUOUS_FIELDS = {
    "response": "continuous",
    "value": "0",
    "min_level": "-100",
    "max_level": "100",
}
DESIGN = {**CONTINUOUS_FIELDS, "start": "0,5", "method": "classic", "classic_gain": "1"}
SCENARIO = {"curve": "linear", "linear_slope": "2", "linear_intercept": "-6", "noise_sd": "1.5"}


def build_form_data(designs=(DESIGN,), scenarios=(SCENARIO,), **changes):
    fields = {"name": "Gains", "steps": "30", "replicates": "200", "seed": "1", **changes}
    for kind, parts in (("designs", designs), ("scenarios", scenarios)):
        fields[kind] = [f"{kind}{index}" for index in range(len(parts))]
        for prefix, part in zip(fields[kind], parts, strict=True):
            fields |= {f"{prefix}-{name}": text for name, text in part.items()}
    return fields


def run_study(client, **fields):
    client.submit_form(NEW_STUDY_URL, **build_form_data(**fields))
    run_queued_jobs()
    return f"/studies/{Study.objects.get().id}/"


def test_study_page_shows_progress_then_api_results(api, investigator):
    queued_page = investigator.submit_form(
        NEW_STUDY_URL, **build_form_data([DESIGN, {**DESIGN, "classic_decay": "2"}])
    )
    path = queued_page.request["PATH_INFO"]
    assert "Waiting for a worker" in get_page_text(queued_page)
    assert investigator.poll_page(path, queued_page).status_code == 204
    run_queued_jobs()

    page = investigator.poll_page(path, queued_page)
    first, second = api.list_results(f"{path}results")
    assert f"1. Classic (gain 1) {first['rmse']:.3g}±" in get_page_text(page)
    assert "Σaₙ = ∞ fails" in get_page_text(page)
    errors = get_traces(page, "error")
    assert errors["2. Classic (gain 1, decay 2)"]["y"][-1] == second["rmse"]
    assert errors["Cramér–Rao bound"]["y"][-1] == first["limit"]
    assert get_traces(page, "paths")["True level"]["y"] == [3, 3]
    assert "hx-trigger" not in page.text


def test_study_page_handles_scenario_without_root(investigator):
    flat = {"curve": "table", "table_levels": "0; 1", "table_means": "1; 2", "noise_sd": "1"}
    path = run_study(investigator, scenarios=[{**SCENARIO, "linear_intercept": "-6 to -2"}, flat])
    assert "Sacks" not in investigator.get_text(path, scenario=1)
    assert "There is no true level" in investigator.get_text(path, scenario=1)
    assert "Level given \\u2212 true level" in investigator.get(path, {"scenario": "x"}).text


def test_sample_size_form_matches_api(api, investigator):
    path = run_study(investigator)
    [size] = api.list_results(f"{path}sample-size", rmse=0.25)
    page = investigator.get_text(path, criterion="rmse", wanted="0,25")
    assert f"Find the sample size Classic (gain 1) {size['observations']} " in page
    assert "wanted" in get_field_errors(investigator.get(path, {"wanted": "-1"}))


@pytest.mark.parametrize(
    ("fields", "expected_field"),
    [
        (build_form_data(steps="0"), "steps"),
        (build_form_data([DESIGN, {**DESIGN, "start": "500"}]), "designs1-start"),
        (
            build_form_data(scenarios=[SCENARIO, {**SCENARIO, "linear_slope": ""}]),
            "scenarios1-linear_slope",
        ),
        (build_form_data(scenarios=[{**SCENARIO, "noise_sd": "2 to 1"}]), "scenarios0-noise_sd"),
    ],
)
def test_study_form_attaches_error_to_subform(investigator, fields, expected_field):
    assert get_field_errors(investigator.submit_form(NEW_STUDY_URL, **fields)).keys() == {
        expected_field
    }
    assert not Study.objects.exists()


def test_study_form_adds_copy_and_removes_subform(investigator):
    form = investigator.submit_form(NEW_STUDY_URL, **build_form_data(), add="designs").context[
        "form"
    ]
    assert [design["start"].value() for design in form.designs] == ["0,5", "0,5"]
    two = build_form_data([DESIGN, {**DESIGN, "start": "7"}])
    page = investigator.submit_form(NEW_STUDY_URL, **two, remove="designs0")
    assert [design["start"].value() for design in page.context["form"].designs] == ["7"]
    assert get_field_errors(page) == {}
    assert not Study.objects.exists()


def test_largest_study_form_is_within_django_field_limit(settings):
    form = StudyForm(None)
    subform_field_count = len(form.designs[0].fields) + len(form.scenarios[0].fields) + 2
    assert (
        len(form.fields) + MAX_SUBFORMS * subform_field_count
        < settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
    )


def test_cancel_succeeds_only_for_unfinished_study(investigator):
    done = run_study(investigator)
    assert "has already succeeded" in get_page_text(investigator.submit_form(f"{done}cancel/"))
    path = investigator.submit_form(NEW_STUDY_URL, **build_form_data()).request["PATH_INFO"]
    assert "The study was cancelled" in get_page_text(investigator.submit_form(f"{path}cancel/"))


def test_schedule_page_shows_next_and_past_runs(investigator):
    new = f"{run_study(investigator)}schedule/"
    invalid_page = investigator.submit_form(new, name="Nightly", cron="at two", timezone="Mars")
    assert get_field_errors(invalid_page).keys() == {"cron", "timezone"}
    investigator.submit_form(new, name="Nightly", cron="0 2 * * *", timezone="Europe/Paris")
    schedule = Schedule.objects.get()
    path = f"/schedules/{schedule.id}/"
    assert f"Next run{schedule.next_run_at:%Y-%m-%d %H:%M} UTC" in investigator.get_text(path)

    schedules.run_due_schedules(schedule.next_run_at)
    assert "Nightly Queued A schedule" in investigator.get_text(path)
    assert "Next runPaused" in get_page_text(investigator.submit_form(f"{path}pause/"))
    assert "Nothing is scheduled" in get_page_text(investigator.submit_form(f"{path}delete/"))
    assert Study.objects.count() == 2


def test_comparison_table_shows_confidence_and_missing_interval_fraction(api, investigator):
    path = run_study(investigator, designs=[{**DESIGN, "confidence": "0.8"}], steps="2")
    [result] = api.list_results(f"{path}results")
    table = investigator.get(path).text.partition('id="comparison"')[2].partition("</table>")[0]
    headings, cells = re.findall("<th>(.*?)</th>", table), re.findall("<td>([^<]*)", table)
    row = dict(zip(headings[1:], cells, strict=True))
    assert (row["Confidence level"], row["No interval"]) == ("80%", "100%")
    assert result["no_interval"] == 1
