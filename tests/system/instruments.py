"""Simulated instruments that retry each observation until the service acknowledges it."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from rmserver.client import ApiError, Client
from tests.support.client import CONTINUOUS
from tests.support.processes import wait_until

CONNECTION_ERROR = "connection error"
PLATE_SIZE = 4


def get_stored_observations(api, trial):
    rows = api.list_results(f"{trial}/observations", limit=1000)
    return [(row["step"], row["level"], row["response"]) for row in rows]


class Instrument:
    def __init__(self, service, seed):
        client = Client(
            service.url, service.key, timeout=15, retry_timeout=120, on_retry=self._count_retry
        )
        self.generator = random.Random(seed)
        self.acknowledged = []  # (step, level, response) tuples.
        self.retry_counts = Counter()
        self.trial = client.create_trial(name="A trial", design=CONTINUOUS)

    def submit_until_stopped(self, stop_event, delay_seconds):
        with self.trial.client:
            advice = self.trial.get_advice()
            while not stop_event.is_set():
                advice = self._submit_next(advice)
                time.sleep(delay_seconds)

    def _submit_next(self, advice):
        step, level = advice.next_step, advice.next_level
        response = self._measure_response(level)
        advice = self.trial.submit_observation(step, response)
        self.acknowledged.append((step, level, response))
        return advice

    def _measure_response(self, level):
        return 2 * level - 6 + self.generator.gauss(0, 1.5)

    def _count_retry(self, error):
        if isinstance(error, ApiError):
            assert (error.status, error.retry_after_seconds > 0) == (503, True), error
        self.retry_counts[getattr(error, "status", CONNECTION_ERROR)] += 1


class PlateInstrument(Instrument):
    """Asks for a plate of assignments, and submits their results as one batch."""

    def _submit_next(self, advice):
        plate = self.trial.ask(count=PLATE_SIZE)
        steps = [(row.step, row.level, self._measure_response(row.level)) for row in plate]
        advice = self.trial.tell({step: response for step, _, response in reversed(steps)})
        self.acknowledged += steps
        return advice


class InstrumentPool:
    """A context manager that runs `size` instruments, each with its own thread and trial.

    Every fourth is a `PlateInstrument`.

    On exit, it asserts that each acknowledged observation is stored exactly once, with no gaps.
    """

    def __init__(self, service, size=4, delay_seconds=0.02):
        self.service = service
        self.delay_seconds = delay_seconds
        self.instruments = [
            (PlateInstrument if seed % 4 == 3 else Instrument)(service, seed)
            for seed in range(size)
        ]
        self._stop_event = threading.Event()
        self._executor = ThreadPoolExecutor(size)

    def __enter__(self):
        self._futures = [
            self._executor.submit(
                instrument.submit_until_stopped, self._stop_event, self.delay_seconds
            )
            for instrument in self.instruments
        ]
        return self

    def __exit__(self, exception_type, *exc_info):
        self._stop_event.set()
        self._executor.shutdown(wait=not exception_type)
        if exception_type:
            return
        api = self.service.create_client()
        for instrument, future in zip(self.instruments, self._futures, strict=True):
            future.result()
            stored = get_stored_observations(api, instrument.trial.path)
            assert stored == instrument.acknowledged
            assert [step for step, _, _ in stored] == list(range(1, len(stored) + 1))
        self.service.run_command("verify")

    @property
    def retry_counts(self):
        """The number of retried attempts with each HTTP status, or with `CONNECTION_ERROR`."""
        return sum((instrument.retry_counts.copy() for instrument in self.instruments), Counter())

    def wait_for_progress(self, step_count=3):
        """Wait until every instrument has recorded `step_count` more steps."""
        histories = [instrument.acknowledged for instrument in self.instruments]
        targets = [(history, len(history) + step_count) for history in histories]
        self._wait_until(lambda: all(len(history) >= length for history, length in targets))

    def wait_for_status(self, status):
        target_count = self.retry_counts[status] + len(self.instruments)
        self._wait_until(lambda: self.retry_counts[status] >= target_count)

    def _wait_until(self, condition):
        def check_condition():
            for future in self._futures:
                if future.done():
                    future.result()  # Raises the instrument's exception.
            return condition()

        wait_until(check_condition, describe=lambda: f"{self.retry_counts}\n{self.service.output}")
