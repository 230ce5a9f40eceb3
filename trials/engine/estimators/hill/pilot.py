"""A coarse posterior of the midpoint and spread, from running medians and one shared table.

It is cheap enough for every step of a study, and an outlier cannot attract it. It places the next
levels and starts the regression.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trials.engine.design.scale import NORMALIZED_SPAN
from trials.engine.response_models.links import LOGIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array

# The normal prior of (midpoint, log spread). On five decades, the median Hill slope is 1.4.
PRIOR_MEAN = np.array([NORMALIZED_SPAN / 2, np.log(0.6)])
PRIOR_SD = np.array([4.0, 1.1])

MIDPOINT_STEP = 0.3125
MIDPOINTS = np.arange(33) * MIDPOINT_STEP
LOG_SPREADS = np.log([0.12, 0.3, 0.66, 1.45])
CELL_WIDTH, FIRST_CELL_POSITION, CELL_COUNT = MIDPOINT_STEP / 2, -0.625, 73
# Fractions and medians are multiples of this, so the float32 matrix products are exact.
RESOLUTION = 2.0**-8
MIN_NOISE_SD = 0.04  # of the medians' range: the table's own error
# A curve steeper than MAX_ZOOM_SPREAD, and located within MAX_ZOOM_SD, is magnified and refitted.
ZOOM_FACTOR, MAX_ZOOM_COUNT, MAX_ZOOM_SPREAD, MAX_ZOOM_SD = 4.0, 4, 0.18, 0.3


class Pilot(NamedTuple):
    """The grid's midpoints are at `offset` + `scale` × MIDPOINTS."""

    midpoint_weights: Array  # runs × MIDPOINTS
    midpoint: Array
    midpoint_sd: Array
    spread: Array
    offset: Array
    scale: Array

    def compute_midpoint_quantiles(self, probabilities: Array) -> Array:
        """Return runs × probabilities. Each node's weight is uniform over its step."""
        weights, runs = self.midpoint_weights, np.arange(len(probabilities))[:, None]
        cumulative = weights.cumsum(axis=1)
        nodes = (cumulative[:, None, :-1] < probabilities[..., None]).sum(axis=2)
        excess = (cumulative[runs, nodes] - probabilities) / weights[runs, nodes]
        positions = MIDPOINTS[nodes] + (0.5 - excess) * MIDPOINT_STEP
        quantiles: Array = self.offset[:, None] + self.scale[:, None] * positions
        return quantiles


def compute_pilot(positions: Array, medians: Array, zoom_count: int = 0) -> Pilot:
    """Fit increasing and decreasing curves alike to the output of `compute_running_medians`."""
    weights = _compute_weights(positions, medians)
    midpoint_weights, spread_weights = np.einsum("rsm->rm", weights), np.einsum("rsm->rs", weights)
    total = spread_weights.sum(axis=1)
    midpoint_weights /= total[:, None]
    midpoint = np.vecdot(midpoint_weights, MIDPOINTS)
    variance = np.vecdot(midpoint_weights, (MIDPOINTS - midpoint[:, None]) ** 2)
    spread = np.exp(np.vecdot(spread_weights, LOG_SPREADS) / total)
    offset, scale = np.zeros_like(total), np.ones_like(total)
    pilot = Pilot(midpoint_weights, midpoint, np.sqrt(variance), spread, offset, scale)

    runs = np.flatnonzero((spread < MAX_ZOOM_SPREAD) & (pilot.midpoint_sd < MAX_ZOOM_SD))
    if runs.size and zoom_count < MAX_ZOOM_COUNT:
        start = midpoint[runs] - PRIOR_MEAN[0] / ZOOM_FACTOR
        magnified = (positions[runs] - start[:, None]) * ZOOM_FACTOR
        zoomed = compute_pilot(magnified, medians[runs], zoom_count + 1)
        midpoint_weights[runs] = zoomed.midpoint_weights
        for array, values in zip(pilot[1:], zoomed[1:], strict=True):
            array[runs] = values / ZOOM_FACTOR
        midpoint[runs] += start
        offset[runs] += start
    return pilot


def compute_log_prior(midpoints: Array, log_spreads: Array) -> Array:
    midpoint_z = (midpoints - PRIOR_MEAN[0]) / PRIOR_SD[0]
    spread_z = (log_spreads - PRIOR_MEAN[1]) / PRIOR_SD[1]
    log_prior: Array = -0.5 * (midpoint_z * midpoint_z + spread_z * spread_z)
    return log_prior


def _compute_weights(positions: Array, medians: Array) -> Array:
    """Return unnormalized weights: runs × LOG_SPREADS × MIDPOINTS."""
    (run_count, row_count), (fractions, squares, prior) = medians.shape, _build_table()
    offsets = np.rint((positions - FIRST_CELL_POSITION) / CELL_WIDTH).clip(0, CELL_COUNT - 1)
    cells = (offsets.astype(np.intp) + np.arange(run_count)[:, None] * CELL_COUNT).ravel()
    values, size = np.rint(medians / RESOLUTION) * RESOLUTION, run_count * CELL_COUNT
    counts, sums = (
        totals.astype(np.float32).reshape(run_count, -1)
        for totals in (np.bincount(cells, None, size), np.bincount(cells, values.ravel(), size))
    )
    mean = values.mean(axis=1, keepdims=True)
    total = np.vecdot(values - mean, values - mean)[:, None] + row_count * MIN_NOISE_SD**2
    fraction_sums, variances, errors = counts @ fractions, counts @ squares, sums @ fractions
    errors -= fraction_sums * mean.astype(np.float32)
    variances -= np.square(fraction_sums) / np.float32(row_count) - np.float32(RESOLUTION)
    errors *= errors
    errors /= variances
    np.subtract(total.astype(np.float32), errors, out=errors)
    ratios = np.divide(errors.min(axis=1, keepdims=True), errors, out=errors)
    # The plateaus and the noise integrate out to a power of the error sum of squares.
    weights = _raise_to_power(ratios, max((row_count - 2) // 2, 1)) * prior
    return weights.astype(np.float64).reshape(run_count, LOG_SPREADS.size, -1)


def _raise_to_power(ratios: NDArray[np.float32], exponent: int) -> NDArray[np.float32]:
    """Multiply repeatedly: unlike `exp` and `log` in float32, that is equal on every CPU.

    `ratios` are at most 1. They are raised to a floor first, since subnormal numbers are slow.
    """
    powers = np.maximum(ratios, np.float32(2.0 ** -(60 // exponent)), out=ratios)
    result = powers.copy()
    for bit in f"{exponent:b}"[1:]:
        result *= result
        if bit == "1":
            result *= powers
    return result


@cache
def _build_table() -> tuple[NDArray[np.float32], ...]:
    """Return cells × nodes: each curve's fractions and their squares; and each node's prior."""
    midpoints, log_spreads = (grid.ravel() for grid in np.meshgrid(MIDPOINTS, LOG_SPREADS))
    positions = FIRST_CELL_POSITION + CELL_WIDTH * np.arange(CELL_COUNT)[:, None]
    fractions = ResponseModel(LOGIT, midpoints, np.exp(log_spreads)).compute_mean(positions)
    fractions = np.rint(fractions / RESOLUTION) * RESOLUTION
    prior = np.exp(compute_log_prior(midpoints, log_spreads))
    return tuple(array.astype(np.float32) for array in (fractions, fractions**2, prior))
