from collections import Counter
from io import StringIO
from itertools import batched

import pytest
from django.core.management import CommandError, call_command

from tests.support.client import BINARY, assert_problem
from tests.support.database import disable_triggers
from tests.support.groups import STAIRCASE, create_group, get_arm_paths, run_subjects
from trials.models import Enrollment, TrialGroup


def enroll(api, group, subject, **body):
    return api.post(f"{group}/enrollments", {"subject": subject, **body})


def run_verify():
    call_command("verify", stdout=(output := StringIO()))
    return output.getvalue()


def test_enrollment_assigns_next_level_of_its_arm(api):
    group = create_group(api, [STAIRCASE, STAIRCASE | {"start": 2}], block_sizes=[2])

    records = run_subjects(api, group, [1, 1, 0, 0, 1, 1])

    assert sorted((row["arm"], row["step"], row["level"]) for row in records) == [
        *[("A", 1, 4), ("A", 2, 3), ("A", 3, 4)],
        *[("B", 1, 2), ("B", 2, 1), ("B", 3, 2)],
    ]
    assert api.list_results(f"{group}/enrollments", limit=4) == records
    steps = api.list_results(f"{get_arm_paths(api, group)['A']}/observations")
    assert [row["subject"] for row in steps] == [r["subject"] for r in records if r["arm"] == "A"]


def test_retried_enrollment_returns_first_allocation(api):
    group = create_group(api, strata=["Oslo", "Bergen"])

    first, retry = (enroll(api, group, "P1", stratum="Oslo") for _ in range(2))

    assert (first.status_code, retry.status_code) == (201, 200)
    assert first.json() == retry.json()
    for subject, stratum in [("p1", "Oslo"), ("P1", "Bergen")]:
        problem = assert_problem(enroll(api, group, subject, stratum=stratum), 409)
        assert problem["code"] == "subject_already_enrolled"
    assert_problem(enroll(api, group, "P2"), 400, "stratum")
    assert Enrollment.objects.count() == 1


def test_each_stratum_is_balanced_after_each_block(api):
    group = create_group(api, block_sizes=[4], strata=["Oslo", "Bergen"])

    for number in range(24):
        enroll(api, group, f"S{number}", stratum="Oslo" if number % 3 else "Bergen")

    records = api.list_results(f"{group}/enrollments", status="pending")
    for stratum, count in [("Oslo", 4), ("Bergen", 2)]:
        arms = [row["arm"] for row in records if row["stratum"] == stratum]
        assert [sorted(block) for block in batched(arms, 4, strict=True)] == [list("AABB")] * count
    assert "Groups checked: 1. No discrepancies." in run_verify()


def test_enrollment_skips_finished_and_paused_arms(api):
    group = create_group(api, [STAIRCASE | {"max_observations": n} for n in (1, 5, 2)])
    paused = get_arm_paths(api, group)["C"]
    api.post_json(f"{paused}/pause", reason="Out of stock")

    records = run_subjects(api, group, [0] * 6)
    closed = assert_problem(enroll(api, group, "Late"), 409)
    api.post_json(f"{paused}/resume", reason="In stock")

    assert Counter(row["arm"] for row in records) == {"A": 1, "B": 5}
    assert closed["code"] == "enrollment_closed"
    assert enroll(api, group, "Late").json()["arm"] == "C"
    assert "No discrepancies." in run_verify()


def test_full_arm_does_not_stall_enrollment(api):
    group = create_group(api, [BINARY | {"max_observations": n} for n in (1, 7)], block_sizes=[4])

    responses = [enroll(api, group, f"S{number}") for number in range(9)]

    assert Counter(response.json()["arm"] for response in responses[:8]) == {"A": 1, "B": 7}
    assert assert_problem(responses[8], 409)["code"] == "awaiting_results"


def test_open_group_defers_slot_of_waiting_arm(api):
    group = create_group(api, [STAIRCASE, STAIRCASE], block_sizes=[4])

    first, second, third = (enroll(api, group, subject) for subject in ("S1", "S2", "S3"))
    api.post_json(f"{group}/observations", subject="S2", response=1)

    assert {first.json()["arm"], second.json()["arm"]} == {"A", "B"}
    assert assert_problem(third, 409)["code"] == "awaiting_results"
    assert enroll(api, group, "S3").json()["arm"] == second.json()["arm"]
    assert "No discrepancies." in run_verify()


def test_outcome_is_idempotent_and_correctable(api):
    group, outcome = create_group(api), {"subject": "s1", "response": 1}
    enroll(api, group, "S1")

    statuses = [api.post(f"{group}/observations", outcome).status_code for _ in range(2)]
    conflict = api.post(f"{group}/observations", outcome | {"response": 0})
    record = api.post_json(f"{group}/corrections", subject="S1", void=True, reason="Withdrew")

    assert statuses == [201, 200]
    assert assert_problem(conflict, 409)["code"] == "step_already_recorded"
    assert (record["status"], record["corrected"], record["reason"]) == ("void", True, "Withdrew")
    assert api.list_results(f"{group}/enrollments", status="pending") == []
    assert_problem(api.post(f"{group}/observations", outcome | {"subject": "S2"}), 404)


def test_void_outcome_requires_reason(api):
    group = create_group(api)
    enroll(api, group, "S1")

    response = api.post(f"{group}/observations", {"subject": "S1", "void": True})

    assert_problem(response, 400, "reason")


def test_verify_detects_changed_allocation(api):
    run_subjects(api, create_group(api, block_sizes=[2]), [0, 1])
    with disable_triggers():
        for row in Enrollment.objects.all():
            Enrollment.objects.filter(id=row.id).update(block_index=row.number)

    with pytest.raises(CommandError, match="1 of 1 groups failed"):
        run_verify()


def test_verify_detects_changed_seed(api):
    group = create_group(api, [STAIRCASE, STAIRCASE])
    TrialGroup.objects.update(seed=1)
    run_subjects(api, group, [0, 1] * 4)
    TrialGroup.objects.update(seed=2)

    with pytest.raises(CommandError, match="1 of 1 groups failed"):
        run_verify()
