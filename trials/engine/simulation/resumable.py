"""The step loop and the versioned state that chunks and forecasts share."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from trials.engine import IncompatibleStateError
from trials.engine.serialization import NamedArrays, pack_arrays, unpack_arrays

# Increment when the arrays that a chunk, batch or forecast saves change.
RUN_FORMAT_VERSION = 2


class ResumableRun(ABC):
    """A simulation whose state can be serialized after any step and resumed in another process."""

    def advance(self, should_continue: Callable[[], bool] = lambda: True) -> bool:
        """Run one step, then more while `should_continue()`. Return whether the run is complete."""
        while not self._run_step():
            if not should_continue():
                return False
        return True

    def dump(self) -> bytes:
        """Serialize an incomplete run for `unpack_state`."""
        return pack_arrays({"format_version": RUN_FORMAT_VERSION, **self._get_state()})

    @abstractmethod
    def _run_step(self) -> bool:
        """Simulate one observation in each run, and return whether it was the last."""

    @abstractmethod
    def _get_state(self) -> NamedArrays:
        """Return the arrays from which the run can be resumed."""


def unpack_state(state: bytes) -> NamedArrays:
    """Invert `ResumableRun.dump`. Raise IncompatibleStateError for another state format."""
    arrays = unpack_arrays(state)
    if (version := arrays.get("format_version")) != RUN_FORMAT_VERSION:
        raise IncompatibleStateError(f"format_version must be {RUN_FORMAT_VERSION}; got {version}.")
    return arrays


def to_byte_array(content: bytes) -> NDArray[np.uint8]:
    """Wrap serialized state so that it nests in `NamedArrays`. `.tobytes()` is the inverse."""
    return np.frombuffer(content, np.uint8)
