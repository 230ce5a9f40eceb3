"""Weighted linear regression of a continuous response, localized at its root.

At a distance u from the root, curvature shifts a response by b = `kernel_scale` × u² standard
deviations of the noise. An observation is therefore given the weight 1 / (1 + b²).
"""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.types import Array

# At a distance u from the root, a smooth curve deviates from its tangent by u² / this. Error.
CURVATURE_RADIUS = 3.0
# The bandwidth shrinks as `observation_count ** -BANDWIDTH_DECAY_EXPONENT`. Error.
BANDWIDTH_DECAY_EXPONENT = 0.35
CURVATURE_PENALTY = 1.3  # of the deviance, per unit of log(curvature). Error.
MIN_DEGREES_OF_FREEDOM = 0.1  # keeps the noise estimate finite while the fit is exact
RELATIVE_TOLERANCE = 1e-13  # of a sum of squares
EPSILON = 1e-300  # prevents division by 0


class LocalRegression(NamedTuple):
    """A weighted least-squares fit for each run."""

    total_weight: Array
    mean_position: Array
    position_square_sum: Array  # centred
    mean_residual: Array
    slope: Array
    error_square_sum: Array
    noise_sd: Array
    degrees_of_freedom: Array

    @property
    def slope_se(self) -> Array:
        return self.noise_sd / np.sqrt(self.position_square_sum)


class WeightedSums(NamedTuple):
    center: Array  # the origin of u
    curvature: Array  # the multiple of a smooth curve's
    kernel_scale: Array
    sums: Array  # Σw × (1, u, u², y, uy, y²), then Σw² × (1, u, u²)

    @classmethod
    def create_empty(cls, center: Array) -> Self:
        return cls(center, np.ones_like(center), np.zeros_like(center), np.zeros((9, center.size)))

    def compute_weights(self, positions: Array) -> Array:
        return _compute_kernel(self.kernel_scale, (positions - self.center) ** 2)

    def add_observation(self, position: Array, residual: Array) -> Self:
        """Add one observation without moving the kernel."""
        terms = _create_terms(position - self.center, residual)
        weight = _compute_kernel(self.kernel_scale, terms[2])
        terms *= weight
        return self._replace(sums=self.sums + np.concatenate([terms, terms[:3] * weight]))

    def solve(self, position_tolerance: float) -> LocalRegression:
        total_weight, _, _, _, uy, yy, ww, wwu, wwuu = self.sums
        mean_u, mean_y = self.sums[1] / total_weight, self.sums[3] / total_weight
        sxx = np.maximum(self.sums[2] - self.sums[1] * mean_u, 0)
        sxx += total_weight * position_tolerance**2
        sxy = uy - self.sums[1] * mean_y
        slope = sxy / sxx
        error_square_sum = yy - self.sums[3] * mean_y - slope * sxy
        np.maximum(error_square_sum, RELATIVE_TOLERANCE * yy, out=error_square_sum)

        # The intercept and the slope each consume one observation, at their mean weight.
        mean_weight = ww / total_weight
        slope_weight = (wwuu - mean_u * (2 * wwu - mean_u * ww)) / sxx
        degrees_of_freedom = np.maximum((total_weight - slope_weight) / mean_weight - 1, 0)
        degrees_of_freedom += MIN_DEGREES_OF_FREEDOM
        noise_sd = np.sqrt(error_square_sum / (degrees_of_freedom * mean_weight))
        return LocalRegression(
            total_weight,
            self.center + mean_u,
            sxx,
            mean_y,
            slope,
            error_square_sum,
            noise_sd,
            degrees_of_freedom,
        )


def compute_weighted_sums(
    groups: Array, root: Array, noise_to_slope_ratio: Array, curvatures: Array, tolerance: float
) -> WeightedSums:
    """Centre the kernel on `root`, and select its curvature by restricted maximum likelihood.

    `groups` is as in `history.groups`, or only (position, residual) of single observations.
    `curvatures` is candidates × runs.
    """
    is_grouped = len(groups) > 2
    x, y = groups[1:3] if is_grouped else groups
    # Centred on a root far outside the data, the kernel would downweight every observation.
    center = root.clip(np.minimum.reduce(x), np.maximum.reduce(x))
    terms = _create_terms(x - center, y)  # terms × groups × runs
    squared_distance, count = terms[2], len(x)
    if is_grouped:
        squared_distance = squared_distance + groups[3] / np.maximum(groups[0], 1)
        count = groups[0].sum(axis=0)
        terms *= groups[0]
        terms[[2, 4, 5]] += groups[3:]

    scales = curvatures * (
        count**BANDWIDTH_DECAY_EXPONENT / CURVATURE_RADIUS / noise_to_slope_ratio
    )
    weights = _compute_kernel(scales[:, None], squared_distance)
    sums = np.empty((9, *curvatures.shape))
    np.einsum("cgr,tgr->tcr", weights, terms, out=sums[:6])
    np.einsum("cgr,tgr->tcr", weights * weights, terms[:3], out=sums[6:])
    fits = WeightedSums(center, curvatures, scales, sums).solve(tolerance)

    deviance = (count - 2) * np.log(fits.error_square_sum + EPSILON)
    deviance -= np.einsum("cgr,gr->cr", np.log(weights, out=weights), terms[0])
    deviance += np.log(fits.total_weight * fits.position_square_sum)
    deviance += CURVATURE_PENALTY * np.log(curvatures)
    best = deviance.argmin(axis=0), np.arange(root.size)
    return WeightedSums(center, curvatures[best], scales[best], sums[:, *best])


def _create_terms(u: Array, y: Array) -> Array:
    terms = np.empty((6, *u.shape))
    terms[0], terms[1], terms[3] = 1, u, y
    np.multiply(u, u, out=terms[2])
    np.multiply(terms[1::2][:2], y, out=terms[4:])
    return terms


def _compute_kernel(scale: Array, squared_distance: Array) -> Array:
    weights = scale * squared_distance
    weights *= weights
    weights += 1
    return np.reciprocal(weights, out=weights)
