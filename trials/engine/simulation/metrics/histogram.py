"""Mergeable log-linear histograms, with 32 bins per power of 2 on each side of 0.

The bin index is the leading bits of the value as a float32: the sign, the exponent and 5 bits of
the mantissa. It needs no logarithm and no predefined range.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trials.engine.types import Array

DROPPED_BITS = 18
BIN_COUNT = 1 << (32 - DROPPED_BITS)
FINITE_BINS_PER_SIGN = int(np.float32(np.inf).view(np.uint32)) >> DROPPED_BITS
_EDGE_BITS = np.arange(FINITE_BINS_PER_SIGN + 1, dtype=np.uint32) << DROPPED_BITS
BIN_EDGES = _EDGE_BITS.view(np.float32).astype(float)

type BinCounts = NDArray[np.int64]


def count_by_bin(values: Array) -> BinCounts:
    """NaN and infinity are counted in bins that `Histogram` ignores."""
    bin_indices = values.astype(np.float32).view(np.uint32) >> DROPPED_BITS
    return np.bincount(bin_indices, minlength=BIN_COUNT)


class BinnedDistribution:
    """A distribution that is uniform within each bin, and clamped to [minimum, maximum]."""

    def __init__(self, counts: BinCounts, edges: Array, minimum: float, maximum: float) -> None:
        nonempty = np.flatnonzero(counts)
        cumulative = np.cumsum(counts[nonempty])
        self.size = int(counts.sum())
        knots = np.column_stack([edges[nonempty], edges[nonempty + 1]]).ravel()
        ranks = np.column_stack([cumulative - counts[nonempty], cumulative]).ravel()
        self._knots = knots.clip(minimum, maximum)
        self._probabilities = ranks / max(self.size, 1)

    def compute_quantiles(self, probabilities: ArrayLike) -> Array:
        if not self.size:
            return np.full(np.shape(probabilities), np.nan)
        return np.asarray(np.interp(np.asarray(probabilities), self._probabilities, self._knots))

    def compute_cdf(self, values: Array) -> Array:
        return np.asarray(np.interp(values, self._knots, self._probabilities))


class Histogram(NamedTuple):
    """The result of `count_by_bin`, with the exact extremes of the values."""

    counts: BinCounts
    minimum: float
    maximum: float

    def to_signed_distribution(self) -> BinnedDistribution:
        positive, negative = self._get_finite_counts()
        counts = np.concatenate([negative[::-1], positive])
        edges = np.concatenate([-BIN_EDGES[:0:-1], BIN_EDGES])
        return BinnedDistribution(counts, edges, self.minimum, self.maximum)

    def to_absolute_distribution(self) -> BinnedDistribution:
        counts = self._get_finite_counts().sum(axis=0)
        minimum, maximum = max(self.minimum, -self.maximum, 0), max(-self.minimum, self.maximum)
        return BinnedDistribution(counts, BIN_EDGES, minimum, maximum)

    def _get_finite_counts(self) -> BinCounts:
        """Return one row for positive values and one for negative, by increasing magnitude."""
        return self.counts.reshape(2, -1)[:, :FINITE_BINS_PER_SIGN]
