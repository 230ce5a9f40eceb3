"""The probit fit and the D-optimal level of Neyer's test. Outcomes are arrays of rows × runs."""

import numpy as np

from trials.engine.history.outcome_log import OutcomeLog
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.posterior import find_first_maximum
from trials.engine.types import Array

MAX_ITERATIONS, STEP_TOLERANCE = 60, 1e-7
MAX_Z = 30.0  # Beyond it the normal density is 0 in effect, and its ratios lose precision.
MIN_DETERMINANT = 1e-200
# In spreads from the mean. The optimum is within 1.6 of it unless the outcomes are all far away.
Z_SPACING = 0.05
Z_GRID = Z_SPACING * np.arange(-60, 61)


def fit_probit(log: OutcomeLog, center: Array, scale: Array) -> tuple[Array, Array]:
    """Return the maximum-likelihood mean and spread, for runs whose outcomes overlap.

    Newton's method starts from a flat curve, in units of `scale` from `center`. The spread is
    infinite if the fitted curve does not increase.
    """
    positions = np.vstack([(log.positions - center) / scale] * 2)
    signs = np.repeat([-1.0, 1.0], len(log.positions))[:, None]
    counts = np.vstack([log.counts - log.response_counts, log.response_counts], dtype=np.float64)
    # Most rows have one outcome, so drop the other's, which are sorted to the end.
    order = (counts == 0).argsort(axis=0, kind="stable")[: np.count_nonzero(counts, axis=0).max()]
    positions, signs, counts = (np.take_along_axis(a, order, 0) for a in (positions, signs, counts))

    coefficients, runs = np.zeros((2, center.size)), np.arange(center.size)
    for _ in range(MAX_ITERATIONS):
        x, sign, count, (intercept, slope) = (
            array[:, runs] for array in (positions, signs, counts, coefficients)
        )
        z = (sign * (intercept + slope * x)).clip(-MAX_Z, MAX_Z)
        _, score, curvature = PROBIT.log_cdf_derivatives(z)
        g0, g1, _ = _sum_powers(count * sign * score, x)
        h0, h1, h2 = _sum_powers(count * curvature, x)
        determinant = np.maximum(h0 * h2 - h1 * h1, MIN_DETERMINANT)
        step = np.array([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0]) / determinant
        coefficients[:, runs] += step
        runs = runs[abs(step).sum(axis=0) > STEP_TOLERANCE * (1 + abs(slope))]
        if not runs.size:
            break
    intercept, slope = coefficients
    spread = scale / np.maximum(slope, STEP_TOLERANCE)
    return center - intercept * spread, np.where(slope > STEP_TOLERANCE, spread, np.inf)


def find_d_optimal_position(log: OutcomeLog, mean: Array, spread: Array) -> Array:
    """Return the position that maximizes the determinant of the Fisher information."""
    z = ((log.positions - mean) / spread).clip(-MAX_Z, MAX_Z)
    i0, i1, i2 = _sum_powers(log.counts * _compute_information(z), z)
    grid, runs = Z_GRID[:, None], np.arange(mean.size)
    gains = _compute_information(grid) * (i2 - 2 * grid * i1 + grid * grid * i0)
    index = find_first_maximum(gains).clip(1, Z_GRID.size - 2)
    # Refine to the vertex of the parabola through the best 3 points.
    below, best, above = (gains[index + offset, runs] for offset in (-1, 0, 1))
    shift = (above - below) / 2 / np.maximum(2 * best - below - above, MIN_DETERMINANT)
    position: Array = mean + spread * (Z_GRID[index] + Z_SPACING * shift.clip(-1, 1))
    return position


def _compute_information(z: Array) -> Array:
    """Return φ(z)² / (Φ(z) Φ(−z)), up to a constant factor."""
    tail = PROBIT.cdf(-abs(z))
    information: Array = np.exp(-z * z) / (tail * (1 - tail))
    return information


def _sum_powers(weights: Array, x: Array) -> tuple[Array, Array, Array]:
    products = weights * x
    return weights.sum(axis=0), products.sum(axis=0), (products * x).sum(axis=0)
