"""The service behind a TLS-terminating proxy, whose headers the tests send."""

import re

import pytest
import requests

from tests.support.service import Service
from tests.system.login import log_in


def build_proxy_headers(forwarded_for="198.51.100.1"):
    return {
        "Host": "doses.example",
        "Origin": "https://doses.example",
        "X-Forwarded-For": forwarded_for,
        "X-Forwarded-Proto": "https",
    }


@pytest.fixture(scope="module")
def https_service():
    with Service(
        RMSERVER_HTTPS="true", RMSERVER_ALLOWED_HOSTS="doses.example", RMSERVER_LOG_LEVEL="info"
    ) as service:
        service.prepare().start_web()
        yield service


def test_https_settings_pass_django_deployment_check(https_service):
    result = https_service.run_command("check", "--deploy", "--fail-level=WARNING")

    assert "no issues (0 silenced)" in result.stdout


def test_http_redirects_to_https_except_for_health_check(https_service):
    response = requests.get(
        f"{https_service.url}/login/", headers={"Host": "doses.example"}, allow_redirects=False
    )

    assert response.headers["Location"] == "https://doses.example/login/"
    assert requests.get(f"{https_service.url}/healthz", allow_redirects=False).status_code == 200


def test_https_login_sets_secure_cookies(https_service):
    response = log_in(https_service, "admin", https_service.password, **build_proxy_headers())

    secure_cookies = {cookie.name for cookie in response.cookies if cookie.secure}
    assert secure_cookies >= {"sessionid", "csrftoken"}
    assert "max-age" in response.headers["Strict-Transport-Security"]


def test_failed_logins_lock_out_client_address_only(https_service):
    def log_in_from(forwarded_for, password=https_service.password):
        headers = build_proxy_headers(forwarded_for)
        return log_in(https_service, "admin", password, **headers).status_code

    for attempt in range(5):
        # The proxy appends the peer address to the value that the client sent.
        log_in_from(f"192.0.2.{attempt}, 198.51.100.2", "wrong")

    assert (log_in_from("198.51.100.2"), log_in_from("198.51.100.3")) == (429, 302)


def test_log_includes_request_id_and_redacts_key(https_service):
    key, headers = https_service.key, build_proxy_headers()
    api = https_service.create_client(headers=headers)
    api_with_id = https_service.create_client(headers=headers | {"X-Request-ID": "bench-7"})

    generated_id = api.get(f"/{key}%0Aforged?key={key}").headers["X-Request-ID"]
    echoed_id = api_with_id.get("/trials").headers["X-Request-ID"]

    log = https_service.output
    assert re.search(rf"WARNING \[{generated_id}\] .*Not Found", log)
    assert echoed_id == "bench-7"
    assert "[bench-7] rmserver.access: GET /api/v1/trials 200" in log
    assert key not in log
    assert "\nforged" not in log


def test_up_on_all_interfaces_accepts_any_host_header(sqlite_service):
    sqlite_service.start_all("--host=0.0.0.0")

    assert sqlite_service.create_client(headers={"Host": "bench-pc:8000"}).get("/trials").ok
