"""Creation, lookup and cancellation of studies."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from trials.engine.simulation import READY_MADE_STUDIES, StudyPartition, StudySpec
from trials.models import Role, Schedule, Study
from trials.models.job import JobStatus, JobStatusName
from trials.models.trial import new_seed
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import ConflictError, NotFoundError
from trials.services.jobs import notifications
from trials.services.lookups import get_or_not_found
from trials.services.validation import Name, RequestModel
from trials.services.webhooks import outbox

MAX_INITIAL_NOTIFICATIONS = 8  # further workers are notified by the next tick

Seed = Annotated[int, Field(strict=True, ge=0, lt=2**63)]


class SeedRequest(RequestModel):
    seed: Seed | None = None
    """The same study and seed give the same results. Defaults to a random seed, which is stored."""


class CreateStudyRequest(SeedRequest, StudySpec):
    """Every design is run against every scenario, `replicates` times, for `steps` observations."""

    name: Name = "Study"


class StudyFilter(RequestModel):
    status: JobStatusName | None = None
    schedule: UUID | None = None
    """Only the runs of this schedule."""


@transaction.atomic
def create_study(
    *,
    actor: Actor,
    params: CreateStudyRequest,
    schedule: Schedule | None = None,
    scheduled_for: datetime | None = None,
) -> Study:
    actor.require(Role.INVESTIGATOR)
    partition = StudyPartition(params)
    study = Study.objects.create(
        name=params.name,
        spec_json=params.model_dump_json(include=set(StudySpec.model_fields)),
        seed=new_seed() if params.seed is None else params.seed,
        engine_version=params.algorithm_version,
        schedule=schedule,
        scheduled_for=scheduled_for,
        created_by=actor.name,
        cost=partition.cost,
        cost_left=partition.cost,
        chunk_count=partition.chunk_count,
    )
    after = {"name": study.name, "seed": study.seed, "observations": params.observations}
    audit.record_entry(actor=actor, action="study.create", target=f"study {study.id}", after=after)
    notifications.notify_workers_on_commit(min(partition.chunk_count, MAX_INITIAL_NOTIFICATIONS))
    return study


def create_ready_made_study(*, actor: Actor, key: str, seed: int | None = None) -> Study:
    actor.require(Role.INVESTIGATOR)
    if key not in READY_MADE_STUDIES:
        raise NotFoundError(
            "ready_made_study_not_found",
            f"The ready-made study must be one of {', '.join(READY_MADE_STUDIES)}.",
        )
    template = READY_MADE_STUDIES[key]
    return create_study(
        actor=actor, params=CreateStudyRequest(name=template.name, seed=seed, **template.spec)
    )


def list_studies(*, actor: Actor, filters: StudyFilter | None = None) -> QuerySet[Study]:
    actor.require(Role.VIEWER)
    lookups = (
        filters.model_dump(include=set(StudyFilter.model_fields), exclude_none=True)
        if filters
        else {}
    )
    return Study.objects.defer("summary").filter(**lookups)


def get_study(*, actor: Actor, study_id: UUID) -> Study:
    return get_or_not_found(list_studies(actor=actor), study_id, "study")


@transaction.atomic
def cancel_study(*, actor: Actor, study_id: UUID, reason: str = "") -> Study:
    actor.require(Role.INVESTIGATOR)
    study = get_or_not_found(list_studies(actor=actor).select_for_update(), study_id, "study")
    if study.unfinished:
        finish_study(actor, study, JobStatus.CANCELLED, reason)
    elif study.status != JobStatus.CANCELLED:
        raise ConflictError(
            "study_finished", f"The study has already {study.status}.", study_status=study.status
        )
    return study


def finish_study(actor: Actor, study: Study, status: JobStatus, reason: str = "") -> None:
    """Set the final status and delete the study's chunks. The caller holds the row lock."""
    before = {"status": study.status}
    study.status, study.finished_at, study.summary = status, timezone.now(), b""
    study.error = reason if status == JobStatus.FAILED else ""
    study.save(update_fields=["status", "finished_at", "summary", "error"])
    study.chunks.all().delete()
    if status != JobStatus.SUCCEEDED:
        study.results.all().delete()
    outbox.record_study_ended(study)
    audit.record_entry(
        actor=actor,
        action="study.cancel" if status == JobStatus.CANCELLED else "study.end",
        target=f"study {study.id}",
        before=before,
        after={"status": status},
        reason=reason,
    )
