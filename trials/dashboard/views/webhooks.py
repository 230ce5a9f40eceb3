"""Webhook views: list, create, delivery log, test, retry and delete."""

from http import HTTPStatus
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from trials.dashboard.forms.webhooks import WebhookForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    SUBMIT_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    is_client_current,
    paginate_queryset,
    respond_no_content,
)
from trials.models import Role
from trials.models.webhook import DeliveryStatus
from trials.services.webhooks import subscriptions
from trials.services.webhooks.representations import DeliveryRecord, WebhookRecord

PAGE_SIZE = 25


@dashboard_view(Role.ADMIN, FORM_METHODS)
def show_webhooks(request: DashboardRequest) -> HttpResponse:
    form = WebhookForm(get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            webhook = subscriptions.create_webhook(actor=request.actor, params=form.build_request())
            response = render(
                request,
                "dashboard/webhooks/secret.html",
                {"webhook": webhook},
                status=HTTPStatus.CREATED,
            )
            response["Location"] = reverse("webhook", args=[webhook.id])
            return response
    counts = {
        f"{status}_count": Count("deliveries", filter=Q(deliveries__status=status))
        for status in DeliveryStatus.values
    }
    webhooks = subscriptions.list_webhooks(actor=request.actor).annotate(**counts)
    context = {
        "form": form,
        "hosts": settings.WEBHOOK_HOSTS,
        "webhooks": webhooks.order_by("-created_at"),
    }
    return render(request, "dashboard/webhooks/list.html", context)


@dashboard_view(Role.ADMIN)
def show_webhook(request: DashboardRequest, webhook_id: UUID) -> HttpResponse:
    webhook = subscriptions.get_webhook(actor=request.actor, webhook_id=webhook_id)
    page = paginate_queryset(request, webhook.deliveries.order_by("-created_at"), PAGE_SIZE)
    # Every attempt and manual retry changes `attempt` or `next_attempt_at`.
    versions = (f"{row.attempt}.{row.next_attempt_at or 0}" for row in page)
    version = f"{page.paginator.count}-{'-'.join(versions)}"
    if is_client_current(request, version):
        return respond_no_content()
    context = {
        "webhook": WebhookRecord.model_validate(webhook),
        "page": page,
        "deliveries": list(map(DeliveryRecord.model_validate, page)),
        "version": version,
    }
    return render(request, "dashboard/webhooks/log.html", context)


@dashboard_view(Role.ADMIN, SUBMIT_METHODS)
def send_test_event(request: DashboardRequest, webhook_id: UUID) -> HttpResponse:
    subscriptions.create_test_delivery(actor=request.actor, webhook_id=webhook_id)
    return redirect("webhook", webhook_id)


@dashboard_view(Role.ADMIN, SUBMIT_METHODS)
def retry_delivery(request: DashboardRequest, webhook_id: UUID, delivery_id: UUID) -> HttpResponse:
    subscriptions.retry_delivery(
        actor=request.actor, webhook_id=webhook_id, delivery_id=delivery_id
    )
    return redirect("webhook", webhook_id)


@dashboard_view(Role.ADMIN, SUBMIT_METHODS)
def delete_webhook(request: DashboardRequest, webhook_id: UUID) -> HttpResponse:
    subscriptions.delete_webhook(actor=request.actor, webhook_id=webhook_id)
    messages.success(request, "The webhook is deleted, and its pending deliveries are cancelled.")
    return redirect("webhooks")


urlpatterns = [
    path("", show_webhooks, name="webhooks"),
    path("<uuid:webhook_id>/", show_webhook, name="webhook"),
    path("<uuid:webhook_id>/test/", send_test_event, name="test-webhook"),
    path("<uuid:webhook_id>/delete/", delete_webhook, name="delete-webhook"),
    path("<uuid:webhook_id>/retry/<uuid:delivery_id>/", retry_delivery, name="retry-delivery"),
]
