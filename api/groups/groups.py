"""Groups of trials, and their audit trail."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.trials.audit import AuditView
from api.views import BaseView, PageQuery
from trials.services.groups.creation import CreateGroupRequest, create_group
from trials.services.groups.queries import get_group, list_audit_entries, list_groups
from trials.services.groups.representations import GroupRecord, GroupSummary, serialize_group
from trials.services.trials.representations import AuditRecord


class GroupListView(BaseView):
    @document_operation("list_groups", {200: get_page_model(GroupSummary)}, query=PageQuery)
    def get(self, request: Request) -> Response:
        """Newest first."""
        return self.paginate(
            list_groups(actor=self.actor),
            self.parse_query(PageQuery),
            ordering="-created_at",
            serialize=lambda rows: map(GroupSummary.model_validate, rows),
        )

    @document_operation("create_group", {201: GroupRecord}, body=CreateGroupRequest)
    def post(self, request: Request) -> Response:
        """The creator of a blinded group is blinded too."""
        group = create_group(actor=self.actor, params=self.parse_body(CreateGroupRequest))
        return Response(serialize_group(self.actor, group), status=201)


class GroupDetailView(BaseView):
    @document_operation("read_group", {200: GroupRecord})
    def get(self, request: Request, group_id: UUID) -> Response:
        return Response(serialize_group(self.actor, get_group(actor=self.actor, group_id=group_id)))


class GroupAuditView(AuditView):
    @document_operation("read_group_audit", {200: get_page_model(AuditRecord)}, query=PageQuery)
    def get(self, request: Request, group_id: UUID) -> Response:
        """Creation, imports and unblinding, oldest first. Steps are in each arm's audit trail."""
        group = get_group(actor=self.actor, group_id=group_id)
        return self.paginate_entries(list_audit_entries(group))
