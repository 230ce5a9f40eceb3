"""Import and export."""

from uuid import UUID

from django.http import HttpResponse
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation
from api.parsers import read_body, validate_content_length
from api.views import BaseView
from trials.files import MAX_FILE_BYTES, AppendOptions
from trials.services.errors import InvalidInputError
from trials.services.trials import exports
from trials.services.trials.imports import ImportResponse, import_history
from trials.services.validation import validate_input

MULTIPART_OVERHEAD_BYTES = 10_000
FILE_SCHEMA = {"type": "string", "format": "binary"}
UPLOAD_SCHEMAS = {
    "text/csv": FILE_SCHEMA,
    "application/octet-stream": FILE_SCHEMA,
    "multipart/form-data": {
        "type": "object",
        "properties": {"file": FILE_SCHEMA},
        "required": ["file"],
    },
}


class UploadView(BaseView):
    def read_upload[Options: BaseModel](self, model: type[Options]) -> tuple[bytes, Options]:
        """Return the file, and the options in the query and in a multipart body."""
        request, options = self.request, self.request.query_params.dict()
        if self.get_media_type() != "multipart/form-data":
            return read_body(request, MAX_FILE_BYTES), validate_input(model, options)
        validate_content_length(request, MAX_FILE_BYTES + MULTIPART_OVERHEAD_BYTES)
        uploads = [file for _, files in request.FILES.lists() for file in files]
        if len(uploads) != 1:
            raise InvalidInputError.for_field(
                "file", "file_count", f"Exactly one file is required; got {len(uploads)}"
            )
        return uploads[0].read(), validate_input(model, options | request.POST.dict())


class ImportView(UploadView):
    @document_operation(
        "import_history", {201: ImportResponse}, body=UPLOAD_SCHEMAS, query=AppendOptions
    )
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Import a CSV, TSV or xlsx file atomically. With `first_step`, append it."""
        content, options = self.read_upload(AppendOptions)
        result = import_history(
            actor=self.actor, trial_id=trial_id, content=content, options=options
        )
        return Response(result, status=201)


class CsvExportView(BaseView):
    @document_operation("export_csv", {(200, "text/csv"): str})
    def get(self, request: Request, trial_id: UUID) -> HttpResponse:
        """The observations, with corrections applied. The file can be imported again."""
        return exports.export_csv(actor=self.actor, trial_id=trial_id)


class JsonExportView(BaseView):
    @document_operation("export_json", {200: exports.TrialExport})
    def get(self, request: Request, trial_id: UUID) -> HttpResponse:
        """The whole record: design, observations, corrections and audit trail."""
        return exports.export_json(actor=self.actor, trial_id=trial_id)
