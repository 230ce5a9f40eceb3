from getpass import getpass

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from trials.models import User


def prompt_for_password(user: User) -> str:
    password = getpass(f"New password for {user}: ")
    if getpass("Again: ") != password:
        raise CommandError("The passwords do not match.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise CommandError(" ".join(error.messages)) from None
    return password
