"""Deliveries by real workers, to receivers on loopback."""

import json

from standardwebhooks import Webhook as Verifier

from rmserver.client import Client
from tests.support.client import BINARY
from tests.support.processes import wait_until
from tests.support.receivers import Receiver, respond_when_released
from tests.system.studies import SMALL_STUDY


def test_stalled_delivery_blocks_neither_study_nor_other_webhook(sqlite_service):
    service = sqlite_service
    with Receiver(respond_when_released) as slow, Receiver() as fast:
        service.environment |= {
            "RMSERVER_WEBHOOK_HOSTS": f"{slow.host}, {fast.host}",
            "RMSERVER_WORKER_PROCESSES": "1",
            "RMSERVER_LEASE_SECONDS": "15",  # A shorter lease shortens the request's timeout.
        }
        service.start_all()
        client = Client(service.url, service.key)
        webhook = client.post_json("/webhooks", url=slow.url, events=["trial.finished"])
        client.post_json("/webhooks", url=fast.url, events=["study.ended"])
        log_path = f"/webhooks/{webhook['id']}/deliveries"
        trial = client.create_trial(name="A", design=BINARY | {"max_observations": 1})
        client.create_study(**SMALL_STUDY).wait_for_results()  # The worker imports the engine.

        trial.submit_observation(1, 1)
        wait_until(lambda: slow.requests, describe=lambda: service.output)
        study = client.create_study(**SMALL_STUDY)
        wait_until(lambda: len(fast.requests) == 2, describe=lambda: service.output)

        assert next(client.iterate_results(log_path))["attempts"] == []
        slow.released.set()
        wait_until(lambda: list(client.iterate_results(log_path, status="succeeded")))

    assert json.loads(fast.requests[1].body)["data"]["id"] == study.id
    [request] = slow.requests
    event = Verifier(webhook["secret"]).verify(request.body, request.headers)
    assert event["data"]["id"] == trial.id
    assert webhook["secret"] not in service.output
