"""A scripted HTTP server on loopback, which plays a webhook receiver or a faulty API server."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple


class ReceivedRequest(NamedTuple):
    path: str
    headers: dict[str, str]
    body: bytes


class Receiver(ThreadingHTTPServer):
    """A context manager. Each request consumes one of `responders`; later ones get 204."""

    def __init__(self, *responders):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.responders, self.requests = list(responders), []
        self.released = Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.released.set()
        self.shutdown()
        self.server_close()


class RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(ReceivedRequest(self.path, dict(self.headers), body))
        responders = self.server.responders
        (responders.pop(0) if responders else create_responder(204))(self)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *arguments):
        pass


def create_responder(status, body=None, headers=frozendict()):
    def respond(handler):
        content = body if isinstance(body, bytes) else json.dumps(body).encode() if body else b""
        handler.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(content)

    return respond


def close_without_response(handler):
    handler.close_connection = True


def respond_when_released(handler):
    handler.server.released.wait(60)
    create_responder(204)(handler)
