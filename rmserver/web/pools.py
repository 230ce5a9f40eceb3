"""The three pools that execute requests. Each has its own queue, so none can exhaust another.

- `live` is reserved for steps and the health check.
- `bulk` runs work whose cost grows with a trial or a file. It uses processes, because a thread
  that serializes a large export holds the GIL for the whole call.
- `general` runs every other request.
"""

import asyncio
import multiprocessing
import os
import re
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor

from rmserver.web.bodies import SMALL_BODY_BYTES
from trials.services.errors import ServerBusyError
from trials.services.health.metrics import PoolName

# Each thread and process has its own database connection.
LIVE_THREAD_COUNT = 4
GENERAL_THREAD_COUNT = 4
BULK_PROCESS_COUNT = 2
MAX_THREAD_POOL_REQUESTS = 1000
MAX_BULK_REQUESTS = 32

# The patterns match the end of a path, in the API and the dashboard, for any kind of resource.
STEP_PATH_PATTERN = re.compile(
    r"/(observations|observations/batch|bench|pending/\d+|subjects/\d+)/?$"
)
LIVE_PATH_PATTERN = re.compile(
    r"(^/healthz|^/api/v1/trials/[^/]+|/assignments|/enrollments|/bench|/bench/news"
    r"|/worklist\.csv)/?$"
)
BULK_PATH_PATTERN = re.compile(
    r"/(import|\w+\.(csv|json|xlsx)|analysis|report|design|pathways|simulate|draw"
    r"|corrections|correct|amendments|amend|(plates/\d+|trials/[^/]+)/results|upload|new/file"
    r"|decision-table|schema)/?$"
)
# About 50 results. Each new step of a batch runs the engine, so a larger one can take seconds.
MAX_LIVE_BATCH_BYTES = 2 * 2**10


def is_step(method: str, path: str) -> bool:
    return method == "POST" and bool(STEP_PATH_PATTERN.search(path))


def select_pool(method: str, path: str, body_size: int) -> PoolName:
    if body_size > SMALL_BODY_BYTES:
        return "bulk"
    if body_size > MAX_LIVE_BATCH_BYTES and path.rstrip("/").endswith("/batch"):
        return "general"
    if is_step(method, path) or LIVE_PATH_PATTERN.search(path):
        return "live"
    return "bulk" if BULK_PATH_PATTERN.search(path) else "general"


class Pool:
    """An executor that rejects a call while `max_requests` others are running or queued."""

    def __init__(self, executor: Executor, max_requests: int) -> None:
        self._executor = executor
        self._max_requests = max_requests
        self._request_count = 0

    async def run[Result](self, function: Callable[[], Result]) -> Result:
        if self._request_count >= self._max_requests:
            raise ServerBusyError(f"{self._max_requests} requests of this kind are in progress.")
        self._request_count += 1
        try:
            return await self._submit(function)
        except BrokenExecutor:
            raise ServerBusyError("The process that was handling the request exited.") from None
        finally:
            self._request_count -= 1

    def _submit[Result](self, function: Callable[[], Result]) -> asyncio.Future[Result]:
        return asyncio.wrap_future(self._executor.submit(function))


class ProcessPool(Pool):
    """Must be created before the process has a second thread or a database connection."""

    def __init__(self, max_requests: int) -> None:
        # Forked processes share the memory of the imported modules with their parent.
        executor = _create_process_executor("fork")
        executor.submit(os.getpid).result()  # The first call forks all of them.
        super().__init__(executor, max_requests)

    def _submit[Result](self, function: Callable[[], Result]) -> asyncio.Future[Result]:
        try:
            return super()._submit(function)
        except BrokenExecutor:  # A process was killed. With threads running, a fork is unsafe.
            self._executor = _create_process_executor("spawn")
            return super()._submit(function)


def create_pools() -> dict[PoolName, Pool]:
    return {
        "bulk": ProcessPool(MAX_BULK_REQUESTS),
        "live": Pool(ThreadPoolExecutor(LIVE_THREAD_COUNT), MAX_THREAD_POOL_REQUESTS),
        "general": Pool(ThreadPoolExecutor(GENERAL_THREAD_COUNT), MAX_THREAD_POOL_REQUESTS),
    }


def _create_process_executor(start_method: str) -> ProcessPoolExecutor:
    context = multiprocessing.get_context(start_method)
    return ProcessPoolExecutor(BULK_PROCESS_COUNT, context)
