"""Dose escalation on the dashboard: the form, trial page, bench, report, studies and document."""

import csv
import html
import re

import pytest

from tests.dashboard.pages import (
    DashboardClient,
    get_field_errors,
    get_page_text,
    get_traces,
    load_trial,
    run_queued_jobs,
)
from trials.dashboard.forms.presets import PRESETS
from trials.engine.simulation import format_scenario_labels
from trials.models import Role, Study
from trials.services.studies import protocols

FORM = {"name": "Phase I", "unit": "mg", "allowed": "listed", "levels": "10; 20; 35; 50; 80"}
PRESET_FORM = FORM | PRESETS["toxicity"].values
STUDY_FORM = {
    "steps": "12",
    "replicates": "200",
    "seed": "1",
    "designs0-rate": "30%",
    "designs0-allowed": "listed",
    "designs0-levels": "10; 20; 40",
    "designs0-method": "boin",
    "designs0-cohort_size": "3",
}


@pytest.fixture(autouse=True)
def _reduce_replicate_count(monkeypatch):
    monkeypatch.setattr(protocols, "REPLICATE_COUNT", 50)


def create_trial(client, form=PRESET_FORM, **changes):
    response = client.post("/trials/new/", form | changes)
    assert response.status_code == 302, get_field_errors(response)
    return response.url


def record_at_bench(client, path, responses, **fields):
    """Submit each response at the level that the bench displays, and return the last page."""
    for response in responses.replace(" ", ""):
        level = re.search(r'id="level">(.*?)<', client.get(f"{path}bench/").text)[1]
        values = {"step": load_trial(path).next_step, "level": level, "response": response}
        page = client.submit_form(f"{path}bench/", **values, **fields)
    return page


@pytest.mark.parametrize(
    ("form", "expected_doses"),
    [
        (PRESET_FORM | {"levels": "100; 125; 150; 175; 200; 250; 300"}, [100, 125]),
        (FORM | {"rate": "25%", "harmful": "yes", "cohort_size": "3"}, [10, 20]),
        (PRESET_FORM | {"rate": "50%"}, [10, 20]),
        (PRESET_FORM | {"allowed": "any", "min_level": "10", "max_level": "320"}, [10, 20]),
    ],
)
def test_harmful_toxicity_form_escalates_without_skipping(investigator, form, expected_doses):
    path = create_trial(investigator, form)
    first_dose = load_trial(path).next_level

    record_at_bench(investigator, path, "000")

    assert load_trial(path).design.objective == "mtd"
    assert [first_dose, load_trial(path).next_level] == expected_doses


@pytest.mark.parametrize("changes", [{"rate": "90%"}, {"rate": "25%", "objective": "root"}])
def test_harmful_form_keeps_root_if_response_is_not_toxicity(investigator, changes):
    design = load_trial(create_trial(investigator, FORM, harmful="yes", **changes)).design

    assert (design.objective, design.start, design.max_increase) == ("root", 10, 30)


@pytest.mark.parametrize("skeleton", ["5%; 12%; 25%; 40%; 55%", "0.05, 0.12, 0.25, 0.4, 0.55"])
def test_form_parses_crm_skeleton(investigator, skeleton):
    path = create_trial(investigator, method="crm", crm_skeleton=skeleton)

    assert load_trial(path).design.method.skeleton == (0.05, 0.12, 0.25, 0.4, 0.55)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"method": "crm", "crm_skeleton": "5%; 12%"}, "crm_skeleton"),
        ({"method": "boin", "boin_phi1": "40%"}, "boin_phi1"),
        ({"method": "three_plus_three", "cohort_size": "2"}, "cohort_size"),
        ({"method": "boin", "allowed": "any", "min_level": "1", "max_level": "9"}, "allowed"),
        ({"direction": "decreasing"}, "objective"),
    ],
)
def test_form_reports_escalation_error_at_visible_field(investigator, changes, field):
    assert list(get_field_errors(investigator.post("/trials/new/", PRESET_FORM | changes))) == [
        field
    ]


def test_bench_records_exact_doses_on_range(investigator):
    changes = {"allowed": "any", "min_level": "0.7", "max_level": "90", "max_increase": "1.37"}
    path = create_trial(investigator, cohort_size="1", **changes)

    record_at_bench(investigator, path, "000000")

    steps = list(load_trial(path).observations.values_list("level", "advised_level"))
    assert len(set(steps)) > 3
    assert all(given == advised for given, advised in steps)


def test_trial_page_and_report_show_ladder_cohort_reason_and_pathways(investigator):
    path = create_trial(investigator, method="boin")
    record_at_bench(investigator, path, "000 111 0")

    for page in (path, f"{path}report/"):
        text = investigator.get_text(page)
        assert "20 mg 3 3 100% 29% to 100% Eliminated" in text
        assert "Patient 2 of 3 in this cohort" in text
        assert "At 10 mg, 0 of 4 had a toxicity. The cohort is not complete" in text
        assert "2 of the next 2 10 mg" in text
    assert "Doses were advised in sequence by" in text
    assert "If the lowest dose is eliminated, the trial stops" in text


@pytest.mark.parametrize("method", ["adaptive", "boin", "crm", "three_plus_three"])
def test_finished_trial_shows_selected_dose(investigator, method):
    path = create_trial(investigator, method=method, max_observations="12")
    record_at_bench(investigator, path, "000 000 111 000")

    assert "Selected dose (MTD) 20 mg" in investigator.get_text(path)
    assert "target toxicity rate of 25%, is 20 mg" in investigator.get_text(f"{path}report/")


def test_bench_requires_reason_for_eliminated_dose(investigator):
    path = create_trial(investigator)
    record_at_bench(investigator, path, "000 111")

    rejected = record_at_bench(investigator, path, "0", given_level="20")
    record_at_bench(investigator, path, "0", given_level="20", reason="Dosed before the review")

    assert "20 is eliminated as too toxic" in get_field_errors(rejected)["reason"]
    assert load_trial(path).last_step == 7


def test_safety_stop_survives_correction_until_lifted(investigator, operator):
    path = create_trial(investigator)
    assert "Stopped for safety" in get_page_text(record_at_bench(investigator, path, "111"))

    investigator.submit_form(f"{path}observations/1/correct/", outcome="0", reason="Unrelated")
    assert load_trial(path).correction_count == 1
    assert operator.post(f"{path}lift-safety-stop/", {"reason": "X"}).status_code == 403
    assert get_field_errors(investigator.post(f"{path}lift-safety-stop/", {"reason": ""}))
    assert load_trial(path).is_stopped_for_safety
    page = investigator.submit_form(f"{path}lift-safety-stop/", reason="Safety committee")

    assert load_trial(path).status == "active"
    assert "Lifted the safety stop" in get_page_text(page)


def test_trial_page_explains_lifted_stop_at_eliminated_dose(investigator):
    path = create_trial(investigator)
    record_at_bench(investigator, path, "111")

    text = get_page_text(investigator.submit_form(f"{path}lift-safety-stop/", reason="Dosed"))

    assert "Only an investigator can allow the lowest dose" in text
    assert "Probability that" not in text


def test_study_form_rejects_dose_scenario_for_root_design(investigator):
    changes = {"designs0-method": "adaptive", "scenarios0-curve": "standard"}

    errors = get_field_errors(investigator.post("/studies/new/", STUDY_FORM | changes))

    assert list(errors) == ["scenarios0-curve"]


def test_study_shows_operating_characteristics_of_typed_rates(investigator):
    scenario = {"scenarios0-curve": "rates", "scenarios0-rates_values": "0%; 0%; 100%"}
    path = investigator.post("/studies/new/", STUDY_FORM | scenario).url
    run_queued_jobs()

    page = investigator.get(path)
    rows = list(
        csv.DictReader(
            investigator.get(f"{path}results.csv?by_level").text.lstrip("\ufeff").splitlines()
        )
    )

    assert "Patients3.00± 0.006.00± 0.003.00± 0.00" in get_page_text(page)
    assert next(iter(get_traces(page, "selection-0").values()))["y"] == [0, 1, 0]
    columns = ("level", "true_rate", "selected", "observations", "responses", "early_stop")
    assert [[float(row[name]) for name in columns] for row in rows] == [
        [10, 0, 0, 3, 0, 0],
        [20, 0, 1, 6, 0, 0],
        [40, 1, 0, 3, 3, 0],
    ]


@pytest.mark.parametrize("rates", ["5%; 10%", "5; 10; 30", "5%; 0.1; 0.3", "5%; 10%; 130%", ""])
def test_study_form_rejects_invalid_rates(investigator, rates):
    scenario = {"scenarios0-curve": "rates", "scenarios0-rates_values": rates}

    errors = get_field_errors(investigator.post("/studies/new/", STUDY_FORM | scenario))

    assert list(errors) == ["scenarios0-rates_values"]


def test_study_form_expands_standard_scenarios(investigator):
    investigator.post("/studies/new/", STUDY_FORM | {"scenarios0-curve": "standard"})

    *mtd_scenarios, too_toxic, safe = (s.means for s in Study.objects.get().spec.scenarios)
    assert [means.index(0.3) for means in mtd_scenarios] == [0, 1, 2]
    assert format_scenario_labels(Study.objects.get().spec)[2:4] == ["3. MTD at 40", "4. All toxic"]
    assert min(too_toxic) > 0.3 > max(safe)


def test_design_document_is_shared_by_draft_and_trial(investigator):
    form = PRESET_FORM | {"levels": "10; 20; 40", "rate": "30%", "method": "boin"}
    page = investigator.post("/trials/new/", form | {"action": "document"})
    url = html.unescape(re.search(r'id="design-document" href="(.*?)"', page.text)[1])
    run_queued_jobs()

    draft = investigator.get_text(url)
    from_trial = DashboardClient(Role.VIEWER).get_text(f"{create_trial(investigator, form)}design/")

    for text in (draft, from_trial):
        assert "at most 23.6%, de-escalate if it is at least 35.9%" in text
        assert "Liu, S. & Yuan, Y. (2015)" in text
        assert text.count("By dose:") == 5
    assert Study.objects.count() == 1


def test_design_document_simulation_requires_investigator(investigator, operator):
    url = f"{create_trial(investigator, levels='10; 20')}design/"

    assert operator.post(url).status_code == 403
    assert "Not yet simulated" in operator.get_text(url)
    investigator.post(url)
    assert "Waiting for a worker" in operator.get_text(url)
    methods = [design.method.name for design in Study.objects.get().spec.designs]
    assert methods == ["adaptive", "boin", "three_plus_three"]


def test_simulate_button_shows_operating_characteristics(investigator):
    investigator.post("/trials/new/", PRESET_FORM | {"levels": "10; 20", "action": "simulate"})
    run_queued_jobs()

    assert "Correct selection" in investigator.get_text(
        f"/studies/{Study.objects.get().id}/precision/"
    )


@pytest.mark.parametrize("design", ["", "{", '{"response": "binary"}'])
def test_draft_document_rejects_invalid_design(investigator, design):
    assert investigator.get("/trials/new/design/", {"design": design}).status_code == 400
