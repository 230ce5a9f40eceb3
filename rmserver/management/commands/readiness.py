from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from trials.services.health import readiness


class Command(BaseCommand):
    help = "Check the database, the broker, the workers and beat, and fail if one is unavailable."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        components = list(readiness.Readiness.model_fields)
        parser.add_argument("--only", choices=components, help="fail only for this component")

    def handle(self, *, only: str | None, **options: Any) -> None:
        report = readiness.check_readiness()
        self.stdout.write(report.model_dump_json())
        if unavailable := [name for name in report.unavailable_components if only in (None, name)]:
            raise CommandError(f"Unavailable: {', '.join(unavailable)}.")
