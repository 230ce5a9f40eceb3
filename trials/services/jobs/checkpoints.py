"""The state that a job saves between time slices, which can be tens of megabytes.

On SQLite, writing that to a row would block every live step, so a large state goes to a file in the
data directory and the row gets its checksum. A job whose file is lost or damaged restarts from its
seed with the same result, so the file needs no fsync and no backup.
"""

import time
import zlib
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

MAX_INLINE_BYTES = 256 * 2**10
FILE_REFERENCE_PREFIX = b"file with CRC-32 "
FILE_LIFETIME_SECONDS = 3600


def save_checkpoint(name: str, state: bytes) -> bytes:
    """Return the value to store in the job's row: `state` itself, or a reference to its file."""
    if connection.vendor != "sqlite" or len(state) <= MAX_INLINE_BYTES:
        return state
    _get_directory().mkdir(mode=0o700, exist_ok=True)
    delete_checkpoint(name)  # ext4 flushes a file to disk if it is truncated and rewritten.
    (_get_directory() / name).write_bytes(state)
    return _build_reference(state)


def load_checkpoint(name: str, stored_value: bytes) -> bytes:
    """Return the state that `save_checkpoint` turned into `stored_value`, or b"" if lost."""
    if not stored_value.startswith(FILE_REFERENCE_PREFIX):
        return stored_value
    try:
        state = (_get_directory() / name).read_bytes()
    except FileNotFoundError:
        return b""
    return state if _build_reference(state) == stored_value else b""


def delete_checkpoint(name: str) -> None:
    (_get_directory() / name).unlink(missing_ok=True)


def delete_expired_checkpoints() -> None:
    """Delete the files that cancelled and failed jobs leave."""
    for path in _get_directory().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - FILE_LIFETIME_SECONDS:
                path.unlink()


def _get_directory() -> Path:
    return Path(settings.DATA_DIR, "checkpoints")


def _build_reference(state: bytes) -> bytes:
    return FILE_REFERENCE_PREFIX + b"%08x" % zlib.crc32(state)
