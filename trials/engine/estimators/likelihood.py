"""Likelihood-ratio statistics."""

import numpy as np
from scipy.special import rel_entr

from trials.engine.types import Array


def compute_binomial_deviance(
    counts: Array | int, response_counts: Array, rate: Array | float
) -> Array:
    """Return twice the log likelihood ratio of the observed rates against `rate`."""
    expected = counts * rate
    log_ratio = rel_entr(response_counts, expected)
    log_ratio += rel_entr(counts - response_counts, counts - expected)
    return np.asarray(2 * log_ratio, dtype=np.float64)
