"""The main functions of the service's processes, and the setup that they inherit by fork."""

import asyncio
import gc
import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from ipaddress import ip_address
from pathlib import Path

from django.conf import settings
lazy from granian.constants import HTTPModes, Interfaces
lazy from granian.log import LogLevels
lazy from granian.server.embed.asyncio import Server

from rmserver import celery
from rmserver.data_directory import create_private_directory
from rmserver.launcher.address import ServerAddress
lazy from rmserver.web.gateway import Gateway

LISTEN_BACKLOG = 1024
MAX_MMAP_THRESHOLD_BYTES = 31 * 2**20  # glibc's limit is 32 MiB, including its own header.


def load_web_processes(address: ServerAddress) -> dict[str, Callable[[], None]]:
    """Import the application, and return the main function of each web process by name."""
    _allow_listen_address(address)
    # prometheus_client reads this variable when it is imported.
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(_create_metrics_directory(address))
    if not settings.DATABASE_URL:  # DRF imports this optional package, and with it psycopg: 12 MB.
        sys.modules["django.contrib.postgres"] = None  # type: ignore[assignment]
    for module in ("rmserver.web.gateway", settings.ROOT_URLCONF):
        import_module(module)
    main = partial(run_web, address)
    return {f"web {number}": main for number in range(1, settings.WEB_PROCESS_COUNT + 1)}


def run_web(address: ServerAddress) -> None:
    """Serve in this process. Granian's own workers are spawned, and would share no memory."""
    server = Server(
        Gateway(),
        address.ip,
        address.port,
        interface=Interfaces.RSGI,
        http=HTTPModes.http1,
        websockets=False,
        backlog=LISTEN_BACKLOG,
        log_level=LogLevels.error,
    )

    async def serve() -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, server.stop)
        await server.serve()

    asyncio.run(serve())


def run_worker(*, with_beat: bool = False) -> None:
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's system checks would import every view.
    if with_beat:
        celery.app.steps["consumer"].add(celery.EmbeddedBeat)
    worker = celery.app.Worker(
        concurrency=settings.WORKER_PROCESS_COUNT,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    # glibc unmaps each batch's arrays, and the next batch page-faults them back in, until freeing
    # a larger block raises its thresholds. See M_MMAP_THRESHOLD in mallopt(3).
    bytes(MAX_MMAP_THRESHOLD_BYTES)
    gc.freeze()  # A collection in a pool process would otherwise copy the pages that it shares.
    worker.start()
    sys.exit(worker.exitcode)


def run_beat() -> None:
    celery.beat_app.Beat(quiet=True).run()


def _allow_listen_address(address: ServerAddress) -> None:
    """A server on a network interface must accept any of the machine's host names."""
    if not os.environ.get("RMSERVER_ALLOWED_HOSTS"):
        host = address.ip if ip_address(address.ip).is_loopback else "*"
        settings.ALLOWED_HOSTS.append(host)
        os.environ["RMSERVER_ALLOWED_HOSTS"] = host  # For a process that is spawned, not forked.


def _create_metrics_directory(address: ServerAddress) -> Path:
    """Return an empty directory for the counters of the web server at `address`."""
    path = settings.DATA_DIR / "metrics" / f"{socket.gethostname()}-{address.ip}-{address.port}"
    shutil.rmtree(path, ignore_errors=True)
    return create_private_directory(path)
