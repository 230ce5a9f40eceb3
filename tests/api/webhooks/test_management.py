import pytest

from tests.api.webhooks.conftest import create_webhook
from tests.support.client import assert_problem
from trials.models import AuditEntry, Delivery, IdempotencyRecord, Webhook
from trials.services.webhooks.subscriptions import MAX_WEBHOOKS

BODY = {"url": "http://127.0.0.1/path-token", "events": ["trial.finished"]}


def get_url_error_code(admin, url):
    problem = assert_problem(admin.post("/webhooks", BODY | {"url": url}), 400, "url")
    assert not Webhook.objects.exists()
    return problem["errors"][0]["code"]


def test_creation_rejects_every_host_by_default(admin, settings):
    settings.WEBHOOK_HOSTS = []

    assert get_url_error_code(admin, BODY["url"]) == "webhook_host_not_allowed"


@pytest.mark.parametrize(
    ("url", "expected_code"),
    [
        ("https://other.invalid/", "webhook_host_not_allowed"),
        ("https://lims.invalid.other.invalid/", "webhook_host_not_allowed"),
        ("https://sub.lims.invalid/", "webhook_host_not_allowed"),
        ("https://other.invalid/lims.invalid", "webhook_host_not_allowed"),
        ("https://other.invalid\\@lims.invalid/", "webhook_host_not_allowed"),
        ("http://port.invalid/", "webhook_host_not_allowed"),
        ("https://lims.invalid@other.invalid/", "invalid_webhook_url"),
        ("https://user:password@lims.invalid/", "invalid_webhook_url"),
        ("https://lims.invalid:99999/", "invalid_webhook_url"),
        ("https://lims.invalid:0/", "invalid_webhook_url"),
        ("https://lims.invalid/a\r\nb", "invalid_webhook_url"),
        ("https://lims.invalid/\0", "invalid_webhook_url"),
        ("ftp://lims.invalid/", "invalid_webhook_url"),
        ("lims.invalid", "invalid_webhook_url"),
        ("", "invalid_webhook_url"),
    ],
)
def test_creation_rejects_url_outside_allowlist(admin, settings, url, expected_code):
    settings.WEBHOOK_HOSTS = ["lims.invalid", "port.invalid:443"]

    assert get_url_error_code(admin, url) == expected_code


@pytest.mark.parametrize("url", ["http://127.0.0.1:81/a?b=c", "https://LOCALHOST", "http://[::1]"])
def test_creation_accepts_allowed_host(admin, settings, url):
    settings.WEBHOOK_HOSTS = ["127.0.0.1", "localhost:443", "[::1]"]

    assert admin.get_json(create_webhook(admin, url))["url"] == url


@pytest.mark.parametrize("events", [[], ["trial.unknown"]])
def test_creation_rejects_invalid_events(admin, events):
    assert_problem(admin.post("/webhooks", BODY | {"events": events}), 400)


def test_creation_rejects_webhook_past_limit(admin):
    for _ in range(MAX_WEBHOOKS):
        create_webhook(admin)

    assert assert_problem(admin.post("/webhooks", BODY), 409)["code"] == "too_many_webhooks"


def test_secret_appears_only_in_first_response(admin):
    first, replay = (
        admin.client.post(
            "/api/v1/webhooks", BODY, "application/json", headers={"Idempotency-Key": "1"}
        ).json()
        for _ in range(2)
    )

    assert first["secret"].startswith("whsec_")
    assert replay == first | {"secret": None}
    audit_trail = list(AuditEntry.objects.values())
    shown = [admin.get_json("/webhooks"), admin.get_json(f"/webhooks/{first['id']}")]
    assert "whsec_" not in str([shown, audit_trail, list(IdempotencyRecord.objects.values())])
    assert audit_trail[-1]["after"] == {"host": "127.0.0.1:80", "events": BODY["events"]}


def test_every_endpoint_requires_admin(admin, api):
    webhook = create_webhook(admin)
    delivery = admin.post_json(f"{webhook}/test")["id"]

    responses = [
        *(api.get(path) for path in ("/webhooks", webhook, f"{webhook}/deliveries")),
        api.post("/webhooks", BODY),
        api.post(f"{webhook}/test"),
        api.post(f"{webhook}/deliveries/{delivery}/retry"),
        api.client.delete(f"/api/v1{webhook}"),
    ]

    assert {response.status_code for response in responses} == {403}


def test_deletion_erases_secret_and_cancels_deliveries(admin):
    webhook = create_webhook(admin)
    admin.post_json(f"{webhook}/test")

    assert admin.client.delete(f"/api/v1{webhook}").status_code == 204
    admin.post_json(f"{admin.create_trial()}/finish", reason="Done")

    assert assert_problem(admin.get(webhook), 404)["code"] == "webhook_not_found"
    assert (Webhook.objects.get().secret, Delivery.objects.get().status) == ("", "cancelled")
