"""Overrides Django's command, which writes no audit entry."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from trials.management.passwords import prompt_for_password
from trials.models import User
from trials.services.accounts.access import Actor
from trials.services.accounts.users import set_password


class Command(BaseCommand):
    help = "Change a user's password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"User {username!r} does not exist.")
        set_password(actor=Actor.for_console(), user=user, password=prompt_for_password(user))
