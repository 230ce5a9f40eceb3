"""The engine's array types. The last axis of every array indexes the runs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Indexes = NDArray[np.intp]


class Estimate(NamedTuple):
    """A point estimate and its interval for each run, NaN where undefined."""

    value: Array
    lower: Array
    upper: Array


# On small arrays `argmin` is faster than `min`, which sets up a reduction. Both propagate NaN.
def find_min(values: Array) -> float:
    return values.item(values.argmin())


def find_max(values: Array) -> float:
    return values.item(values.argmax())
