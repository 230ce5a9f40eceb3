"""Forks child processes, restarts any that exits, and ensures that none outlives its parent.

The children share the memory of the modules that the parent has imported. The parent must have no
second thread and no open database connection.
"""

import gc
import logging
import multiprocessing
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self

SHUTDOWN_TIMEOUT_SECONDS = 3.0  # A worker task runs for up to about 2 s.
MIN_RESTART_INTERVAL_SECONDS = 2.0
POLL_INTERVAL_SECONDS = 0.1
SHUTDOWN_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

logger = logging.getLogger(__name__)


class ProcessGroup:
    """A process group that is killed when this process exits, even on SIGKILL.

    Its leader is a watchdog shell that reads a pipe from this process and kills the group at end
    of file.
    """

    def __init__(self) -> None:
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP; read _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            process_group=0,
        )
        self.id = self._watchdog.pid
        assert self._watchdog.stdin
        os.register_at_fork(after_in_child=self._watchdog.stdin.close)

    def is_alive(self) -> bool:
        return self._watchdog.poll() is None

    def kill(self) -> None:
        # macOS returns EPERM if the group contains only zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.id, signal.SIGKILL)
        self._watchdog.communicate()


class Child:
    """A fork that calls `main` in its own process group."""

    def __init__(self, main: Callable[[], None]) -> None:
        self.start_time = time.monotonic()
        self._group = ProcessGroup()
        self.process = multiprocessing.get_context("fork").Process(target=self._run, args=[main])
        self.process.start()

    def is_running(self) -> bool:
        return self.process.is_alive() and self._group.is_alive()

    def kill(self) -> None:
        self.process.kill()  # It may not have joined the group yet.
        self._group.kill()
        self.process.join()

    def _run(self, main: Callable[[], None]) -> None:
        os.setpgid(0, self._group.id)
        for signal_number in SHUTDOWN_SIGNALS:
            signal.signal(signal_number, signal.SIG_DFL)
        main()


class Supervisor:
    """A context manager that forks a child for each of `mains`, and terminates them on exit."""

    def __init__(self, mains: Mapping[str, Callable[[], None]]) -> None:
        self._mains = mains
        self._children: dict[str, Child] = {}
        self.shutdown_requested = False

    def __enter__(self) -> Self:
        for signal_number in SHUTDOWN_SIGNALS:
            if signal_number != signal.SIGHUP or signal.getsignal(signal_number) != signal.SIG_IGN:
                signal.signal(signal_number, self._request_shutdown)  # nohup ignores SIGHUP.
        gc.freeze()  # A collection in a child would otherwise copy the pages that it shares.
        self._children = {name: Child(main) for name, main in self._mains.items()}
        return self

    def __exit__(self, *exc_info: object) -> None:
        """Send SIGTERM to each child, then SIGKILL to its group within the shutdown timeout."""
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
        for child in self._children.values():
            child.process.terminate()
        for child in self._children.values():
            child.process.join(deadline - time.monotonic())
            child.kill()

    def monitor_processes(self, until: Callable[[], bool] = lambda: False) -> None:
        """Restart processes that exit, until `until()` is true or a shutdown signal arrives."""
        while not self.shutdown_requested and not until():
            for name, child in self._children.items():
                elapsed_seconds = time.monotonic() - child.start_time
                if not child.is_running() and elapsed_seconds > MIN_RESTART_INTERVAL_SECONDS:
                    child.kill()
                    status = child.process.exitcode
                    logger.warning(
                        "The %s process exited with status %s; restarting.", name, status
                    )
                    self._children[name] = Child(self._mains[name])
            time.sleep(POLL_INTERVAL_SECONDS)

    def _request_shutdown(self, *args: object) -> None:
        self.shutdown_requested = True
