import logging

from hypothesis import given
from hypothesis import strategies as st

from rmserver.logging import RedactingFormatter

API_KEY = "rm_" + "0123456789abcdef" * 3


def format_record(message, exc_info=None):
    record = logging.LogRecord("test", logging.ERROR, "", 0, "%s", (message,), exc_info)
    return RedactingFormatter().format(record)


@given(st.text(), st.text())
def test_formatter_writes_any_message_as_one_redacted_line(prefix, suffix):
    line = format_record(prefix + API_KEY + suffix)

    assert len(line.splitlines()) == 1
    assert API_KEY not in line


def test_formatter_redacts_key_in_traceback():
    assert format_record("failed", (ValueError, ValueError(API_KEY), None)).endswith(
        "ValueError: [key]"
    )
