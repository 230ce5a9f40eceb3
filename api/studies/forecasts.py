"""Forecasts of live trials."""

from datetime import datetime
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.engine.simulation import ForecastOutlook
from trials.models.job import JobStatusName
from trials.services.studies import forecasts
from trials.services.trials.representations import Representation
from trials.services.validation import RequestModel


class ForecastRecord(Representation):
    id: UUID
    trial: UUID = Field(validation_alias="trial_id")
    status: JobStatusName
    error: str
    """The reason for a failure or cancellation; otherwise empty."""
    step: int | None
    """The trial's last step when the forecast started."""
    outdated: bool
    """Whether a step has been recorded or corrected since the forecast started."""
    target_width: float | None
    """As requested; null if the forecast uses the design's `stop_width`."""
    outlook: ForecastOutlook | None
    created_by: str
    created_at: datetime
    finished_at: datetime | None


class ForecastAllResponse(Representation):
    queued: int


class ForecastListView(BaseView):
    @document_operation("list_forecasts", {200: get_page_model(ForecastRecord)}, query=PageQuery)
    def get(self, request: Request, trial_id: UUID) -> Response:
        """Newest first."""
        return self.paginate(
            forecasts.list_forecasts(actor=self.actor, trial_id=trial_id),
            self.parse_query(PageQuery),
            ordering="-created_at",
            serialize=lambda rows: map(ForecastRecord.model_validate, rows),
        )

    @document_operation("request_forecast", {202: ForecastRecord}, body=forecasts.ForecastRequest)
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Queue a forecast, or return the existing one if it is unfinished or up to date."""
        options = self.parse_body(forecasts.ForecastRequest)
        forecast = forecasts.request_forecast(actor=self.actor, trial_id=trial_id, options=options)
        return Response(ForecastRecord.model_validate(forecast), status=202)


class ForecastAllView(BaseView):
    @document_operation("request_all_forecasts", {202: ForecastAllResponse})
    def post(self, request: Request) -> Response:
        """Queue a forecast for each eligible active trial that has changed since its last."""
        self.parse_body(RequestModel)
        queued = forecasts.request_all_forecasts(actor=self.actor)
        return Response(ForecastAllResponse(queued=queued), status=202)


class ForecastDetailView(BaseView):
    @document_operation("read_forecast", {200: ForecastRecord})
    def get(self, request: Request, forecast_id: UUID) -> Response:
        forecast = forecasts.get_forecast(actor=self.actor, forecast_id=forecast_id)
        return Response(ForecastRecord.model_validate(forecast))
