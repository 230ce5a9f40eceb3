"""Noise whose standard deviation is linear in the mean response, and the test for outliers."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts2
from scipy.special import stdtr

from trials.engine.types import Array, Mask

# The prior of the log of the ratio between the noise at the second plateau and at the first.
# Constant noise has a probability of 0.5, and the other values share the rest.
LOG_RATIOS = np.linspace(-4, 4, 33)
RATIO_LOG_PRIOR = np.log(np.where(LOG_RATIOS == 0, 0.5, 0.5 / (LOG_RATIOS.size - 1)))
# The log-likelihood is smooth, so it is evaluated at Chebyshev points and interpolated.
_KNOTS = LOG_RATIOS[-1] * chebpts2(7)
_INTERPOLATION = np.linalg.solve(np.vander(_KNOTS).T, np.vander(LOG_RATIOS, _KNOTS.size).T)
OUTLIER_P = 0.01  # the nominal probability that a sample without outliers has one reported
MIN_OUTLIER_T = 3.5


def compute_signals(fractions: Array) -> Array:
    """Rescale the fractions of sorted rows to run from 0 to 1, even if a plateau is not reached."""
    offsets = fractions - fractions[:, :1]
    signals: Array = offsets / (offsets[:, -1:] + 1e-300)
    return signals


def compute_relative_sd(signals: Array | float, log_ratio: Array) -> Array:
    """Return the noise at `signals`, as a multiple of that half way between the plateaus."""
    relative_sd: Array = 1 + np.tanh(log_ratio / 2) * (2 * signals - 1)
    return relative_sd


def estimate_log_ratio(signals: Array, squares: Array, row_dfs: Array) -> tuple[Array, Array]:
    """Return the posterior mean and variance of each run's log ratio.

    `squares` are the rows' sums of squared errors, and `row_dfs` their degrees of freedom.
    """
    precisions = compute_relative_sd(signals, _KNOTS[:, None, None])
    np.reciprocal(np.square(precisions, out=precisions), out=precisions)
    log_weights = -row_dfs.sum(axis=1) * np.log(np.vecdot(precisions, squares))
    log_weights += np.vecdot(np.log(precisions, out=precisions), row_dfs)
    log_weights = np.vecmat(log_weights.T / 2, _INTERPOLATION) + RATIO_LOG_PRIOR
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    mean = np.vecdot(weights, LOG_RATIOS)
    return mean, np.vecdot(weights, (LOG_RATIOS - mean[:, None]) ** 2)


def compute_effective_df(df: Array, signals: Array | float, log_ratio_variance: Array) -> Array:
    """Return the degrees of freedom of the noise at `signals`, with an uncertain ratio."""
    effective_df: Array = 1 / (1 / df + 2 * log_ratio_variance * (signals - 0.5) ** 2)
    return effective_df


def find_significant_errors(t_squares: Array, dfs: Array, reading_counts: Array) -> Mask:
    """Test squared studentized errors, with a Bonferroni correction for each run's readings."""
    is_significant = t_squares > MIN_OUTLIER_T**2
    runs, _ = candidates = np.nonzero(is_significant)
    p_values = 2 * stdtr(dfs[candidates], -np.sqrt(t_squares[candidates]))
    is_significant[candidates] = p_values * reading_counts[runs] < OUTLIER_P
    return is_significant
