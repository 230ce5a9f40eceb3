"""Plates, and results uploaded as a file."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.trials.files import UPLOAD_SCHEMAS, UploadView
from api.views import BaseView, PageQuery
from trials.services.trials.plates import (
    PlateRecord,
    PlateRequest,
    PlateSummary,
    create_plate,
    export_worklist,
    get_plate,
    get_plates,
    serialize_plate,
)
from trials.services.trials.queries import get_trial
from trials.services.trials.uploads import UploadOptions, UploadResponse, upload_results

UPLOAD_RESPONSES = {201: UploadResponse, 200: UploadResponse}


class PlateListView(BaseView):
    @document_operation("list_plates", {200: get_page_model(PlateSummary)}, query=PageQuery)
    def get(self, request: Request, trial_id: UUID) -> Response:
        """Oldest first."""
        return self.paginate(
            get_plates(get_trial(actor=self.actor, trial_id=trial_id)),
            self.parse_query(PageQuery),
            ordering="number",
            serialize=lambda rows: map(PlateSummary.model_validate, rows),
        )

    @document_operation("create_plate", {201: PlateRecord, 200: PlateRecord}, body=PlateRequest)
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Assign a step to each well. An identical retry returns 200 and the same plate."""
        trial, plate, is_new = create_plate(
            actor=self.actor, trial_id=trial_id, request=self.parse_body(PlateRequest)
        )
        return Response(serialize_plate(trial, plate), status=201 if is_new else 200)


class PlateDetailView(BaseView):
    @document_operation("get_plate", {200: PlateRecord})
    def get(self, request: Request, trial_id: UUID, number: int) -> Response:
        """The step, level and result of each well."""
        trial = get_trial(actor=self.actor, trial_id=trial_id)
        return Response(serialize_plate(trial, get_plate(trial, number)))


class WorklistView(BaseView):
    @document_operation("export_worklist", {(200, "text/csv"): str})
    def get(self, request: Request, trial_id: UUID, number: int) -> HttpResponse:
        """The level of each well, for a liquid handler."""
        return export_worklist(actor=self.actor, trial_id=trial_id, number=number)


class ResultsView(UploadView):
    def record_upload(self, trial_id: UUID, plate_number: int | None) -> Response:
        content, options = self.read_upload(UploadOptions)
        result = upload_results(
            actor=self.actor,
            trial_id=trial_id,
            plate_number=plate_number,
            content=content,
            options=options,
        )
        return Response(result, status=201 if result.recorded else 200)


class PlateResultsView(ResultsView):
    @document_operation(
        "upload_plate_results", UPLOAD_RESPONSES, body=UPLOAD_SCHEMAS, query=UploadOptions
    )
    def post(self, request: Request, trial_id: UUID, number: int) -> Response:
        """Record a reader's grid, or a list by well or step: all or none. A retry returns 200."""
        return self.record_upload(trial_id, number)


class StepResultsView(ResultsView):
    @document_operation(
        "upload_step_results", UPLOAD_RESPONSES, body=UPLOAD_SCHEMAS, query=UploadOptions
    )
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Record a list of results by step: all or none. A retry returns 200."""
        return self.record_upload(trial_id, None)
