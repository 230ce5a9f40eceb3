import math
import re

import pytest

from tests.dashboard.pages import (
    get_field_errors,
    get_figure,
    get_page_text,
    get_traces,
    load_trial,
    run_queued_jobs,
)
from tests.support.client import BINARY, CONTINUOUS, ApiClient
from trials.dashboard.formatting.trials import INFO_WARNING_CODE, WARNING_TITLES
from trials.engine.diagnostics.messages import WARNING_MESSAGES
from trials.engine.methods import METHODS
from trials.models import Trial

PROBIT = {"curve": "probit", "midpoint": 4, "spread": 1}
CLASSIC = {"name": "classic", "gain": 4}
METHOD_CASES = [
    {"name": "adaptive"},
    CLASSIC,
    {"name": "kesten", "gain": 3},
    {"name": "joseph", "spread": 1, "start_sd": 2},
    {"name": "up_and_down", "step": 0.5},
    {"name": "kiefer_wolfowitz", "gain": 1, "probe": 0.5, "goal": "maximum"},
    {"name": "adam", "gain": 1},
    {"name": "neyer", "mean_min": 2, "mean_max": 8, "sigma_guess": 1},
    *({"name": name} for name in ("langlie", "boin", "crm", "three_plus_three")),
]


def test_trial_page_explains_last_step(api, operator):
    trial = api.create_trial(method=CLASSIC, max_decrease=1.5)
    api.submit_responses(trial, 1)
    page = operator.get_text(f"{trial}/")
    assert "The level falls to 3.5 mg. The maximum decrease limited the move." in page
    numbers = "xₙ5 mgResponse Yₙ1Target α0.5Gain aₙ4Proposed, before limits 3.00 mg"
    assert numbers in page


def test_response_preview_matches_next_advice(api, operator):
    trial = api.create_trial()
    api.submit_responses(trial, 1, 0)
    page = operator.get(f"{trial}/")
    _, if_no = page.context["previews"]
    operator.submit_form(f"{trial}/bench/", step=3, level=page.context["level"], response="0")
    assert operator.get(f"{trial}/").context["level"] == if_no["level"]


def test_trial_poll_returns_204_with_few_queries_until_change(
    api, operator, django_assert_max_num_queries
):
    trial = api.create_trial()
    page = operator.get(f"{trial}/")
    with django_assert_max_num_queries(4):
        assert operator.poll_page(f"{trial}/", page).status_code == 204
    api.submit_responses(trial, 1)
    assert "Next level, for step 2" in get_page_text(operator.poll_page(f"{trial}/", page))


def test_poll_does_not_consume_messages(api, operator):
    trial = api.create_trial()
    page = operator.get(f"{trial}/")
    operator.post(f"{trial}/bench/", {"step": 1, "level": 5, "response": 1})
    operator.poll_page(f"{trial}/", page)
    assert "Step 1 is recorded" in operator.get_text(f"{trial}/bench/")


def test_correction_appears_in_table_chart_and_audit_trail(api, investigator):
    trial = api.create_trial()
    api.submit_responses(trial, 1, 0)
    correction_url = f"{trial}/observations/1/correct/"
    assert get_field_errors(investigator.submit_form(correction_url, outcome="0")).keys() == {
        "reason"
    }
    assert get_field_errors(investigator.submit_form(correction_url, reason="Why")).keys() == {
        "outcome"
    }

    page = investigator.submit_form(correction_url, outcome="0", reason="Wrong button")
    assert "Was Response at 5 mg. investigator: Wrong button" in get_page_text(page)
    assert "Response: Response → No response" in get_page_text(page)
    traces = get_traces(page, "path")
    assert traces["No response"]["x"] == [1, 2]
    assert traces["Estimate"]["y"][-1] == load_trial(trial).estimate


def test_correction_updates_continuous_response_and_level(api, investigator):
    trial = api.create_trial(CONTINUOUS)
    api.submit_responses(trial, 25)
    data = {"outcome": "number", "response": "2,5", "level": "1", "reason": "Typo"}
    investigator.submit_form(f"{trial}/observations/1/correct/", **data)
    [row] = api.list_results(f"{trial}/observations")
    assert (row["level"], row["response"]) == (1, 2.5)


def test_action_menu_performs_every_transition(api, admin):
    trial = api.create_trial()
    page = admin.get(f"{trial}/")
    for verb in ("pause", "resume", "finish", "lock", "unlock", "archive", "unarchive"):
        assert f"{trial}/{verb}/" in page.text
        page = admin.submit_form(f"{trial}/{verb}/", reason=f"To {verb}")
        assert f"“To {verb}”" in get_page_text(page)
    assert "is finished, not active" in get_page_text(
        admin.submit_form(f"{trial}/pause/", reason="Late")
    )
    admin.submit_form(f"{trial}/rename/", name="First")
    admin.submit_form(f"{trial}/clone/", name="Second")
    assert sorted(Trial.objects.values_list("name", flat=True)) == ["First", "Second"]


def test_forecast_appears_after_job_runs(api, investigator):
    trial = api.create_trial(scenario=PROBIT, stop_width=1.5, max_observations=30)
    api.post(f"{trial}/simulate", {"steps": 12})
    queued_page = investigator.submit_form(f"{trial}/forecast/")
    assert "Waiting for a worker" in get_page_text(queued_page)
    run_queued_jobs()
    page = get_page_text(investigator.poll_page(f"{trial}/", queued_page))
    assert re.search(r"Probability of reaching the target precision[\d.]+%", page)
    assert "Made after step 12" in page


def test_instrument_key_is_scoped_to_trial_and_shown_once(api, admin):
    trial, other = api.create_trial(), api.create_trial()
    secret = re.search(r"Bearer (rm_\w+)", admin.post(f"{trial}/key/").text)[1]
    instrument = ApiClient(secret)
    instrument.submit_responses(trial, 1)
    assert instrument.get(other).status_code == 404
    assert instrument.post(f"{trial}/pause", {"reason": "No"}).status_code == 403
    assert secret not in admin.get(f"{trial}/").text


def test_simulated_trial_advances_to_end_and_plots_true_curve(api, operator):
    trial = api.create_trial(scenario=PROBIT, max_observations=11)
    operator.submit_form(f"{trial}/draw/", ten="")
    assert load_trial(trial).last_step == 10
    operator.submit_form(f"{trial}/draw/")
    page = operator.submit_form(f"{trial}/draw/")
    assert (load_trial(trial).last_step, load_trial(trial).status) == (11, "finished")
    assert get_traces(page, "path")["True level"]["y"] == [4, 4]
    assert "True curve" in get_traces(page, "curve")


def test_simulated_trial_is_labelled_on_every_page(api, admin):
    trial = api.create_trial(scenario=PROBIT)
    api.post(f"{trial}/simulate", {"steps": 2})
    suffixes = [
        "",
        "bench/",
        "observations/",
        "audit/",
        "report/",
        "pause/",
        "observations/1/correct/",
    ]
    for path in ["/", *(f"{trial}/{suffix}" for suffix in suffixes)]:
        assert 'class="badge simulated"' in admin.get(path).text, path
    assert "The observations were simulated" in admin.get_text(f"{trial}/report/")


def test_method_cases_cover_registry():
    assert {method["name"] for method in METHOD_CASES} == METHODS.keys()


@pytest.mark.parametrize("method", METHOD_CASES, ids=lambda method: method["name"])
def test_pages_render_every_method_at_each_stage(api, operator, method):
    is_extremum = method["name"] == "kiefer_wolfowitz"
    design = {**CONTINUOUS, "target": None} if is_extremum else BINARY
    if METHODS[method["name"]].requires_levels:
        design = {"response": "binary", "target": 0.3, "levels": [1, 2, 4]}
    trial = api.create_trial(design, method=method, max_observations=4)
    for responses in ([], [1], [0, 0, 1]):
        api.submit_responses(trial, *responses)
        for suffix in ("", "bench/", "report/"):
            page = operator.get_text(f"{trial}/{suffix}")
            assert not re.search(r"\b(nan|inf|None mg|kiefer_wolfowitz|up_and_down)\b", page)


@pytest.mark.parametrize(
    "design",
    [
        {**CONTINUOUS, "min_level": -1e100, "max_level": 1e100, "target": 1e100},
        {**CONTINUOUS, "min_level": 1e-100, "max_level": 1e100, "scale": "log"},
        {**CONTINUOUS, "min_level": 1e9, "max_level": 1e9 + 2},
    ],
)
def test_pages_render_extreme_numbers(api, operator, design):
    trial = api.create_trial(design)
    api.submit_responses(trial, 1e100, -1e100, 0, 1e-300, 5)
    for path in ("/", f"{trial}/", f"{trial}/bench/", f"{trial}/report/", f"{trial}/audit/"):
        assert not re.search(r"\b(NaN|Infinity|nan|inf)\b", operator.get_text(path))


def test_report_lists_methods_levels_and_deviations(api, investigator):
    trial = api.create_trial(method=CLASSIC, resolution=0.5, max_increase=2, max_observations=20)
    api.submit_responses(trial, 1, 0)
    api.post(f"{trial}/observations", {"step": 3, "void": True, "reason": "Misfire"})
    api.post(f"{trial}/observations", {"step": 4, "response": 1, "level": 5})
    for change, reason in [({"response": 1}, "Misread"), ({"level": 3.5}, "Wrong vial")]:
        api.post(f"{trial}/observations/2/corrections", {**change, "reason": reason})

    page = investigator.get_text(f"{trial}/report/")
    for expected in [
        "We sought the level that gives response in 50% of cases.",
        "the Robbins–Monro procedure (Robbins & Monro, 1951) (gain 4, decay 1",
        "levels of 0 to 10 mg, in multiples of 0.5, starting at 5 mg.",
        "could rise by at most 2 mg in one step",
        "We analysed 3 observations. We excluded 1 void step. The record has 2 corrections.",
        "3.5 mg 1 1100% 5 mg 2 2100%",
        "23.5 mg given; 3 mg advisedWrong vial",
        "3Void, at 4 mgMisfire",
        "45 mg given; 4 mg advised",
        "2No response at 3 mgResponse at 3 mgMisread",
        "2Response at 3 mgResponse at 3.5 mgWrong vial",
    ]:
        assert expected in page


def test_report_deviations_apply_corrections_and_keep_reason(api, operator):
    trial = api.create_trial(method={"name": "up_and_down", "step": 1})
    for step, level in enumerate([5, 9, 7], start=1):
        data = {"step": step, "response": 1, "level": level, "reason": "No stock"}
        api.post(f"{trial}/observations", data)
    for step, change in [(1, {"void": True}), (2, {"level": 4}), (3, {"response": 0})]:
        api.post(f"{trial}/observations/{step}/corrections", {**change, "reason": "Audit"})
    rows = operator.get(f"{trial}/report/").context["deviations"]
    assert re.findall(r"<tr><td>(.*?)</td><td>(.*?)</td><td>(.*?)</td>", rows) == [
        ("1", "Void, at 5 mg", "Audit"),
        ("3", "7 mg given; 8 mg advised", "No stock"),
    ]


def test_methods_paragraph_distinguishes_imported_steps(api, operator):
    trial = api.create_trial(max_increase=2)
    api.post(f"{trial}/import", b"level,response\n3,0\n7,1\n", "text/csv")
    imported_only = operator.get(f"{trial}/report/").context["methods"]
    assert "consists of 2 steps imported from a file" in imported_only
    assert not re.search("advi[sc]e|starting", imported_only)

    api.submit_responses(trial, 1)
    mixed = operator.get(f"{trial}/report/").context["methods"]
    assert "began from 2 steps imported" in mixed
    assert "From step 3, levels were advised" in mixed
    assert "starting" not in mixed


def test_correction_to_out_of_range_level_requires_confirmation(api, investigator):
    trial = api.create_trial()
    api.submit_responses(trial, 1)
    correction_url, data = f"{trial}/observations/1/correct/", {"level": "2500", "reason": "Typo"}
    assert 'name="level_reason"' not in investigator.get(correction_url).text
    confirmation_page = investigator.submit_form(correction_url, **data)
    assert "outside the bounds, 0 to 10" in get_field_errors(confirmation_page)["level"]
    assert 'name="level_reason"' in confirmation_page.text
    assert load_trial(trial).correction_count == 0

    investigator.submit_form(correction_url, **data, level_reason="Pump fault")
    assert api.list_results(f"{trial}/observations")[0]["level"] == 2500


def test_bench_records_exact_staircase_levels_on_log_scale(api, operator):
    method = {"name": "up_and_down", "step": 0.3}
    trial = api.create_trial(min_level=1, max_level=100, start=10, scale="log", method=method)
    displayed = []
    for response in (0, 0, 0, 1, 1, 1):
        page = operator.get(f"{trial}/bench/").context
        displayed.append(page["level"])
        operator.post(f"{trial}/bench/", {**page["form"].initial, "response": response})
    given = [row["level"] for row in api.list_results(f"{trial}/observations")]
    assert given == pytest.approx(
        [10 * math.exp(0.3 * step_count) for step_count in (0, 1, 2, 3, 2, 1)]
    )
    assert displayed == ["10", "13.5", "18.2", "24.6", "18.2", "13.5"]


@pytest.mark.parametrize(("low", "notation"), [(1e-12, "~e"), (0.1, "~r"), (1e9, "~e")])
def test_log_axis_uses_exponents_only_for_extreme_levels(api, operator, low, notation):
    trial = api.create_trial(min_level=low, max_level=1000 * low, scale="log")
    api.submit_responses(trial, 1, 0)
    assert (
        get_figure(operator.get(f"{trial}/"), "curve")["layout"]["xaxis"]["tickformat"] == notation
    )


def test_every_actionable_warning_has_title():
    assert WARNING_MESSAGES.keys() - {INFO_WARNING_CODE} <= WARNING_TITLES.keys()
