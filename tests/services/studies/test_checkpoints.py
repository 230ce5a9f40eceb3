import os
import random

import pytest
from django.db import connection

from trials.services.jobs import checkpoints

pytestmark = pytest.mark.usefixtures("data_directory")

LARGE_STATE = random.Random(1).randbytes(checkpoints.MAX_INLINE_BYTES + 1)


@pytest.fixture
def data_directory(settings, tmp_path):
    settings.DATA_DIR = tmp_path


@pytest.fixture
def saved_file(monkeypatch, tmp_path, data_directory):
    """The path and the reference of a large state that was saved on SQLite."""
    monkeypatch.setattr(connection, "vendor", "sqlite")
    return tmp_path / "checkpoints" / "job", checkpoints.save_checkpoint("job", LARGE_STATE)


@pytest.mark.parametrize(
    ("vendor", "state", "is_inline"),
    [("sqlite", b"small", True), ("sqlite", LARGE_STATE, False), ("postgresql", LARGE_STATE, True)],
    ids=["sqlite-small", "sqlite-large", "postgres-large"],
)
def test_checkpoint_round_trips(monkeypatch, vendor, state, is_inline):
    monkeypatch.setattr(connection, "vendor", vendor)
    stored_value = checkpoints.save_checkpoint("job", state)

    assert (stored_value == state) == is_inline
    assert checkpoints.load_checkpoint("job", stored_value) == state


def test_damaged_checkpoint_file_loads_as_empty(saved_file):
    path, reference = saved_file
    path.write_bytes(bytes(100) + LARGE_STATE[100:])

    assert checkpoints.load_checkpoint("job", reference) == b""


def test_checkpoint_file_is_deleted_only_after_its_lifetime(saved_file):
    path, reference = saved_file
    checkpoints.delete_expired_checkpoints()
    assert path.exists()

    os.utime(path, (0, 0))
    checkpoints.delete_expired_checkpoints()
    assert checkpoints.load_checkpoint("job", reference) == b""
