"""The comparison of a group's arms."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation
from api.views import BaseView
from trials.engine.comparison import GroupAnalysis
from trials.services.groups.analysis import GroupAnalysisQuery, analyse_group


class GroupAnalysisView(BaseView):
    @document_operation("analyse_group", {200: GroupAnalysis}, query=GroupAnalysisQuery)
    def get(self, request: Request, group_id: UUID) -> Response:
        """Each arm's fits, and their ratios to the reference's; 403 for a blinded caller."""
        query = self.parse_query(GroupAnalysisQuery)
        return Response(analyse_group(actor=self.actor, group_id=group_id, query=query))
