"""Overrides Django's command, which sets no role and writes no audit entry."""

from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError

from trials.management.passwords import prompt_for_password
from trials.models import Role, User
from trials.services.accounts.access import Actor
from trials.services.accounts.users import create_user
from trials.services.errors import ConflictError


class Command(BaseCommand):
    help = "Create a user with the admin role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        password = prompt_for_password(User(username=username))
        try:
            create_user(
                actor=Actor.for_console(), username=username, password=password, role=Role.ADMIN
            )
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        except ConflictError as error:
            raise CommandError(error.message) from None
