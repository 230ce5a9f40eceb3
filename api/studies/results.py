"""The results of a study that has succeeded."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView
from trials.engine.simulation import PairResult, SampleSize
from trials.services.studies import results


class StudyResultsView(BaseView):
    @document_operation("read_study_results", {200: get_page_model(PairResult)})
    def get(self, request: Request, study_id: UUID) -> Response:
        """One entry for each design and scenario; 409 unless the study has succeeded."""
        rows = results.get_results(actor=self.actor, study_id=study_id)
        return Response({"results": rows, "next": None})


class StudyResultsCsvView(BaseView):
    @document_operation(
        "export_study_results", {(200, "text/csv"): str}, query=results.ResultsExportQuery
    )
    def get(self, request: Request, study_id: UUID) -> HttpResponse:
        detail = self.parse_query(results.ResultsExportQuery)
        return results.export_results(actor=self.actor, study_id=study_id, query=detail)


class SampleSizeView(BaseView):
    @document_operation(
        "read_sample_sizes", {200: get_page_model(SampleSize)}, query=results.SampleSizeQuery
    )
    def get(self, request: Request, study_id: UUID) -> Response:
        """The minimum sample size at which each design reaches the requested precision."""
        query = self.parse_query(results.SampleSizeQuery)
        rows = results.get_sample_sizes(actor=self.actor, study_id=study_id, query=query)
        return Response({"results": rows, "next": None})
