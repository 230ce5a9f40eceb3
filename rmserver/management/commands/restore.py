from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from rmserver.backup import restore_backup


class Command(BaseCommand):
    help = "Load a backup into an empty SQLite or Postgres database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> str:
        restore_backup(file)
        return f"Restored {file}."
