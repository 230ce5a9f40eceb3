"""The four-parameter logistic fit, with profile-likelihood intervals.

The confidence region holds the curves whose sum of squares is within a threshold of the least. Each
interval is a quantity's range over it, widened where the residuals show more noise than average.
Responses are standardized to a maximum magnitude of 1.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from trials.engine.fits.goodness_of_fit import compute_f_test, describe_lack_of_fit
from trials.engine.fits.logistic4_regression import (
    LinearFits,
    WeightedPoints,
    bin_points,
    build_shape_grid,
    build_unit_curves,
    compute_derivatives,
    compute_fractions,
    linearize_curve,
    optimize_shape,
)
from trials.engine.fits.sample import CONTROL_DISTANCE, Sample
from trials.engine.fits.solution import (
    MIDPOINT,
    MIN_NOISE_SD,
    Band,
    FitError,
    FittedModel,
    Interval,
    Target,
)
from trials.engine.types import Array

PARAMETER_COUNT = 4
# With a larger standard error of log k, the curve overfits and the interval undercovers.
MAX_LOG_STEEPNESS_SE = 0.3
RAY_ANGLES = np.linspace(0, 2 * math.pi, 32, endpoint=False)
RAY_RADII = np.array([0, 0.7, 0.9, 1.1, 1.4, 2, 3, 5])  # 1 is the edge of the Wald region
REGION_RADII = np.array([0.001, 0.25, 0.5, 0.7, 0.85, 0.95, 1])  # 1 is the edge of the region
MAX_LEVERAGE = 0.9


class ConfidenceRegion(NamedTuple):
    """Shapes, their best curves, and how much each one's sum of squares may still increase."""

    shapes: Array
    fits: LinearFits
    slack: Array


class Logistic4Fit(FittedModel):
    def __init__(self, sample: Sample) -> None:
        super().__init__(sample)
        levels, counts, _ = sample.include_controls()
        positions = levels.repeat(counts.astype(int))
        if positions.size <= PARAMETER_COUNT or levels.size < PARAMETER_COUNT:
            raise FitError(
                "A four-parameter fit needs at least 5 observations at 4 levels; "
                f"got {positions.size} at {levels.size}."
            )
        responses = np.concatenate([sample.control_responses, sample.responses][:: sample.sign])
        self._origin = float(np.median(responses))
        self._unit = float(np.abs(responses - self._origin).max())
        values = (responses - self._origin) / self._unit
        points = WeightedPoints(positions, values, np.ones_like(values))
        self._binned = binned = bin_points(points, sample.positions[[0, -1]])
        self._shape_grid = build_shape_grid(binned.x[np.abs(binned.x) < CONTROL_DISTANCE / 2])
        best_index = binned.fit_linear_parameters(self._shape_grid).error_sum_of_squares.argmin()
        initial_shape, _ = optimize_shape(binned, self._shape_grid[:, best_index])
        self.shape, covariance_factor = optimize_shape(points, initial_shape)
        _, self._fit, errors, derivatives = linearize_curve(points, self.shape)
        if self._fit.amplitude <= 0:
            raise FitError("The slope of the fitted curve is contrary to the design's direction.")

        self.degrees_of_freedom = positions.size - PARAMETER_COUNT
        self._noise_sd = max(math.sqrt(errors @ errors / self.degrees_of_freedom), MIN_NOISE_SD)
        # Times its transpose, this is the covariance of `shape`: (midpoint, log k).
        self.covariance_factor = self._noise_sd * covariance_factor
        self._influences = np.linalg.pinv(derivatives.T)
        leverages = np.einsum("pi,pi->i", derivatives, self._influences).clip(max=MAX_LEVERAGE)
        self._relative_errors = errors / (self._noise_sd * (1 - leverages))
        self.goodness_of_fit = compute_f_test(positions, errors, PARAMETER_COUNT)
        self.misfit = describe_lack_of_fit(self.goodness_of_fit)
        if not self.misfit and math.hypot(*self.covariance_factor[1]) > MAX_LOG_STEEPNESS_SE:
            self.misfit = "The curve's steepness is too uncertain for an interval."
        self._regions: dict[float, ConfidenceRegion] = {}

    def estimate_root(self, target: Target, confidence: float) -> Interval:
        value, fit = (target.value - self._origin) / self._unit, self._fit
        fraction = target.value
        if not target.is_fraction:
            fraction = float(fit.mean_fraction + (value - fit.mean_y) / fit.amplitude)
        root = float(build_unit_curves(self.shape).find_root(fraction))
        if not target.is_fraction and not self.sample.contains_position(root):
            return Interval(
                reason="The fitted curve does not reach the target within the tested levels."
            )
        if self.misfit:
            return Interval(root, reason=self.misfit)
        region = self._get_region(confidence)
        gradient = compute_derivatives(self.shape, np.array([root]))
        if target.is_fraction:
            gradient[:2] = 0  # The plateaus do not affect it.
            roots = build_unit_curves(region.shapes).find_root(fraction)
            bounds = np.where(self._find_open_sides(region), np.nan, [roots.min(), roots.max()])
        else:
            bounds = self._compute_root_range(region, value)
        return Interval(root, *self._widen_bounds(root, bounds, gradient).ravel())

    def estimate_means(self, positions: Array, confidence: float) -> Band:
        means = self._fit.predict(compute_fractions(self.shape, positions))
        responses = self._origin + self._unit * means
        if self.misfit:
            return Band(responses, reason=self.misfit)
        _, fits, slack = region = self._get_region(confidence)
        fractions = compute_fractions(region.shapes, positions).T
        variances = (fractions - fits.mean_fraction) ** 2 / fits.fraction_sum_of_squares
        half_widths = np.sqrt(slack * (variances + 1 / self._binned.weights.sum()))
        centers = fits.predict(fractions)
        bounds = np.array([(centers - half_widths).min(1), (centers + half_widths).max(1)])
        bounds = self._widen_bounds(means, bounds, compute_derivatives(self.shape, positions))
        is_open_below, is_open_above = self._find_open_sides(region)
        bounds[0, is_open_below & (positions < self.sample.positions[0])] = np.nan
        bounds[1, is_open_above & (positions > self.sample.positions[-1])] = np.nan
        lower, upper = self._origin + self._unit * bounds
        return Band(responses, (lower, upper))

    def estimate_parameters(self, confidence: float) -> dict[str, Interval]:
        log_slope, log_slope_bounds = self.shape[1], np.full(2, np.nan)
        if not self.misfit:
            log_slopes = self._get_region(confidence).shapes[1]
            extremes, gradient = np.array([log_slopes.min(), log_slopes.max()]), np.eye(4)[:, 3:]
            log_slope_bounds = self._widen_bounds(log_slope, extremes, gradient).ravel()
        plateaus = self.estimate_means(np.array([-CONTROL_DISTANCE, CONTROL_DISTANCE]), confidence)
        min_slope, max_slope = np.exp(log_slope_bounds)
        return {
            "midpoint": self.estimate_root(MIDPOINT, confidence),
            "slope": Interval(math.exp(log_slope), min_slope, max_slope, self.misfit),
            "bottom": plateaus.get_interval(0),
            "top": plateaus.get_interval(1),
        }

    def _get_region(self, confidence: float) -> ConfidenceRegion:
        if confidence not in self._regions:
            self._regions[confidence] = self._build_region(confidence)
        return self._regions[confidence]

    def _build_region(self, confidence: float) -> ConfidenceRegion:
        """Sample the region along rays from the estimate, and on the global grid of shapes."""
        critical_value = float(stdtrit(self.degrees_of_freedom, (1 + confidence) / 2))
        max_distance, points = critical_value * self._noise_sd, self._binned
        rays = critical_value * self.covariance_factor @ [np.cos(RAY_ANGLES), np.sin(RAY_ANGLES)]
        min_sum = points.fit_linear_parameters(self.shape).error_sum_of_squares

        def build_shapes(radii: Array) -> Array:
            offsets: Array = (rays[..., np.newaxis] * radii).reshape(2, -1)
            return self.shape[:, np.newaxis] + offsets

        def compute_excess(fits: LinearFits) -> Array:
            return np.fmax(np.nan_to_num(fits.error_sum_of_squares, nan=np.inf) - min_sum, 0)

        # The root of the excess is almost linear along a ray, so interpolation finds the edge.
        distances = np.sqrt(compute_excess(points.fit_linear_parameters(build_shapes(RAY_RADII))))
        ray_distances = np.maximum.accumulate(distances.reshape(-1, RAY_RADII.size), axis=1)
        edges = [np.interp(max_distance, ray, RAY_RADII) for ray in ray_distances]
        ray_shapes = build_shapes(np.outer(edges, REGION_RADII))
        grid_fits = points.fit_linear_parameters(self._shape_grid)
        is_inside = (compute_excess(grid_fits) <= max_distance**2) & (grid_fits.amplitude > 0)
        shapes = np.hstack([ray_shapes, self._shape_grid[:, is_inside]])
        fits = points.fit_linear_parameters(shapes)
        return ConfidenceRegion(shapes, fits, (max_distance**2 - compute_excess(fits)).clip(0))

    def _find_open_sides(self, region: ConfidenceRegion) -> tuple[bool, bool]:
        """Whether the midpoint may be below or above the observations, controls included.

        The plateau on that side is then not observed, and the region has no reliable edge there.
        """
        midpoints, positions = region.shapes[0], self._binned.x
        return bool(midpoints.min() < positions[0]), bool(midpoints.max() > positions[-1])

    def _compute_root_range(self, region: ConfidenceRegion, value: float) -> Array:
        """Solve Fieller's quadratic for the fractions at which each shape's curve has `value`."""
        shapes, fits, slack = region
        offset, total_weight = fits.mean_y - value, self._binned.weights.sum()
        leading = fits.amplitude**2 - slack / fits.fraction_sum_of_squares
        variance = offset**2 / fits.fraction_sum_of_squares + leading / total_weight
        center = fits.mean_fraction - offset * fits.amplitude / leading
        half_width = np.where(leading > 0, np.sqrt(slack * variance) / leading, np.inf)
        lower, upper = build_unit_curves(shapes).find_root(center + np.outer([-1, 1], half_width))
        return np.array([lower.min(), upper.max()])

    def _widen_bounds(self, values: Array | float, bounds: Array, gradients: Array) -> Array:
        """Scale by the ratio of the sandwich (HC3) standard error to the usual one, if over 1."""
        covariance = self._influences @ self._influences.T
        scaled_influences = self._influences * self._relative_errors
        robust, usual = (
            np.einsum("pn,pq,qn->n", gradients, matrix, gradients)
            for matrix in (scaled_influences @ scaled_influences.T, covariance)
        )
        distances = (bounds.reshape(2, -1) - values) * np.sqrt(np.fmax(robust / usual, 1))
        widened: Array = values + distances.clip([[-np.inf], [0]], [[0], [np.inf]])
        return widened
