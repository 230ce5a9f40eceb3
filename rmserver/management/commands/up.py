import fcntl
import os
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import StringIO
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connections

from rmserver.launcher import processes
from rmserver.launcher.address import ServerAddress, add_address_arguments
from rmserver.launcher.supervisor import Supervisor


class Command(BaseCommand):
    help = "Migrate, then run the web server and a worker with beat until interrupted."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        with lock_data_directory():
            address = ServerAddress.resolve_available(host, port)
            url = f"http://{address.local_authority}"
            if settings.HTTPS:
                url = f"https://{settings.ALLOWED_HOSTS[0]}"
            mains = processes.load_web_processes(address)
            mains["worker"] = partial(processes.run_worker, with_beat=True)
            credentials = StringIO()
            call_command("prepare", url=url, stdout=credentials)
            connections.close_all()
            with Supervisor(mains) as supervisor:
                supervisor.monitor_processes(until=address.is_healthy)
                banner = "" if supervisor.shutdown_requested else format_banner(url)
                self.stdout.write(banner + credentials.getvalue())
                self.stdout.flush()
                supervisor.monitor_processes()


def format_banner(url: str) -> str:
    data_location = "Postgres" if settings.DATABASE_URL else settings.DATA_DIR
    return f"rmserver is running at {url} with its data in {data_location}. Ctrl-C stops it.\n"


@contextmanager
def lock_data_directory() -> Iterator[None]:
    """Acquire an exclusive lock, which the kernel releases whenever this process exits."""
    with (settings.DATA_DIR / "up.lock").open("w") as lock_file:
        try:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(
                f"rmserver is already running on {settings.DATA_DIR}. "
                "Stop it, or set RMSERVER_DATA_DIR to another directory."
            ) from None
        os.register_at_fork(after_in_child=lock_file.close)
        yield
