"""Detection of runs with equal counts, so that a batch computes each distinct case once."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trials.engine.random_streams import create_generator
from trials.engine.types import Array, Indexes


def group_equal_runs(counts: Array) -> tuple[Indexes, Indexes]:
    """Return one run of each group of equal columns of `counts`, and each run's group.

    Columns are compared by a random linear hash of 64 bits, on which collisions are negligible.
    """
    hashes = _get_hash_multipliers(len(counts)) @ counts.astype(np.int64).view(np.uint64)
    _, first_runs, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return first_runs, groups


@lru_cache(maxsize=64)
def _get_hash_multipliers(length: int) -> NDArray[np.uint64]:
    return create_generator(0).bit_generator.random_raw(length)
