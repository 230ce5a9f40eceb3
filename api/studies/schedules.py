"""Schedules that rerun a study or forecast the active trials."""

from datetime import datetime
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.services.studies import schedules
from trials.services.trials.representations import Representation
from trials.services.validation import OptionalReasonRequest


class ScheduleRecord(Representation):
    id: UUID
    name: str
    cron: str
    timezone: str
    study: UUID | None = Field(validation_alias="study_id")
    forecasts: bool
    paused: bool
    next_run_at: datetime | None
    last_run_at: datetime | None
    skipped: int
    """The number of runs skipped because the previous run was unfinished."""
    created_by: str
    created_at: datetime


class ScheduleListView(BaseView):
    @document_operation("list_schedules", {200: get_page_model(ScheduleRecord)}, query=PageQuery)
    def get(self, request: Request) -> Response:
        """Newest first."""
        return self.paginate(
            schedules.list_schedules(actor=self.actor),
            self.parse_query(PageQuery),
            ordering="-created_at",
            serialize=lambda rows: map(ScheduleRecord.model_validate, rows),
        )

    @document_operation(
        "create_schedule", {201: ScheduleRecord}, body=schedules.CreateScheduleRequest
    )
    def post(self, request: Request) -> Response:
        """A study's runs are listed at /studies?schedule={id}."""
        schedule = schedules.create_schedule(
            actor=self.actor, params=self.parse_body(schedules.CreateScheduleRequest)
        )
        return Response(ScheduleRecord.model_validate(schedule), status=201)


class ScheduleDetailView(BaseView):
    @document_operation("read_schedule", {200: ScheduleRecord})
    def get(self, request: Request, schedule_id: UUID) -> Response:
        schedule = schedules.get_schedule(actor=self.actor, schedule_id=schedule_id)
        return Response(ScheduleRecord.model_validate(schedule))

    @document_operation("delete_schedule", {204: None})
    def delete(self, request: Request, schedule_id: UUID) -> Response:
        """The studies that the schedule created are kept."""
        schedules.delete_schedule(actor=self.actor, schedule_id=schedule_id)
        return Response(status=204)


class ScheduleToggleView(BaseView):
    def set_paused(self, schedule_id: UUID, *, paused: bool) -> Response:
        reason = self.parse_body(OptionalReasonRequest).reason
        schedule = schedules.set_schedule_paused(
            actor=self.actor, schedule_id=schedule_id, paused=paused, reason=reason
        )
        return Response(ScheduleRecord.model_validate(schedule))


class SchedulePauseView(ScheduleToggleView):
    @document_operation("pause_schedule", {200: ScheduleRecord}, body=OptionalReasonRequest)
    def post(self, request: Request, schedule_id: UUID) -> Response:
        return self.set_paused(schedule_id, paused=True)


class ScheduleResumeView(ScheduleToggleView):
    @document_operation("resume_schedule", {200: ScheduleRecord}, body=OptionalReasonRequest)
    def post(self, request: Request, schedule_id: UUID) -> Response:
        """Runs missed during the pause are skipped."""
        return self.set_paused(schedule_id, paused=False)
