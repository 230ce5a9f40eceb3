"""Creation, status and cancellation of studies."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.engine import Design
from trials.engine.simulation import READY_MADE_STUDIES, Scenario
from trials.engine.simulation.metrics.results import StudyWarning
from trials.models import Study
from trials.models.job import JobStatusName
from trials.services.studies.lifecycle import (
    CreateStudyRequest,
    SeedRequest,
    StudyFilter,
    cancel_study,
    create_ready_made_study,
    create_study,
    get_study,
    list_studies,
)
from trials.services.trials.representations import Representation
from trials.services.validation import OptionalReasonRequest


class StudyListItem(Representation):
    id: UUID
    name: str
    status: JobStatusName
    progress: float
    """From 0 to 1."""
    seconds_left: float | None
    error: str
    """The reason for a failure; otherwise empty."""
    seed: int
    engine_version: int
    schedule: UUID | None = Field(validation_alias="schedule_id")
    scheduled_for: datetime | None
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class DesignWarning(StudyWarning):
    design: int
    """An index into `designs`."""


class StudyRecord(StudyListItem):
    steps: int
    replicates: int
    batch_size: int | None
    accrual_per_day: float | None
    follow_up_days: float | None
    late_toxicity_fraction: float | None
    ratio: float | None
    designs: list[Design]
    scenarios: list[Scenario]
    warnings: list[DesignWarning]
    """`design_truncated` for each design whose `max_observations` exceeds `steps`."""

    @classmethod
    def from_study(cls, study: Study) -> Self:
        entry = dict(StudyListItem.model_validate(study))
        entry["warnings"] = [
            DesignWarning(design=index, **dict(warning))
            for index, design in enumerate(study.spec.designs)
            if (warning := study.spec.get_truncation_warning(design))
        ]
        return cls.model_validate(entry | dict(study.spec), by_name=True)


class ReadyMadeStudyRecord(Representation):
    key: str
    name: str
    description: str
    spec: dict[str, Any]
    """A valid request body for POST /studies."""


class StudyQuery(StudyFilter, PageQuery):
    pass


class StudyListView(BaseView):
    @document_operation("list_studies", {200: get_page_model(StudyListItem)}, query=StudyQuery)
    def get(self, request: Request) -> Response:
        """Newest first."""
        query = self.parse_query(StudyQuery)
        rows = list_studies(actor=self.actor, filters=query).defer("spec_json")
        return self.paginate(
            rows,
            query,
            ordering="-created_at",
            serialize=lambda rows: map(StudyListItem.model_validate, rows),
        )

    @document_operation("create_study", {202: StudyRecord}, body=CreateStudyRequest)
    def post(self, request: Request) -> Response:
        """Queue the study. Workers run it asynchronously."""
        study = create_study(actor=self.actor, params=self.parse_body(CreateStudyRequest))
        return Response(StudyRecord.from_study(study), status=202)


class StudyDetailView(BaseView):
    @document_operation("read_study", {200: StudyRecord})
    def get(self, request: Request, study_id: UUID) -> Response:
        return Response(StudyRecord.from_study(get_study(actor=self.actor, study_id=study_id)))


class StudyCancelView(BaseView):
    @document_operation("cancel_study", {200: StudyRecord}, body=OptionalReasonRequest)
    def post(self, request: Request, study_id: UUID) -> Response:
        reason = self.parse_body(OptionalReasonRequest).reason
        study = cancel_study(actor=self.actor, study_id=study_id, reason=reason)
        return Response(StudyRecord.from_study(study))


class ReadyMadeStudyListView(BaseView):
    @document_operation("list_ready_made_studies", {200: get_page_model(ReadyMadeStudyRecord)})
    def get(self, request: Request) -> Response:
        entries = [
            ReadyMadeStudyRecord(key=key, **template._asdict())
            for key, template in READY_MADE_STUDIES.items()
        ]
        return Response({"results": entries, "next": None})


class ReadyMadeStudyCreateView(BaseView):
    @document_operation("create_ready_made_study", {202: StudyRecord}, body=SeedRequest)
    def post(self, request: Request, key: str) -> Response:
        seed = self.parse_body(SeedRequest).seed
        study = create_ready_made_study(actor=self.actor, key=key, seed=seed)
        return Response(StudyRecord.from_study(study), status=202)
