import traceback
from urllib.parse import quote

import pytest
from django.core.exceptions import ImproperlyConfigured
from hypothesis import given
from hypothesis import strategies as st

from rmserver.environment import Environment, parse_database_url, read_environment


@pytest.fixture(autouse=True)
def _unset_variables(monkeypatch):
    for name in Environment.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE_URL", "mysql://lab:hunter2@127.0.0.1/lab"),
        ("DATABASE_URL", "postgres://127.0.0.1:port/lab"),
        ("DATABASE_URL", "postgres://lab:hunter2@127.0.0.1"),
        ("DATABASE_URL", "postgres://lab:hunter2/x@127.0.0.1/lab"),
        ("DATABASE_URL", "postgres://lab:hunter2?x@127.0.0.1/lab"),
        ("DATABASE_URL", "postgres://lab:hunter2#x@127.0.0.1/lab"),
        ("REDIS_URL", "localhost"),
        ("REDIS_URL", "redis://localhost:port"),
        ("REDIS_URL", "redis://:hunter2@localhost/first"),
        ("REDIS_URL", "redis://:hunter2@localhost/0?socket_timeout=5"),
        ("REDIS_URL", "rediss://localhost/0?ssl_cert_reqs=required&client_name=lab"),
        ("REDIS_URL", "redis://localhost/0?ssl_cert_reqs=required"),
        ("RMSERVER_HTTPS", "maybe"),
        ("RMSERVER_LOG_LEVEL", "loud"),
        ("RMSERVER_WORKER_PROCESSES", "0"),
        ("RMSERVER_LEASE_SECONDS", "-1"),
    ],
)
def test_environment_error_names_variable_and_omits_value(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)

    with pytest.raises(ImproperlyConfigured, match=f"^{variable} must be (?!None)") as error:
        read_environment()

    assert value not in str(error.value)
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


@pytest.mark.parametrize("value", ["", " "])
def test_environment_treats_blank_variable_as_unset(monkeypatch, value):
    defaults = read_environment()
    for name in Environment.model_fields:
        monkeypatch.setenv(name.upper(), value)

    assert read_environment() == defaults


def test_environment_ignores_case_and_padding_of_keywords(monkeypatch):
    monkeypatch.setenv("RMSERVER_HTTPS", " True ")
    monkeypatch.setenv("RMSERVER_LOG_LEVEL", "Info")

    environment = read_environment()

    assert (environment.rmserver_https, environment.rmserver_log_level) == (True, "INFO")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://lab@[::1]:5433/lab", {"HOST": "::1", "PORT": 5433, "USER": "lab"}),
        ("postgres://lab:a@b[1]@localhost/lab", {"HOST": "localhost", "PASSWORD": "a@b[1]"}),
        ("postgres://%2Frun%2FPostgres/lab", {"HOST": "/run/Postgres", "NAME": "lab"}),
        ("postgres:///lab?sslmode=require", {"HOST": "", "OPTIONS": {"sslmode": "require"}}),
    ],
)
def test_database_url_maps_to_django_settings(url, expected):
    database = parse_database_url(url)

    assert {key: database[key] for key in expected} == expected


@given(st.text())
def test_database_url_round_trips_encoded_password(password):
    url = f"postgres://lab:{quote(password, safe='')}@localhost/lab"

    assert parse_database_url(url)["PASSWORD"] == password
