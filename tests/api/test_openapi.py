"""The OpenAPI schema."""

from io import StringIO
from pathlib import Path

from django.core.management import call_command


def test_schema_validates_without_warnings():
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=StringIO())


def test_schema_matches_snapshot():
    """Update it with `rmserver spectacular --file tests/api/openapi.yaml`."""
    output = StringIO()
    call_command("spectacular", stdout=output)
    assert output.getvalue() == Path(__file__).with_name("openapi.yaml").read_text()
