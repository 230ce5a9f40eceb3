from functools import partial
from io import BytesIO

import pytest
from django.db import OperationalError, connection
from django.test.client import encode_multipart
from django.urls import URLResolver
from django.utils import timezone

from api import urls
from api.views import BaseView
from tests.support.client import BINARY, ApiClient, assert_problem
from tests.support.database import run_concurrently
from trials.models import ApiKey, AuditEntry, IdempotencyRecord, Observation, Role, Trial
from trials.services.accounts.access import Actor
from trials.services.idempotency import KEY_LIFETIME, IdempotentRequest, StoredResponse
from trials.services.jobs.workers import run_tick

TRIAL = {"name": "A trial", "design": BINARY}
CSV = b"level,response\n5,1\n3,0"


def post(api, path, body, content_type="application/json", key="key-1"):
    return api.client.post(f"/api/v1{path}", body, content_type, headers={"Idempotency-Key": key})


def iterate_views(patterns):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from iterate_views(pattern.url_patterns)
        else:
            yield pattern.callback.cls


def test_every_post_endpoint_inherits_idempotency_keys():
    post_views = [view for view in iterate_views(urls.urlpatterns) if hasattr(view, "post")]

    assert post_views
    assert [view for view in post_views if view.initial is not BaseView.initial] == []


def test_retry_returns_first_response(api):
    first, retry = (post(api, "/trials", TRIAL) for _ in range(2))

    assert (retry.status_code, retry.json()) == (201, first.json())
    assert retry.headers["Idempotent-Replayed"] == "true"
    assert Trial.objects.count() == 1


def test_key_is_rejected_with_other_body_or_url(api):
    trial_id = post(api, "/trials", TRIAL).json()["id"]

    assert_problem(post(api, "/trials", TRIAL | {"name": "Another"}), 422)
    assert_problem(post(api, f"/trials/{trial_id}/clone", TRIAL), 422)
    assert Trial.objects.count() == 1


def test_key_is_scoped_to_caller(api):
    post(api, "/trials", TRIAL)
    post(ApiClient.with_role(Role.INVESTIGATOR), "/trials", TRIAL)

    assert Trial.objects.count() == 2


def test_rejected_request_leaves_key_unused(api):
    assert_problem(post(api, "/trials", {"name": "No design"}), 400)
    assert post(api, "/trials", TRIAL).status_code == 201


@pytest.mark.parametrize("key", ["", "k" * 256])
def test_key_of_invalid_length_is_rejected(api, key):
    assert_problem(post(api, "/trials", TRIAL, key=key), 400, "Idempotency-Key")


def test_key_expires(api):
    for key in ("reused", "expired", "current"):
        post(api, "/trials", TRIAL, key=key)
        if key == "expired":
            IdempotencyRecord.objects.update(created_at=timezone.now() - KEY_LIFETIME)

    post(api, "/trials", TRIAL, key="reused")
    run_tick()

    assert (Trial.objects.count(), IdempotencyRecord.objects.count()) == (4, 2)


def test_replay_of_new_api_key_omits_secret(db):
    admin, body = ApiClient.with_role(Role.ADMIN), {"name": "Reader", "role": "viewer"}

    first, retry = (post(admin, "/keys", body).json() for _ in range(2))

    assert retry == first | {"key": None}
    assert first["key"] not in repr(list(IdempotencyRecord.objects.values()))
    assert ApiKey.objects.filter(name="Reader").count() == 1


def test_upload_is_compared_by_content_not_boundary(api):
    trial = api.create_trial()

    def upload(boundary, content):
        body = encode_multipart(boundary, {"file": BytesIO(content)})
        return post(api, f"{trial}/import", body, f"multipart/form-data; boundary={boundary}")

    assert [upload(boundary, CSV).status_code for boundary in ("first", "second")] == [201, 201]
    assert_problem(upload("first", CSV + b"\n4,1"), 422)
    assert Observation.objects.count() == 2


@pytest.mark.django_db(transaction=True)
class TestTransactions:
    def test_concurrent_duplicates_get_one_response(self, api):
        for path, body, content_type in [
            ("/trials", TRIAL, "application/json"),
            (f"{api.create_trial()}/observations", {"step": 1, "response": 1}, "application/json"),
            (f"{api.create_trial()}/import", CSV, "text/csv"),
        ]:
            entry_count = AuditEntry.objects.count()

            responses = run_concurrently(*[partial(post, api, path, body, content_type, path)] * 4)

            assert {(r.status_code, r.content) for r in responses} == {(201, responses[0].content)}
            assert AuditEntry.objects.count() == entry_count + 1

    def test_failure_to_store_response_rolls_back_request(self, api):
        def fail_on_record(execute, sql, *args):
            if sql.startswith('INSERT INTO "trials_idempotencyrecord"'):
                raise OperationalError("database or disk is full")
            return execute(sql, *args)

        with connection.execute_wrapper(fail_on_record):
            assert_problem(post(api, "/trials", TRIAL), 503)

        assert not Trial.objects.exists()
        assert post(api, "/trials", TRIAL).status_code == 201

    def test_request_blocks_no_writer_before_its_first_write(self, api):
        def read_during_concurrent_write():
            count_before = Trial.objects.count()
            run_concurrently(api.create_trial)
            return count_before, Trial.objects.count()

        counts = IdempotentRequest(Actor.for_console(), "key", b"").execute_once(
            read_during_concurrent_write, lambda _: StoredResponse(201, {})
        )

        assert counts == (0, 1)
