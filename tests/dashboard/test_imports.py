import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard.pages import get_field_errors, get_page_text
from tests.dashboard.test_new_trial import BINARY_FORM, NEW_TRIAL_URL, submit_trial
from trials.files import MAX_FILE_BYTES
from trials.models import Trial

CSV_CONTENT = b"Dose (mg);Response;Ward\n10,5;yes;A\n8;no;B\n9;yes;A\n"


def build_upload(content=CSV_CONTENT):
    return SimpleUploadedFile("sheet.csv", content)


def get_confirmation_digest(page):
    return re.search(r'name="confirmed" value="(\w+)"', page.text)[1]


def submit_file(client, text, **values):
    return client.submit_form(
        NEW_TRIAL_URL, **BINARY_FORM, file=build_upload(text.encode()), **values
    )


def test_import_is_stored_only_after_confirmation(investigator):
    preview = investigator.submit_form(NEW_TRIAL_URL, **BINARY_FORM, file=build_upload())
    assert "levels from “Dose (mg)”" in get_page_text(preview)
    assert "no effect on the result: “Ward”" in get_page_text(preview)
    assert not Trial.objects.exists()

    trial = submit_trial(
        investigator, file=build_upload(), confirmed=get_confirmation_digest(preview)
    )
    rows = trial.observations.order_by("step").values_list("level", "response")
    assert list(rows) == [(10.5, 1), (8, 0), (9, 1)]
    assert "3 steps imported from a file" in investigator.get_text(f"/trials/{trial.id}/report/")


def test_import_confirmation_is_invalid_for_different_file(investigator):
    confirmed = get_confirmation_digest(
        investigator.submit_form(NEW_TRIAL_URL, **BINARY_FORM, file=build_upload())
    )
    other = investigator.submit_form(
        NEW_TRIAL_URL,
        **BINARY_FORM,
        file=build_upload(CSV_CONTENT + b"7;no;A\n"),
        confirmed=confirmed,
    )
    assert "4 steps" in get_page_text(other)
    assert "file" in get_field_errors(
        investigator.submit_form(NEW_TRIAL_URL, **BINARY_FORM, confirmed=confirmed)
    )
    assert not Trial.objects.exists()


def test_import_error_names_row_and_creates_no_trial(investigator):
    page = investigator.submit_form(
        NEW_TRIAL_URL, **BINARY_FORM, file=build_upload(CSV_CONTENT + b"9;maybe;A\n")
    )
    assert get_field_errors(page)["file"].startswith("Row 5: ")
    assert not Trial.objects.exists()


def test_import_rejects_oversized_file(investigator):
    page = investigator.submit_form(
        NEW_TRIAL_URL, **BINARY_FORM, file=build_upload(CSV_CONTENT + b"\n" * MAX_FILE_BYTES)
    )
    assert "more than the limit" in get_page_text(page)
    assert not Trial.objects.exists()


@pytest.mark.parametrize(
    ("text", "option", "label", "choice", "expected"),
    [
        ("amount,y\n5,1", "level_column", "Column of levels", "amount", [(5, 1)]),
        ("x,y\n5,X\n4,O", "positive_label", "Value that means a response", "O", [(5, 0), (4, 1)]),
        ("arm,x,y\nA,5,1\nB,5,0", "group", "Group to read", "B", [(5, 0)]),
        ("x,count,y\n5,2,1", "count_meaning", "Meaning of the count", "total", [(5, 0), (5, 1)]),
    ],
)
def test_import_asks_with_label_and_file_values(
    investigator, text, option, label, choice, expected
):
    question = submit_file(investigator, text)
    [(field, message)] = get_field_errors(question).items()
    assert field == option
    assert f"“{label}”" in message
    assert "_" not in message
    assert re.search(rf'(<option|"radio" name="{option}") value="{choice}"', question.text)

    digest = get_confirmation_digest(submit_file(investigator, text, **{option: choice}))
    submit_file(investigator, text, confirmed=digest, **{option: choice})
    rows = Trial.objects.get().observations.order_by("step")
    assert list(rows.values_list("level", "response")) == expected


def test_import_asks_for_factor_of_mismatched_unit(investigator):
    text = "dose (µg),response\n5000,1"
    assert "is 0.001" in get_field_errors(submit_file(investigator, text))["level_factor"]
    assert "5 mg" in get_page_text(submit_file(investigator, text, level_factor="0,001"))


def test_import_discards_answers_given_for_another_file(investigator):
    page = submit_file(investigator, "x (g),y\n5,1", level_factor="2", file_digest="other")
    assert list(get_field_errors(page)) == ["level_factor"]


def test_import_preview_shows_end_counts_and_skipped_rows(investigator):
    rows = [f"{step},{step % 2 + 2},{int(step < 8)},P{step}" for step in range(5, 25)]
    text = "\n".join(["step,dose,response,patient", *rows, "25,,,Withdrew"])

    preview = " ".join(re.sub("<[^>]*>", " ", submit_file(investigator, text).text).split())

    assert "start at 5, are renumbered 1 to 20" in preview
    assert "22 No level or response 25, Withdrew" in preview
    assert "P9 10 more steps 16 17" in preview
    assert "P24 Counts by level Level Observations Responses 2 mg 10 1 3 mg 10 2" in preview
