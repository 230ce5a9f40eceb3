"""Worker-side execution of studies: claim a chunk, simulate it, and merge completed chunks.

Every write holds the study's row lock. Otherwise two workers could start the same chunk, overwrite
each other's merged summary, or restart a cancelled study.
"""

from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from trials.engine.simulation import ChunkRun, RunSummary, build_pair_result
from trials.models import Chunk, Role, Study, StudyResult
from trials.models.job import UNFINISHED_STATUSES, JobStatus
from trials.services.accounts.access import Actor
from trials.services.jobs import checkpoints, leases
from trials.services.studies.lifecycle import finish_study

WORKER_ACTOR = Actor("a worker", Role.INVESTIGATOR)
ALGORITHM_CHANGED_ERROR = (
    "The service was upgraded before the study finished, and its algorithm changed. "
    "Run the study again."
)


def get_claimable_studies() -> QuerySet[Study]:
    """Return the studies that have a claimable chunk, by ascending remaining cost."""
    has_claimable_chunk = Exists(_get_claimable_chunks().filter(study=OuterRef("id")))
    has_work = Q(started_chunk_count__lt=F("chunk_count")) | has_claimable_chunk
    return Study.objects.filter(has_work, status__in=UNFINISHED_STATUSES).order_by(
        "cost_left", "created_at"
    )


def run_next_chunk() -> bool:
    """Simulate a chunk for one time slice. Return False if none was claimable."""
    return leases.run_slice(claim_chunk(), _advance_chunk)


def claim_chunk() -> Chunk | None:
    return leases.claim_next(get_claimable_studies, _prepare_chunk)


def _advance_chunk(chunk: Chunk) -> None:
    run = load_chunk_run(chunk)
    store_chunk_run(chunk, run, complete=run.advance(leases.start_slice_timer()))


def load_chunk_run(chunk: Chunk) -> ChunkRun:
    study = chunk.study
    state = checkpoints.load_checkpoint(_get_checkpoint_name(chunk), bytes(chunk.serialized_state))
    return ChunkRun(study.partition, study.seed, chunk.index, state)


def store_chunk_run(chunk: Chunk, run: ChunkRun, *, complete: bool) -> None:
    if complete:
        serialized_state = run.summary.dump()
        checkpoints.delete_checkpoint(_get_checkpoint_name(chunk))
    else:
        serialized_state = checkpoints.save_checkpoint(_get_checkpoint_name(chunk), run.dump())
    completed_cost = run.spec.cost if complete else int(run.spec.cost * run.progress)
    with transaction.atomic():
        study = _lock_study(chunk.study_id)
        if not leases.release_lease(
            chunk,
            serialized_state=serialized_state,
            complete=complete,
            completed_cost=completed_cost,
        ):
            return
        study.cost_left -= completed_cost - chunk.completed_cost
        study.save(update_fields=["cost_left"])
        if complete and chunk.index == study.merged_chunk_count:
            _merge_completed_chunks(study)


def _prepare_chunk(study: Study) -> Chunk | None:
    if study.engine_version != study.spec.algorithm_version:
        finish_study(WORKER_ACTOR, study, JobStatus.FAILED, ALGORITHM_CHANGED_ERROR)
        return None
    chunk = _get_claimable_chunks().filter(study=study).order_by("index").first()
    if chunk is None:
        if study.started_chunk_count == study.chunk_count:
            return None
        chunk = Chunk.objects.create(study=study, index=study.started_chunk_count)
        study.started_chunk_count += 1
        study.status, study.started_at = JobStatus.RUNNING, study.started_at or timezone.now()
        study.save(update_fields=["started_chunk_count", "status", "started_at"])
    elif error := leases.get_retry_limit_error(chunk):
        chunk_spec = study.partition.get_chunk(chunk.index)
        location = f"{chunk} (design {chunk_spec.design}, scenario {chunk_spec.scenario})"
        finish_study(WORKER_ACTOR, study, JobStatus.FAILED, f"{location} {error}")
        return None
    chunk.study = study
    return chunk


def _merge_completed_chunks(study: Study) -> None:
    """Merge completed chunks in index order, and store the result of each completed pair."""
    summary = RunSummary.load(bytes(study.summary)) if study.summary else None
    while chunk := study.chunks.filter(index=study.merged_chunk_count, complete=True).first():
        chunk_summary = RunSummary.load(bytes(chunk.serialized_state))
        summary = summary.merge(chunk_summary) if summary else chunk_summary
        chunk_spec = study.partition.get_chunk(chunk.index)
        if chunk_spec.ends_pair:
            result_json = build_pair_result(study.spec, chunk_spec, summary).model_dump_json()
            StudyResult.objects.create(
                study=study,
                design=chunk_spec.design,
                scenario=chunk_spec.scenario,
                result_json=result_json,
            )
            summary = None
        chunk.delete()
        study.merged_chunk_count += 1
    study.summary = summary.dump() if summary else b""
    study.save(update_fields=["merged_chunk_count", "summary"])
    if study.merged_chunk_count == study.chunk_count:
        finish_study(WORKER_ACTOR, study, JobStatus.SUCCEEDED)


def _get_checkpoint_name(chunk: Chunk) -> str:
    return f"{chunk.study_id}-{chunk.index}"


def _get_claimable_chunks() -> QuerySet[Chunk]:
    return Chunk.objects.filter(leases.build_unleased_filter(), complete=False)


def _lock_study(study_id: UUID) -> Study:
    return Study.objects.select_for_update().get(id=study_id)
