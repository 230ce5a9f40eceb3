"""Decision tables and dose pathways."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView
from trials.services.trials import escalation
from trials.services.trials.queries import get_trial


class DecisionTableView(BaseView):
    is_read_only = True  # a POST only because a design does not fit in a query string

    @document_operation(
        "compute_decision_table",
        {200: get_page_model(escalation.DecisionRecord)},
        body=escalation.DecisionTableRequest,
    )
    def post(self, request: Request) -> Response:
        """The decision table of a boin or three_plus_three design. Nothing is stored."""
        design = self.parse_body(escalation.DecisionTableRequest).design
        rows = escalation.get_decision_table(actor=self.actor, design=design)
        return Response({"results": rows, "next": None})


class PathwayListView(BaseView):
    @document_operation(
        "list_pathways",
        {200: get_page_model(escalation.PathwayRecord)},
        query=escalation.PathwayQuery,
    )
    def get(self, request: Request, trial_id: UUID) -> Response:
        """The level that follows each possible outcome of the next cohorts, depth first."""
        query = self.parse_query(escalation.PathwayQuery)
        trial = get_trial(actor=self.actor, trial_id=trial_id)
        return Response({"results": escalation.get_pathways(trial, query), "next": None})
