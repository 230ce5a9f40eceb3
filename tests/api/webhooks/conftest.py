import threading

import pytest

from tests.support.client import ApiClient
from trials.models import Role
from trials.models.webhook import WebhookEvent
from trials.services.webhooks import deliveries


@pytest.fixture
def admin(db, settings):
    settings.WEBHOOK_HOSTS = ["127.0.0.1"]
    return ApiClient.with_role(Role.ADMIN)


def create_webhook(admin, url="http://127.0.0.1/unused", events=WebhookEvent.values):
    """Return the webhook's path."""
    return f"/webhooks/{admin.post_json('/webhooks', url=url, events=events)['id']}"


def list_deliveries(admin, webhook):
    """Oldest first."""
    return admin.list_results(f"{webhook}/deliveries")[::-1]


def send_due_deliveries():
    while deliveries.start_next_delivery():
        pass
    for thread in threading.enumerate():
        if thread.name == "webhooks":
            thread.join(60)
