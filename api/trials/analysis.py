"""Method-independent analysis of a trial."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation
from api.views import BaseView
from trials.engine.fits import Analysis
from trials.services.trials.analysis import AnalysisQuery, analyse_trial


class AnalysisView(BaseView):
    @document_operation("analyse_trial", {200: Analysis}, query=AnalysisQuery)
    def get(self, request: Request, trial_id: UUID) -> Response:
        """Fits that do not depend on the trial's method, with the table of levels."""
        query = self.parse_query(AnalysisQuery)
        return Response(analyse_trial(actor=self.actor, trial_id=trial_id, query=query))
