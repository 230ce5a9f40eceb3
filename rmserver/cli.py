"""The entry point of the `rmserver` command and `manage.py`."""

import os
import re
import sys
from logging.config import dictConfig
lazy from importlib.metadata import version

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class
from django.db import DatabaseError

# These commands use no model, or call `django.setup()` only in the processes that need it.
COMMANDS_WITHOUT_SETUP = ("up", "run", "readiness")
MISSING_TABLE_PATTERN = re.compile(r"no such table|relation .* does not")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rmserver.settings")
    try:
        execute_command(["rmserver", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"rmserver: {error}")
    except DatabaseError as error:
        message = str(error).partition("\n")[0]
        if MISSING_TABLE_PATTERN.match(message):
            message += (
                ". Run `rmserver up` first, with the same RMSERVER_DATA_DIR and DATABASE_URL."
            )
        sys.exit(f"rmserver: cannot use the database: {message}")


def execute_command(arguments: list[str]) -> None:
    # Loading the settings here raises `ImproperlyConfigured` before Django can defer it.
    dictConfig(settings.LOGGING)
    command = arguments[1] if len(arguments) > 1 else "help"
    if command in ("version", "--version"):
        print(version("rmserver"))
    elif command in COMMANDS_WITHOUT_SETUP:
        load_command_class("rmserver", command).run_from_argv(arguments)
    else:
        execute_from_command_line(arguments)
