import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction

from tests.support.groups import create_group
from trials.models import (
    Amendment,
    Arm,
    Assignment,
    AuditEntry,
    Correction,
    Enrollment,
    Observation,
    Trial,
)


@pytest.fixture(autouse=True)
def _create_corrected_trial(api):
    trial = api.create_trial()
    api.submit_responses(trial, 1)
    api.post(f"{trial}/observations/1/corrections", {"response": 0, "reason": "Typo"})
    api.assign_steps(trial)
    api.post_json(f"{trial}/amendments", max_observations=9, reason="Budget")


def assert_rejected(statement):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        connection.cursor().execute(statement)


@pytest.mark.parametrize("model", [Assignment, Observation, Correction, Amendment, AuditEntry])
def test_triggers_reject_update_and_delete(model):
    table = model._meta.db_table

    assert_rejected(f"UPDATE {table} SET trial_id = trial_id")
    assert_rejected(f"DELETE FROM {table}")
    if connection.vendor == "postgresql":
        connection.check_constraints()
        assert_rejected(f"TRUNCATE {table}")
    else:
        assert_rejected(f"REPLACE INTO {table} SELECT * FROM {table}")


def test_trigger_rejects_replacement_of_step_under_new_id():
    table = Observation._meta.db_table
    columns = ", ".join(f'"{field.column}"' for field in Observation._meta.concrete_fields[1:])
    insert = f"INTO {table} ({columns}) SELECT {columns} FROM {table}"

    if connection.vendor == "sqlite":
        assert_rejected(f"REPLACE {insert}")
    else:
        assert_rejected(f"INSERT {insert} ON CONFLICT (trial_id, step) DO UPDATE SET level = 1")


@pytest.mark.parametrize("model", [Arm, Enrollment])
def test_triggers_reject_change_of_allocation(api, model):
    api.post_json(f"{create_group(api)}/enrollments", subject="S1")

    assert_rejected(f"UPDATE {model._meta.db_table} SET group_id = group_id")
    assert_rejected(f"DELETE FROM {model._meta.db_table}")


def test_trigger_rejects_trial_deletion():
    assert_rejected(f"DELETE FROM {Trial._meta.db_table}")


def test_constraint_rejects_duplicate_step():
    copy = Observation.objects.get()
    copy.id = None

    with pytest.raises(IntegrityError, match=r"(?i)unique"):
        copy.save()


def test_migrations_match_models():
    call_command("makemigrations", "--check", "--dry-run")


def test_triggers_protect_plate_map(api):
    api.post_json(f"{api.create_trial()}/plates", step=1, count=2)

    assert_rejected("UPDATE trials_plate SET wells = '[]'")
    assert_rejected("DELETE FROM trials_plate")
