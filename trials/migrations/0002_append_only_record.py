"""Make the database itself refuse to rewrite the record.

SQLite drops a table's triggers whenever a migration rebuilds the table, so such a migration must
create them again. A test fails if it does not.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

REFUSED = [
    ("trials_trial", "DELETE"),
    *(
        (table, operation)
        for table in ("trials_observation", "trials_correction", "trials_auditentry")
        for operation in ("UPDATE", "DELETE")
    ),
]
MESSAGE = "the record is append-only"


def create_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(
            "CREATE FUNCTION trials_refuse() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{MESSAGE}'; END $$"
        )
        refused = REFUSED + [(table, "TRUNCATE") for table in dict(REFUSED)]
        action = "FOR EACH STATEMENT EXECUTE FUNCTION trials_refuse()"
    else:
        refused, action = REFUSED, f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
    for table, operation in refused:
        name = f"{table}_no_{operation.lower()}"
        editor.execute(f"CREATE TRIGGER {name} BEFORE {operation} ON {table} {action}")


class Migration(migrations.Migration):
    dependencies = [("trials", "0001_initial")]
    operations = [migrations.RunPython(create_triggers)]
