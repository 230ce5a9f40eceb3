"""The address that the web server listens on."""

import socket
from argparse import ArgumentParser
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from typing import Self

from django.core.management import CommandError


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 listens on all interfaces")
    parser.add_argument("--port", default=8000, type=int)


@dataclass(frozen=True)
class ServerAddress:
    ip: str
    port: int

    @classmethod
    def resolve_available(cls, host: str, port: int) -> Self:
        """Resolve `host` and check that `port` is unused, since Granian would silently share it."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, port))
                return cls(*probe.getsockname()[:2])
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port} ({error}). Choose another --host or --port."
            ) from error

    @property
    def local_authority(self) -> str:
        """The `host:port` at which a client on this machine reaches the server."""
        ip = ip_address(self.ip)
        if ip.version == 6:
            return f"[{'::1' if ip.is_unspecified else ip}]:{self.port}"
        return f"{'127.0.0.1' if ip.is_unspecified else ip}:{self.port}"

    def is_healthy(self) -> bool:
        with closing(HTTPConnection(self.local_authority, timeout=1)) as connection:
            try:
                connection.request("GET", "/healthz", headers={"Host": "localhost"})
                return connection.getresponse().status == HTTPStatus.OK
            except OSError, HTTPException:
                return False
