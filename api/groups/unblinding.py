"""Who may see arms and levels, and unblinding."""

from uuid import UUID

from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation
from api.views import BaseView
from trials.services.groups import unblinding
from trials.services.groups.representations import (
    EnrollmentRecord,
    GroupRecord,
    UnblindingRecord,
    serialize_group,
    serialize_unblinding,
)
from trials.services.validation import OptionalReasonRequest

UNBLIND_RESPONSE = PolymorphicProxySerializer(
    "UnblindResponse",
    [EnrollmentRecord, GroupRecord],  # type: ignore[list-item]
    resource_type_field_name=None,
)


class UnblindedView(BaseView):
    @document_operation(
        "name_unblinded",
        {201: UnblindingRecord, 200: UnblindingRecord},
        body=unblinding.NameUnblindedRequest,
    )
    def post(self, request: Request, group_id: UUID) -> Response:
        """Let a user or key see every arm and level. Requires the admin role."""
        body = self.parse_body(unblinding.NameUnblindedRequest)
        row, is_new = unblinding.name_unblinded(actor=self.actor, group_id=group_id, request=body)
        return Response(serialize_unblinding(row), status=201 if is_new else 200)


class UnblindedRevokeView(BaseView):
    @document_operation("revoke_unblinded", {200: UnblindingRecord}, body=OptionalReasonRequest)
    def post(self, request: Request, group_id: UUID, unblinding_id: UUID) -> Response:
        """End a permission, which stays on record. Requires the admin role."""
        row = unblinding.revoke_unblinded(
            actor=self.actor,
            group_id=group_id,
            unblinding_id=unblinding_id,
            reason=self.parse_body(OptionalReasonRequest).reason,
        )
        return Response(serialize_unblinding(row))


class UnblindView(BaseView):
    @document_operation("unblind", {200: UNBLIND_RESPONSE}, body=unblinding.UnblindRequest)
    def post(self, request: Request, group_id: UUID) -> Response:
        """With `subject`, return its enrollment with the arm and level. Otherwise, the group."""
        actor, body = self.actor, self.parse_body(unblinding.UnblindRequest)
        if not body.subject:
            group = unblinding.unblind_group(actor=actor, group_id=group_id, reason=body.reason)
            return Response(serialize_group(actor, group))
        return Response(
            unblinding.unblind_subject(
                actor=actor, group_id=group_id, subject=body.subject, reason=body.reason
            )
        )
