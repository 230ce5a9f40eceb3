"""Linear regression on the observations near the root, with Fieller's interval.

`positions` are sorted, and `residuals` are response − target. The line is fitted to the widest
window around the root in which an F-test against a cubic detects no curvature.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc, stdtrit

from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import (
    MIN_NOISE_SD,
    FitError,
    Interval,
    PiecewiseLinearModel,
    Target,
    find_confidence_bound,
)
from trials.engine.types import Array

WINDOW_SHRINK_FACTOR = 0.8  # the ratio of the observation counts of consecutive windows
MIN_WINDOW_SIZE = 6
MAX_BOUND_DISTANCE = 100  # from the root, in spans of the tested levels
CURVATURE_SIGNIFICANCE_LEVEL = 0.1


class CubicFit:
    """Least squares in an orthonormal polynomial basis, whose first 2 terms are the linear fit.

    The degree is lower if there are fewer than 4 distinct positions or 5 observations.
    """

    def __init__(self, positions: Array, residuals: Array) -> None:
        self.endpoints = positions[[0, -1]]
        self._center = float(self.endpoints.mean())
        self.radius = float(np.ptp(self.endpoints)) / 2
        x = (positions - self._center) / self.radius
        distinct_count = 1 + int(np.sum(np.diff(np.floor(x * 1e3 + 0.3)) > 0))
        term_count = min(4, distinct_count, x.size - 1)
        basis, triangular = np.linalg.qr(np.vander(x, term_count, increasing=True))
        self._powers_to_basis = np.linalg.pinv(triangular)
        self.coefficients: Array = residuals @ basis
        fit_errors = residuals - basis @ self.coefficients
        self.degrees_of_freedom = x.size - term_count
        variance = fit_errors @ fit_errors / self.degrees_of_freedom
        self.noise_sd = max(math.sqrt(variance), MIN_NOISE_SD)

    def evaluate_basis(self, position: float) -> Array:
        powers = ((position - self._center) / self.radius) ** np.arange(self.coefficients.size)
        basis: Array = powers @ self._powers_to_basis
        return basis

    def evaluate_line(self, position: float) -> float:
        return float(self.evaluate_basis(position)[:2] @ self.coefficients[:2])

    def has_curvature(self) -> bool:
        t_values = self.coefficients[2:] / self.noise_sd
        if not t_values.size:
            return False
        p_value = fdtrc(t_values.size, self.degrees_of_freedom, np.mean(t_values**2))
        return bool(p_value < CURVATURE_SIGNIFICANCE_LEVEL)


class LocalLinearFit(PiecewiseLinearModel):
    def __init__(self, sample: Sample, target: Target) -> None:
        super().__init__(sample)
        positions = np.repeat(sample.positions, sample.counts)
        if positions.size < 3:
            raise FitError(f"A linear fit needs at least 3 observations; got {positions.size}.")
        unit = np.abs(sample.responses - target.value).max()
        residuals = (sample.responses - target.value) / unit
        fit = curvature_fit = CubicFit(positions, residuals)
        for window in _generate_windows(positions, residuals):
            if not fit.has_curvature():
                break
            fit = CubicFit(positions[window], residuals[window])
            if fit.coefficients.size > 2:  # with 2 levels, keep the curvature of the wider window
                curvature_fit = fit

        left_mean, right_mean = means = np.array([fit.evaluate_line(end) for end in fit.endpoints])
        if not right_mean - left_mean > MIN_NOISE_SD:
            raise FitError(
                "Near the target, the response does not change in the design's direction."
            )
        self.knots, self.means = fit.endpoints, target.value + unit * means
        self._fit, self._curvature_fit = fit, curvature_fit
        self._slope = float(right_mean - left_mean) / (2 * fit.radius)
        self._root = float(fit.endpoints[0] - left_mean / self._slope)

    def estimate_root(self, target: Target, confidence: float) -> Interval:
        """`target` is a fraction, or the one that the line was fitted for."""
        if target.is_fraction:
            return Interval(reason="A line has no plateaus, so it has no quantiles.")
        fit, curvature_fit, slope, root = self._fit, self._curvature_fit, self._slope, self._root
        if not self.sample.contains_position(root, tolerance=1e-9 * fit.radius):
            return Interval(
                reason="The fitted line does not reach the target within the tested levels."
            )

        # Undetected curvature still biases the root, so add its estimate and its standard error.
        basis = curvature_fit.evaluate_basis(root)
        bias = math.hypot(basis @ curvature_fit.coefficients, *curvature_fit.noise_sd * basis[2:])

        def compute_standard_error(position: float) -> float:
            return math.hypot(bias, *fit.noise_sd * fit.evaluate_basis(position)[:2])

        def compute_t_statistic(position: float) -> float:
            return slope * abs(position - root) / compute_standard_error(position)

        critical_value = float(stdtrit(fit.degrees_of_freedom, (1 + confidence) / 2))
        wald_half_width = critical_value * compute_standard_error(root) / slope
        lower, upper = (
            find_confidence_bound(compute_t_statistic, root, step, critical_value)
            for step in (-wald_half_width, wald_half_width)
        )
        # Far from the data, the statistic is dominated by rounding error.
        lower, upper = (
            end if abs(end - root) <= MAX_BOUND_DISTANCE else math.nan for end in (lower, upper)
        )
        return Interval(root, lower, upper)


def _generate_windows(positions: Array, residuals: Array) -> Iterator[slice]:
    """Yield shrinking windows around the 2 levels between which the residuals change sign."""
    group_ends = np.flatnonzero(np.diff(positions))
    split_index = group_ends[np.cumsum(residuals)[group_ends].argmin()]
    distances = np.abs(positions - (positions[split_index] + positions[split_index + 1]) / 2)
    sorted_distances, size = np.sort(distances), positions.size
    while (size := int(size * WINDOW_SHRINK_FACTOR)) >= MIN_WINDOW_SIZE:
        radius = max(sorted_distances[size - 1], distances[split_index], distances[split_index + 1])
        indices = np.flatnonzero(distances <= radius * (1 + 1e-6))
        yield slice(indices[0], indices[-1] + 1)
