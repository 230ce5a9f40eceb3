"""Quadrature nodes over (location, spread), in a frame that follows one run's posterior.

A frame has a center and a unit. In its coordinates every run's posterior has about the same
extent, so all runs share one table of probabilities, however steep their curves are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.prior import GOLDEN_RATIO, CurvePrior
from trials.engine.types import Array, Indexes, Mask

# Consecutive Fibonacci numbers give the most uniform rank-1 lattice in 2 dimensions. Guessing
# leaves a posterior with several modes and long tails, which takes more nodes.
NODE_COUNT, GUESSING_NODE_COUNT, MIN_GUESSING_RATE = 377, 610, 0.1
# The nodes are dense within these scales of the center, and sparse up to the maximum distances.
LOCATION_SCALE, MAX_LOCATION = 0.6, 100.0
LOG_SPREAD_SCALE, MAX_LOG_SPREAD = 0.7, 7.0
LOG_SPREAD_CENTER = -0.2  # A frame's unit includes the location's uncertainty.
# From this many observations, the scales halve whenever the count has grown by a factor of 4.
FIRST_ZOOM_COUNT = 32
MIN_ZOOMED_LOCATION = 10.0  # MAX_LOCATION halves with them, down to this
# The table's positions are evenly spaced in asinh(position / POSITION_SCALE).
POSITION_SCALE, POSITION_SPACING, MAX_POSITION_INDEX = 0.5, 0.1, 90
POSITION_COUNT = 2 * MAX_POSITION_INDEX + 1


@dataclass(frozen=True, eq=False)
class Lattice:
    """Arrays have one value, or one column, for each node."""

    locations: Array
    log_spreads: Array
    log_areas: Array
    curves: ResponseModel
    # A row for a non-response at each table position, and then one for a response at each.
    probabilities: Array
    log_probabilities: Array


def get_lattice(prior: CurvePrior, observation_count: int) -> Lattice:
    zoom = ((observation_count // FIRST_ZOOM_COUNT).bit_length() + 1) // 2
    if _has_guessing(prior):  # Each observation is then less informative.
        zoom = max(zoom - 1, 0)
    return _build_lattice(prior, zoom)


def to_table_index(offsets: Array) -> Array:
    """Return the fractional index, from −MAX_POSITION_INDEX, of positions in a frame."""
    return np.arcsinh(offsets / POSITION_SCALE) / POSITION_SPACING


def to_offset(table_indexes: Array) -> Array:
    return POSITION_SCALE * np.sinh(POSITION_SPACING * table_indexes)


def sum_table_rows(table: Array, offsets: Array, is_response: Mask, counts: Array) -> Array:
    """Return runs × nodes: the sum of `counts` × the row of `table` interpolated at `offsets`.

    The arguments are runs × outcomes. Unlike BLAS, a sparse product sums in a fixed order.
    """
    indexes = (to_table_index(offsets) + MAX_POSITION_INDEX).clip(0, POSITION_COUNT - 1)
    left = np.minimum(indexes.astype(np.int32), POSITION_COUNT - 2)
    right_counts = counts * (indexes - left)
    left += POSITION_COUNT * is_response.astype(np.int32)
    data, columns = np.hstack([counts - right_counts, right_counts]), np.hstack([left, left + 1])
    is_used = data > 0
    starts = np.append(0, is_used.sum(axis=1).cumsum())
    matrix = csr_array((data[is_used], columns[is_used], starts), shape=(len(data), len(table)))
    sums: Array = matrix @ table
    return sums


def compute_quantiles(weights: Array, values: Array, probabilities: Sequence[float]) -> Array:
    """Return probabilities × runs, for runs × nodes `weights` and values that all runs share."""
    order: Indexes = values.argsort()
    masses = weights.take(order, axis=1)
    cumulative, runs, quantiles = masses.cumsum(axis=1), np.arange(len(weights)), []
    # A node's mass is uniform between the midpoints to its neighbors.
    nodes = values[order]
    edges = np.concatenate([nodes[:1], (nodes[1:] + nodes[:-1]) / 2, nodes[-1:]])
    for probability in probabilities:
        index = (cumulative >= probability).argmax(axis=1)
        fraction_above = (cumulative[runs, index] - probability) / masses[runs, index]
        upper_edge: Array = edges[index + 1]
        quantile: Array = upper_edge - fraction_above * (upper_edge - edges[index])
        quantiles.append(quantile)
    return np.array(quantiles)


def _has_guessing(prior: CurvePrior) -> bool:
    return prior.plateaus[0].guess_rate + prior.plateaus[0].lapse_rate >= MIN_GUESSING_RATE


@lru_cache(maxsize=16)
def _build_lattice(prior: CurvePrior, zoom: int) -> Lattice:
    [(guess_rate, lapse_rate, _)] = prior.plateaus
    count = GUESSING_NODE_COUNT if _has_guessing(prior) else NODE_COUNT
    indexes = np.arange(count)
    max_location = max(MAX_LOCATION / 2**zoom, MIN_ZOOMED_LOCATION)
    locations, location_widths = _build_axis(indexes, LOCATION_SCALE / 2**zoom, max_location)
    log_spreads, log_spread_widths = _build_axis(
        indexes * round(count / GOLDEN_RATIO) % count, LOG_SPREAD_SCALE / 2**zoom, MAX_LOG_SPREAD
    )
    log_spreads += LOG_SPREAD_CENTER / 4**zoom
    spreads = np.exp(log_spreads)
    stretch = np.hypot(1, spreads) / math.sqrt(2)  # A shallower curve's location is less certain.
    locations *= stretch
    midpoints = locations - spreads * prior.link.quantile(prior.location_fraction)
    curves = ResponseModel(prior.link, midpoints, spreads, guess_rate, 1 - lapse_rate)
    offsets = to_offset(np.arange(-MAX_POSITION_INDEX, MAX_POSITION_INDEX + 1.0))
    rates = curves.compute_mean(offsets[:, None])
    probabilities = np.vstack([1 - rates, rates])
    log_areas = np.log(location_widths * stretch * log_spread_widths)
    return Lattice(locations, log_spreads, log_areas, curves, probabilities, np.log(probabilities))


def _build_axis(indexes: Indexes, scale: float, max_distance: float) -> tuple[Array, Array]:
    """Return nodes at the sinh of normal quantiles, and their widths up to a constant factor."""
    z = ndtri((indexes + 0.5) / indexes.size)
    rate = math.asinh(max_distance / scale) / z.max()
    return scale * np.sinh(rate * z), scale * rate * np.cosh(rate * z) * np.exp(z * z / 2)
