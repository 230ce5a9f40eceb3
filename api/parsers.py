"""Size-limited reading and strict parsing of request bodies."""

import json
from collections import Counter
from typing import Any

from rest_framework.request import Request

from trials.services.errors import InvalidInputError, TooLargeError

MAX_JSON_BYTES = 1_000_000


def validate_content_length(request: Request, max_bytes: int) -> int:
    """Return Content-Length. Raise, without reading the body, if it exceeds `max_bytes`."""
    content_length = int(request.META.get("CONTENT_LENGTH") or 0)
    if content_length > max_bytes:
        raise TooLargeError(
            "body_too_large", f"The body is too large: the limit is {max_bytes:,} bytes."
        )
    return content_length


def read_body(request: Request, max_bytes: int) -> bytes:
    content_length = validate_content_length(request, max_bytes)
    body: bytes = request.read(content_length)
    if len(body) < content_length:
        raise InvalidInputError.for_field(
            "", "body_truncated", "The body is shorter than its Content-Length"
        )
    return body


def parse_json(body: bytes) -> Any:
    """Parse `body`. NaN and Infinity are accepted here, so that validation names their field."""
    try:
        return json.loads(body, object_pairs_hook=_reject_duplicate_keys)
    except RecursionError:
        raise InvalidInputError.for_field(
            "", "json_too_deep", "The JSON is nested too deeply"
        ) from None
    except ValueError as error:
        raise InvalidInputError.for_field(
            "", "json_invalid", f"The body is not valid JSON: {error}"
        ) from None


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the field {name!r:.60} is given twice")
    return fields
