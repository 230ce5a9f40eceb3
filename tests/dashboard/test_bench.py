import re

import pytest

from tests.dashboard.pages import get_field_errors, get_page_text, load_trial
from tests.support.client import CONTINUOUS


def get_displayed_step(page):
    """Return the form's hidden step and level, asserting that the displayed level matches."""
    step, level = (
        re.search(rf'name="{name}" value="([^"]*)"', page.text)[1] for name in ("step", "level")
    )
    assert float(re.search(r'id="level">([^<]*)', page.text)[1]) == float(level)
    return {"step": step, "level": level}


def list_observations(api, trial):
    return [(row["level"], row["response"]) for row in api.list_results(f"{trial}/observations")]


@pytest.fixture
def trial(api):
    trial = api.create_trial()
    api.submit_responses(trial, 1)
    return trial


@pytest.fixture
def bench(trial):
    return f"{trial}/bench/"


def test_bench_records_displayed_rounded_level(api, operator, trial, bench):
    advised, displayed = load_trial(trial).next_level, get_displayed_step(operator.get(bench))
    page = operator.submit_form(bench, **displayed, response="0")
    assert float(displayed["level"]) == round(advised, 2) != advised
    assert list_observations(api, trial)[1] == (round(advised, 2), 0)
    assert f"Step 2 is recorded: No response at {displayed['level']} mg." in get_page_text(page)
    assert "advised" not in get_page_text(page).partition("Latest steps")[2]
    assert get_displayed_step(page)["step"] == "3"


@pytest.mark.parametrize("second_response", ["1", "0"])
def test_bench_duplicate_submission_warns_and_records_nothing(
    api, operator, trial, bench, second_response
):
    displayed = get_displayed_step(operator.get(bench))
    operator.submit_form(bench, **displayed, response="1")
    page = operator.submit_form(bench, **displayed, response=second_response)
    assert "Nothing new was recorded. Step 2 " in get_page_text(page)
    assert [response for _, response in list_observations(api, trial)] == [1, 1]


def test_bench_records_displayed_level_after_concurrent_correction(api, operator, trial, bench):
    page = operator.get(bench)
    assert operator.poll_page(f"{bench}news/", page).status_code == 204
    api.post(f"{trial}/observations/1/corrections", {"response": 0, "reason": "Wrong button"})

    notice = get_page_text(operator.poll_page(f"{bench}news/", page))
    assert f"It now advises {round(load_trial(trial).next_level, 2)} mg for step 2" in notice
    error_page = operator.submit_form(
        bench, **get_displayed_step(page), response="1", given_level="oops"
    )
    assert get_displayed_step(error_page) == get_displayed_step(page)
    operator.submit_form(bench, **get_displayed_step(error_page), response="1")
    assert list_observations(api, trial)[1] == (float(get_displayed_step(page)["level"]), 1)


@pytest.mark.parametrize("extra", [{}, {"given_level": "oops"}, {"restore": ""}])
def test_bench_keeps_entry_and_its_level_after_conflict(api, operator, trial, bench, extra):
    displayed = get_displayed_step(operator.get(bench))
    api.submit_responses(trial, 0)

    page = operator.submit_form(bench, **displayed, response="1", subject="P-17", **extra)

    assert "Nothing new was recorded. Step 2 is already on record" in get_page_text(page)
    assert "You chose Response." in get_page_text(page)
    assert 'value="P-17"' in page.text
    assert get_displayed_step(page) == {"step": "3", "level": displayed["level"]}
    assert len(list_observations(api, trial)) == 2


@pytest.mark.parametrize("extra", [{}, {"restore": ""}], ids=["resent", "restored"])
def test_bench_confirms_entry_whose_response_was_lost(api, operator, trial, bench, extra):
    entry = {**get_displayed_step(operator.get(bench)), "response": "1", "entry_id": "first"}
    operator.submit_form(bench, **entry)

    page = operator.submit_form(bench, **entry, **extra)

    assert "Step 2 is recorded" in get_page_text(page)
    assert "Discard" not in page.text
    assert len(list_observations(api, trial)) == 2


def test_bench_keeps_entry_that_changed_after_it_was_stored(api, operator, trial, bench):
    entry = {**get_displayed_step(operator.get(bench)), "entry_id": "first"}
    operator.submit_form(bench, **entry, response="1")

    page = operator.submit_form(bench, **entry, response="0")

    assert "recorded before it was changed" in get_page_text(page)
    assert page.context["form"]["entry_id"].value() != "first"
    assert len(list_observations(api, trial)) == 2


def test_bench_restores_entry_without_recording_it(api, operator, trial, bench):
    displayed = get_displayed_step(operator.get(bench))
    page = operator.submit_form(bench, **displayed, response="1", restore="")
    assert "This entry is not recorded yet" in get_page_text(page)
    assert len(list_observations(api, trial)) == 1


def test_bench_repeats_confirmation_on_second_tap(api, operator):
    bench = f"{api.create_trial(CONTINUOUS)}/bench/"
    page = operator.submit_form(bench, step=1, level=0, response="5")
    page = operator.submit_form(bench, **get_displayed_step(page), response="")
    assert "Step 1 is recorded" in get_page_text(page)
    assert "field-error" not in page.text


def test_bench_warns_of_repeated_subject(operator, bench):
    page = operator.get(bench)
    for _ in range(2):
        page = operator.submit_form(bench, **get_displayed_step(page), response="1", subject="P1")
    assert "Subject P1 is also recorded at step 2." in get_page_text(page)


def test_bench_reads_ambiguous_numbers_by_design(api, operator):
    trial = api.create_trial(CONTINUOUS, target=7.4)
    operator.submit_form(f"{trial}/bench/", step=1, level=0, response="7,412", given_level="1,250")
    assert list_observations(api, trial) == [(1.25, 7.412)]


def test_bench_records_overridden_level_and_shows_advice(api, operator, trial, bench):
    displayed = get_displayed_step(operator.get(bench))
    page = operator.submit_form(bench, **displayed, response="1", given_level="4,5", subject="P-17")
    assert list_observations(api, trial)[1] == (4.5, 1)
    assert f"4.5 mg{displayed['level']} mg advised Response Subject P-17" in get_page_text(page)


def test_bench_preserves_staircase_step_size(api, operator):
    trial = api.create_trial(max_level=100, method={"name": "up_and_down", "step": 0.25})
    bench = f"{trial}/bench/"
    for response in "00110":
        operator.submit_form(bench, **get_displayed_step(operator.get(bench)), response=response)
    assert [level for level, _ in list_observations(api, trial)] == [50, 50.25, 50.5, 50.25, 50]


def test_bench_accepts_zero_as_given_level(api, operator, trial, bench):
    operator.submit_form(
        bench, **get_displayed_step(operator.get(bench)), response="0", given_level="0"
    )
    assert list_observations(api, trial)[1] == (0, 0)


def test_bench_requires_reason_for_out_of_range_level(api, operator, trial, bench):
    data = {**get_displayed_step(operator.get(bench)), "response": "1", "given_level": "45"}
    assert (
        "outside the bounds" in get_field_errors(operator.submit_form(bench, **data))["given_level"]
    )
    assert len(list_observations(api, trial)) == 1
    operator.submit_form(bench, **data, reason="Wrong vial")
    assert list_observations(api, trial)[1] == (45, 1)


def test_bench_void_requires_reason_and_repeats_level(api, operator, trial, bench):
    displayed = get_displayed_step(operator.get(bench))
    assert "void_reason" in get_field_errors(operator.submit_form(bench, **displayed, void="true"))
    page = operator.submit_form(bench, **displayed, void="true", void_reason="Misfire")
    assert get_displayed_step(page) == {"step": "3", "level": displayed["level"]}
    assert list_observations(api, trial)[1] == (float(displayed["level"]), None)


@pytest.mark.parametrize(
    ("text", "value"), [("2,5", 2.5), (" -0.25 ", -0.25), ("0", 0), ("1e-3", 0.001), ("−4", -4)]
)
def test_bench_parses_typed_number_formats(api, operator, text, value):
    trial = api.create_trial(CONTINUOUS)
    operator.submit_form(f"{trial}/bench/", step=1, level=0, response=text)
    assert list_observations(api, trial) == [(0, value)]


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("1,234", "could mean 1.234 or 1234"),
        ("", "“Response” is required."),
        ("nan", "“nan” is not a"),
        ("5 mg", "“5 mg” is not a"),
        ("1e999", "is larger than"),
    ],
)
def test_bench_rejects_ambiguous_or_invalid_response(api, operator, text, expected_error):
    trial = api.create_trial(CONTINUOUS)
    page = operator.submit_form(f"{trial}/bench/", step=1, level=0, response=text)
    assert expected_error in get_page_text(page)
    assert list_observations(api, trial) == []


@pytest.mark.parametrize(("verb", "status"), [("pause", "paused"), ("finish", "finished")])
def test_bench_of_inactive_trial_hides_level_and_rejects_response(
    api, operator, trial, bench, verb, status
):
    displayed = get_displayed_step(operator.get(bench))
    api.post(f"{trial}/{verb}", {"reason": "Review"})
    page = operator.submit_form(bench, **displayed, response="1")
    assert f"Nothing new was recorded. The trial is {status}" in get_page_text(page)
    assert get_displayed_step(page) == displayed
    assert 'id="level"' not in operator.get(bench).text
    assert "Give the level" not in operator.get_text(bench)
    assert len(list_observations(api, trial)) == 1
