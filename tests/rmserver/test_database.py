from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from django.db import OperationalError, connection, transaction

from rmserver.backends.postgresql.base import PROBE_INTERVAL_SECONDS
from rmserver.backends.sqlite.base import MAX_WAL_BYTES, DatabaseWrapper
from tests.support.database import run_concurrently

pytestmark = pytest.mark.django_db


def fetch_value(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0]


def test_postgres_connection_keeps_slow_statement_running():
    if connection.vendor != "postgresql":
        pytest.skip("requires Postgres")

    assert fetch_value(f"SELECT 1 FROM pg_sleep({1.5 * PROBE_INTERVAL_SECONDS})") == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "abort_transaction",
    [lambda: connection.close(), lambda: transaction.set_rollback(True)],
    ids=["close", "rollback"],
)
def test_aborted_transaction_does_not_block_other_threads(abort_transaction):
    with transaction.atomic():
        abort_transaction()

    assert run_concurrently(transaction.atomic(lambda: fetch_value("SELECT 1"))) == [1]


@pytest.fixture
def create_sqlite_connection(tmp_path, monkeypatch):
    """Return a factory of connections to a new database, as on SQLite before 3.51.3."""
    monkeypatch.setattr("rmserver.backends.sqlite.base.HAS_WAL_RESET_BUG", True)
    options = {"timeout": 0, "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"}
    settings = connection.settings_dict | {"NAME": tmp_path / "database", "OPTIONS": options}
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(DatabaseWrapper(settings)))


def write_blob(database, byte_count):
    """Commit a row, through the calls that `transaction.atomic` makes."""
    database.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    database.cursor().execute("CREATE TABLE IF NOT EXISTS blobs (content)")
    database.cursor().execute("INSERT INTO blobs VALUES (zeroblob(%s))", [byte_count])
    database.commit()
    database.set_autocommit(True)


@pytest.mark.django_db(transaction=True)
def test_sqlite_wal_stays_bounded_without_automatic_checkpoints(create_sqlite_connection):
    database = create_sqlite_connection()
    wal_path = Path(f"{database.settings_dict['NAME']}-wal")

    for _ in range(40):
        write_blob(database, MAX_WAL_BYTES // 10)
        assert wal_path.stat().st_size < 1.2 * MAX_WAL_BYTES

    assert database.cursor().execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)


@pytest.mark.django_db(transaction=True)
def test_sqlite_does_not_checkpoint_while_another_connection_writes(create_sqlite_connection):
    database, other_writer = create_sqlite_connection(), create_sqlite_connection()
    write_blob(database, 2 * MAX_WAL_BYTES)
    other_writer.cursor().execute("BEGIN IMMEDIATE")

    with pytest.raises(OperationalError, match="locked"):
        write_blob(database, 1)

    assert database.settings_dict["NAME"].stat().st_size < MAX_WAL_BYTES
