"""Import and export of all of a group's arms."""

from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation
from api.trials.files import UPLOAD_SCHEMAS, UploadView
from api.views import BaseView
from trials.files.arms import ArmImportOptions
from trials.services.groups.exports import export_group_csv
from trials.services.groups.imports import GroupImportResponse, parse_group_file, store_group_file


class GroupImportView(UploadView):
    @document_operation(
        "import_group", {201: GroupImportResponse}, body=UPLOAD_SCHEMAS, query=ArmImportOptions
    )
    def post(self, request: Request, group_id: UUID) -> Response:
        """Import a file with an arm or participant column atomically, into arms with no steps."""
        content, options = self.read_upload(ArmImportOptions)
        file = parse_group_file(
            actor=self.actor, group_id=group_id, content=content, options=options
        )
        return Response(store_group_file(actor=self.actor, file=file), status=201)


class GroupExportView(BaseView):
    @document_operation("export_group_csv", {(200, "text/csv"): str})
    def get(self, request: Request, group_id: UUID) -> HttpResponse:
        """One row for each observation, with its arm. The file can be imported again."""
        return export_group_csv(actor=self.actor, group_id=group_id)
