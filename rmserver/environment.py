"""The environment variables that configure the service. docs/deployment.md describes them."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs, parse_qsl, quote, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def parse_database_url(url: str) -> dict[str, Any]:
    """Convert a Postgres URL to the connection keys of Django's `DATABASES` setting."""
    # `urlsplit` would read a bracket in the password as the start of an IPv6 address.
    parts = urlsplit(re.sub(r"[\[\]](?=[^/?#]*@)", lambda match: quote(match[0]), url))
    name = parts.path.removeprefix("/")
    if parts.scheme not in ("postgres", "postgresql") or not name or parts.fragment:
        raise ValueError("expected a Postgres URL with a database name and no fragment")
    return {
        "NAME": unquote(name),
        "USER": unquote(parts.username or ""),
        "PASSWORD": unquote(parts.password or ""),
        "HOST": unquote(parts.hostname or ""),
        "PORT": parts.port or "",
        "OPTIONS": dict(parse_qsl(parts.query)),
    }


def _validate_database_url(url: str) -> str:
    parse_database_url(url)
    return url


def _validate_redis_url(url: str) -> str:
    parts = urlsplit(url)
    database_number = parts.path.removeprefix("/") or "0"
    if parts.scheme not in ("redis", "rediss") or parts.port == 0 or not database_number.isdigit():
        raise ValueError("expected a Redis URL with a valid port and database number")
    # Kombu passes any other option to a constructor that does not accept it.
    if any(
        not name.startswith("ssl_") or parts.scheme == "redis" for name in parse_qs(parts.query)
    ):
        raise ValueError("expected no query parameter except the ssl_ options of rediss://")
    return url


PositiveInteger = Annotated[int, Field(gt=0, description="an integer of at least 1")]


class Environment(BaseSettings):
    """A field's `description` completes the error message "VARIABLE must be ..."."""

    model_config = SettingsConfigDict(validate_default=False)

    database_url: Annotated[str, AfterValidator(_validate_database_url)] = Field(
        default="",
        description="a URL such as postgres://USER:PASSWORD@HOST:5432/NAME, "
        "with any /, ? or # in the password percent-encoded",
    )
    redis_url: Annotated[str, AfterValidator(_validate_redis_url)] = Field(
        default="",
        description="a URL such as redis://HOST:6379/0, "
        "with no query parameter except the ssl_ options of rediss://",
    )
    rmserver_data_dir: Path = user_data_path("rmserver")
    rmserver_secret_key: str = ""
    rmserver_allowed_hosts: str = ""
    rmserver_trusted_proxies: str = ""
    rmserver_webhook_hosts: str = Field(
        default="",
        pattern=r"^((\[[0-9A-Fa-f:.]+\]|[0-9A-Za-z._-]+)(:[0-9]+)?([,\s]+|$))*$",
        description="comma-separated hosts with optional ports, such as lims.example.org:8443, "
        "with no scheme, path or wildcard",
    )
    rmserver_https: bool = Field(default=False, description="true or false")
    rmserver_log_level: Annotated[
        Literal["INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)
    ] = Field(default="WARNING", description="info, warning or error")
    # The process counts default to 0, which selects a count from the number of CPUs.
    rmserver_web_processes: PositiveInteger = 0
    rmserver_worker_processes: PositiveInteger = 0
    rmserver_body_timeout_seconds: PositiveInteger = 15
    rmserver_lease_seconds: PositiveInteger = 15
    rmserver_tick_seconds: PositiveInteger = 5

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_values(cls, values: dict[str, str]) -> dict[str, str]:
        return {name: value.strip() for name, value in values.items() if value.strip()}


def read_environment() -> Environment:
    """Validate the variables. An error omits the value, which may contain a password."""
    try:
        return Environment()
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        requirement = Environment.model_fields[name].description
        raise ImproperlyConfigured(f"{name.upper()} must be {requirement}.") from None
