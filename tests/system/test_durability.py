"""Checked in a subprocess, because the in-process test settings turn fsync off."""

PROGRAM = """
from django.db import connection
for sql in {queries}:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        print(cursor.fetchone()[0])
"""


def fetch_values(service, *queries):
    program = PROGRAM.format(queries=queries)
    return service.run_command("shell", "--no-imports", "--command", program).stdout.split()


def test_sqlite_connection_syncs_each_commit(sqlite_service):
    values = fetch_values(sqlite_service, "PRAGMA journal_mode", "PRAGMA synchronous")

    assert values == ["wal", "2"]


def test_postgres_connection_overrides_server_synchronous_commit(postgres_service):
    source_query = "SELECT source FROM pg_settings WHERE name = 'synchronous_commit'"

    values = fetch_values(postgres_service, source_query, "SHOW synchronous_commit")

    assert values == ["client", "on"]
