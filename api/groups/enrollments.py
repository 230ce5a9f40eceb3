"""Enrollments, and their outcomes and corrections."""

from functools import partial
from typing import Literal
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.services.groups.enrollments import EnrollmentRequest, EnrollmentResult, enroll_subject
from trials.services.groups.outcomes import (
    OutcomeCorrectionRequest,
    OutcomeRequest,
    correct_outcome,
    submit_outcome,
)
from trials.services.groups.queries import get_group, list_enrollments
from trials.services.groups.representations import EnrollmentRecord, serialize_enrollments

WRITE_RESPONSES = {201: EnrollmentRecord, 200: EnrollmentRecord}


class EnrollmentQuery(PageQuery):
    status: Literal["pending"] | None = None
    """Only the subjects with no outcome."""


class EnrollmentListView(BaseView):
    @document_operation(
        "list_enrollments", {200: get_page_model(EnrollmentRecord)}, query=EnrollmentQuery
    )
    def get(self, request: Request, group_id: UUID) -> Response:
        """Oldest first. `arm`, `step`, `level` and `reason` are absent for a blinded caller."""
        query = self.parse_query(EnrollmentQuery)
        group = get_group(actor=self.actor, group_id=group_id)
        return self.paginate(
            list_enrollments(group, pending_only=bool(query.status)),
            query,
            ordering="number",
            serialize=partial(serialize_enrollments, self.actor, group),
        )

    @document_operation("enroll_subject", WRITE_RESPONSES, body=EnrollmentRequest)
    def post(self, request: Request, group_id: UUID) -> Response:
        """Allocate the subject to an arm and assign its level. A retry gets 200."""
        body = self.parse_body(EnrollmentRequest)
        return _build_response(enroll_subject(actor=self.actor, group_id=group_id, request=body))


class OutcomeView(BaseView):
    @document_operation("submit_outcome", WRITE_RESPONSES, body=OutcomeRequest)
    def post(self, request: Request, group_id: UUID) -> Response:
        """Record an enrolled subject's response, or void it. A retry gets 200."""
        body = self.parse_body(OutcomeRequest)
        return _build_response(submit_outcome(actor=self.actor, group_id=group_id, request=body))


class OutcomeCorrectionView(BaseView):
    @document_operation("correct_outcome", WRITE_RESPONSES, body=OutcomeCorrectionRequest)
    def post(self, request: Request, group_id: UUID) -> Response:
        """Correct a subject's outcome without unblinding. A retry gets 200."""
        body = self.parse_body(OutcomeCorrectionRequest)
        return _build_response(correct_outcome(actor=self.actor, group_id=group_id, request=body))


def _build_response(result: EnrollmentResult) -> Response:
    return Response(result.record, status=201 if result.is_new else 200)
