"""Assignment of levels whose results come later, and amendments of the design."""

from typing import Literal
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.services.trials.amendments import AmendmentRequest, amend_trial
from trials.services.trials.assignments import AssignmentRequest, create_assignments
from trials.services.trials.history import (
    annotate_status,
    get_amendments,
    get_assignments,
    get_pending_assignments,
)
from trials.services.trials.queries import get_trial
from trials.services.trials.representations import (
    AmendmentRecord,
    AssignmentRecord,
    AssignmentsResponse,
    TrialRecord,
    serialize_trial,
)


class AssignmentQuery(PageQuery):
    status: Literal["pending", "recorded"] | None = None
    """A void step is recorded."""


class AssignmentListView(BaseView):
    @document_operation(
        "list_assignments", {200: get_page_model(AssignmentRecord)}, query=AssignmentQuery
    )
    def get(self, request: Request, trial_id: UUID) -> Response:
        """In step order. A step that was recorded in one call has no assignment."""
        trial = get_trial(actor=self.actor, trial_id=trial_id)
        query = self.parse_query(AssignmentQuery)
        get_rows = get_pending_assignments if query.status == "pending" else get_assignments
        rows = annotate_status(trial, get_rows(trial))
        return self.paginate(
            rows.filter(status="recorded") if query.status == "recorded" else rows,
            query,
            ordering="step",
            serialize=lambda rows: map(AssignmentRecord.model_validate, rows),
        )

    @document_operation(
        "create_assignments",
        {201: AssignmentsResponse, 200: AssignmentsResponse},
        body=AssignmentRequest,
    )
    def post(self, request: Request, trial_id: UUID) -> Response:
        """All of the steps, or none. An identical retry returns 200 and the same levels."""
        _, assignments, is_new = create_assignments(
            actor=self.actor, trial_id=trial_id, request=self.parse_body(AssignmentRequest)
        )
        return Response(AssignmentsResponse(assignments=assignments), status=201 if is_new else 200)


class AmendmentListView(BaseView):
    @document_operation("list_amendments", {200: get_page_model(AmendmentRecord)}, query=PageQuery)
    def get(self, request: Request, trial_id: UUID) -> Response:
        """Oldest first."""
        return self.paginate(
            get_amendments(get_trial(actor=self.actor, trial_id=trial_id)),
            self.parse_query(PageQuery),
            ordering="event",
            serialize=lambda rows: map(AmendmentRecord.model_validate, rows),
        )

    @document_operation("amend_trial", {201: TrialRecord, 200: TrialRecord}, body=AmendmentRequest)
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Change the sample size or the stopping width. An identical retry returns 200."""
        trial, is_new = amend_trial(
            actor=self.actor, trial_id=trial_id, request=self.parse_body(AmendmentRequest)
        )
        return Response(serialize_trial(trial), status=201 if is_new else 200)
