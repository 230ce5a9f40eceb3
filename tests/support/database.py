from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

from django.db import connection


@contextmanager
def create_temporary_database():
    original_name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        yield
    finally:
        connection.creation.destroy_test_db(original_name, verbosity=0)


@contextmanager
def disable_triggers():
    """Disable the append-only triggers, which requires the database owner's privileges."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            disable_statements = ["SET session_replication_role = replica"]
            enable_statements = ["RESET session_replication_role"]
        else:
            cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
            triggers = dict(cursor.fetchall())
            disable_statements = [f"DROP TRIGGER {name}" for name in triggers]
            enable_statements = triggers.values()
        for statement in disable_statements:
            cursor.execute(statement)
        try:
            yield
        finally:
            for statement in enable_statements:
                cursor.execute(statement)


def run_concurrently(*functions):
    """Call `functions` simultaneously, each with its own thread and database connection."""
    barrier = Barrier(len(functions))

    def call_function(function):
        try:
            connection.ensure_connection()
            barrier.wait(timeout=30)
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(functions)) as executor:
        return list(executor.map(call_function, functions))
