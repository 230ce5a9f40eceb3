"""The audit trail."""

from uuid import UUID

from django.db.models import QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.models import AuditEntry
from trials.services import audit
from trials.services.trials.queries import get_trial
from trials.services.trials.representations import AuditRecord


class AuditView(BaseView):
    def paginate_entries(self, entries: QuerySet[AuditEntry]) -> Response:
        return self.paginate(
            entries,
            self.parse_query(PageQuery),
            ordering="id",
            serialize=lambda rows: map(AuditRecord.model_validate, rows),
        )


class TrialAuditView(AuditView):
    @document_operation("read_trial_audit", {200: get_page_model(AuditRecord)}, query=PageQuery)
    def get(self, request: Request, trial_id: UUID) -> Response:
        """The trial's audit entries, oldest first."""
        return self.paginate_entries(get_trial(actor=self.actor, trial_id=trial_id).audit.all())


class ServiceAuditView(AuditView):
    @document_operation("read_service_audit", {200: get_page_model(AuditRecord)}, query=PageQuery)
    def get(self, request: Request) -> Response:
        """The audit entries of users, keys, studies and schedules, oldest first."""
        return self.paginate_entries(audit.list_service_entries(actor=self.actor))
