from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from rmserver.launcher import processes
from rmserver.launcher.address import ServerAddress, add_address_arguments
from rmserver.launcher.supervisor import Supervisor


class Command(BaseCommand):
    help = "Run one process of the service, for use in a container or under a service manager."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("process", choices=["web", "worker", "beat"])
        add_address_arguments(parser)

    def handle(self, *, process: str, host: str, port: int, **options: Any) -> None:
        if process == "web":
            address = ServerAddress.resolve_available(host, port)
            with Supervisor(processes.load_web_processes(address)) as supervisor:
                supervisor.monitor_processes()
        elif process == "worker":
            processes.run_worker()
        else:
            processes.run_beat()
