"""What a blinded caller gets from a group's own calls, and the ways to unblind."""

import re

import pytest
from django.core.management import call_command

from tests.dashboard.pages import DashboardClient
from tests.support.client import BINARY, ApiClient, assert_problem
from tests.support.groups import STAIRCASE, create_group, create_unblinded_client, run_subjects
from trials.models import AuditEntry, Role, TrialGroup

CONCEALED_FIELDS = {"arm", "step", "level", "reason"}
PROBLEM_FIELDS = {"type", "title", "status", "detail", "code", "errors"}


def list_concealed_fields(api, study):
    rows = api.list_results(f"{study.path}/enrollments")
    return {row["subject"]: row.keys() & CONCEALED_FIELDS for row in rows}


def test_blinded_group_shows_no_count_status_or_block_size(api, study):
    group = api.get_json(study.path)

    assert [arm.keys() for arm in group["arms"]] == [{"name", "trial", "labels"}] * 2
    assert not group.keys() & {"block_sizes", "seed"}
    assert not any(list_concealed_fields(api, study).values())
    assert api.list_results("/trials") == []
    assert api.post_json("/forecasts")["queued"] == 0


def test_unblinded_caller_sees_arms_but_not_seed(study):
    assert list_concealed_fields(study.pharmacy, study)["S5"] == CONCEALED_FIELDS
    assert len(study.pharmacy.list_results("/trials")) == 2
    assert "seed" not in study.pharmacy.get_json(study.path)


def test_blinded_conflicts_have_no_context(api, study):
    study.pharmacy.post_json(f"{study.arms[study.enrollments['S1']['arm']]}/archive")

    for path, body, code in [
        ("observations", {"subject": "S1", "response": 0}, "step_already_recorded"),
        ("corrections", {"subject": "S5", "response": 0, "reason": "x"}, "step_pending"),
        ("corrections", {"subject": "S1", "response": 0, "reason": "x"}, "outcome_not_editable"),
        ("enrollments", {"subject": "S6"}, "awaiting_results"),
    ]:
        problem = assert_problem(api.post(f"{study.path}/{path}", body), 409)
        assert problem["code"] == code
        assert problem.keys() <= PROBLEM_FIELDS
        assert not re.search(r"(?i)step|\barm", problem["detail"])


def test_blinded_caller_cannot_probe_with_level(api, study):
    for level in (study.enrollments["S5"]["level"], 1e6):
        body = {"subject": "S5", "response": 1, "level": level}
        assert_problem(api.post(f"{study.path}/observations", body), 403)


@pytest.mark.parametrize("transition", ["pause", "finish"])
def test_outcome_is_accepted_after_its_arm_closes(api, study, transition):
    arm = study.arms[study.enrollments["S5"]["arm"]]
    study.pharmacy.post_json(f"{arm}/{transition}", reason="Out of stock")

    assert api.post_json(f"{study.path}/observations", subject="S5", response=1)["response"] == 1
    assert api.post(f"{study.path}/enrollments", {"subject": "S6"}).status_code == 201


@pytest.mark.parametrize("seed", range(4))
def test_waiting_does_not_depend_on_arm_of_pending_subject(api, seed):
    group = create_group(api, [BINARY, STAIRCASE], blinded=True)
    TrialGroup.objects.update(seed=seed)
    api.post_json(f"{group}/enrollments", subject="S1")

    assert_problem(api.post(f"{group}/enrollments", {"subject": "S2"}), 409)


def test_designs_that_never_wait_allow_several_pending_subjects(api):
    group = create_group(api, blinded=True)

    for number in range(6):
        assert api.post(f"{group}/enrollments", {"subject": f"S{number}"}).status_code == 201


def test_finishing_arm_adds_no_audit_entry(api):
    """Entries share one sequence of ids, so an extra one would show in the gaps."""
    group = create_group(api, [STAIRCASE | {"max_observations": n} for n in (1, 3)], blinded=True)
    counts = [AuditEntry.objects.count()]

    for _ in range(4):
        run_subjects(api, group, [0])
        counts.append(AuditEntry.objects.count())

    assert counts == list(range(counts[0], counts[0] + 10, 2))


def test_poll_with_version_of_hidden_arm_is_not_found(study):
    pharmacist, path = DashboardClient(Role.OPERATOR), f"{study.arms['A']}/"
    ApiClient.with_role(Role.ADMIN).post_json(f"{study.path}/unblinded", user="operator")
    page = pharmacist.get(path)

    assert pharmacist.poll_page(path, page).status_code == 204
    assert DashboardClient(Role.ADMIN).poll_page(path, page).status_code == 404


def test_step_cache_does_not_admit_blinded_caller(api):
    group = create_group(api, blinded=True)
    trial = f"/trials/{api.get_json(group)['arms'][0]['trial']}"
    create_unblinded_client(group).submit_responses(trial, 1)

    assert_problem(api.post(f"{trial}/observations", {"step": 2, "response": 1}), 404)


def test_scoped_key_does_not_see_trial_once_it_is_blinded(api):
    ids = [api.create_trial().rpartition("/")[2] for _ in range(2)]
    scoped, admin = ApiClient.with_role(Role.OPERATOR, trials=ids), ApiClient.with_role(Role.ADMIN)
    create_group(api, arms=[{"name": id_, "trial": id_} for id_ in ids], blinded=True)

    assert scoped.list_results("/trials") == []
    assert_problem(scoped.get(f"/trials/{ids[0]}"), 404)
    assert_problem(admin.post("/keys", {"name": "New", "role": "viewer", "trials": ids}), 400)


def test_idempotent_response_is_not_replayed_to_another_caller(api, study):
    url, headers = f"/api/v1{study.path}/enrollments", {"Idempotency-Key": "shared"}

    unblinded, blinded = (
        client.client.post(url, {"subject": "S5"}, "application/json", headers=headers).json()
        for client in (study.pharmacy, api)
    )

    assert unblinded.keys() - blinded.keys() == CONCEALED_FIELDS


def test_emergency_unblinding_shows_one_subject_to_its_caller(api, study):
    other, path = ApiClient.with_role(Role.ADMIN), f"{study.path}/unblind"
    body = {"subject": "S5", "reason": "Anaphylaxis"}
    assert_problem(api.post(path, {"subject": "S5"}), 400, "reason")
    assert_problem(api.post(path, body | {"subject": None}), 400, "subject")
    assert_problem(ApiClient.with_role(Role.OPERATOR).post(path, body), 403)

    record = api.post_json(path, **body)

    assert (record["arm"], record["level"]) == tuple(
        map(study.enrollments["S5"].get, ("arm", "level"))
    )
    fields = list_concealed_fields(api, study)
    assert fields.pop("S5") == {"arm", "level"}
    assert not any([*fields.values(), *list_concealed_fields(other, study).values()])
    assert_problem(api.get(study.arms["A"]), 404)
    entry = other.list_results(f"{study.path}/audit")[-1]
    assert (entry["action"], entry["reason"]) == ("group.unblind_subject", "Anaphylaxis")
    assert entry["after"].keys() == {"holder", "subject"}


def test_admin_who_names_themselves_stays_on_record(api, study):
    admin = ApiClient.with_role(Role.ADMIN)
    [key] = [key for key in admin.list_results("/keys") if admin.secret.startswith(key["prefix"])]
    assert_problem(api.post(f"{study.path}/unblinded", {"key": key["id"]}), 403)

    unblinding = admin.post_json(f"{study.path}/unblinded", key=key["id"])
    assert admin.get(study.arms["A"]).status_code == 200
    admin.post_json(f"{study.path}/unblinded/{unblinding['id']}/revoke")

    assert_problem(admin.get(study.arms["A"]), 404)
    records = api.get_json(study.path)["unblindings"]
    assert [(row["self_granted"], bool(row["revoked_at"])) for row in records] == [
        (False, False),
        (True, True),
    ]


def test_permission_applies_to_one_group(api, study):
    other_group = create_group(api, blinded=True)

    assert study.pharmacy.get_json(other_group)["caller_blinded"]
    assert len(study.pharmacy.list_results("/trials")) == 2


def test_final_unblinding_shows_everything_and_ends_enrollment(api, study):
    assert_problem(api.post(f"{study.path}/unblind"), 400, "reason")

    group = api.post_json(f"{study.path}/unblind", reason="Database lock")

    assert group["seed"] == TrialGroup.objects.get().seed
    assert api.list_results(f"{study.path}/enrollments") == list(study.enrollments.values())
    assert len(api.list_results("/trials")) == 2
    assert api.list_results(f"{study.path}/audit")[-1]["reason"] == "Database lock"
    api.post_json(f"{study.path}/observations", subject="S5", response=1)
    problem = assert_problem(api.post(f"{study.path}/enrollments", {"subject": "S6"}), 409)
    assert problem["code"] == "enrollment_closed"


def test_verify_checks_blinded_arms(study, capsys):
    call_command("verify", study.path.rpartition("/")[2])

    assert capsys.readouterr().out == "Trials checked: 2. Groups checked: 1. No discrepancies.\n"
