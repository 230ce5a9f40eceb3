"""An observation's subject, note and data, and their corrections."""

import pytest

from tests.support.client import assert_problem

METADATA = {"subject": "P01", "note": "Fasted", "data": {"well": "A1", "plate": "7"}}
OBSERVATION = {"step": 1, "response": 1, **METADATA}


@pytest.fixture
def trial(api):
    trial = api.create_trial()
    api.post(f"{trial}/observations", OBSERVATION)
    return trial


def post_correction(api, trial, reason="Misread label", **values):
    return api.post(f"{trial}/observations/1/corrections", {**values, "reason": reason})


def test_data_is_listed_and_exported(api, trial):
    [listed] = api.list_results(f"{trial}/observations")
    [exported] = api.get(f"{trial}/export.json").json()["observations"]

    assert listed["data"] == exported["data"] == METADATA["data"]


def test_retry_with_different_data_is_rejected(api, trial):
    assert api.post(f"{trial}/observations", OBSERVATION).status_code == 200
    assert_problem(api.post(f"{trial}/observations", OBSERVATION | {"data": {}}), 409)


@pytest.mark.parametrize(
    "data",
    [
        {"well": 1},
        {"": "A1"},
        {"well\0": "A1"},
        {"well": "A\0"},
        {str(index): "" for index in range(51)},
        dict.fromkeys("ab", "x" * 2000),
        ["A1"],
    ],
)
def test_observation_rejects_invalid_data(api, trial, data):
    response = api.post(f"{trial}/observations", {"step": 2, "response": 1, "data": data})

    assert_problem(response, 400)
    assert response.json()["errors"][0]["field"].startswith("data")


@pytest.mark.parametrize(
    ("field", "value"), [("subject", "P02"), ("note", ""), ("data", {"well": "B2"})]
)
def test_metadata_correction_is_audited_and_keeps_advice(api, trial, field, value):
    next_level = api.get(trial).json()["next_level"]

    first, retry = (post_correction(api, trial, **{field: value}) for _ in range(2))

    assert (first.status_code, retry.status_code) == (201, 200)
    assert first.json()["next_level"] == next_level
    [record] = api.list_results(f"{trial}/observations")
    assert record == record | METADATA | {field: value}
    [entry] = [e for e in api.list_results(f"{trial}/audit") if e["action"].endswith("correct")]
    for change in (*record["corrections"], entry):
        assert (change["before"][field], change["after"][field]) == (METADATA[field], value)


def test_metadata_correction_outlasts_later_correction(api, trial):
    post_correction(api, trial, subject="P02")
    post_correction(api, trial, response=0)

    assert api.list_results(f"{trial}/observations")[0]["subject"] == "P02"


def test_late_retry_does_not_revert_newer_metadata(api, trial):
    post_correction(api, trial, subject="P02")
    post_correction(api, trial, "Checked the chart", subject="P03")

    assert post_correction(api, trial, subject="P02").json()["code"] == "correction_superseded"


def record_subject(api, trial, step, subject):
    result = api.post_json(f"{trial}/observations", step=step, response=0, subject=subject)
    return [w["message"] for w in result["warnings"] if w["code"] == "duplicate_subject"]


def test_second_entry_of_subject_warns_and_later_ones_do_not(api, trial):
    assert record_subject(api, trial, 2, "P01") == ["Subject P01 is also recorded at step 1."]
    assert record_subject(api, trial, 3, "P01") == []


def test_duplicate_subject_warning_follows_corrections(api, trial):
    post_correction(api, trial, subject="P02")

    assert not record_subject(api, trial, 2, "P01")
    assert record_subject(api, trial, 3, "P02")


def test_subject_of_void_step_is_not_duplicate(api, trial):
    post_correction(api, trial, void=True)

    assert not record_subject(api, trial, 2, "P01")


@pytest.mark.parametrize("pending_count", [0, 2, 4])
def test_batch_warns_of_each_duplicate_subject(api, trial, pending_count):
    if pending_count:
        api.assign_steps(trial, pending_count)
    rows = [
        {"step": step, "subject": subject, "response": 0, "level": 5}
        for step, subject in enumerate(["P01", "P02", "P02", "P03"], start=2)
    ]

    result = api.post_json(f"{trial}/observations/batch", observations=rows)

    assert [w["message"] for w in result["warnings"] if w["code"] == "duplicate_subject"] == [
        "Subject P01 is also recorded at step 1.",
        "Subject P02 is also recorded at step 3.",
    ]
    assert api.post_json(f"{trial}/observations/batch", observations=rows) == result


def test_batch_finds_duplicate_beside_subject_with_many_steps(api, trial):
    for subjects, first_step in ((["A"] * 21, 2), (["Z"], 23), (["A", "Z"], 24)):
        api.assign_steps(trial, len(subjects), subjects=subjects)
        result = api.submit_batch(trial, {first_step + i: i % 2 for i in range(len(subjects))})

    assert [w["message"] for w in result["warnings"] if w["code"] == "duplicate_subject"] == [
        "Subject Z is also recorded at step 23."
    ]
