from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.utils import timezone

from rmserver.backup import write_backup


class Command(BaseCommand):
    help = "Back up the database to one file and print its path. The service may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        default_name = f"rmserver-{timezone.now():%Y%m%dT%H%M%SZ}.jsonl.gz"
        parser.add_argument("file", type=Path, nargs="?", default=default_name)

    def handle(self, *, file: Path, **options: Any) -> str:
        write_backup(file)
        return str(file)
