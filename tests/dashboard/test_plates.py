import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard.pages import get_field_errors, get_page_text, load_trial
from tests.files.grids import build_grid, join_rows
from tests.support.client import CONTINUOUS

GRID = join_rows(build_grid())


@pytest.fixture
def trial(api):
    return api.create_trial(CONTINUOUS)


def upload(client, path, text, preview=None, **fields):
    """Send `text` as the file, and confirm `preview` if it is given."""
    if preview:
        fields["confirmed"] = re.search(r'name="confirmed" value="(\w+)"', preview.text)[1]
    return client.submit_form(path, file=SimpleUploadedFile("results.csv", text.encode()), **fields)


def test_plate_is_assigned_previewed_and_recorded(operator, trial):
    created = operator.submit_form(f"{trial}/plates/", step=1, wells="A1:B2", name="<b>")
    path, text = created.request["PATH_INFO"], GRID.replace("0.201", "OVRFLW")
    assert "&lt;b&gt;" in created.text
    assert "<b>,B2,B,2,4" in operator.get(f"{path}worklist.csv").text

    assert "B1: OVRFLW" in get_field_errors(upload(operator, path, text))["unread"]
    preview = upload(operator, path, text, unread="void")
    assert "4 new results, 1 of them void" in get_page_text(preview)
    assert "<strong>0.202</strong>" in preview.text
    upload(operator, path, GRID, preview, unread="void")  # another file is previewed again
    assert load_trial(trial).pending_count == 4

    assert "Recorded 4 results" in get_page_text(
        upload(operator, path, text, preview, unread="void")
    )
    assert "Complete" in operator.get_text(f"{trial}/plates/")
    assert "in batches, on 1 plate." in operator.get_text(f"{trial}/report/")


def test_pages_render_while_first_plate_is_pending(api, operator, trial):
    api.post_json(f"{trial}/plates", step=1, size=384, count=20)
    for page in ("", "bench/", "report/", "plates/1/", "pending/7/", "audit/"):
        assert "20" in operator.get_text(f"{trial}/{page}")


def test_list_by_step_is_recorded_after_preview(api, operator, trial):
    api.assign_steps(trial, 3)
    path, text = f"{trial}/pending/upload/", "Step;Signal\n3;1,5\n1;-2"
    upload(operator, path, text, upload(operator, path, text))

    assert [row["response"] for row in api.list_results(f"{trial}/observations")] == [-2, 1.5]


def test_import_appends_once_and_is_described_in_report(api, investigator, trial):
    api.submit_responses(trial, 1)
    path, text = f"{trial}/import/", "level,response\n3,4\n5,6"
    preview = upload(investigator, path, text)
    assert "Imported 2 steps" in get_page_text(upload(investigator, path, text, preview))

    repeated = upload(investigator, path, text, preview)
    assert "repeat steps 2 to 3" in get_field_errors(repeated)["repeated_rows"]
    assert "record includes 2 steps imported" in investigator.get_text(f"{trial}/report/")
