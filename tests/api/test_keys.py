from datetime import timedelta
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.support.client import ApiClient, assert_problem
from trials.models import ApiKey, AuditEntry, Role


@pytest.fixture
def admin(db):
    return ApiClient.with_role(Role.ADMIN)


def test_key_secret_is_stored_only_as_hash(admin):
    secret = admin.post("/keys", {"name": "Plate reader", "role": "operator"}).json()["key"]

    assert ApiClient(secret).get("/trials").status_code == 200
    stored = [list(ApiKey.objects.values()), list(AuditEntry.objects.values())]
    assert secret not in repr([stored, admin.list_results("/keys")])


def test_key_use_updates_last_used_at(admin):
    issued = admin.post("/keys", {"name": "Plate reader", "role": "viewer"}).json()
    assert issued["last_used_at"] is None

    ApiClient(issued["key"]).get("/trials")

    assert admin.list_results("/keys")[0]["last_used_at"] > issued["created_at"]


def test_revoked_key_is_rejected_and_audited(admin):
    issued = admin.post("/keys", {"name": "Lost laptop", "role": "viewer"}).json()

    admin.post(f"/keys/{issued['id']}/revoke", {"reason": "Left on a train"})

    assert "revoked" in assert_problem(ApiClient(issued["key"]).get("/trials"), 401)["detail"]
    assert admin.list_results("/audit")[-1]["reason"] == "Left on a train"


def test_expired_key_is_rejected(db):
    visitor = ApiClient.with_role(Role.VIEWER, expires_at=timezone.now() + timedelta(hours=1))
    assert visitor.get("/trials").status_code == 200

    ApiKey.objects.update(expires_at=timezone.now())

    assert "expired" in assert_problem(visitor.get("/trials"), 401)["detail"]


@pytest.mark.parametrize(
    "change",
    [
        {"role": "root"},
        {"trials": []},
        {"trials": [str(uuid4())]},
        {"expires_at": "2001-01-01T00:00Z"},
    ],
    ids=["role", "no trials", "unknown trial", "past"],
)
def test_invalid_key_request_returns_field_error(admin, change):
    assert_problem(admin.post("/keys", {"name": "x", "role": "viewer"} | change), 400, *change)


def test_key_management_requires_admin(api):
    assert_problem(api.post("/keys", {"name": "x", "role": "viewer"}), 403)
    assert_problem(api.get("/keys"), 403)
    assert_problem(api.post(f"/keys/{ApiKey.objects.get().id}/revoke"), 403)


def test_create_key_command_prints_only_secret(api):
    own, _, output = api.create_trial(), api.create_trial(), StringIO()

    call_command("create_key", "bench", "--role=viewer", "--trial", own[8:], stdout=output)

    assert len(ApiClient(output.getvalue().removesuffix("\n")).list_results("/trials")) == 1


def test_scoped_key_is_in_audit_trail_of_its_trials_only(admin):
    first, second, other = (admin.create_trial() for _ in range(3))
    trial_ids = [trial.removeprefix("/trials/") for trial in (first, second)]
    key = admin.post_json("/keys", name="Pump", role="operator", trials=trial_ids)
    admin.post_json(f"/keys/{key['id']}/revoke")

    entries = admin.list_results(f"{first}/audit")

    assert {"key.create", "key.revoke"} < {entry["action"] for entry in entries}
    assert trial_ids[1] not in repr(entries)
    assert len(admin.list_results(f"{other}/audit")) == 1
