"""Detection of a full disk, on which the database still answers reads."""

import errno
import os
import sqlite3
import tempfile
import time

from django.conf import settings
from django.db import connection

PROBE_BYTES = 64 * 2**10  # More than a step writes.
POSTGRES_DISK_FULL_STATE = "53100"
POSTGRES_ERROR_TTL_SECONDS = 10

_postgres_error_expiry_time = 0.0


def is_disk_full() -> bool:
    """Probe SQLite's directory. Postgres's disk is known only from this process's recent errors."""
    if connection.vendor == "postgresql":
        return time.monotonic() < _postgres_error_expiry_time
    try:
        with tempfile.TemporaryFile(dir=settings.DATA_DIR) as file:
            file.write(os.urandom(PROBE_BYTES))  # Zeros need no space on a compressed filesystem.
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return False


def detect_disk_full_error(error: BaseException) -> bool:
    """Return whether a full disk caused the database `error`, and note it for `is_disk_full`."""
    global _postgres_error_expiry_time
    if getattr(error.__cause__, "sqlstate", None) == POSTGRES_DISK_FULL_STATE:
        _postgres_error_expiry_time = time.monotonic() + POSTGRES_ERROR_TTL_SECONDS
    # SQLite reports some writes to a full disk as I/O errors, which the probe identifies.
    sqlite_code = getattr(error.__cause__, "sqlite_errorcode", None)
    return sqlite_code == sqlite3.SQLITE_FULL or is_disk_full()
