import csv
import io

import pytest

from tests.files.grids import build_grid, get_reading, join_rows
from tests.support.client import CONTINUOUS, ApiClient, assert_problem
from trials.files.wells import parse_well
from trials.models import Trial
from trials.services.trials.verification import find_discrepancies

GRID = join_rows(build_grid())


@pytest.fixture
def trial(api):
    return api.create_trial(CONTINUOUS)


def upload(api, path, content=GRID, query=""):
    return api.post(f"{path}/results{query}", content, "text/csv")


@pytest.mark.parametrize("order", ["columns", "rows", "random"])
def test_plate_results_reach_step_of_their_well(api, trial, order):
    plate = api.post_json(f"{trial}/plates", step=1, wells="B2:C5", order=order)
    response = upload(api, f"{trial}/plates/1")

    assert (response.status_code, response.json()["recorded"]) == (201, 8)
    assert len(response.json()["unused_wells"]) == 88
    for well, row in zip(plate["wells"], api.list_results(f"{trial}/observations"), strict=True):
        assert (row["step"], row["level"]) == (well["step"], well["level"])
        assert row["data"] == {"plate": "Plate 1", "well": well["well"]}
        assert row["response"] == get_reading(*parse_well(well["well"]))
    assert not list(find_discrepancies(Trial.objects.get()))


def test_plate_retry_returns_same_wells_and_changed_request_conflicts(api, trial):
    body = {"step": 1, "order": "random", "count": 10, "size": 384}
    first, retry = (api.post(f"{trial}/plates", body) for _ in range(2))

    assert (first.status_code, retry.status_code, retry.json()) == (201, 200, first.json())
    assert_problem(api.post(f"{trial}/plates", body | {"order": "rows"}), 409)
    assert len(api.list_results(f"{trial}/plates")) == 1


@pytest.mark.parametrize(
    "body", [{"wells": "A1:Z9"}, {"count": 97}, {"name": "plate 1"}, {"size": 24}]
)
def test_plate_rejects_invalid_request(api, trial, body):
    api.post_json(f"{trial}/plates", step=1, count=1)
    assert_problem(api.post(f"{trial}/plates", {"step": 2, **body}), 400, *body)


def test_upload_preview_and_retry_store_nothing(api, trial):
    api.post_json(f"{trial}/plates", step=1, count=8)
    preview = upload(api, f"{trial}/plates/1", query="?preview=true").json()
    assert (len(preview["observations"]), preview["trial"]["pending"]) == (8, 8)

    upload(api, f"{trial}/plates/1")
    retry = upload(api, f"{trial}/plates/1")
    assert (retry.status_code, retry.json()["recorded"]) == (200, 0)


def test_upload_asks_before_reading_one_file_into_two_plates(api, trial):
    for step in (1, 9):
        api.post_json(f"{trial}/plates", step=step, count=8)
    upload(api, f"{trial}/plates/2")

    assert assert_problem(upload(api, f"{trial}/plates/1"), 400)["option"] == "confirm_plate"
    assert upload(api, f"{trial}/plates/1", query="?confirm_plate=true").status_code == 201


def test_upload_with_one_conflict_stores_nothing(api, trial):
    api.post_json(f"{trial}/plates", step=1, count=8)
    api.submit_batch(trial, {2: 99})

    assert "well B1" in assert_problem(upload(api, f"{trial}/plates/1"), 409)["detail"]
    assert api.get_json(trial)["pending"] == 7


def test_upload_voids_unread_well_and_keeps_earlier_void(api, trial):
    api.post_json(f"{trial}/plates", step=1, count=3)
    api.post_json(f"{trial}/observations", step=1, void=True, reason="Bubble")
    api.post_json(f"{trial}/pause", reason="Lunch")
    upload(api, f"{trial}/plates/1", GRID.replace("0.201", "OVRFLW"), "?unread=void")

    wells = api.get_json(f"{trial}/plates/1")["wells"]
    assert [well["status"] for well in wells] == ["void", "void", "recorded"]


def test_worklist_with_responses_uploads_by_step(api, trial):
    plate = api.post_json(f"{trial}/plates", step=1, wells="A1:B2", order="rows", name="=P")
    text = api.get(f"{trial}/plates/1/worklist.csv").content.decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text))
    assert [row[:5] for row in rows[:2]] == [
        ["'=P", "A1", "A", "1", "1"],
        ["'=P", "B1", "B", "1", "3"],
    ]
    assert float(rows[1][5]) == plate["wells"][2]["level"]

    filled = join_rows([[*header, "OD"], *([*row, row[4]] for row in rows)])
    assert upload(api, trial, filled).status_code == 201
    assert [row["response"] for row in api.list_results(f"{trial}/observations")] == [1, 2, 3, 4]


def test_upload_requires_plate_for_grid_and_operator_role(api, trial):
    api.post_json(f"{trial}/plates", step=1, count=2)

    assert assert_problem(upload(api, trial), 400)["errors"][0]["code"] == "plate_required"
    assert_problem(upload(api, f"{trial}/plates/2"), 404)
    assert_problem(upload(ApiClient.with_role("viewer"), f"{trial}/plates/1"), 403)
