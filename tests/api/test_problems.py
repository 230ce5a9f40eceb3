"""Behaviour common to all endpoints: error format, body validation and authentication."""

import re
from uuid import uuid4

import pytest
from django.db import OperationalError

from api.parsers import MAX_JSON_BYTES
from tests.support.client import assert_problem
from trials.models import Trial


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"name": ', "not valid JSON"),
        (b'{"name": "\xff"}', "not valid JSON"),
        ('{"name": "a", "name": "b"}', "given twice"),
        ('{"name": ' + "9" * 5000 + "}", "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "should be an object"),
        ('{"\\ud800": 1}', "unicode"),
        ('{"name": "' + "x" * 201 + '"}', "at most 200"),
    ],
    ids=lambda value: value[:20],
)
def test_malformed_body_returns_400_with_cause(api, body, cause):
    assert cause in assert_problem(api.post("/trials", body), 400)["detail"]
    assert not Trial.objects.exists()


def test_oversized_body_returns_413(api):
    assert_problem(api.post("/trials", " " * (MAX_JSON_BYTES + 1)), 413)


def test_form_body_returns_415(api):
    response = api.post("/trials", "name=x", "application/x-www-form-urlencoded")
    assert "application/json" in assert_problem(response, 415)["detail"]


@pytest.mark.parametrize("path", ["/nothing", "/trials/7", f"/trials/{uuid4()}"], ids=str.__len__)
def test_unknown_url_returns_404_problem(api, path):
    assert_problem(api.get(path), 404)


@pytest.mark.parametrize("cursor", ["nonsense", "cD14", "cD0wMDAwLTAwLTAw"])
def test_invalid_cursor_returns_field_error(api, cursor):
    for path in ("/trials", f"{api.create_trial()}/observations"):
        assert_problem(api.get(path, cursor=cursor), 400, "cursor")


def test_trailing_slash_is_ignored(api):
    trial = api.create_trial()

    assert api.post(f"{trial}/observations/", {"step": 1, "response": 1}).status_code == 201
    assert api.get(f"{trial}/").json() == api.get(trial).json()


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, 500), (OperationalError, 503)])
def test_server_error_hides_exception_message(api, monkeypatch, error, status):
    def fail(**arguments):
        raise error("password=hunter2")

    monkeypatch.setattr("api.trials.trials.list_trials", fail)
    client = api.client
    client.raise_request_exception = False

    response = client.get("/api/v1/trials")

    assert "hunter2" not in str(assert_problem(response, status))
    assert ("Retry-After" in response) == (status == 503)


def test_every_operation_requires_authentication(api, client):
    paths = api.get("/schema").json()["paths"]
    calls = [(method, path) for path in paths for method in paths[path] if path != "/healthz"]
    assert len(calls) > 30

    for method, path in [*calls, ("get", "/api/v1/schema")]:
        url = re.sub(r"\{.*?\}", str(uuid4()), re.sub(r"\{(step|number)\}", "1", path))
        response = client.generic(method.upper(), url)
        assert_problem(response, 401)
        assert response["WWW-Authenticate"] == "Bearer"
    assert client.get("/api/v1/docs").url.startswith("/login/")


@pytest.mark.parametrize(
    ("body", "status", "code", "field_codes"),
    [
        ({"response": 1}, 400, "invalid_input", ["missing"]),
        ({"step": 1, "response": 2}, 400, "invalid_input", ["response_not_binary"]),
        ({"step": 1, "response": 1, "level": 50}, 400, "invalid_input", ["level_out_of_bounds"]),
        (
            {"step": 1, "note": "\0", "x": 1},
            400,
            "invalid_input",
            ["nul_character", "extra_forbidden"],
        ),
        ("{", 400, "invalid_input", ["json_invalid"]),
        ({"step": 2, "response": 1}, 409, "step_out_of_order", []),
    ],
)
def test_problem_and_field_errors_have_codes(api, body, status, code, field_codes):
    problem = assert_problem(api.post(f"{api.create_trial()}/observations", body), status)

    assert (problem["code"], [error["code"] for error in problem["errors"]]) == (code, field_codes)


def test_routing_and_authentication_problems_have_codes(api, client):
    responses = {
        "not_found": api.get("/nothing"),
        "trial_not_found": api.get(f"/trials/{uuid4()}"),
        "method_not_allowed": api.patch("/trials", {}),
        "role_required": api.get("/keys"),
        "key_missing": client.get("/api/v1/trials"),
    }

    assert [response.json()["code"] for response in responses.values()] == list(responses)
