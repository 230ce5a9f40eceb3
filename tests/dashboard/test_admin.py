import re

import pytest
from django.test import Client

from tests.dashboard.pages import get_field_errors, get_page_text, load_trial
from tests.support.client import ApiClient
from trials.dashboard.admin import site
from trials.models import ApiKey, AuditEntry, User

USERS_URL, KEYS_URL = "/admin/trials/user/", "/admin/trials/apikey/"
PASSWORDS = {"password1": "a long new phrase", "password2": "a long new phrase"}


def list_audit_actions():
    entries = AuditEntry.objects.filter(actor="admin", trial=None).order_by("id")
    return list(entries.values_list("action", flat=True))


def test_api_key_is_shown_once_scoped_and_revocable(api, admin):
    allowed, other = api.create_trial(), api.create_trial()
    page = admin.submit_form(
        f"{KEYS_URL}add/", name="Reader", role="operator", trials=[load_trial(allowed).id]
    )
    secret = re.search(r'id="secret">(\w+)', page.text)[1]
    assert [ApiClient(secret).get(trial).status_code for trial in (allowed, other)] == [200, 404]

    key = ApiKey.objects.get(name="Reader")
    details = admin.get_text(f"{KEYS_URL}{key.id}/change/")
    assert "A trial" in details
    assert secret not in details
    assert key.digest not in details
    admin.submit_form(KEYS_URL, action="revoke_keys", _selected_action=[key.id])
    assert ApiClient(secret).get(allowed).status_code == 401
    assert list_audit_actions() == ["key.create", "key.revoke"]


def test_key_form_rejects_past_expiry(admin):
    page = admin.submit_form(f"{KEYS_URL}add/", name="Old", expires_at="2001-01-01T00:00")
    assert get_field_errors(page) == {"expires_at": "“Expires” must be in the future."}


def test_user_creation_and_edit_are_audited(admin):
    admin.submit_form(
        f"{USERS_URL}add/", username="ada", role="operator", is_active="on", **PASSWORDS
    )
    ada = User.objects.get(username="ada")
    admin.submit_form(f"{USERS_URL}{ada.id}/change/", username="eve", role="viewer", is_active="on")
    ada.refresh_from_db()
    assert (ada.username, ada.role) == ("ada", "viewer")
    login = Client().post("/login/", {"username": "ada", "password": PASSWORDS["password1"]})
    assert login.url == "/"
    assert list_audit_actions() == ["person.create", "person.edit"]


def test_admin_password_reset_ends_user_session(admin, operator):
    admin.submit_form(
        f"{USERS_URL}{operator.user.id}/change/", role="operator", is_active="on", **PASSWORDS
    )
    assert User.objects.get(username="operator").check_password(PASSWORDS["password1"])
    assert operator.get("/").status_code == 302
    assert admin.get("/").status_code == 200


@pytest.mark.parametrize("passwords", [("", ""), ("12345678", "12345678"), ("a long phrase", "x")])
def test_user_form_rejects_weak_or_mismatched_password(admin, passwords):
    text = dict(zip(PASSWORDS, passwords, strict=True))
    assert (
        "errorlist"
        in admin.submit_form(f"{USERS_URL}add/", username="ada", role="viewer", **text).text
    )
    assert not User.objects.filter(username="ada").exists()


def test_user_form_rejects_demoting_last_admin(admin):
    page = admin.submit_form(f"{USERS_URL}{admin.user.id}/change/", role="viewer", is_active="on")
    assert "This is the last admin" in get_page_text(page)
    assert User.objects.get().role == "admin"


def test_admin_records_are_read_only_and_undeletable(api, admin):
    trial = api.create_trial()
    api.submit_responses(trial, 1)
    api.post(f"{trial}/observations/1/corrections", {"response": 0, "reason": "Typo"})
    api.post("/studies/ready-made/five-starts")
    for model in site._registry:
        listing = f"/admin/trials/{model._meta.model_name}/"
        row = f"{listing}{model.objects.first().pk}/"
        assert "delete_selected" not in admin.get(listing).text
        assert admin.get(f"{row}change/").status_code == 200
        assert admin.post(f"{row}delete/", {"post": "yes"}).status_code == 403
        if model is not User:
            assert admin.post(f"{row}change/").status_code == 403
        if model not in (User, ApiKey):
            assert admin.post(f"{listing}add/").status_code == 403
