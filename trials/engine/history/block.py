"""Consecutive observations that are added at once, with the same result as one at a time.

Sums are accumulated in the order of the rows, so that they are equal to the last bit.
"""

from typing import NamedTuple

import numpy as np

from trials.engine.types import Array, Mask


class ObservationBlock(NamedTuple):
    """Arrays of rows × runs, with at least 2 rows."""

    levels: Array
    positions: Array
    residuals: Array
    cohort_residual_sums: Array  # after each row


def compute_cohort_sums(residuals: Array, cohort_size: int, offset: int, open_sum: Array) -> Array:
    """Return the running sums by cohort, after `offset` rows of the first with sum `open_sum`."""
    end = offset + len(residuals)
    terms = np.zeros((end + -end % cohort_size, open_sum.size))
    terms[offset:end] = residuals
    if offset:
        terms[offset - 1] = open_sum
    sums = terms.reshape(-1, cohort_size, open_sum.size).cumsum(axis=1)
    return sums.reshape(terms.shape)[offset:end]


def add_in_order(initial: Array, terms: Array) -> Array:
    """Return `initial` plus each row of `terms` in turn. `sum` may add them pairwise."""
    total: Array = np.concatenate([initial[None], terms]).cumsum(axis=0)[-1]
    return total


def shift_rows(previous: Array, rows: Array) -> Array:
    """Return each row's predecessor, which for the first is `previous`."""
    return np.concatenate([previous[None], rows[:-1]])


def find_trailing_rows(mask: Mask) -> Mask:
    """Return the rows from which `mask` is true to the end."""
    return np.logical_and.accumulate(mask[::-1])[::-1]
