import json
import re
from datetime import timedelta
from urllib.parse import urlencode
from uuid import UUID

import pytest
from axes.models import AccessAttempt
from django.db import OperationalError
from django.db.models import F
from django.test import Client
from django.urls import URLResolver, resolve

from tests.api.webhooks.conftest import create_webhook
from tests.dashboard.pages import (
    PASSWORD,
    DashboardClient,
    get_field_errors,
    get_page_text,
    run_queued_jobs,
)
from tests.support.client import ApiClient
from tests.support.groups import create_group, create_unblinded_client, run_subjects
from trials.dashboard import urls
from trials.models import AuditEntry, Role
from trials.models.webhook import Delivery, DeliveryStatus
from trials.services.accounts.access import Actor
from trials.services.accounts.users import save_user

LINEAR_SCENARIO = {"curve": "linear", "slope": 0.1, "intercept": 0}
ESCALATION = {"response": "binary", "objective": "mtd", "target": 0.3, "levels": [1, 2]}
PAGES = [
    ("viewer", "get", "/"),
    ("viewer", "get", "/password/"),
    ("viewer", "post", "/password/"),
    ("viewer", "get", "{trial}/"),
    ("viewer", "get", "{trial}/observations/"),
    ("viewer", "get", "{trial}/audit/"),
    ("viewer", "get", "{trial}/export.csv"),
    ("viewer", "get", "{trial}/export.json"),
    ("viewer", "get", "{trial}/report/"),
    ("viewer", "get", "{trial}/analysis/"),
    ("viewer", "get", "{escalation}/design/"),
    ("viewer", "get", "/trials/new/design/?{draft}"),
    ("viewer", "get", "/studies/"),
    ("viewer", "get", "{study}/"),
    ("viewer", "get", "{study}/precision/"),
    ("viewer", "get", "{study}/results.csv"),
    ("viewer", "get", "/schedules/"),
    ("viewer", "get", "{schedule}/"),
    ("viewer", "get", "{plated}/pending/"),
    ("viewer", "get", "{plated}/plates/"),
    ("viewer", "get", "{plated}/plates/1/"),
    ("viewer", "get", "{plated}/plates/1/worklist.csv"),
    ("viewer", "get", "/groups/"),
    ("viewer", "get", "{group}/"),
    ("viewer", "get", "{group}/arms/"),
    ("viewer", "get", "{group}/analysis/"),
    ("viewer", "get", "{group}/report/"),
    ("viewer", "get", "{group}/doses/"),
    ("viewer", "get", "{group}/export.csv"),
    ("viewer", "get", "{group}/subjects/1/"),
    ("viewer", "get", "{group}/subjects/1/label/"),
    ("viewer", "get", "{blinded}/blinding/"),
    ("operator", "post", "{group}/"),
    ("operator", "post", "{group}/subjects/2/"),
    ("operator", "post", "{plated}/pending/"),
    ("operator", "get", "{plated}/pending/1/"),
    ("operator", "post", "{plated}/pending/upload/"),
    ("operator", "post", "{plated}/plates/"),
    ("operator", "post", "{plated}/plates/1/"),
    ("investigator", "get", "{trial}/import/"),
    ("investigator", "post", "{trial}/amend/"),
    ("operator", "get", "{trial}/bench/"),
    ("operator", "get", "{trial}/bench/news/"),
    ("operator", "post", "{trial}/bench/"),
    ("operator", "post", "{simulated}/draw/"),
    ("investigator", "get", "/trials/new/"),
    ("investigator", "post", "/trials/new/"),
    ("investigator", "post", "/trials/example/"),
    ("investigator", "get", "{trial}/observations/1/correct/"),
    ("investigator", "post", "{trial}/observations/1/correct/"),
    ("investigator", "post", "{trial}/forecast/"),
    ("investigator", "post", "{escalation}/design/"),
    ("investigator", "post", "{trial}/pause/"),
    ("investigator", "post", "{trial}/clone/"),
    ("investigator", "post", "/studies/new/"),
    ("investigator", "post", "/studies/ready-made/five-starts/"),
    ("investigator", "post", "{study}/copy/"),
    ("investigator", "post", "{study}/cancel/"),
    ("investigator", "post", "{study}/schedule/"),
    ("investigator", "post", "/schedules/new/"),
    ("investigator", "post", "{schedule}/pause/"),
    ("investigator", "post", "{schedule}/resume/"),
    ("investigator", "post", "{schedule}/delete/"),
    ("investigator", "post", "/trials/new/file/"),
    ("investigator", "post", "/groups/new/"),
    ("investigator", "post", "{group}/import/"),
    ("investigator", "post", "{group}/subjects/1/correct/"),
    ("investigator", "post", "{blinded}/subjects/1/unblind/"),
    ("investigator", "post", "{blinded}/unblind/"),
    ("admin", "post", "{blinded}/unblinded/"),
    ("admin", "post", "{blinded}/unblinded/{unblinding_id}/revoke/"),
    ("admin", "post", "/webhooks/"),
    ("admin", "get", "{webhook}/"),
    ("admin", "post", "{webhook}/test/"),
    ("admin", "post", "{webhook}/retry/{delivery_id}/"),
    ("admin", "post", "{webhook}/delete/"),
    ("admin", "post", "{trial}/unlock/"),
    ("admin", "post", "{trial}/key/"),
    ("admin", "get", "/admin/"),
    ("admin", "post", "/admin/trials/apikey/add/"),
    ("admin", "post", "/admin/trials/user/add/"),
]


@pytest.fixture
def group_paths(api):
    group, blinded = create_group(api), create_group(api, blinded=True)
    run_subjects(api, group, [1])
    for path in (group, blinded):
        api.post_json(f"{path}/enrollments", subject="Pending")
    [unblinding] = create_unblinded_client(blinded).get_json(blinded)["unblindings"]
    return {"group": group, "blinded": blinded, "unblinding_id": unblinding["id"]}


@pytest.fixture
def webhook_paths(db, settings):
    settings.WEBHOOK_HOSTS = ["127.0.0.1"]
    admin_api = ApiClient.with_role(Role.ADMIN)
    webhook = create_webhook(admin_api)
    delivery_id = admin_api.post_json(f"{webhook}/test")["id"]
    Delivery.objects.update(status=DeliveryStatus.FAILED, next_attempt_at=None)
    return {"webhook": webhook, "delivery_id": delivery_id}


@pytest.fixture
def pages(api, group_paths, webhook_paths):
    trial = api.create_trial(max_observations=40)
    api.submit_responses(trial, *[1, 0] * 6)
    spec = {"steps": 5, "replicates": 10, "scenarios": [LINEAR_SCENARIO]}
    study = api.post("/studies", {**spec, "designs": [api.get(trial).json()["design"]]}).json()
    run_queued_jobs()
    schedule = api.post("/schedules", {"name": "S", "cron": "0 2 * * *", "study": study["id"]})
    plated = api.create_trial()
    api.post_json(f"{plated}/plates", step=1, count=2)
    paths = {
        **group_paths,
        **webhook_paths,
        "plated": plated,
        "trial": trial,
        "simulated": api.create_trial(scenario=LINEAR_SCENARIO),
        "escalation": api.create_trial(ESCALATION),
        "draft": urlencode({"design": json.dumps(ESCALATION)}),
        "study": f"/studies/{study['id']}",
        "schedule": f"/schedules/{schedule.json()['id']}",
    }
    return [(Role(role), method, path.format(**paths)) for role, method, path in PAGES]


def list_view_names(patterns):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern.name
        elif pattern.namespace != "admin":
            yield from list_view_names(pattern.url_patterns)


def test_page_table_covers_every_url(pages):
    covered_names = {resolve(path.partition("?")[0]).url_name for _, _, path in pages}
    assert set(list_view_names(urls.urlpatterns)) - covered_names == {"login", "logout"}


def test_pages_redirect_anonymous_user_to_login(pages):
    for _, method, path in [*pages, (None, "get", "/api/v1/docs")]:
        response = getattr(Client(), method)(path, follow=True)
        assert response.request["PATH_INFO"] == "/login/", path
        page_path = re.sub(r"\w+\.(csv|json)$", "", path)  # a download returns to its page
        assert method == "post" or response.context["next"] == page_path


def test_post_without_session_warns_that_nothing_was_stored(db):
    response = Client().post("/trials/example/", follow=True)
    assert "You were logged out, so nothing was stored" in get_page_text(response)
    assert response.context["next"] == "/"


@pytest.mark.parametrize("role", Role)
def test_pages_enforce_required_role(pages, role):
    client = DashboardClient(role)
    for required_role, method, path in pages:
        audit_count = AuditEntry.objects.count()
        response = getattr(client, method)(path, follow=True)
        assert response.status_code in ({200, 201} if role.includes(required_role) else {403}), path
        if not role.includes(required_role):
            assert "Permission denied" in get_page_text(response)
            assert AuditEntry.objects.count() == audit_count


def test_post_without_csrf_token_is_rejected(pages):
    client = DashboardClient(Role.ADMIN, enforce_csrf_checks=True)
    for path in [*(path for _, method, path in pages if method == "post"), "/login/", "/logout/"]:
        response = client.post(path)
        assert response.status_code == 403, path
        assert "Nothing was stored" in get_page_text(response)


def test_get_requests_write_no_audit_entry(pages, admin):
    audit_count = AuditEntry.objects.count()
    for _, _, path in pages:
        admin.get(path)
    assert admin.get("/logout/").status_code == 405
    assert AuditEntry.objects.count() == audit_count


def test_pages_set_csp_and_no_store_headers(pages, admin):
    for path in [path for _, method, path in pages if method == "get"]:
        response = admin.get(path)
        policy = response["Content-Security-Policy"]
        assert "default-src 'self';" in policy
        assert "script-src" not in policy
        assert "no-store" in response["Cache-Control"]


def test_trial_page_hides_forbidden_actions_from_viewer(api):
    trial = api.create_trial()
    api.submit_responses(trial, 1)
    DashboardClient(Role.ADMIN, "grace")
    page = DashboardClient(Role.VIEWER).get_text(f"{trial}/")
    assert not [word for word in ("Bench", "Correct", "Manage", "Issue a key") if word in page]
    assert "For a key, ask an admin: grace." in page
    assert "Bearer YOUR_KEY" in page


@pytest.mark.parametrize(
    "path", [f"/trials/{UUID(int=1)}/", f"/studies/{UUID(int=2)}/", "/nowhere/"]
)
def test_unknown_url_renders_html_404_for_browser(operator, path):
    response = operator.get(path, headers={"Accept": "text/html"})
    assert response.status_code == 404
    assert "<h1>Not found</h1>" in response.text


def test_api_returns_problem_json_to_browser(operator):
    response = operator.get("/api/v1/nowhere", headers={"Accept": "text/html"})
    assert response["Content-Type"] == "application/problem+json"


def test_database_error_renders_503_page(operator, monkeypatch):
    def raise_database_error(**kwargs):
        raise OperationalError("secret detail")

    monkeypatch.setattr("trials.dashboard.views.overview.list_studies", raise_database_error)
    operator.raise_request_exception = False
    response = operator.get("/", headers={"Accept": "text/html"})
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    assert "<h1>Service Unavailable" in response.text
    assert "secret" not in response.text


def test_poll_without_session_redirects_client_to_login(api):
    trial = api.create_trial()
    headers = {"HX-Request": "true", "HX-Current-URL": f"http://testserver{trial}/bench/"}
    response = Client().get(f"{trial}/bench/news/", headers=headers)
    assert response["HX-Redirect"] == f"/login/?next={trial}/bench/"
    assert response.content == b""


def test_deactivated_user_loses_session(operator, admin):
    operator.user.is_active = False
    save_user(actor=Actor.for_console(), user=operator.user)
    assert operator.get("/").url == "/login/?next=/"


def log_in(username, password, path="/login/"):
    return Client().post(path, {"username": username, "password": password})


def test_login_locks_out_after_failures_until_cooloff(operator, investigator):
    values = [log_in("operator", f"guess {attempt}").status_code for attempt in range(5)]
    assert values == [200, 200, 200, 200, 429]

    locked_out = log_in("operator", PASSWORD)
    assert locked_out.status_code == 429
    assert "cannot log in from this computer for 15 min" in get_page_text(locked_out)
    assert "sessionid" not in locked_out.cookies
    assert log_in("investigator", PASSWORD).url == "/"

    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in("operator", PASSWORD).url == "/"


def test_admin_login_redirects_to_throttled_login(admin):
    response = log_in("admin", PASSWORD, "/admin/login/")
    assert response.url == "/login/?next=/admin/"
    assert "sessionid" not in response.cookies


def test_login_ignores_external_next_url(operator):
    assert log_in("operator", PASSWORD, "/login/?next=https://elsewhere.example/").url == "/"


def test_logout_ends_session(operator):
    assert operator.post("/logout/").url == "/login/"
    assert operator.get("/").status_code == 302


def test_password_change_keeps_session_and_is_audited(operator):
    new_passwords = {"new_password1": "a longer phrase", "new_password2": "a longer phrase"}
    assert "old_password" in get_field_errors(
        operator.submit_form("/password/", old_password="wrong", **new_passwords)
    )
    page = operator.submit_form("/password/", old_password=PASSWORD, **new_passwords)
    assert "Your password has been changed" in get_page_text(page)
    assert log_in("operator", "a longer phrase").url == "/"
    assert AuditEntry.objects.filter(action="person.set_password", actor="operator").exists()
