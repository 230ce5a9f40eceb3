"""Deliveries to receivers that each test starts on loopback."""

from contextlib import suppress
from datetime import datetime, timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from tests.api.webhooks.conftest import create_webhook, list_deliveries, send_due_deliveries
from tests.support.database import run_concurrently
from tests.support.metrics import parse_metrics
from tests.support.processes import wait_until
from tests.support.receivers import (
    Receiver,
    close_without_response,
    create_responder,
    respond_when_released,
)
from trials.models import Delivery, Webhook
from trials.services.webhooks import deliveries, transport

pytestmark = pytest.mark.django_db(transaction=True)


def queue_delivery(admin, receiver):
    webhook = create_webhook(admin, receiver.url)
    admin.post_json(f"{webhook}/test")
    return webhook


def send_once(admin, receiver):
    """Return the log of a new delivery after its first attempt."""
    webhook = queue_delivery(admin, receiver)
    send_due_deliveries()
    return list_deliveries(admin, webhook)[0]


def send_headers_bytewise(handler):
    with suppress(OSError):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Padding: ")
        while not handler.server.released.wait(0.01):
            handler.wfile.write(b"x")


def send_headers_without_body(handler):
    create_responder(200, headers={"Content-Length": 2**40})(handler)
    handler.server.released.wait(60)


def test_delivery_has_valid_signature_and_is_sent_once(admin):
    with Receiver() as receiver:
        url = f"{receiver.url}/hook?site=2"
        webhook = admin.post_json("/webhooks", url=url, events=["trial.finished"])
        admin.submit_responses(admin.create_trial(name="Bläschen µM", max_observations=1), 1)
        send_due_deliveries()
        send_due_deliveries()

    [request], [log] = receiver.requests, list_deliveries(admin, f"/webhooks/{webhook['id']}")
    payload = Verifier(webhook["secret"]).verify(request.body, request.headers)
    assert (payload, payload["data"]["name"]) == (log["payload"], "Bläschen µM")
    assert (request.path, request.headers["webhook-id"]) == ("/hook?site=2", log["id"])
    assert (log["status"], log["attempts"][0]["response_status"]) == ("succeeded", 204)


def test_failing_delivery_backs_off_then_fails_and_accepts_manual_retry(admin):
    delays = deliveries.RETRY_DELAYS_SECONDS
    with Receiver(*[create_responder(500)] * (len(delays) + 1)) as receiver:
        webhook = queue_delivery(admin, receiver)
        for delay in delays:
            send_due_deliveries()
            [log] = list_deliveries(admin, webhook)
            times = log["next_attempt_at"], log["attempts"][-1]["at"]
            due_at, failed_at = map(datetime.fromisoformat, times)
            assert 0.9 * delay <= (due_at - failed_at).total_seconds() <= delay
            Delivery.objects.update(next_attempt_at=timezone.now())
        send_due_deliveries()
        assert len(admin.list_results(f"{webhook}/deliveries", status="failed")) == 1

        admin.post_json(f"{webhook}/deliveries/{log['id']}/retry")
        send_due_deliveries()

    assert list_deliveries(admin, webhook)[0]["status"] == "succeeded"
    messages = [(request.headers["webhook-id"], request.body) for request in receiver.requests]
    assert messages == messages[:1] * (len(delays) + 2)


def test_redirect_is_not_followed(admin):
    with (
        Receiver() as target,
        Receiver(create_responder(307, headers={"Location": target.url})) as receiver,
    ):
        log = send_once(admin, receiver)

    assert (log["status"], log["attempts"][0]["response_status"]) == ("pending", 307)
    assert target.requests == []


@pytest.mark.parametrize(
    ("responder", "expected_error"),
    [
        (respond_when_released, "No response within 0.5 s"),
        (send_headers_bytewise, "No response within 0.5 s"),
        (close_without_response, "The request failed: RemoteDisconnected"),
        (create_responder(200, headers={"X": "x" * 2**17}), "The request failed: LineTooLong"),
        (send_headers_without_body, ""),
    ],
    ids=["silent", "bytewise", "closed", "long-header", "endless-body"],
)
def test_attempt_is_bounded_in_time_and_size(admin, monkeypatch, responder, expected_error):
    if "0.5 s" in expected_error:
        monkeypatch.setattr(transport, "MAX_TIMEOUT_SECONDS", 0.5)

    with Receiver(responder) as receiver:
        log = send_once(admin, receiver)

    assert [attempt["error"] for attempt in log["attempts"]] == [expected_error]


def test_host_removed_from_allowlist_is_not_contacted(admin, settings):
    with Receiver() as receiver:
        webhook = queue_delivery(admin, receiver)
        settings.WEBHOOK_HOSTS = []
        send_due_deliveries()

    assert receiver.requests == []
    assert "RMSERVER_WEBHOOK_HOSTS" in list_deliveries(admin, webhook)[0]["attempts"][0]["error"]


def test_slow_receiver_has_one_request_and_blocks_no_other(admin):
    with Receiver(respond_when_released) as slow, Receiver() as fast:
        admin.post_json(f"{queue_delivery(admin, slow)}/test")
        assert deliveries.start_next_delivery()
        wait_until(lambda: slow.requests)
        webhook = queue_delivery(admin, fast)

        assert deliveries.start_next_delivery()
        wait_until(lambda: list_deliveries(admin, webhook)[0]["status"] == "succeeded")
        assert (deliveries.start_next_delivery(), len(slow.requests)) == (False, 1)
        slow.released.set()
        send_due_deliveries()

    assert len(slow.requests) == 2


def test_concurrent_workers_send_each_delivery_once(admin):
    with Receiver() as receiver:
        webhook = create_webhook(admin, receiver.url)
        expected = [admin.post_json(f"{webhook}/test")["id"] for _ in range(10)]
        run_concurrently(*[deliveries.start_next_delivery] * 4)
        send_due_deliveries()

    assert [request.headers["webhook-id"] for request in receiver.requests] == expected


def test_expired_lease_is_logged_and_retried(admin):
    with Receiver() as receiver:
        webhook = queue_delivery(admin, receiver)
        deliveries.claim_delivery()
        Delivery.objects.update(leased_until=timezone.now())
        send_due_deliveries()
        Delivery.objects.update(next_attempt_at=timezone.now())
        send_due_deliveries()

    lost, repeated = list_deliveries(admin, webhook)[0]["attempts"]
    assert ("worker stopped" in lost["error"], repeated["response_status"]) == (True, 204)


def test_delivery_committed_during_deletion_is_cancelled(admin):
    with Receiver() as receiver:
        queue_delivery(admin, receiver)
        Webhook.objects.update(deleted_at=timezone.now())
        send_due_deliveries()

    assert (receiver.requests, Delivery.objects.get().status) == ([], "cancelled")


def test_metrics_and_retention_distinguish_pending_deliveries(admin):
    with Receiver(create_responder(204), create_responder(500)) as receiver:
        admin.post_json(f"{queue_delivery(admin, receiver)}/test")
        send_due_deliveries()
    Delivery.objects.update(created_at=timezone.now() - timedelta(days=31))

    metrics = parse_metrics(admin.client.get("/metrics"))
    deliveries.delete_expired_deliveries()

    statuses = ("pending", "succeeded", "failed")
    assert [metrics["rmserver_webhook_deliveries", status] for status in statuses] == [1, 1, 0]
    assert metrics[("rmserver_webhook_pending_age_seconds",)] >= 31 * 24 * 3600
    assert Delivery.objects.get().status == "pending"
