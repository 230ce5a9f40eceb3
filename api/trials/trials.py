"""Trials and their status transitions."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.services.trials import lifecycle
from trials.services.trials.creation import (
    CreateTrialRequest,
    NameRequest,
    clone_trial,
    create_trial,
    rename_trial,
)
from trials.services.trials.queries import TrialFilter, get_trial, list_trials
from trials.services.trials.representations import TrialRecord, serialize_trial


class TrialQuery(TrialFilter, PageQuery):
    pass


class TrialListView(BaseView):
    @document_operation("list_trials", {200: get_page_model(TrialRecord)}, query=TrialQuery)
    def get(self, request: Request) -> Response:
        """Newest first."""
        query = self.parse_query(TrialQuery)
        rows = list_trials(actor=self.actor, filters=query)
        return self.paginate(
            rows, query, ordering="-created_at", serialize=lambda rows: map(serialize_trial, rows)
        )

    @document_operation("create_trial", {201: TrialRecord}, body=CreateTrialRequest)
    def post(self, request: Request) -> Response:
        """The response has the first level. Only an amendment changes the design."""
        trial = create_trial(actor=self.actor, params=self.parse_body(CreateTrialRequest))
        return Response(serialize_trial(trial), status=201)


class TrialDetailView(BaseView):
    @document_operation("read_trial", {200: TrialRecord})
    def get(self, request: Request, trial_id: UUID) -> Response:
        return Response(serialize_trial(get_trial(actor=self.actor, trial_id=trial_id)))

    @document_operation("rename_trial", {200: TrialRecord}, body=NameRequest)
    def patch(self, request: Request, trial_id: UUID) -> Response:
        params = self.parse_body(NameRequest)
        trial = rename_trial(actor=self.actor, trial_id=trial_id, params=params)
        return Response(serialize_trial(trial))


class TrialCloneView(BaseView):
    @document_operation("clone_trial", {201: TrialRecord}, body=NameRequest)
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Create a trial with the same design and no observations."""
        params = self.parse_body(NameRequest)
        trial = clone_trial(actor=self.actor, trial_id=trial_id, params=params)
        return Response(serialize_trial(trial), status=201)


def create_transition_view(verb: str) -> type[BaseView]:
    apply_transition, request_model = lifecycle.TRANSITIONS[verb]

    class TransitionView(BaseView):
        __doc__ = apply_transition.__doc__

        @document_operation(f"{verb}_trial", {200: TrialRecord}, body=request_model)
        def post(self, request: Request, trial_id: UUID) -> Response:
            trial = apply_transition(
                actor=self.actor, trial_id=trial_id, params=self.parse_body(request_model)
            )
            return Response(serialize_trial(trial))

    return TransitionView
