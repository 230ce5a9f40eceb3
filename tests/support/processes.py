"""Subprocesses that tests and benchmarks can stop, kill, suspend and restart."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from rmserver.launcher.supervisor import ProcessGroup


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=60, describe=str):
    """Poll `condition` and return its first truthy value. `describe()` extends the TimeoutError."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} is still false after {timeout} s.\n{describe()}")
        time.sleep(0.05)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def have_exited(processes):
    return not any(map(is_alive, processes))


class Process:
    """A command whose output is appended to `log_path`. `options` are passed to `Popen`."""

    def __init__(self, command, log_path, *, is_ready=lambda: True, **options):
        self.command = command
        self.log_path = log_path
        self.is_ready = is_ready
        self.options = options
        self.group = self.process = None

    @property
    def pid(self):
        return self.process.pid

    @property
    def output(self):
        return self.log_path.read_text()

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        with self.log_path.open("a") as log_file:
            self.group = ProcessGroup()
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=subprocess.STDOUT,
                process_group=self.group.id,
                **self.options,
            )
        wait_until(lambda: self.is_ready() or not self.is_running(), describe=lambda: self.output)
        if not self.is_running():
            raise RuntimeError(f"{self.command} exited during startup:\n{self.output}")
        return self

    def get_process_tree(self):
        """Return the process and its descendants as psutil processes, or [] if it has exited."""
        with suppress(psutil.NoSuchProcess):
            if self.is_running():
                parent = psutil.Process(self.pid)
                return [parent, *parent.children(recursive=True)]
        return []

    def stop(self, signal_number=signal.SIGTERM):
        """Signal the process, but not its descendants, and return its exit status."""
        os.kill(self.pid, signal_number)
        return self.process.wait(30)

    def kill(self):
        """Kill the whole process tree before any member can react, as a machine crash would."""
        self.suspend()
        process_tree = self._signal_process_tree(signal.SIGKILL)
        if self.group:
            self.group.kill()
            self.process.wait()
            self.group = None
        wait_until(lambda: have_exited(process_tree))

    def restart(self):
        self.kill()
        return self.start()

    def suspend(self):
        self._signal_process_tree(signal.SIGSTOP)
        self._signal_process_tree(signal.SIGSTOP)  # Stops children forked during the first pass.

    def resume(self):
        self._signal_process_tree(signal.SIGCONT)

    @contextmanager
    def simulate_outage(self, kind):
        """Keep the process down for a `with` block. `kind` is "kill" or "suspend"."""
        begin_outage, end_outage = {
            "kill": (self.kill, self.start),
            "suspend": (self.suspend, self.resume),
        }[kind]
        begin_outage()
        try:
            yield
        finally:
            end_outage()

    def _signal_process_tree(self, signal_number):
        process_tree = self.get_process_tree()
        # Children first: a stopped process whose parent exits receives SIGHUP and may handle it.
        for process in reversed(process_tree):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal_number)
        return process_tree
