from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from trials.models import Role
from trials.services.accounts.access import Actor
from trials.services.accounts.keys import CreateKeyRequest, create_key
from trials.services.errors import InvalidInputError
from trials.services.validation import validate_input


class Command(BaseCommand):
    help = "Print a new API key. It is stored only as a hash, so it cannot be shown again."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the user or instrument that will use the key")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument(
            "--trial",
            dest="trials",
            action="append",
            metavar="ID",
            help="restrict the key to this trial; repeatable",
        )
        parser.add_argument("--expires-at", metavar="TIME", help="such as 2030-01-31T00:00:00Z")

    def handle(self, **options: Any) -> None:
        try:
            params = validate_input(
                CreateKeyRequest, {field: options[field] for field in CreateKeyRequest.model_fields}
            )
            _, secret = create_key(actor=Actor.for_console(), params=params)
        except InvalidInputError as error:
            raise CommandError(error.message) from None
        self.stdout.write(secret)
