"""The client's retries and errors, against scripted servers on loopback."""

import json
import time
from datetime import UTC, datetime

import numpy as np
import pytest

from rmserver import client as client_module
from rmserver.client import (
    ApiError,
    AuthenticationError,
    Client,
    ConflictError,
    TrialPausedError,
    UnavailableError,
)
from tests.support.receivers import Receiver, close_without_response, create_responder

KEY = "rm_test"
SUCCESS = create_responder(201, {"id": "1"})


def create_problem_responder(status, code, headers=frozendict()):
    headers = {"Content-Type": "application/problem+json", **headers}
    return create_responder(status, {"code": code, "detail": "The cause."}, headers)


@pytest.fixture
def delays(monkeypatch):
    """The durations that the client sleeps. Sleeping advances its clock and takes no time."""
    recorded = []

    class FakeTime:
        sleep = recorded.append

        def monotonic():
            return time.monotonic() + sum(recorded)

    monkeypatch.setattr(client_module, "time", FakeTime)
    return recorded


def test_retries_repeat_idempotency_key_and_obey_retry_after(delays):
    failures = [
        close_without_response,
        create_responder(502, b"<html>"),
        create_responder(201, b"{", {"Content-Length": 100}),
        create_problem_responder(503, "server_busy", {"Retry-After": 7}),
    ]
    with Receiver(*failures, SUCCESS, SUCCESS) as server, Client(server.url, KEY) as client:
        for _ in range(2):
            assert client.create_trial(name="A", design={}).id == "1"

    keys = [request.headers["Idempotency-Key"] for request in server.requests]
    assert keys[:5] == keys[:1] * 5
    assert keys[5] != keys[0]
    assert max(delays[:3]) < 1 < 7 <= delays[3]


def test_retries_end_at_retry_timeout_and_keep_body(delays):
    with (
        Receiver(*[close_without_response] * 50) as server,
        pytest.raises(UnavailableError) as raised,
    ):
        Client(server.url, KEY, retry_timeout=20).get_trial("1").submit_observation(3, 0.5)

    assert 10 < sum(delays) <= 20
    assert raised.value.request_body == {"step": 3, "response": 0.5}


@pytest.mark.parametrize(
    ("status", "code", "expected_class"),
    [
        (409, "trial_paused", TrialPausedError),
        (409, "added_by_later_server", ConflictError),
        (401, "key_revoked", AuthenticationError),
        (413, "body_too_large", ApiError),
    ],
)
def test_client_error_is_typed_and_not_retried(status, code, expected_class):
    with (
        Receiver(create_problem_responder(status, code)) as server,
        pytest.raises(ApiError, match="The cause") as raised,
    ):
        Client(server.url, KEY).get_json("/trials")

    assert (type(raised.value), raised.value.code) == (expected_class, code)
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirect_sends_nothing_to_its_target(status):
    with (
        Receiver() as target,
        Receiver(create_responder(status, headers={"Location": target.url})) as server,
        pytest.raises(ApiError, match=f"redirects to {target.url}"),
    ):
        Client(server.url, KEY).get_json("/trials")

    assert target.requests == []


def test_pagination_ignores_host_of_next_link():
    with Receiver() as other:
        first = {"results": [1], "next": f"{other.url}/api/v1/trials?cursor=a%3D"}
        pages = (create_responder(200, page) for page in (first, {"results": [2], "next": None}))
        with Receiver(*pages) as server:
            results = list(Client(f"{server.url}/lab/", KEY).iterate_results("/trials"))

    assert (results, other.requests) == ([1, 2], [])
    assert server.requests[1].path == "/lab/api/v1/trials?cursor=a%3D"


def test_body_accepts_numpy_values_and_datetimes_but_not_nan():
    values = {"a": np.bool_(True), "b": np.float32(0.5), "c": np.arange(2)}
    with Receiver(SUCCESS) as server, Client(server.url, KEY) as client:
        client.post_json("/trials", **values, d=datetime(2030, 1, 2, tzinfo=UTC))
        with pytest.raises(ValueError, match="nan"):
            client.post_json("/trials", a=np.float32("nan"))

    [request] = server.requests
    expected = {"a": True, "b": 0.5, "c": [0, 1], "d": "2030-01-02T00:00:00+00:00"}
    assert json.loads(request.body) == expected


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("127.0.0.1:1", KEY),
        ("http://user:rm_test@127.0.0.1", KEY),
        ("http://127.0.0.1", "rm_test\nx"),
    ],
)
def test_constructor_rejects_bad_argument_without_echoing_it(url, key):
    with pytest.raises(ValueError, match="must") as raised:
        Client(url, key)

    assert KEY not in str(raised.value)
