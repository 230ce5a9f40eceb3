"""Elapsed time, CPU time and peak memory."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.processes import Process


def measure_seconds(function: Callable[[], object], round_count: int = 1) -> float:
    """Return the median wall-clock time of `round_count` calls."""
    durations = []
    for _ in range(round_count):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def get_cpu_seconds(process: Process) -> float:
    """Return the total user and system time of the process tree."""
    cpu_times = (member.cpu_times() for member in process.get_process_tree())
    return sum(times.user + times.system for times in cpu_times)


def get_peak_memory_megabytes(process: Process) -> float:
    """Return the largest peak resident set size (Linux's VmHWM) in the process tree."""
    statuses = (
        Path(f"/proc/{member.pid}/status").read_text() for member in process.get_process_tree()
    )
    return max(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) * 1024 / 1e6
