import os
from pathlib import Path

import pytest
from django.db.backends.base.operations import BaseDatabaseOperations
from hypothesis import settings

from tests.support.client import ApiClient
from tests.support.database import disable_triggers
from trials.models import Role

SYSTEM_TEST_DIRECTORY = Path(__file__).with_name("system")
# These test wording, forms and charts. The other dashboard tests run their queries on Postgres too.
SQLITE_ONLY_MODULES = {
    f"tests.dashboard.test_{name}"
    for name in (
        *("analysis", "escalation", "escalation_forecasts", "file_analysis", "intervals", "levels"),
        *("new_trial", "presets", "study_forms", "warnings", "worked_examples"),
    )
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Add the `system`, `database` and `reference` markers before `-m` selects by them."""
    for item in items:
        markers = {marker.name for marker in item.iter_markers()}
        if item.path.is_relative_to(SYSTEM_TEST_DIRECTORY) and not markers & {"browser", "install"}:
            item.add_marker("system")
        uses_database = "django_db" in markers or "django_db_setup" in item.fixturenames
        if uses_database and item.module.__name__ not in SQLITE_ONLY_MODULES:
            item.add_marker("database")
        if "check_reference" in item.fixturenames:
            item.add_marker("reference")


@pytest.fixture(scope="session")
def shared_data():
    """The directory of published data sets, which are not distributed with the project."""
    directory = os.environ.get("RMSERVER_SHARED_DATA")
    if not directory:
        pytest.skip("RMSERVER_SHARED_DATA is not set")
    return Path(directory)


@pytest.fixture
def api(db):
    """An API client with an investigator's key. `ApiClient.with_role` creates others."""
    return ApiClient.with_role(Role.INVESTIGATOR)


@pytest.fixture(scope="session", autouse=True)
def _disable_triggers_during_flush():
    """Django flushes the tables after a transactional test, which the triggers would reject."""
    execute_sql_flush = BaseDatabaseOperations.execute_sql_flush

    def flush_without_triggers(operations, statements):
        with disable_triggers():
            execute_sql_flush(operations, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", flush_without_triggers)
        yield
