from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.db.models import F

from api.problems import handle_exception
from tests.engine.simulation.examples import make_spec
from tests.support.client import assert_problem
from tests.support.metrics import parse_metrics
from trials.models import Study
from trials.services.health import storage
from trials.services.jobs import workers


def test_metrics_require_key(client):
    assert_problem(client.get("/metrics"), 401)


def test_queue_age_is_age_of_oldest_study_until_worker_runs_it(api):
    api.post_json("/studies", **make_spec())
    Study.objects.update(created_at=F("created_at") - timedelta(hours=1))
    api.post_json("/studies", **make_spec())

    queued = parse_metrics(api.client.get("/metrics"))
    while workers.run_next_slices():
        pass
    finished = parse_metrics(api.client.get("/metrics"))

    assert queued["rmserver_queue_age_seconds", "study"] == pytest.approx(3630, abs=30)
    assert queued["rmserver_jobs", "study", "queued"] == 2
    assert finished["rmserver_queue_age_seconds", "study"] == 0
    assert finished["rmserver_jobs", "study", "succeeded"] == 2


def test_postgres_disk_full_error_fails_health_check(db, client, monkeypatch):
    if connection.vendor != "postgresql":
        pytest.skip("requires Postgres")
    monkeypatch.setattr(storage, "_postgres_error_expiry_time", 0.0)  # Restored on teardown.
    assert client.get("/healthz").status_code == 200

    with pytest.raises(OperationalError) as error, transaction.atomic():
        connection.cursor().execute("DO $$ BEGIN RAISE disk_full; END $$")

    assert b'"disk_full"' in handle_exception(error.value).content
    assert assert_problem(client.get("/healthz"), 503)["code"] == "disk_full"
