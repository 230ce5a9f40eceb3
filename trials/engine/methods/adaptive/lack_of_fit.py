"""Tests of the local line against a bend, a jump and a drift, and an interval that needs no line.

`groups` has the rows (m, x̄, ȳ) of `history.groups`.
"""

from typing import NamedTuple

import numpy as np

from trials.engine.methods.adaptive.local_regression import EPSILON
from trials.engine.methods.adaptive.root_fit import RootFit
from trials.engine.types import Array

COLLINEARITY_TOLERANCE = 1e-9  # of a covariate's sum of squares


class LackOfFit(NamedTuple):
    shape_t: Array  # the larger |t| of a kink and of a jump at the root
    drift_t: Array
    drift: Array  # the root at the last group's time, minus that at the mean time


def measure_lack_of_fit(groups: Array, fit: RootFit) -> LackOfFit:
    """Add each covariate in turn to the weighted regression. Time is the order of the groups."""
    m, x, y = groups
    line, u = fit.line, x - fit.root
    weights = m * fit.sums.compute_weights(x)
    dx = x - line.mean_position
    errors = y - line.mean_residual - line.slope * dx
    covariates = np.empty((3, *x.shape))
    covariates[0], covariates[1] = abs(u), np.sign(u)
    covariates[2] = np.arange(1 - len(x), 1)[:, None]
    weighted = covariates * weights
    total, squares = weighted.sum(axis=1), np.einsum("cgr,cgr->cr", weighted, covariates)
    cross = np.einsum("cgr,gr->cr", weighted, dx)
    variation = squares - total**2 / line.total_weight - cross**2 / line.position_square_sum
    variation = np.where(variation > COLLINEARITY_TOLERANCE * squares, variation, np.inf)
    products = np.einsum("cgr,gr->cr", weighted, errors)
    coefficients = products / variation
    explained = np.nan_to_num(coefficients * products / (line.noise_sd**2 + EPSILON))
    # This is t² with the noise estimated after the covariate is added.
    degrees_of_freedom = line.degrees_of_freedom
    unexplained = np.maximum(degrees_of_freedom - explained, 1)
    t = np.sqrt(explained * np.maximum(degrees_of_freedom - 1, 0) / unexplained)
    drift = coefficients[2] * total[2] / line.total_weight / line.slope
    return LackOfFit(np.maximum(t[0], t[1]), t[2], drift)


def find_monotone_bound(groups: Array, root: Array, noise_sd: Array, critical_z: float) -> Array:
    """Return the lowest position above `root` that the data place above the true root, or inf.

    If the true root were higher, no mean residual up to that position would be positive. So a
    significantly positive mean of the groups between `root` and that position rejects it.
    """
    order = groups[1].argsort(axis=0)
    m, x, y = np.take_along_axis(groups, order[None], axis=1)
    m = m * (x > root)
    is_rejected = (m * y).cumsum(axis=0) > critical_z * noise_sd * np.sqrt(m.cumsum(axis=0))
    is_rejected &= np.diff(x, axis=0, append=np.inf) > 0  # Replicates are tested together.
    bound: Array = x.min(axis=0, where=is_rejected, initial=np.inf)
    return bound
