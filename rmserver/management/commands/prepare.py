import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, call_command
from django.db import connection, transaction

from trials.models import Role, User
from trials.services.accounts import keys, users
from trials.services.accounts.access import Actor

MIGRATION_LOCK_ID = 1951
CREDENTIALS_TEMPLATE = """
This is the first start. Save these credentials: they are not shown again.

  Address:   {url}
  Username:  admin
  Password:  {password}
  API key:   {key}

  curl -H 'Authorization: Bearer {key}' {url}/api/v1/trials

"""


class Command(BaseCommand):
    help = "Migrate the database and, if it has no users, create an administrator and an API key."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url", default="http://127.0.0.1:8000", help="the server URL to print"
        )

    def handle(self, *, url: str, **options: Any) -> None:
        if connection.vendor == "postgresql":
            # Serializes concurrent migrations. Closing the connection releases the lock.
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET LOCAL lock_timeout = 0")
                cursor.execute("SET LOCAL statement_timeout = 0")
                cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
        call_command("migrate", verbosity=0)
        if not User.objects.exists():
            password, key = create_administrator()
            self.stdout.write(CREDENTIALS_TEMPLATE.format(url=url, password=password, key=key))


@transaction.atomic
def create_administrator() -> tuple[str, str]:
    """Create the user "admin" and an API key, and return the password and the key."""
    actor, password = Actor.for_console(), secrets.token_hex(10)
    users.create_user(actor=actor, username="admin", password=password, role=Role.ADMIN)
    _, key = keys.create_key(
        actor=actor, params=keys.CreateKeyRequest(name="First key", role=Role.ADMIN)
    )
    return password, key
