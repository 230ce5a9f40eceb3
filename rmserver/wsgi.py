"""Django's WSGI application, and the function through which `rmserver.web` calls it."""

import os
from contextlib import closing
from io import BytesIO
from typing import Any, NamedTuple
from wsgiref.types import WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from rmserver.logging import current_request_id

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rmserver.settings")
application = get_wsgi_application()
if settings.TRUSTED_PROXIES:
    application = wrap_wsgi_with_proxy_headers(application, settings.TRUSTED_PROXIES)


class BufferedResponse(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


def call_application(environ: WSGIEnvironment, body: bytes) -> BufferedResponse:
    """Handle one request. The arguments and the result can be pickled."""
    current_request_id.set(environ["HTTP_X_REQUEST_ID"])
    environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    response_headers: list[tuple[str, str]] = []

    def start_response(status: str, headers: list[tuple[str, str]], *exc_info: Any) -> Any:
        response_headers.extend(headers)

    with closing(application(environ, start_response)) as response:
        return BufferedResponse(response.status_code, response_headers, b"".join(response))
