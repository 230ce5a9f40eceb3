"""The triggers that make a table append-only, for use in migrations."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def create_triggers(
    *tables: str, operations: tuple[str, ...] = ("UPDATE", "DELETE")
) -> migrations.RunPython:
    """Return a migration operation that makes `tables` reject `operations`. It is idempotent.

    SQLite drops a table's triggers when a migration rebuilds the table, as most changes to a
    column or a constraint do. Such a migration must end with this operation.
    """

    def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        if editor.connection.vendor == "postgresql":
            command, rejected = "CREATE OR REPLACE TRIGGER", (*operations, "TRUNCATE")
            action = "FOR EACH STATEMENT EXECUTE FUNCTION trials_refuse()"
        else:
            command, rejected = "CREATE TRIGGER IF NOT EXISTS", operations
            action = "BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END"
        for table in tables:
            for operation in rejected:
                name = f"{table}_no_{operation.lower()}"
                editor.execute(f"{command} {name} BEFORE {operation} ON {table} {action}")
            if editor.connection.vendor == "sqlite" and "UPDATE" in operations:
                _create_replace_trigger(editor, table)

    return migrations.RunPython(create)


def _create_replace_trigger(editor: BaseDatabaseSchemaEditor, table: str) -> None:
    """Reject an INSERT that conflicts with a row: REPLACE would delete it and fire no trigger."""
    with editor.connection.cursor() as cursor:
        cursor.execute(
            "SELECT group_concat(format('\"%%w\" = NEW.\"%%w\"', c.name, c.name), ' AND ') "
            "FROM pragma_index_list(%s) AS i, pragma_index_info(i.name) AS c "
            'WHERE i."unique" AND NOT i.partial GROUP BY i.name',
            [table],
        )
        conditions = ["rowid = NEW.rowid", *(condition for (condition,) in cursor.fetchall())]
    conflict = " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE {c})" for c in conditions)
    editor.execute(f"DROP TRIGGER IF EXISTS {table}_no_replace")
    editor.execute(
        f"CREATE TRIGGER {table}_no_replace BEFORE INSERT ON {table} WHEN {conflict} "
        "BEGIN SELECT RAISE(ABORT, 'UNIQUE constraint failed: the record is append-only'); END"
    )
