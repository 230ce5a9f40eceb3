"""Django's SQLite backend with a process-wide lock around transactions, and safe checkpoints.

SQLite's busy handler polls for the write lock at increasing intervals, so under load new writers
starve those that have waited longest. A thread lock wakes a waiting writer immediately.

SQLite 3.7.0 to 3.51.2 can corrupt a database if one connection commits while another starts a
checkpoint (https://sqlite.org/wal.html#walresetbug), and an automatic checkpoint runs without the
write lock. On those versions this backend disables them, and checkpoints while it holds that lock.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

HAS_WAL_RESET_BUG = sqlite3.sqlite_version_info < (3, 51, 3)
MAX_WAL_BYTES = 4 * 2**20  # About the threshold of automatic checkpoints.

_write_lock = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    transaction_mode: str | None
    has_write_lock = False
    is_begin_deferred = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if HAS_WAL_RESET_BUG:
            connection.execute("PRAGMA wal_autocheckpoint=0")
            # The first commit after a complete checkpoint truncates the file to this size.
            connection.execute(f"PRAGMA journal_size_limit={MAX_WAL_BYTES}")
        return connection

    @contextmanager
    def defer_write_lock(self) -> Iterator[None]:
        """Delay the BEGIN of an enclosed `atomic` block until its first write or savepoint.

        Until then each SELECT sees the latest commit, as it does in a Postgres transaction.
        """

        def begin_before_write(execute: Callable[..., Any], sql: str, *args: Any) -> Any:
            if self.is_begin_deferred and not sql.startswith("SELECT"):
                self.is_begin_deferred = False
                self._start_transaction_under_autocommit()
            return execute(sql, *args)

        self.is_begin_deferred = not self.in_atomic_block
        try:
            with self.execute_wrapper(begin_before_write):
                yield
        finally:
            self.is_begin_deferred = False

    def _start_transaction_under_autocommit(self) -> None:
        if self.is_begin_deferred:
            return
        if not _write_lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self.has_write_lock = True
        try:
            if HAS_WAL_RESET_BUG and self._get_wal_size() > MAX_WAL_BYTES:
                self._run_checkpoint()
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._release_write_lock()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        """Django calls this after each commit and rollback, before the `on_commit` hooks."""
        self._release_write_lock()
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def close(self) -> None:
        self._release_write_lock()
        super().close()

    def _get_wal_size(self) -> int:
        try:
            return Path(f"{self.settings_dict['NAME']}-wal").stat().st_size
        except FileNotFoundError:
            return 0

    def _run_checkpoint(self) -> None:
        """Use a second connection, since one that is in a transaction cannot checkpoint."""
        with self.wrap_database_errors, closing(self.copy()) as checkpointer:
            self.connection.execute("BEGIN IMMEDIATE")
            try:
                checkpointer.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)")
            finally:
                self.connection.rollback()

    def _release_write_lock(self) -> None:
        if self.has_write_lock:
            self.has_write_lock = False
            _write_lock.release()
