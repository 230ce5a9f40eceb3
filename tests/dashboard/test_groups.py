import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard.pages import get_field_errors, get_page_text
from tests.support.client import BINARY, CONTINUOUS
from tests.support.groups import STAIRCASE, create_group, get_arm_paths
from trials.models import Observation, TrialGroup

DESIGN_FIELDS = {"rate": "50%", "min_level": "0", "max_level": "10"}


@pytest.fixture
def blinded_group(api):
    """S1 is pending, at level 4."""
    group = create_group(api, [STAIRCASE] * 2, blinded=True, response_name="pain relief")
    api.post_json(f"{group}/enrollments", subject="S1")
    return group


def test_form_creates_blinded_group_with_strata(investigator):
    fields = {"name": "Epidural", "arms": "Ropi\r\n\r\nLevo\r\n", "strata": "Oslo\nBergen"}

    response = investigator.submit_form(
        "/groups/new/", blinded="yes", block_sizes="2; 4", **fields, **DESIGN_FIELDS
    )

    group = TrialGroup.objects.get()
    assert (group.blinded, group.block_sizes, group.strata) == (True, [2, 4], ["Oslo", "Bergen"])
    assert "You are blinded 2 arms, 0 enrolled" in get_page_text(response)
    assert "<li>Ropi</li><li>Levo</li>" in investigator.get(f"/groups/{group.id}/arms/").text
    assert "Epidural Blinded 2 0" in investigator.get_text("/groups/")


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"arms": "Ropi"}, "arms"),
        ({"arms": "Ropi\nropi"}, "arms"),
        ({"block_sizes": "3"}, "block_sizes"),
        ({"block_sizes": "2.5"}, "block_sizes"),
        ({"max_level": ""}, "max_level"),
        ({"name": ""}, "name"),
        ({"source": "existing", "rate": "hidden"}, "trials"),
    ],
)
def test_form_shows_error_at_its_field(investigator, changes, field):
    fields = {"name": "Epidural", "arms": "Ropi\nLevo"} | DESIGN_FIELDS | changes

    assert get_field_errors(investigator.post("/groups/new/", fields)).keys() == {field}


def test_form_groups_existing_trials_oldest_first(investigator, api):
    ids = [api.create_trial(name=name).rpartition("/")[2] for name in ("Old", "New")]

    investigator.submit_form("/groups/new/", name="Both", source="existing", trials=ids[::-1])

    text = investigator.get_text(f"/groups/{TrialGroup.objects.get().id}/arms/")
    assert re.search("Old Active.*New Active", text)


def test_import_asks_for_columns_and_stores_after_confirmation(investigator, api):
    path = f"{create_group(api, [], design=BINARY)}/import/"
    rows = (f"{p},{c},{x},{x % 2}\n" for p in "PQ" for c in ("dim", "lit") for x in (1, 2))
    content = ("participant,condition,level,response\n" + "".join(rows)).encode()

    def upload(**fields):
        return investigator.post(path, {"file": SimpleUploadedFile("a.csv", content), **fields})

    columns = {"group_column": "participant", "label_column": "condition"}
    assert get_field_errors(upload()).keys() == {"group_column"}
    assert get_field_errors(upload(group_column="participant")).keys() == {"label_column"}
    preview = upload(**columns)
    assert "8 steps in 4 arms" in get_page_text(preview)
    assert not Observation.objects.exists()
    upload(confirmed=re.search(r'"confirmed" value="(\w+)"', preview.text)[1], **columns)
    assert Observation.objects.count() == 8


def test_rejected_enrollment_keeps_subject(operator, blinded_group):
    response = operator.post(f"{blinded_group}/", {"subject": "S2"})

    assert "Record the pending outcomes" in get_page_text(response)
    assert 'value="S2"' in response.text


def test_conflicting_outcome_is_kept_until_discarded(operator, api):
    group = create_group(api, [CONTINUOUS] * 2, blinded=True)
    path = f"{group}/subjects/1/"
    operator.submit_form(f"{group}/", subject="S1")

    draft = operator.post(path, {"restore": "", "response": "2,5"})
    assert 'value="2,5"' in draft.text
    assert not Observation.objects.exists()
    for fields in ({}, {}, {"restore": ""}):
        response = operator.submit_form(path, response="2,5", **fields)
        assert "Subject S1 is recorded: 2.5." in get_page_text(response)
    conflict = operator.post(path, {"response": "3", "note": "Cloudy"})

    assert "already has a different outcome" in get_page_text(conflict)
    assert 'value="Cloudy"' in conflict.text
    assert "discarded" in get_page_text(operator.submit_form(path, discard=""))
    assert Observation.objects.get().response == 2.5


def test_blinded_investigator_corrects_void_outcome(investigator, blinded_group):
    path = f"{blinded_group}/subjects/1/"
    assert get_field_errors(investigator.post(path, {"void": "true"})).keys() == {"void_reason"}
    investigator.submit_form(path, void="true", void_reason="Withdrew")

    response = investigator.submit_form(f"{path}correct/", outcome="0", reason="Wrong subject")

    assert "Outcome: No pain relief Corrected" in get_page_text(response)


def test_named_user_sees_dose_but_label_has_none(admin, operator, blinded_group):
    assert get_field_errors(admin.post(f"{blinded_group}/unblinded/", {"user": "nobody"}))

    page = admin.submit_form(f"{blinded_group}/unblinded/", user="operator", reason="Pharmacist")

    assert re.search("S1 [AB] 4 mg", operator.get_text(f"{blinded_group}/doses/"))
    label = operator.get_text(f"{blinded_group}/subjects/1/label/")
    assert "S1 Enrollment 1" in label
    assert "mg" not in label
    admin.submit_form(re.search(r'action="([^"]+/revoke/)"', page.text)[1])
    assert operator.get(f"{blinded_group}/doses/").status_code == 403


def test_doses_page_reports_safety_stop(operator, api):
    escalation = STAIRCASE | {"target": 0.3, "start": 1, "method": {"name": "boin"}}
    group = create_group(api, [escalation, BINARY])
    arm = get_arm_paths(api, group)["A"]

    api.submit_responses(arm, 1, 1, 1)

    assert "Arm A has stopped for safety" in operator.get_text(f"{group}/doses/")


def test_unblinding_requires_reason_and_is_listed(investigator, operator, blinded_group):
    subject_path, final_path = f"{blinded_group}/subjects/1/unblind/", f"{blinded_group}/unblind/"
    assert get_field_errors(investigator.post(subject_path)).keys() == {"reason"}
    assert get_field_errors(investigator.post(final_path, {"reason": "x"})).keys() == {
        "confirmation"
    }

    subject = investigator.submit_form(subject_path, reason="Anaphylaxis")
    assert "level 4 mg" in get_page_text(subject)
    assert "4 mg" not in operator.get_text(f"{blinded_group}/subjects/1/")
    investigator.submit_form(final_path, reason="Database lock", confirmation="on")

    assert "4 mg" in operator.get_text(f"{blinded_group}/")
    text = operator.get_text(f"{blinded_group}/blinding/")
    assert "investigator Subject S1 Themselves Anaphylaxis" in text
    assert "Unblinded the whole group Database lock" in text
