from concurrent.futures import ThreadPoolExecutor

import psycopg

from rmserver.management.commands.prepare import MIGRATION_LOCK_ID
from tests.support.processes import wait_until
from tests.support.service import Service

SHOW_SETTINGS = """
from django.db import connection
for name in "synchronous_commit", "lock_timeout", "work_mem":
    print(connection.cursor().execute(f"SHOW {name}").fetchone()[0])
"""


def test_url_options_do_not_replace_required_session_settings(postgres):
    url = f"{postgres.url}?options=-c%20work_mem%3D7MB%20-c%20synchronous_commit%3Doff"

    with Service(DATABASE_URL=url) as service:
        output = service.run_command("shell", "--no-imports", "--command", SHOW_SETTINGS).stdout

    assert output.split() == ["on", "10s", "7MB"]


def test_prepare_waits_for_concurrent_migration_past_lock_timeout(postgres):
    url = postgres.create_database()
    has_waited = "SELECT 1 FROM pg_locks WHERE NOT granted AND waitstart < now() - interval '10.5s'"

    with Service(DATABASE_URL=url) as service, ThreadPoolExecutor(1) as executor:
        with psycopg.connect(url, autocommit=True) as other_service:
            other_service.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
            preparation = executor.submit(service.prepare)
            wait_until(lambda: preparation.done() or other_service.execute(has_waited).fetchone())

        assert preparation.result().key
