"""A log format with a request ID, escaped control characters and redacted secrets."""

import logging
import re
import time
from contextvars import ContextVar

current_request_id: ContextVar[str] = ContextVar("current_request_id", default="-")

# A key that a client puts in a URL would otherwise be logged with the path.
SECRET_PATTERN = re.compile(r"rm_[\w-]{20,}|whsec_[\w+/=]{20,}")
CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class RedactingFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        timestamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
        message = CONTROL_CHARACTER_PATTERN.sub(lambda match: ascii(match[0])[1:-1], record.message)
        request_id = current_request_id.get()
        return f"{timestamp} {record.levelname} [{request_id}] {record.name}: {message}"

    def format(self, record: logging.LogRecord) -> str:
        return SECRET_PATTERN.sub("[key]", super().format(record))
