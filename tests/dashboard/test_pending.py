from datetime import timedelta

import pytest
from django.utils import timezone

from tests.dashboard.pages import get_field_errors, get_page_text, get_traces, load_trial

LATE_TOXICITY = {
    "response": "binary",
    "objective": "mtd",
    "target": 0.3,
    "levels": [10, 20, 40],
    "cohort_size": 3,
    "follow_up_days": 28,
    "method": {"name": "boin"},
}


@pytest.fixture
def trial(api):
    """Three patients at 10 mg, on day 12 of their follow-up."""
    trial = api.create_trial(LATE_TOXICITY)
    assigned_at = (timezone.now() - timedelta(days=12)).isoformat()
    api.assign_steps(trial, 3, subjects=["P1", "P2", "P3"], assigned_at=assigned_at)
    return trial


def record(client, path, step, entry_id="first", **fields):
    return client.submit_form(path, step=step, level=10, entry_id=entry_id, **fields)


def test_waiting_trial_gives_reason_on_every_page(investigator, trial):
    for path in ("/", *(f"{trial}/{page}" for page in ("", "bench/", "pending/", "report/"))):
        assert "still in follow-up" in investigator.get_text(path), path
    assert "12 of 28 days" in investigator.get_text(f"{trial}/pending/")
    assert "Doses: 10 mg; 10 mg; 10 mg" in investigator.get_text(f"{trial}/audit/")


def test_pending_patients_are_on_ladder_chart_and_report(api, investigator, trial):
    api.submit_batch(trial, {2: 1})
    report = investigator.get(f"{trial}/report/")

    assert get_traces(report, "path")["Pending"]["x"] == [1, 3]
    assert "10 mg 1 1 2 100%" in get_page_text(report)
    assert "no result yet for 2 assigned steps" in get_page_text(report)
    assert "void step." not in get_page_text(report)


@pytest.mark.parametrize("method", ["boin", "crm", "adaptive"])
def test_pages_explain_next_dose_with_pending_patients(api, investigator, method):
    trial = api.create_trial(LATE_TOXICITY, method={"name": method})
    for responses in ({}, {1: 0, 2: 0}):
        api.assign_steps(trial, 1 + bool(responses))
        if responses:
            api.submit_batch(trial, responses)
        for page in ("", "bench/", "report/"):
            assert "in this cohort" in investigator.get_text(f"{trial}/{page}")


@pytest.mark.parametrize("action", ["pause", "finish"])
def test_stopped_trial_takes_late_toxicity_once(api, operator, trial, action):
    api.post_json(f"{trial}/{action}", reason="Review")
    for _ in range(2):
        response = record(operator, f"{trial}/pending/2/", 2, response=1)
        assert "Step 2 is recorded: Toxicity at 10 mg" in get_page_text(response)
    record(operator, f"{trial}/pending/1/", 1, "second", void="true", void_reason="Withdrew")

    rows = load_trial(trial).observations.order_by("step").values_list("subject", "response")
    assert list(rows) == [("P1", None), ("P2", 1)]


def test_pending_entry_stays_on_its_step_after_conflict(api, operator, trial):
    api.submit_batch(trial, {2: 0})
    response = record(operator, f"{trial}/pending/2/", 2, response=1, note="Rash")

    assert "Step 2 is already on record" in get_page_text(response)
    assert (response.context["form"]["step"].value(), 'value="Rash"' in response.text) == (
        "2",
        True,
    )


def test_bench_entry_does_not_answer_step_assigned_meanwhile(operator, trial):
    response = record(operator, f"{trial}/bench/", 1, response=1, note="Rash")

    assert "Step 1 has been assigned meanwhile" in get_page_text(response)
    assert 'value="Rash"' in response.text
    assert load_trial(trial).pending_count == 3


def test_assignment_form_assigns_once_and_keeps_stale_entry(api, operator):
    trial = api.create_trial(LATE_TOXICITY)
    path, fields = f"{trial}/pending/", {"step": 1, "subjects": "P1\r\n\r\nP2", "days_ago": "3"}
    for _ in range(2):
        assert "3 of 28 days" in get_page_text(
            operator.submit_form(path, **fields, idempotency_key="a")
        )
    stale = operator.submit_form(path, step=1, subjects="P3", idempotency_key="b")
    too_many = operator.submit_form(path, step=3, count=5)

    assert "has new steps" in get_page_text(stale)
    assert (stale.context["form"]["step"].value(), "P3" in stale.text) == (3, True)
    assert "allows only 1 more" in get_page_text(too_many)
    assert [row.subject for row in load_trial(trial).assignments.order_by("step")] == ["P1", "P2"]


def test_amendment_is_in_report_and_methods(api, investigator):
    trial = api.create_trial(max_observations=2, stop_width=0.25)
    api.submit_responses(trial, 0, 1)
    shown = {"initial-max_observations": 2, "initial-stop_width": "0.25", "stop_width": "0.25"}
    path = f"{trial}/amend/"

    rejected = investigator.submit_form(path, **shown, max_observations=1, reason="Cost")
    assert "at least 2" in get_field_errors(rejected)["max_observations"]
    investigator.submit_form(path, **shown, max_observations=40, reason="More funding")

    report = investigator.get(f"{trial}/report/")
    text = get_page_text(report)
    assert load_trial(trial).status == "active"
    assert "was to finish after 2 observations" in text
    assert "After step 2, an amendment changed the sample size from 2 to 40 (More funding)." in text
    assert "<td>Sample size from 2 to 40</td><td>More funding</td>" in report.text


def test_trial_form_stores_follow_up_days(investigator):
    fields = {"name": "Phase I", "rate": "30%", "allowed": "listed", "levels": "10; 20; 40"}
    response = investigator.submit_form(
        "/trials/new/", **fields, harmful="yes", follow_up_days="28"
    )

    assert load_trial(response.request["PATH_INFO"]).design.follow_up_days == 28
