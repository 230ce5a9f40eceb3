"""The posterior over increasing binary curves, as a function of the counts by level.

It is never stored. A run's result depends neither on the order of its levels nor on the other runs.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trials.engine.history.level_counts import LevelCounts
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.outcomes import Outcomes
from trials.engine.response_models.prior import CurveGrid, CurvePrior, GridFocus, GridShape
from trials.engine.response_models.refinement import refine_grid
from trials.engine.types import Array

DEFAULT_GRID_SHAPE = GridShape()
MIN_EFFECTIVE_NODE_COUNT = 10.0
TABLE_POSITION_COUNT = 225
# The factors of the table's matrix product are multiples of these powers of 2, so the product is
# exact in float64 for up to 2**17 observations, whatever order BLAS sums in.
COUNT_RESOLUTION, LOG_PROBABILITY_RESOLUTION, MIN_LOG_PROBABILITY = 2.0**-8, 2.0**-20, -(2.0**7)
TIE_TOLERANCE = 1e-9


class Posterior(NamedTuple):
    """Weighted curves. Arrays broadcast to nodes × runs, and each run's weights sum to 1."""

    curves: ResponseModel
    weights: Array

    def compute_mean(self, values: Array | NDArray[np.bool_]) -> Array:
        """Return each run's expectation of `values`, or the probability of a mask."""
        broadcast_values = np.broadcast_to(np.asarray(values, np.float64), self.weights.shape)
        mean: Array = np.einsum("nr,nr->r", self.weights, broadcast_values)
        return mean

    def compute_quantiles(self, values: Array, probabilities: Sequence[float] | Array) -> Array:
        """Return probabilities × runs. `values` may be infinite, as roots beyond a plateau are."""
        values = np.broadcast_to(values, self.weights.shape)
        quantiles = []
        for run_values, weights in zip(values.T, self.weights.T, strict=True):
            nodes, node_indices = np.unique(run_values, return_inverse=True)
            masses = np.bincount(node_indices, weights)
            is_finite = np.isfinite(nodes)
            # A node's mass is centred on it. Infinite values take no part in the interpolation.
            cumulative = masses.cumsum() - masses / 2
            finite_quantiles = (
                np.interp(probabilities, cumulative[is_finite], nodes[is_finite])
                if is_finite.any()
                else np.nan
            )
            is_below = np.less_equal(probabilities, masses[nodes == -np.inf].sum())
            is_above = np.greater(probabilities, 1 - masses[nodes == np.inf].sum())
            quantiles.append(np.select([is_below, is_above], [-np.inf, np.inf], finite_quantiles))
        return np.transpose(quantiles)

    def draw_curves(self, count: int, rng: np.random.Generator) -> ResponseModel:
        """Draw `count` curves for a posterior of one run, by systematic sampling."""
        fractions = (np.arange(count) + rng.random()) / count
        indices = self.weights[:-1, 0].cumsum().searchsorted(fractions)
        link, *parameters = self.curves
        return ResponseModel(link, *(np.asarray(values)[indices, 0] for values in parameters))


def compute_posterior(
    prior: CurvePrior, counts: LevelCounts, shape: GridShape = DEFAULT_GRID_SHAPE
) -> Posterior:
    """Integrate each run on its own refined grid. The time is proportional to its levels."""
    runs = range(counts.counts.shape[1])
    parameters, weights = zip(
        *(_refine_run(prior, counts, run, shape) for run in runs), strict=True
    )
    return Posterior(ResponseModel(prior.link, *np.stack(parameters, -1)), np.stack(weights, -1))


def compute_tabulated_posterior(
    prior: CurvePrior,
    counts: LevelCounts,
    shape: GridShape = DEFAULT_GRID_SHAPE,
    min_effective_node_count: float = MIN_EFFECTIVE_NODE_COUNT,
) -> Posterior:
    """Approximate `compute_posterior` by one matrix product, on a grid that all runs share.

    Positions are clamped to `prior.location_range`. A run whose weight is concentrated on fewer
    than `min_effective_node_count` nodes is refined. If none is, the curves have a single column.
    """
    parameters, log_prior_masses, table = _build_table(prior, shape)
    table_counts = _distribute_counts(prior, counts)
    used_rows = np.flatnonzero(table_counts.any(axis=0))
    log_masses = table_counts[:, used_rows] @ table[used_rows]
    log_masses += log_prior_masses
    weights = _to_weights(log_masses)

    parameters = parameters[..., np.newaxis]
    is_unresolved = np.einsum("rn,rn->r", weights, weights) * min_effective_node_count > 1
    if is_unresolved.any():
        parameters = parameters.repeat(len(weights), axis=-1)
        for run in np.flatnonzero(is_unresolved).tolist():
            parameters[..., run], weights[run] = _refine_run(prior, counts, run, shape)
    return Posterior(ResponseModel(prior.link, *parameters), weights.T)


def find_first_maximum(scores: Array) -> NDArray[np.intp]:
    """Return each run's first row whose score equals the maximum, up to rounding error."""
    max_scores = scores.max(axis=0)
    indices: NDArray[np.intp] = (scores >= max_scores - TIE_TOLERANCE * abs(max_scores)).argmax(0)
    return indices


def _refine_run(
    prior: CurvePrior, counts: LevelCounts, run: int, shape: GridShape
) -> tuple[Array, Array]:
    outcomes = Outcomes.from_counts(*(array[:, run] for array in counts)).pool_neighbors()
    grid, log_masses = refine_grid(prior, outcomes, shape)
    return grid.stack_parameters(), _to_weights(log_masses.ravel())


def _to_weights(log_masses: Array) -> Array:
    """Normalize over the last axis, in place."""
    log_masses -= log_masses.max(-1, keepdims=True)
    # Clamping avoids subnormal numbers, on which arithmetic is slow.
    weights = np.exp(log_masses.clip(min=-100, out=log_masses), out=log_masses)
    weights /= weights.sum(-1, keepdims=True)
    return weights


@lru_cache(maxsize=4)
def _build_table(prior: CurvePrior, shape: GridShape) -> tuple[Array, Array, Array]:
    """Return the parameters and log mass of the prior's nodes, and their log probabilities.

    The table has a row for a response at each position, and then one for a non-response at each.
    """
    grid = CurveGrid.build(prior, GridFocus.from_prior(prior, shape), shape)
    parameters = grid.stack_parameters()
    curves = ResponseModel(prior.link, *parameters)
    positions = np.linspace(*prior.location_range, TABLE_POSITION_COUNT)[:, np.newaxis]
    table = np.concatenate([curves.compute_log_probability(positions, sign) for sign in (1, -1)])
    table = _round_to(table.clip(MIN_LOG_PROBABILITY), LOG_PROBABILITY_RESOLUTION)
    return parameters, grid.log_prior_masses.ravel(), table


def _distribute_counts(prior: CurvePrior, counts: LevelCounts) -> Array:
    """Return runs × table rows, with each count divided between its 2 nearest table positions."""
    indices = np.interp(counts.positions, prior.location_range, (0, TABLE_POSITION_COUNT - 1))
    left_indices = np.minimum(indices.astype(np.intp), TABLE_POSITION_COUNT - 2)
    right_fractions = _round_to(indices - left_indices, COUNT_RESOLUTION)
    run_count = indices.shape[1]
    table_counts = np.zeros((run_count, 2, TABLE_POSITION_COUNT))
    frequencies = counts.response_counts, counts.counts - counts.response_counts
    for outcome, frequency in enumerate(frequencies):
        for offset, fractions in enumerate((1 - right_fractions, right_fractions)):
            index = np.arange(run_count), outcome, left_indices + offset
            np.add.at(table_counts, index, frequency * fractions)
    return table_counts.reshape(run_count, -1)


def _round_to(values: Array, resolution: float) -> Array:
    return np.round(values / resolution) * resolution
