"""Webhooks and their delivery log."""

from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.models.webhook import DeliveryStatusName
from trials.services.webhooks import subscriptions
from trials.services.webhooks.representations import DeliveryRecord, WebhookRecord
from trials.services.webhooks.subscriptions import CreateWebhookRequest

WEBHOOK_PATH = "webhooks/<uuid:webhook_id>"


class CreateWebhookResponse(WebhookRecord):
    secret: str | None
    """The signing secret. It is shown once, and is null in the replay of an `Idempotency-Key`."""


class DeliveryQuery(PageQuery):
    status: DeliveryStatusName | None = None


class WebhookListView(BaseView):
    secret_fields = ("secret",)

    @document_operation("list_webhooks", {200: get_page_model(WebhookRecord)}, query=PageQuery)
    def get(self, request: Request) -> Response:
        """Newest first."""
        return self.paginate(
            subscriptions.list_webhooks(actor=self.actor),
            self.parse_query(PageQuery),
            ordering="-created_at",
            serialize=lambda rows: map(WebhookRecord.model_validate, rows),
        )

    @document_operation("create_webhook", {201: CreateWebhookResponse}, body=CreateWebhookRequest)
    def post(self, request: Request) -> Response:
        params = self.parse_body(CreateWebhookRequest)
        webhook = subscriptions.create_webhook(actor=self.actor, params=params)
        return Response(CreateWebhookResponse.model_validate(webhook), status=201)


class WebhookDetailView(BaseView):
    @document_operation("read_webhook", {200: WebhookRecord})
    def get(self, request: Request, webhook_id: UUID) -> Response:
        webhook = subscriptions.get_webhook(actor=self.actor, webhook_id=webhook_id)
        return Response(WebhookRecord.model_validate(webhook))

    @document_operation("delete_webhook", {204: None})
    def delete(self, request: Request, webhook_id: UUID) -> Response:
        """Its pending deliveries are cancelled."""
        subscriptions.delete_webhook(actor=self.actor, webhook_id=webhook_id)
        return Response(status=204)


class WebhookTestView(BaseView):
    @document_operation("test_webhook", {202: DeliveryRecord})
    def post(self, request: Request, webhook_id: UUID) -> Response:
        """Queue a `webhook.test` event."""
        delivery = subscriptions.create_test_delivery(actor=self.actor, webhook_id=webhook_id)
        return Response(DeliveryRecord.model_validate(delivery), status=202)


class DeliveryListView(BaseView):
    @document_operation(
        "list_deliveries", {200: get_page_model(DeliveryRecord)}, query=DeliveryQuery
    )
    def get(self, request: Request, webhook_id: UUID) -> Response:
        """Newest first."""
        rows = subscriptions.get_webhook(actor=self.actor, webhook_id=webhook_id).deliveries.all()
        query = self.parse_query(DeliveryQuery)
        return self.paginate(
            rows.filter(status=query.status) if query.status else rows,
            query,
            ordering="-created_at",
            serialize=lambda rows: map(DeliveryRecord.model_validate, rows),
        )


class DeliveryRetryView(BaseView):
    @document_operation("retry_delivery", {202: DeliveryRecord})
    def post(self, request: Request, webhook_id: UUID, delivery_id: UUID) -> Response:
        """Send the delivery again now, with the same `webhook-id` and body."""
        delivery = subscriptions.retry_delivery(
            actor=self.actor, webhook_id=webhook_id, delivery_id=delivery_id
        )
        return Response(DeliveryRecord.model_validate(delivery), status=202)


urlpatterns = [
    path("webhooks", WebhookListView.as_view()),
    path(WEBHOOK_PATH, WebhookDetailView.as_view()),
    path(f"{WEBHOOK_PATH}/test", WebhookTestView.as_view()),
    path(f"{WEBHOOK_PATH}/deliveries", DeliveryListView.as_view()),
    path(f"{WEBHOOK_PATH}/deliveries/<uuid:delivery_id>/retry", DeliveryRetryView.as_view()),
]
