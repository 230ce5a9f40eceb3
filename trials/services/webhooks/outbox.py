"""Detection of events, and the outbox rows that are committed with the change that causes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from django.utils import timezone
from pydantic_core import to_json

from trials.models import Delivery, Study, Trial, Webhook
from trials.models.webhook import WebhookEvent
from trials.services.jobs import notifications
from trials.services.trials.representations import serialize_advice

ADVICE_FIELDS = {"status", "stop_reason", "selected_level", "estimate", "warnings", "simulated"}


def build_trial_deliveries(original: Trial, trial: Trial) -> list[Delivery]:
    """Return unsaved deliveries for the change from `original` to `trial`.

    A change with no event runs no query. An arm of a blinded group has no events, since even the
    time of one would reveal the arm of the subject who caused it.
    """
    if trial.blinded_group_id:
        return []
    known_codes = {warning["code"] for warning in original.warnings}
    new_warnings = [warning for warning in trial.warnings if warning["code"] not in known_codes]
    events: dict[WebhookEvent, dict[str, Any]] = {}
    if new_warnings:
        events[WebhookEvent.TRIAL_WARNING] = {"new_warnings": new_warnings}
    if trial.is_stopped_for_safety and not original.is_stopped_for_safety:
        events[WebhookEvent.TRIAL_STOPPED_FOR_SAFETY] = {}
    if trial.stop_reason and not original.stop_reason:
        events[WebhookEvent.TRIAL_FINISHED] = {}
    return [
        build_delivery(webhook, event, _serialize_trial(trial) | details)
        for event, details in events.items()
        for webhook in _get_subscribers(event)
    ]


@contextmanager
def record_trial_events(trial: Trial) -> Iterator[None]:
    """Store the events of the block's changes to `trial`. The caller holds the trial's lock."""
    original = copy(trial)
    yield
    store_deliveries(build_trial_deliveries(original, trial))


def record_study_ended(study: Study) -> None:
    data = {name: getattr(study, name) for name in ("id", "name", "status", "error")}
    data["schedule"], event = study.schedule_id, WebhookEvent.STUDY_ENDED
    store_deliveries([build_delivery(webhook, event, data) for webhook in _get_subscribers(event)])


def build_delivery(webhook: Webhook, event: str, data: dict[str, Any]) -> Delivery:
    now = timezone.now()
    body = to_json({"type": event, "timestamp": now, "data": data}).decode()
    return Delivery(webhook=webhook, event=event, body=body, created_at=now, next_attempt_at=now)


def store_deliveries(deliveries: list[Delivery]) -> None:
    if deliveries:
        Delivery.objects.bulk_create(deliveries)
        notifications.notify_workers_on_commit()


def _get_subscribers(event: WebhookEvent) -> list[Webhook]:
    webhooks = Webhook.objects.filter(deleted_at=None).only("events")
    return [webhook for webhook in webhooks if event in webhook.events]


def _serialize_trial(trial: Trial) -> dict[str, Any]:
    return {
        "id": trial.id,
        "name": trial.name,
        "unit": trial.unit,
        "observations": trial.observation_count,
        **serialize_advice(trial).model_dump(include=ADVICE_FIELDS),
    }
