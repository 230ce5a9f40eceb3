"""Recording, listing, correction, preview and simulation of observations."""

from typing import Annotated
from uuid import UUID

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.engine.validation import Number
from trials.services.trials.corrections import CorrectionRequest, correct_observation
from trials.services.trials.history import get_observations
from trials.services.trials.observations import (
    BatchRequest,
    submit_observation,
    submit_observations,
)
from trials.services.trials.previews import preview_observation
from trials.services.trials.queries import get_trial
from trials.services.trials.reports import ObservationRequest
from trials.services.trials.representations import (
    AdviceResponse,
    BatchResponse,
    ObservationRecord,
    ObservationResponse,
    TrialRecord,
    serialize_advice,
    serialize_batch_response,
    serialize_corrected_response,
    serialize_observations,
    serialize_original_response,
    serialize_trial,
)
from trials.services.trials.simulation import SimulateRequest, simulate_steps
from trials.services.trials.values import ResponseValue
from trials.services.validation import RequestModel


def _parse_query_number(text: str) -> float:
    try:
        return text.lower() == "true" if text.lower() in ("true", "false") else float(text)
    except ValueError:
        raise PydanticCustomError(
            "number_parsing", "Input should be a number, true or false"
        ) from None


class PreviewQuery(RequestModel):
    response: Annotated[ResponseValue, BeforeValidator(_parse_query_number)]
    level: Annotated[Number, BeforeValidator(_parse_query_number)] | None = None
    """The level that would be applied. Defaults to the advised level."""
    step: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    """A pending step. Defaults to the next step."""


class ObservationListView(BaseView):
    @document_operation(
        "list_observations", {200: get_page_model(ObservationRecord)}, query=PageQuery
    )
    def get(self, request: Request, trial_id: UUID) -> Response:
        """In step ordering, with corrections applied and shown."""
        trial = get_trial(actor=self.actor, trial_id=trial_id)
        return self.paginate(
            get_observations(trial),
            self.parse_query(PageQuery),
            ordering="step",
            serialize=lambda rows: serialize_observations(trial, rows),
        )

    @document_operation(
        "submit_observation",
        {201: ObservationResponse, 200: ObservationResponse},
        body=ObservationRequest,
    )
    def post(self, request: Request, trial_id: UUID) -> Response:
        """201 after the commit. An identical retry returns 200 and the original response."""
        trial, observation, is_new = submit_observation(
            actor=self.actor, trial_id=trial_id, report=self.parse_body(ObservationRequest)
        )
        return Response(
            serialize_original_response(trial, observation), status=201 if is_new else 200
        )


class ObservationBatchView(BaseView):
    @document_operation(
        "submit_observations", {201: BatchResponse, 200: BatchResponse}, body=BatchRequest
    )
    def post(self, request: Request, trial_id: UUID) -> Response:
        """All of the results, or none. An identical retry returns 200 and the original response."""
        trial, results, latest, is_new = submit_observations(
            actor=self.actor, trial_id=trial_id, reports=self.parse_body(BatchRequest).observations
        )
        body = serialize_batch_response(trial, results, latest)
        return Response(body, status=201 if is_new else 200)


class CorrectionView(BaseView):
    @document_operation(
        "correct_observation",
        {201: ObservationResponse, 200: ObservationResponse},
        body=CorrectionRequest,
    )
    def post(self, request: Request, trial_id: UUID, step: int) -> Response:
        """The original values are kept. The response has the recomputed next level."""
        trial, is_new = correct_observation(
            actor=self.actor,
            trial_id=trial_id,
            step=step,
            params=self.parse_body(CorrectionRequest),
        )
        return Response(serialize_corrected_response(trial, step), status=201 if is_new else 200)


class PreviewView(BaseView):
    @document_operation("preview_response", {200: AdviceResponse}, query=PreviewQuery)
    def get(self, request: Request, trial_id: UUID) -> Response:
        """The advice that would follow this response. Nothing is stored."""
        query = self.parse_query(PreviewQuery)
        trial = preview_observation(actor=self.actor, trial_id=trial_id, **vars(query))
        return Response(serialize_advice(trial))


class SimulateView(BaseView):
    @document_operation("simulate_steps", {200: TrialRecord}, body=SimulateRequest)
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Sample observations from a simulated trial's scenario."""
        trial = simulate_steps(
            actor=self.actor, trial_id=trial_id, params=self.parse_body(SimulateRequest)
        )
        return Response(serialize_trial(trial))
