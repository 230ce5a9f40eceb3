"""The REST API client of tests and benchmarks. Paths are relative to /api/v1."""

import json
from email.message import Message
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

lazy from django.test import Client

from rmserver.client import Client as RestClient

# Lazy, so that `HttpApiClient` works in a process that has not configured Django.
lazy from trials.services.accounts import access, keys

BINARY = {"response": "binary", "target": 0.5, "min_level": 0, "max_level": 10}
CONTINUOUS = {"response": "continuous", "target": 0, "min_level": -100, "max_level": 100}
JSON_MEDIA_TYPE = "application/json"


class ApiClient:
    """Calls the API in this process, through Django's test client."""

    base_url = "/api/v1"

    def __init__(self, secret):
        self.secret = secret

    @classmethod
    def with_role(cls, role, **options):
        request = keys.CreateKeyRequest(name=role, role=role, **options)
        _, secret = keys.create_key(actor=access.Actor.for_console(), params=request)
        return cls(secret)

    @property
    def client(self):
        return Client(headers={"Authorization": f"Bearer {self.secret}"})

    def get(self, path, **query):
        return self.client.get(self._build_url(path), query)

    def post(self, path, body=None, content_type=JSON_MEDIA_TYPE):
        return self._send_body("post", path, {} if body is None else body, content_type)

    def patch(self, path, body):
        return self._send_body("patch", path, body, JSON_MEDIA_TYPE)

    def get_json(self, path, **query):
        """GET `path`, assert a 2xx status and return the parsed body."""
        return _parse_success(self.get(path, **query))

    def post_json(self, path, **body):
        """POST `body` to `path`, assert a 2xx status and return the parsed body."""
        return _parse_success(self.post(path, body))

    def list_results(self, path, **query):
        """Return the results from all pages of a list endpoint."""
        page = self.get_json(path, **query)
        results = page["results"]
        while page["next"]:
            page = self.get_json(page["next"])
            results += page["results"]
        return results

    def create_trial(self, design=BINARY, scenario=None, name="A trial", **changes):
        """Create a trial from `design | changes` and return its path."""
        body = {"name": name, "unit": "mg", "design": design | changes, "scenario": scenario}
        response = self.post("/trials", body)
        assert response.status_code == 201, response.content
        return f"/trials/{response.json()['id']}"

    def submit_responses(self, trial, *responses):
        """Record `responses` at the advised levels and return the parsed result of each."""
        first_step = self.get_json(trial)["next_step"]
        results = [
            self.post(f"{trial}/observations", {"step": step, "response": response})
            for step, response in enumerate(responses, start=first_step)
        ]
        assert [result.status_code for result in results] == [201] * len(responses)
        return [result.json() for result in results]

    def assign_steps(self, trial, count=1, **body):
        """Assign the next `count` steps and return the assignments."""
        body |= {"step": self.get_json(trial)["next_step"], "count": count}
        return self.post_json(f"{trial}/assignments", **body)["assignments"]

    def submit_batch(self, trial, responses):
        """Record `responses`, a dict by step, and return the parsed result."""
        rows = [{"step": step, "response": response} for step, response in responses.items()]
        return self.post_json(f"{trial}/observations/batch", observations=rows)

    def _build_url(self, path):
        return path if path.startswith("http") else self.base_url + path

    def _send_body(self, method, path, body, content_type):
        return getattr(self.client, method)(self._build_url(path), body, content_type)


class HttpApiClient(ApiClient):
    """Sends each request once through `rmserver.client`, so that a test can assert on an error."""

    def __init__(self, secret, url, *, headers=frozendict(), timeout=30):
        super().__init__(secret)
        self.base_url = url + self.base_url
        self._client, self._headers = RestClient(url, secret, timeout=timeout), headers

    def get(self, path, **query):
        return self._send_request("GET", f"{path}?{urlencode(query)}" if query else path)

    def close(self):
        self._client.close()

    def _send_body(self, method, path, body, content_type):
        content = json.dumps(body) if isinstance(body, dict | list) else body
        content = content.encode() if isinstance(content, str) else content
        return self._send_request(method.upper(), path, content, {"Content-Type": content_type})

    def _send_request(self, method, path, content=None, headers=frozendict()):
        target = urlsplit(self._build_url(path))._replace(scheme="", netloc="").geturl()
        headers = {**self._headers, **headers}
        return HttpResponse(*self._client.send_once(method, target, content, headers))


class HttpResponse(NamedTuple):
    """Has the attributes of the responses of Django's test client, so that helpers take either."""

    status_code: int
    headers: Message
    content: bytes

    @property
    def ok(self):
        return 200 <= self.status_code < 300

    @property
    def text(self):
        return self.content.decode()

    def json(self):
        return json.loads(self.content)

    def raise_for_status(self):
        assert self.ok, (self.status_code, self.content)


def _parse_success(response):
    assert 200 <= response.status_code < 300, (response.status_code, response.content)
    return response.json()


def assert_problem(response, status, field=None):
    """Assert a problem details response with `status` and an error for `field`. Return its body."""
    assert response.status_code == status, response.content
    assert response.headers["Content-Type"] == "application/problem+json"
    problem = response.json()
    assert problem["status"] == status
    assert problem["detail"]
    if field is not None:
        assert field in [error["field"] for error in problem["errors"]], problem
    return problem
