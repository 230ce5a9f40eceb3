import pytest

from tests.dashboard.pages import get_field_errors, get_page_text
from trials.models import Delivery, Webhook

FORM = {"url": "http://127.0.0.1/<b>", "events": ["trial.finished"], "idempotency_key": "1"}


@pytest.fixture(autouse=True)
def allow_loopback(settings):
    settings.WEBHOOK_HOSTS = ["127.0.0.1"]


def test_form_shows_secret_once(admin):
    created, repeated = (admin.submit_form("/webhooks/", **FORM) for _ in range(2))

    secret = Webhook.objects.get().secret
    assert secret in get_page_text(created)
    for page in (repeated, admin.get("/webhooks/")):
        assert secret not in get_page_text(page)
        assert "/&lt;b&gt;" in page.text


def test_form_reports_host_outside_allowlist(admin):
    response = admin.submit_form("/webhooks/", **FORM | {"url": "https://other.invalid/"})

    assert "other.invalid:443 is not in" in get_field_errors(response)["url"]


def test_page_explains_empty_allowlist(admin, settings):
    settings.WEBHOOK_HOSTS = []

    assert "No host is allowed" in admin.get_text("/webhooks/")


def test_page_requires_admin(investigator):
    assert investigator.get("/webhooks/").status_code == 403


def test_log_shows_attempts_and_retries_delivery(admin):
    path = admin.post("/webhooks/", FORM)["Location"]
    admin.submit_form(f"{path}test/")
    attempt = {"at": "2030-01-01T00:00:00Z", "response_status": None, "duration_seconds": 10}
    Delivery.objects.update(
        status="failed", next_attempt_at=None, attempts=[attempt | {"error": "No response"}]
    )
    page = admin.get(path)
    assert "No response" in get_page_text(page)
    assert admin.poll_page(path, page).status_code == 204

    admin.submit_form(f"{path}retry/{Delivery.objects.get().id}/")

    assert "Pending" in get_page_text(admin.poll_page(path, page))
    assert "There are no webhooks" in get_page_text(admin.submit_form(f"{path}delete/"))
