import csv
import io
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from tests.support.client import BINARY, CONTINUOUS, assert_problem
from trials.files import MAX_FILE_BYTES, MAX_ROWS
from trials.models import Observation, Trial
from trials.services.trials.exports import TrialExport
from trials.services.trials.verification import find_discrepancies

ROUND_TRIP_FIELDS = ("step", "level", "response", "void", "subject", "note", "observed_at", "data")
INPUT_DIRECTORY = Path(__file__).parents[2] / "files" / "inputs"


def upload_csv(api, trial, content, query=""):
    return api.post(f"{trial}/import{query}", content, "text/csv")


def create_trial_with_unit(api, unit, design=BINARY):
    trial = api.post("/trials", {"name": "A trial", "unit": unit, "design": design}).json()
    return f"/trials/{trial['id']}"


def list_rows(api, trial, fields=ROUND_TRIP_FIELDS):
    return [[row[field] for field in fields] for row in api.list_results(f"{trial}/observations")]


@pytest.mark.parametrize(
    "design",
    [
        BINARY,
        BINARY | {"target": 0.8, "method": {"name": "up_and_down", "step": 0.5}},
        BINARY | {"resolution": 0.5, "method": {"name": "classic", "gain": 3}},
        CONTINUOUS | {"target": 0.4},
    ],
)
def test_csv_export_round_trips_rows_and_levels(api, design):
    first, second = api.create_trial(design), api.create_trial(design)
    api.submit_responses(first, 1, 0, 1, 1, 1, 0, 1, 1)
    metadata = {"subject": "=1+1", "note": 'a,"b"\nµ', "observed_at": "2030-01-31T09:30:00.5Z"}
    api.post(f"{first}/observations", {"step": 9, "response": 0, "level": 4.25, **metadata})
    correction = {"note": "Late", "data": {"Well": "A1", "level": "=2"}, "reason": "Omitted"}
    assert api.post(f"{first}/observations/1/corrections", correction).status_code == 201
    api.post(f"{first}/observations", {"step": 10, "void": True, "reason": "misfire"})
    api.post(f"{first}/observations/2/corrections", {"level": -200, "reason": "Wrong vial"})
    api.post(f"{first}/observations/3/corrections", {"void": True, "reason": "Withdrew"})

    imported = upload_csv(api, second, api.get(f"{first}/export.csv").content)

    assert imported.status_code == 201, imported.content
    assert imported.json()["next_level"] == api.get(first).json()["next_level"]
    assert list_rows(api, second) == list_rows(api, first)
    assert api.submit_responses(second, *[1] * 10) == api.submit_responses(first, *[1] * 10)
    assert [find_discrepancies(trial) for trial in Trial.objects.all()] == [[], []]


def test_csv_export_escapes_formulas_but_not_negative_numbers(api):
    trial = api.create_trial(CONTINUOUS, name='Run "7"\r\nX: y')
    api.post(f"{trial}/observations", {"step": 1, "response": -2.5, "note": "=SUM(A1:A9)"})

    response = api.get(f"{trial}/export.csv")

    [row] = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
    assert list(row)[:3] == ["step", "level", "response"]
    assert (row["response"], row["note"]) == ("-2.5", "'=SUM(A1:A9)")
    assert response["Content-Disposition"] == 'attachment; filename="run-7-x-y.csv"'


def test_import_of_simulated_rows_marks_trial_simulated(api):
    simulated = api.create_trial(scenario={"curve": "probit", "midpoint": 4, "spread": 1})
    api.post(f"{simulated}/simulate", {"steps": 5})
    exported = api.get(f"{simulated}/export.csv")

    assert "simulated" in exported["Content-Disposition"]
    assert upload_csv(api, api.create_trial(), exported.content).json()["simulated"] is True


def test_import_accepts_multipart_workbook(api):
    workbook, file, trial = Workbook(), io.BytesIO(), api.create_trial()
    for row in (["Pilot"], [], ["Dose (mg)", "Response"], [5, "yes"], [3.5, "No"]):
        workbook.active.append(row)
    workbook.save(file)

    form = {"file": SimpleUploadedFile("pilot.xlsx", file.getvalue())}
    assert api.client.post(f"/api/v1{trial}/import", form).status_code == 201
    assert list_rows(api, trial, ("level", "response")) == [[5, 1], [3.5, 0]]


def test_import_lists_ambiguous_columns_and_accepts_names(api):
    trial, content = api.create_trial(), "a,b,c\n5,6,1\n3,4,0\n"

    assert assert_problem(upload_csv(api, trial, content), 400)["columns"] == ["a", "b", "c"]
    assert upload_csv(api, trial, content, "?level_column=b&response_column=c").status_code == 201
    assert list_rows(api, trial, ("level", "response")) == [[6, 1], [4, 0]]


def test_import_reports_invalid_row_and_stores_nothing(api):
    response = upload_csv(api, api.create_trial(), "level,response\n5,1\n4,maybe\n3,0\n")

    assert assert_problem(response, 400, "file")["row"] == 3
    assert not Observation.objects.exists()


@pytest.mark.parametrize(
    "content",
    ["level,response\n" + "5,1\n" * (MAX_ROWS + 1), "5" * (MAX_FILE_BYTES + 1)],
    ids=["rows", "bytes"],
)
def test_import_rejects_file_over_limit(api, content):
    assert_problem(upload_csv(api, api.create_trial(), content), 413)


def test_import_requires_empty_trial_and_imported_step_conflicts(api):
    trial, content = api.create_trial(), "level,response\n5,1\n"
    upload_csv(api, trial, content)

    assert_problem(upload_csv(api, trial, content), 409)
    assert_problem(api.post(f"{trial}/observations", {"step": 1, "response": 1, "level": 5}), 409)


def test_json_export_contains_complete_record(api):
    trial = api.create_trial()
    api.submit_responses(trial, 1, 0, 1)
    for step in (3, 1):
        api.post(f"{trial}/observations/{step}/corrections", {"response": 0, "reason": "Typo"})

    record = api.get(f"{trial}/export.json").json()

    assert TrialExport.model_validate(record).model_dump(mode="json") == record
    assert record["trial"] == api.get(trial).json()
    assert record["observations"] == api.list_results(f"{trial}/observations")
    assert record["audit"] == api.list_results(f"{trial}/audit")
    assert [correction["step"] for correction in record["corrections"]] == [3, 1]


def test_import_rejects_mismatched_unit(api):
    trial = api.create_trial()
    response = upload_csv(api, trial, b"Dose (g),response\n0.005,1\n")
    assert response.status_code == 400
    assert "in 'g', but the trial's unit is 'mg'" in response.text
    upload_csv(api, trial, b"Dose (g),response\n0.005,1\n", "?level_factor=1000")
    assert list_rows(api, trial, ("level",)) == [[5]]
    assert api.list_results(f"{trial}/audit")[-1]["after"]["level_factor"] == 1000


def test_import_rejects_export_of_trial_with_other_unit(api):
    source = api.create_trial()
    api.submit_responses(source, 1)
    response = upload_csv(
        api, create_trial_with_unit(api, "g"), api.get(f"{source}/export.csv").content
    )
    assert assert_problem(response, 400, "file")["option"] == "level_factor"


def test_csv_export_has_byte_order_mark_and_both_reasons(api):
    trial, copy = create_trial_with_unit(api, "µg"), create_trial_with_unit(api, "µg")
    step = {"step": 1, "response": 1, "level": 11, "reason": "pump overshoot"}
    api.post(f"{trial}/observations", step)
    api.post(f"{trial}/observations/1/corrections", {"response": 0, "reason": "outcome misread"})

    content = api.get(f"{trial}/export.csv").content

    assert content.startswith(b"\xef\xbb\xbfstep,")
    [row] = csv.DictReader(io.StringIO(content.decode()))
    cells = [row[column] for column in ("unit", "reason", "correction_reason")]
    assert cells == ["µg", "pump overshoot", "outcome misread"]
    upload_csv(api, copy, content)
    assert list_rows(api, copy, ("reason",)) == [["pump overshoot; outcome misread"]]


def test_import_response_lists_what_was_not_used(api):
    trial = api.create_trial()
    content = "Step,Dose,Response,Well\n5,4,1,A1\n6,3,0,A2\n7,,,A3\nMean,3.5,0.5,\n"

    result = upload_csv(api, trial, content).json()

    assert (result["imported"], result["ignored_columns"]) == (2, ["Well"])
    assert result["renumbered_from"] == 5
    assert result["skipped_rows"] == [
        {"row": 4, "reason": "no_observation", "text": "7, A3"},
        {"row": 5, "reason": "summary", "text": "Mean, 3.5, 0.5"},
    ]
    assert list_rows(api, trial, ("data",)) == [[{"Well": "A1"}], [{"Well": "A2"}]]


@pytest.mark.parametrize(
    ("name", "design", "choices", "query", "count", "fit", "expected"),
    [
        ("grouped_small_counts.csv", {"target": 0.3}, None, "", 18, "probit", 71.1174),
        (
            "grouped_counts.csv",
            {"scale": "log", "min_level": 0.5},
            None,
            "",
            100,
            "probit",
            4.13424,
        ),
        ("sideways.tsv", {}, None, "", 16, "probit", 6.30505),
        ("two_arms.csv", {}, ["A", "B"], "?group=A", 24, "isotonic", 6.2973),
        ("two_arms.csv", {}, ["A", "B"], "?group_column=Group&group=B", 24, "isotonic", 11.8163),
        ("marks.csv", {"max_level": 500}, ["X", "O"], "?positive_label=X", 16, "probit", 390),
        (
            *("quoted_headings.csv", {}, ["amount_ug", "blocked"]),
            *("?level_column=amount_ug&response_column=blocked", 16, "probit", 23.5302),
        ),
    ],
)
def test_import_of_lab_file_gives_reference_fit(
    api, name, design, choices, query, count, fit, expected
):
    trial = create_trial_with_unit(api, "µg", BINARY | {"max_level": 100} | design)
    content = (INPUT_DIRECTORY / name).read_bytes()
    if choices:
        assert assert_problem(upload_csv(api, trial, content), 400)["choices"] == choices

    assert upload_csv(api, trial, content, query).json()["imported"] == count
    fits = api.get(f"{trial}/analysis").json()["fits"]
    assert fits[fit]["value"] == pytest.approx(expected, rel=1e-5)
