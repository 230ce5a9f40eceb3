"""The RSGI application that Granian serves. It receives each request and passes it to a pool.

Under Granian's WSGI interface, a thread blocks on a request's body with no timeout, and all
requests share one queue.
"""

import logging
import random
import re
import sys
import time
from functools import partial
from typing import Any
from wsgiref.types import WSGIEnvironment

from granian.rsgi.types import Scope

from api.problems import build_error_response
from rmserver.logging import current_request_id
from rmserver.web import pools
from rmserver.web.bodies import BodyBuffer, read_chunks, validate_body_size
from rmserver.wsgi import BufferedResponse, call_application
from trials.services.errors import ServiceError
from trials.services.health import metrics

REQUEST_ID_PATTERN = re.compile(r"[\w-]{1,64}", re.ASCII)
# A step waits this long for a busy thread each time that it reacquires the GIL.
SWITCH_INTERVAL_SECONDS = 0.001

access_logger = logging.getLogger("rmserver.access")


class Gateway:
    def __init__(self) -> None:
        self._pools = pools.create_pools()
        self._bodies = BodyBuffer()
        self._metrics = metrics.RequestMetrics()
        sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)

    async def __rsgi__(self, scope: Scope, protocol: Any) -> None:
        start_time = time.perf_counter()
        environ, method, path = build_environ(scope), scope.method, scope.path
        request_id = environ["HTTP_X_REQUEST_ID"]
        current_request_id.set(request_id)
        content_length = int(environ.get("CONTENT_LENGTH", 0))
        is_chunked = "HTTP_TRANSFER_ENCODING" in environ
        pool = pools.select_pool(method, path, content_length)
        try:
            validate_body_size(content_length)
            chunks = read_chunks(protocol, None if is_chunked else content_length)
            async with self._bodies.receive(chunks) as body:
                if is_chunked:
                    pool = pools.select_pool(method, path, len(body))
                response = await self._pools[pool].run(partial(call_application, environ, body))
        except ServiceError as error:
            access_logger.warning("%s %s: %s", method, path, error)
            problem = build_error_response(error)
            response = BufferedResponse(error.status, list(problem.items()), problem.content)

        access_logger.info("%s %s %s", method, path, response.status)
        self._metrics.record_response(
            pool,
            response.status,
            time.perf_counter() - start_time,
            is_step=pools.is_step(method, path),
        )
        headers = [*response.headers, ("X-Request-ID", request_id)]
        protocol.write_bytes(response.status, headers, response.body)


def build_environ(scope: Scope) -> WSGIEnvironment:
    """Return the CGI variables of the request, with a valid `HTTP_X_REQUEST_ID`."""
    server_name, _, server_port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "SERVER_NAME": server_name,
        "SERVER_PORT": server_port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.url_scheme": scope.scheme,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # X_Forwarded_For would be indistinguishable from X-Forwarded-For.
            continue
        prefix = "" if name in ("content-type", "content-length") else "HTTP_"
        key = prefix + name.upper().replace("-", "_")
        environ[key] = f"{environ[key]},{value}" if prefix and key in environ else value
    if not REQUEST_ID_PATTERN.fullmatch(environ.get("HTTP_X_REQUEST_ID", "")):
        environ["HTTP_X_REQUEST_ID"] = f"{random.getrandbits(64):016x}"
    return environ
