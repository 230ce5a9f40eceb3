"""Liveness, readiness and metrics endpoints. These URLs are included at the root."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation
from api.problems import build_disk_full_response, build_problem_response
from api.views import BaseView
from trials.services.health import metrics, readiness, storage


def check_health(request: HttpRequest) -> HttpResponse:
    if storage.is_disk_full():
        return build_disk_full_response()
    if readiness.is_database_available():
        return JsonResponse({"status": "ok"})
    return build_problem_response(503, "The database is unavailable.", code="database_unavailable")


class ReadinessView(BaseView):
    @document_operation("check_readiness", {200: readiness.Readiness})
    def get(self, request: Request) -> HttpResponse:
        """Report the database, the broker, the workers and beat: 503 if any is unavailable."""
        report = readiness.check_readiness()
        if report.unavailable_components:
            return build_problem_response(
                503,
                f"Unavailable: {', '.join(report.unavailable_components)}.",
                code="not_ready",
                **report.model_dump(),
            )
        return Response(report)


class MetricsView(BaseView):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.render_metrics(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


urlpatterns = [
    path("healthz", check_health),
    path("metrics", MetricsView.as_view()),
    path("api/v1/readiness", ReadinessView.as_view()),
]
