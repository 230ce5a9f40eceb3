"""Claiming, leasing and merging of chunks, with the test acting as the workers."""

import random

import pytest
from django.utils import timezone

from tests.engine.simulation.examples import CLASSIC, LINE, make_spec, simulate_study
from tests.services.jobs import run_jobs_until_idle
from tests.support.database import run_concurrently
from trials.engine import STATE_FORMAT_VERSION
from trials.engine.methods.base import MethodCost
from trials.engine.simulation import partition
from trials.models import Chunk, Study, StudyResult
from trials.models.study import _parse_partition
from trials.services.accounts.access import Actor
from trials.services.jobs import checkpoints, leases
from trials.services.studies import chunks
from trials.services.studies.lifecycle import CreateStudyRequest, cancel_study, create_study
from trials.services.studies.results import get_results

pytestmark = pytest.mark.django_db

ACTOR = Actor.for_console()
TWELVE_CHUNKS = make_spec([CLASSIC], [LINE, LINE | {"noise": "skewed"}], steps=7, replicates=600)


@pytest.fixture(autouse=True)
def _reduce_chunk_size(monkeypatch):
    monkeypatch.setattr(
        partition, "get_design_cost", lambda design: MethodCost(nanoseconds=10, batch_size=50)
    )
    monkeypatch.setattr(partition, "CHUNK_COST", 20_000)
    yield
    _parse_partition.cache_clear()


def start_study(body=TWELVE_CHUNKS):
    return create_study(actor=ACTOR, params=CreateStudyRequest(seed=1, **body))


def complete_chunk(chunk):
    run = chunks.load_chunk_run(chunk)
    chunks.store_chunk_run(chunk, run, complete=run.advance())


def expire_leases():
    Chunk.objects.exclude(leased_until=None).update(leased_until=timezone.now())


def assert_succeeded(study):
    study.refresh_from_db()
    assert get_results(actor=ACTOR, study_id=study.id) == simulate_study(TWELVE_CHUNKS)
    assert (study.progress, bytes(study.summary), study.chunks.count()) == (1, b"", 0)


@pytest.mark.parametrize("order", range(3))
def test_duplicated_and_reordered_chunks_give_identical_results(order):
    study = start_study()
    claims = list(iter(chunks.claim_chunk, None))
    expire_leases()
    claims += iter(chunks.claim_chunk, None)
    assert len(claims) == 24
    random.Random(order).shuffle(claims)
    for chunk in claims:
        complete_chunk(chunk)
    assert_succeeded(study)


def test_single_step_slices_give_identical_results_and_linear_progress(
    monkeypatch, settings, tmp_path
):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(checkpoints, "MAX_INLINE_BYTES", 0)  # On SQLite, resume from files.
    monkeypatch.setattr(leases, "SLICE_SECONDS", 0)
    study, progress = start_study(), []
    while chunks.run_next_chunk():
        progress.append(Study.objects.get().progress)
        assert Chunk.objects.count() <= 1
    assert progress == pytest.approx([step / 168 for step in range(1, 169)], abs=1e-4)
    assert_succeeded(study)
    assert not list(tmp_path.glob("checkpoints/*"))


@pytest.mark.django_db(transaction=True)
def test_concurrent_workers_give_identical_results():
    study = start_study()
    run_concurrently(*[run_jobs_until_idle] * 4)
    assert_succeeded(study)


def test_expired_lease_reruns_only_its_chunk():
    study = start_study()
    lost = chunks.claim_chunk()
    run_jobs_until_idle()
    assert Study.objects.get().status == "running"
    expire_leases()
    [reclaimed] = iter(chunks.claim_chunk, None)
    assert (reclaimed.index, reclaimed.attempt) == (lost.index, 2)
    complete_chunk(reclaimed)
    assert_succeeded(study)


def test_expired_but_unclaimed_lease_accepts_result():
    study = start_study()
    late = chunks.claim_chunk()
    expire_leases()
    complete_chunk(late)
    assert Study.objects.get().merged_chunk_count == 1
    run_jobs_until_idle()
    assert_succeeded(study)


def test_repeated_worker_loss_fails_study():
    start_study()
    while chunks.claim_chunk():
        expire_leases()
    study = Study.objects.get()
    assert study.status == "failed"
    assert study.error.startswith(
        "Chunk 0 (design 0, scenario 0) failed 4 times in a row: the work"
    )


def test_repeated_exception_fails_only_its_study(monkeypatch):
    broken = start_study()
    valid = start_study()
    load_chunk_run = chunks.load_chunk_run

    def load_or_raise(chunk):
        if chunk.study == broken:
            raise ValueError("injected")
        return load_chunk_run(chunk)

    monkeypatch.setattr(chunks, "load_chunk_run", load_or_raise)
    run_jobs_until_idle()
    broken.refresh_from_db()
    assert broken.status == "failed"
    assert "4 times in a row: ValueError" in broken.error
    assert_succeeded(valid)


def test_leased_chunk_does_not_restart_cancelled_study():
    study = start_study(make_spec(replicates=10))
    leased_chunk = chunks.claim_chunk()
    cancel_study(actor=ACTOR, study_id=study.id)
    complete_chunk(leased_chunk)
    assert Study.objects.get().status == "cancelled"
    assert (Chunk.objects.count(), StudyResult.objects.count()) == (0, 0)


def test_small_study_has_priority_over_large_study():
    huge = start_study(make_spec(replicates=10**7))
    chunks.run_next_chunk()
    small = start_study()
    for _ in range(12):
        chunks.run_next_chunk()
    assert_succeeded(small)
    assert chunks.claim_chunk().study == huge


def test_algorithm_change_fails_running_study():
    start_study()
    chunks.run_next_chunk()
    Study.objects.update(engine_version=0)
    assert not chunks.run_next_chunk()
    assert "upgraded" in Study.objects.get().error


def test_state_format_change_restarts_chunk_with_identical_results(monkeypatch):
    study = start_study()
    chunks.run_next_chunk()
    with monkeypatch.context() as patch:
        patch.setattr(leases, "SLICE_SECONDS", 0)
        for _ in range(3):
            chunks.run_next_chunk()
    assert chunks.load_chunk_run(Chunk.objects.get()).progress > 0

    monkeypatch.setattr("trials.engine.experiment.STATE_FORMAT_VERSION", STATE_FORMAT_VERSION + 1)

    assert chunks.load_chunk_run(Chunk.objects.get()).progress == 0
    run_jobs_until_idle()
    assert_succeeded(study)
