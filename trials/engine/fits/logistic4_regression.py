"""The four-parameter logistic curve by least squares.

The curve is floor + amplitude · expit(k(x − midpoint)). For a fixed shape, (midpoint, log k), it is
linear in the fraction that expit returns, so only the shape is optimized (variable projection).
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import leastsq

from trials.engine.fits.solution import MIN_NOISE_SD, FitError
from trials.engine.response_models.links import LOGIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array

MAX_EVALUATIONS = 60
# Converged when a Gauss–Newton step would reduce the sum of squares by less than this fraction.
CONVERGENCE_TOLERANCE = 1e-10
MAX_CONDITION_NUMBER = 1e6
BIN_COUNT = 128
NOT_IDENTIFIABLE_MESSAGE = (
    "The data do not cover enough of an S-shaped curve to identify its 4 parameters."
)


class LinearFits(NamedTuple):
    """For each shape, the weighted linear regression of y on the fractions."""

    mean_y: float
    mean_fraction: Array
    fraction_sum_of_squares: Array
    amplitude: Array
    error_sum_of_squares: Array

    def predict(self, fractions: Array | float) -> Array:
        return self.mean_y + self.amplitude * (fractions - self.mean_fraction)


class WeightedPoints(NamedTuple):
    x: Array
    y: Array
    weights: Array

    def fit_linear_parameters(self, shapes: Array) -> LinearFits:
        fractions, total_weight = compute_fractions(shapes, self.x), self.weights.sum()
        mean_fraction = fractions @ self.weights / total_weight
        mean_y = float(self.y @ self.weights / total_weight)
        centered = fractions - mean_fraction[..., np.newaxis]
        sum_of_squares = centered**2 @ self.weights + MIN_NOISE_SD**2
        amplitude = centered @ (self.weights * (self.y - mean_y)) / sum_of_squares
        errors = self.y - mean_y - amplitude[..., np.newaxis] * centered
        return LinearFits(
            mean_y, mean_fraction, sum_of_squares, amplitude, errors**2 @ self.weights
        )


class Linearization(NamedTuple):
    """The best curve of one shape, with its weighted errors and weighted derivatives."""

    shape: Array
    fit: LinearFits
    errors: Array
    derivatives: Array
    """One row each for the floor, amplitude, midpoint and log k. The last 2 are divided by the
    amplitude, and the midpoint's also by k, so that the condition number is unit-free."""


def build_unit_curves(shapes: Array) -> ResponseModel:
    midpoint, log_steepness = shapes
    return ResponseModel(LOGIT, midpoint, np.exp(-log_steepness))


def compute_fractions(shapes: Array, positions: Array) -> Array:
    return build_unit_curves(shapes[..., np.newaxis]).compute_mean(positions)


def bin_points(points: WeightedPoints, tested_range: Array) -> WeightedPoints:
    """Average neighbouring points, which bounds the cost of evaluating a grid of shapes.

    `points` are sorted single readings. Those beyond `tested_range` are controls, and form one bin.
    """
    positions = points.x
    quantile_starts = np.arange(0, positions.size, math.ceil(positions.size / BIN_COUNT))
    low, high = tested_range
    edges = [*np.linspace(low, high, BIN_COUNT), *positions[quantile_starts], positions[-1]]
    starts = np.unique(positions.searchsorted(edges))
    counts = np.diff(starts, append=positions.size).astype(float)
    x, y = np.add.reduceat([positions, points.y], starts, axis=1) / counts
    return WeightedPoints(x, y, counts)


def build_shape_grid(x: Array) -> Array:
    """Return shapes from almost linear to almost a step, with midpoints in and around `x`."""
    span = x[-1] - x[0]
    uniform_midpoints = np.linspace(x[0] - span / 2, x[-1] + span / 2, 17)
    midpoints = np.concatenate([uniform_midpoints, x[np.linspace(0, x.size - 1, 11).astype(int)]])
    return np.reshape(np.meshgrid(midpoints, np.linspace(0, 5, 11) - math.log(span)), (2, -1))


def compute_derivatives(shape: Array, positions: Array) -> Array:
    """Return the derivatives of the mean at `positions`, in the form of `Linearization`."""
    fractions, z = compute_fractions(shape, positions), (positions - shape[0]) * np.exp(shape[1])
    density = fractions * (1 - fractions)
    return np.array([np.ones_like(z), fractions, -density, density * z])


def linearize_curve(points: WeightedPoints, shape: Array) -> Linearization:
    derivatives, sqrt_weights = compute_derivatives(shape, points.x), np.sqrt(points.weights)
    fit = points.fit_linear_parameters(shape)
    errors = (fit.predict(derivatives[1]) - points.y) * sqrt_weights
    return Linearization(shape, fit, errors, derivatives * sqrt_weights)


def optimize_shape(points: WeightedPoints, initial_shape: Array) -> tuple[Array, Array]:
    """Return the least-squares shape, and a square root of its covariance for a noise SD of 1."""
    # The search is over offsets in these units, so the initial trust radius of 1 suits both.
    units = np.array([np.exp(-initial_shape[1]), 1])

    @lru_cache(maxsize=2)  # leastsq requests the errors and the Jacobian separately
    def linearize_at(*offset: float) -> Linearization:
        return linearize_curve(points, initial_shape + units * offset)

    def compute_errors(offset: Array) -> Array:
        return linearize_at(*offset).errors.copy()  # the copy protects the cached array

    def compute_jacobian(offset: Array) -> Array:
        """Project the shape derivatives off those of the linear parameters."""
        _, fit, _, derivatives = linearize_at(*offset)
        constant = derivatives[0] / math.sqrt(points.weights.sum())
        centered = derivatives[1] - fit.mean_fraction * derivatives[0]
        basis = np.array([constant, centered / np.sqrt(fit.fraction_sum_of_squares)])
        projected = derivatives[2:] - derivatives[2:] @ basis.T @ basis
        jacobian: Array = fit.amplitude * projected.T * [np.exp(offset[1]), 1]
        return jacobian

    offset, *_ = leastsq(
        compute_errors,
        np.zeros(2),
        Dfun=compute_jacobian,
        full_output=True,  # suppresses the warning on non-convergence, which is checked below
        ftol=CONVERGENCE_TOLERANCE / 10,
        xtol=1e-14,
        maxfev=MAX_EVALUATIONS,
        factor=1,
        diag=np.ones(2),
    )
    optimum = linearize_at(*offset)
    return optimum.shape, _compute_covariance_factor(optimum)


def _compute_covariance_factor(optimum: Linearization) -> Array:
    """Raise FitError unless `optimum` is stationary and well conditioned.

    It is not if the search diverged towards a line, a step or one tail of the curve.
    """
    shape, fit, errors, derivatives = optimum
    if errors.size < 4 or not np.isfinite(derivatives).all() or abs(fit.amplitude) < MIN_NOISE_SD:
        raise FitError(NOT_IDENTIFIABLE_MESSAGE)
    left_vectors, singular_values, right_vectors = np.linalg.svd(derivatives.T, full_matrices=False)
    predicted_reduction = np.sum((errors @ left_vectors) ** 2)
    converged = predicted_reduction <= CONVERGENCE_TOLERANCE * (errors @ errors) + MIN_NOISE_SD**2
    if not converged or singular_values[0] > MAX_CONDITION_NUMBER * singular_values[-1]:
        raise FitError(NOT_IDENTIFIABLE_MESSAGE)
    factor = right_vectors.T[2:] / singular_values / fit.amplitude
    square_factor: Array = factor @ np.linalg.qr(factor.T)[0] * [[np.exp(-shape[1])], [1]]
    return square_factor
