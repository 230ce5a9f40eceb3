"""Backup and restore in a format that is portable between SQLite and Postgres.

A backup is gzipped JSON Lines: a file header, then for each table a header with its name and
columns, followed by one array of values per row. The file header names the last applied migration,
so a later release can create that schema, load the rows and migrate forward. The gzip checksum
detects corruption.
"""

import gzip
import json
import os
import tempfile
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched, groupby
from pathlib import Path
from typing import Any

from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, IntegrityError, connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from rmserver.backends.sqlite.base import DatabaseWrapper as SQLiteDatabaseWrapper

APP_LABEL = "trials"
FORMAT_NAME = "rmserver backup 1"
BATCH_SIZE = 500
CORRUPTION_ERRORS = (
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    IntegrityError,
)


def write_backup(path: Path) -> None:
    """Write a consistent snapshot to `path`, which is created atomically with mode 0600."""
    if path.exists():
        raise CommandError(f"{path} already exists. Choose another file name.")
    encode = json.JSONEncoder(default=_serialize_value, separators=(",", ":")).encode
    descriptor, temporary_path = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with _open_snapshot(), os.fdopen(descriptor, "wb") as file:
            with gzip.open(file, "wt", compresslevel=3, encoding="ascii") as stream:
                stream.writelines(f"{encode(record)}\n" for record in _iterate_records())
            file.flush()
            os.fsync(descriptor)
        Path(temporary_path).rename(path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)


def restore_backup(path: Path) -> None:
    """Load the backup at `path` into an empty database in one transaction, then migrate."""
    try:
        with gzip.open(path, "rt", encoding="ascii") as stream:
            records = map(json.loads, stream)
            migration = _parse_file_header(next(records, None))
            models = _get_historical_models(migration)
            _require_empty_database()
            call_command("migrate", APP_LABEL, migration, verbosity=0)
            with transaction.atomic():
                _load_records(records, models)
    except CORRUPTION_ERRORS as error:
        raise CommandError(f"{path} is corrupt or not a backup ({error}).") from error
    call_command("migrate", verbosity=0)


@contextmanager
def _open_snapshot() -> Iterator[None]:
    """Open a snapshot-isolated read transaction that does not block writers."""
    database = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    if isinstance(database, SQLiteDatabaseWrapper):
        database.transaction_mode = "DEFERRED"
    try:
        with transaction.atomic(), database.cursor() as cursor:
            if database.vendor == "postgresql":
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    finally:
        database.close()  # Reconnecting resets `transaction_mode` from the settings.


def _iterate_records() -> Iterator[object]:
    applied_migrations = MigrationLoader(connection).applied_migrations
    migration = max((name for app, name in applied_migrations if app == APP_LABEL), default=None)
    if migration is None:
        raise CommandError("The database is empty. Check RMSERVER_DATA_DIR and DATABASE_URL.")
    yield {"format": FORMAT_NAME, "migration": migration}
    for table, model in _get_historical_models(migration).items():
        columns = [field.attname for field in model._meta.concrete_fields]
        yield {"table": table, "columns": columns}
        yield from model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_SIZE)


def _serialize_value(value: object) -> str:
    """Return the string that the field's `to_python` parses back to exactly `value`."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _get_historical_models(migration: str) -> dict[str, type[Model]]:
    """Return the models as of `migration`, keyed by table name."""
    loader = MigrationLoader(None)
    if (APP_LABEL, migration) not in loader.graph.nodes:
        raise CommandError(
            f"Migration {migration!r} belongs to a later release. Upgrade rmserver first."
        )
    app = loader.project_state((APP_LABEL, migration)).apps.get_app_config(APP_LABEL)
    return {model._meta.db_table: model for model in app.get_models(include_auto_created=True)}


def _parse_file_header(header: Any) -> str:
    """Return the name of the migration in `header`."""
    if not isinstance(header, dict) or header.get("format") != FORMAT_NAME:
        raise ValueError(f"the first line must have format {FORMAT_NAME!r}")
    return str(header["migration"])


def _require_empty_database() -> None:
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            if not table.startswith(f"{APP_LABEL}_"):
                continue
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                raise CommandError(
                    f"restore requires an empty database, but table {table} has rows. Set "
                    "RMSERVER_DATA_DIR to a new directory, or DATABASE_URL to a new database."
                )


def _load_records(records: Iterable[Any], models: dict[str, type[Model]]) -> None:
    for is_header, group in groupby(records, key=lambda record: isinstance(record, dict)):
        if is_header:
            *_empty_table_headers, header = group
        else:
            _insert_rows(models[header["table"]], header["columns"], group)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _insert_rows(model: type[Model], columns: list[str], rows: Iterator[list[Any]]) -> None:
    """Insert with raw SQL, because the ORM would overwrite `auto_now` timestamps."""
    database = connections[DEFAULT_DB_ALIAS]
    fields_by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [fields_by_name[column] for column in columns]
    column_list = ", ".join(f'"{field.column}"' for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{model._meta.db_table}" ({column_list}) VALUES ({placeholders})'
    parameter_rows = (
        [
            field.get_db_prep_save(field.to_python(value), database)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in rows
    )
    with database.cursor() as cursor:
        for batch in batched(parameter_rows, BATCH_SIZE, strict=False):
            cursor.executemany(sql, batch)
