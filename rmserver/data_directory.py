"""The directory that contains the SQLite database, the broker's messages and the secret key."""

import os
import secrets
import sqlite3
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

DATABASE_FILE_NAME = "rmserver.sqlite3"


class ExclusiveConnection(sqlite3.Connection):
    """Builds the log's index in memory. The mode must be set before Django's first query."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute("PRAGMA locking_mode=EXCLUSIVE")


def create_private_directory(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def create_private_file(path: Path) -> Path:
    """Create `path` with mode 0600 if it is missing. SQLite copies the mode to its journals."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def build_read_only_database(path: Path) -> dict[str, Any]:
    """Return Django's settings for reading the SQLite database at `path` without creating a file.

    A reader normally creates the write-ahead log (-wal) and its index (-shm). If either is missing,
    no service has the database open, so no locking is needed.
    """
    query, factory = "mode=ro", sqlite3.Connection
    if not Path(f"{path}-wal").exists():
        query += "&immutable=1"
    elif not Path(f"{path}-shm").exists():
        query, factory = f"{query}&vfs=unix-none", ExclusiveConnection
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": f"{path.as_uri()}?{query}",
        "OPTIONS": {"factory": factory},
    }


def get_or_create_secret_key(directory: Path) -> str:
    path = directory / "secret_key"
    if not path.exists():
        # `link` is atomic and never overwrites, so concurrent processes read the same key.
        with tempfile.NamedTemporaryFile("w", dir=directory) as file, suppress(FileExistsError):
            file.write(secrets.token_urlsafe(50))
            file.flush()
            os.fsync(file.fileno())
            os.link(file.name, path)
    return path.read_text().strip()
