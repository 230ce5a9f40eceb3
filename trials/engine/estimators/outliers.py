"""A test for continuous readings that are far outside what their neighbours in level predict.

It assumes no curve: a reading is expected between those at the next lower and higher levels. The
result does not depend on the order of the rows. Arrays are rows × runs.
"""

from typing import TYPE_CHECKING

import numpy as np

from trials.engine.design.objectives import get_objective
from trials.engine.estimators.hill.regression import find_outlier_rows
from trials.engine.estimators.hill.sample import Rows
from trials.engine.types import Array, Indexes, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

MIN_ROW_COUNT = 4
MAX_ROUNDS = 4  # One outlier can mask another until it is replaced.
# The threshold, in noise standard deviations, is OUTLIER_Z × (1 + SMALL_SAMPLE_ROWS / (n − 3)).
OUTLIER_Z = 8.0
SMALL_SAMPLE_ROWS = 12
SIGNAL_FRACTION = 0.5  # of the neighbours' residual, added because noise may grow with the signal
# A reading this many times farther from the target than every other needs no noise estimate. It is
# also the limit at the lowest and highest level, beyond which the curve may steepen.
GROSS_ERROR_FACTOR = 12.0
LOCAL_NOISE_OFFSETS = (-4, -3, -2, 2, 3, 4)  # of the second differences that exclude a row
LOCAL_NOISE_WEIGHT = 0.7
SCREENING_Z = 4.0
_MEDIAN_TO_SD = 1.4826
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def find_outlier_mask(design: Design, levels: Array, responses: Array) -> Mask:
    """Test one trial's observations. Only a continuous response with a target has outliers."""
    objective, is_outlier = get_objective(design), np.zeros(levels.size, np.bool_)
    is_tested = levels > 0 if design.scale == "log" else ~is_outlier  # Controls have no position.
    if design.response == "binary" or not objective.has_target or not is_tested.any():
        return is_outlier
    if design.objective == "curve":
        return np.asarray(find_outlier_rows(Rows.from_history(design, levels, responses))[0])
    levels, responses = levels[is_tested], responses[is_tested]
    identity = design.get_level_identity()
    positions = identity.scale.to_position(identity.merge_levels(levels))
    rows = find_substitute_rows(positions[:, None], objective.compute_residuals(responses)[:, None])
    is_outlier[is_tested] = rows[:, 0] != np.arange(levels.size)
    return is_outlier


@np.errstate(all="ignore")
def find_extreme_runs(positions: Array, residuals: Array) -> Mask:
    """Screen cheaply for runs whose largest residual is far from the others' regression line."""
    other_count, is_extreme = len(residuals) - 1, np.zeros(residuals.shape[1], np.bool_)
    if len(residuals) < MIN_ROW_COUNT:
        return is_extreme
    largest = np.maximum(np.maximum.reduce(residuals), -np.minimum.reduce(residuals))
    others_square_sum = np.einsum("ir,ir->r", residuals, residuals) - largest * largest
    runs = np.flatnonzero(largest * largest * other_count > SCREENING_Z**2 * others_square_sum)
    if not runs.size:
        return is_extreme

    x, y = positions.take(runs, 1), residuals.take(runs, 1)
    extreme = abs(y).argmax(axis=0), np.arange(runs.size)
    x -= x[extreme]
    extreme_y, y[extreme] = y[extreme], 0
    mean_x, mean_y = x.sum(axis=0) / other_count, y.sum(axis=0) / other_count
    sxx = np.einsum("ir,ir->r", x, x) - other_count * mean_x * mean_x
    sxy = np.einsum("ir,ir->r", x, y) - other_count * mean_x * mean_y
    syy = np.einsum("ir,ir->r", y, y) - other_count * mean_y * mean_y
    slope = np.where(sxx, sxy / sxx, 0)
    variance = (syy - slope * sxy) / (other_count - 2)
    variance *= 1 + (SMALL_SAMPLE_ROWS / (other_count - 2)) ** 2  # for its own imprecision
    variance *= 1 + 1 / other_count + np.where(sxx, mean_x * mean_x / sxx, 0)
    is_extreme[runs] = (extreme_y - mean_y + slope * mean_x) ** 2 > SCREENING_Z**2 * variance
    return is_extreme


def find_substitute_rows(positions: Array, residuals: Array) -> Indexes:
    """Return each row's own index or, for an outlier, that of an accepted row at a near level."""
    row_count, run_count = positions.shape
    substitutes = np.arange(row_count)[:, None].repeat(run_count, axis=1)
    if row_count < MIN_ROW_COUNT:
        return substitutes
    order = _sort_rows(positions, residuals)
    sources, runs = order.copy(), np.arange(run_count)
    for _ in range(MAX_ROUNDS):
        rows = sources[:, runs]
        excess = _compute_excess(positions[rows, runs], residuals[rows, runs])
        nearby_excess = np.maximum.reduce(_get_neighbours(excess, (-2, -1, 1, 2), 0.0))
        ranks, columns = np.nonzero((excess > 0) & (excess >= nearby_excess))
        inner_ranks = np.where(ranks < row_count // 2, ranks + 1, ranks - 1)
        sources[ranks, runs[columns]] = rows[inner_ranks, columns]
        runs = runs[np.unique(columns)]
        if not runs.size:
            break
    np.put_along_axis(substitutes, order, sources, axis=0)
    return substitutes


def _sort_rows(positions: Array, residuals: Array) -> Indexes:
    """Sort by position. Replicates are interleaved: sorted, their differences would hide noise."""
    order = np.lexsort((residuals, positions), axis=0)
    keys = np.broadcast_to((np.arange(len(order)) * _GOLDEN_RATIO % 1)[:, None], order.shape)
    interleaved = np.lexsort((keys, np.take_along_axis(positions, order, axis=0)), axis=0)
    return np.take_along_axis(order, interleaved, axis=0)


@np.errstate(all="ignore")
def _compute_excess(x: Array, y: Array) -> Array:
    """Return how far each sorted reading is beyond the threshold; 0 if it is accepted."""
    row_count, magnitude = len(y), abs(y)
    second_largest, largest = np.sort(magnitude, axis=0)[-2:]
    gross_error = GROSS_ERROR_FACTOR * np.where(magnitude == largest, second_largest, largest)
    below = _compute_median(*_get_neighbours(y, (-1, -2, -3), -np.inf))
    above = _compute_median(*_get_neighbours(y, (1, 2, 3), np.inf))
    below[:2], above[-2:] = y[[1, 0]], y[[-1, -2]]
    low, high = np.minimum(below, above), np.maximum(below, above)

    noise = _estimate_noise(x, y)
    threshold = OUTLIER_Z * (1 + SMALL_SAMPLE_ROWS / (row_count - 3)) * noise
    threshold += SIGNAL_FRACTION * np.minimum(abs(low), abs(high))
    threshold = np.where(gross_error > 0, np.minimum(threshold, gross_error), threshold)

    # An end row is bounded closely on one side only, and on neither if its neighbours decrease.
    for end, sign, inner, outward, inward in ((0, -1, 1, low, high), (-1, 1, -2, high, low)):
        others_span = abs(x[inner] - x[-1 - end])
        allowance = sign * gross_error[end] * np.fmax((x[-1] - x[0]) / others_span, 1)
        trend = sign * (y[inner] - (below if end else above)[inner - sign * min(row_count // 5, 2)])
        outward[end] += allowance
        inward[end] -= np.where(trend < -3 * noise[end], allowance, 0)

    distance = np.minimum.reduce(abs(_get_neighbours(y, (-2, -1, 1, 2), np.inf) - y))
    outside_distance: Array = np.maximum(y - high, low - y)
    min_distance: Array = np.minimum(outside_distance, distance)
    excess: Array = min_distance - threshold
    return np.asarray(np.fmax(excess, 0))


def _estimate_noise(x: Array, y: Array) -> Array:
    """Return a robust standard deviation at each row, from second differences (Gasser 1986)."""
    weight = np.nan_to_num((x[2:] - x[1:-1]) / (x[2:] - x[:-2]), nan=0.5)
    errors = abs(weight * y[:-2] + (1 - weight) * y[2:] - y[1:-1])
    errors *= _MEDIAN_TO_SD / np.sqrt(1 + weight**2 + (1 - weight) ** 2)
    nearby = _get_neighbours(np.pad(errors, ((1, 1), (0, 0))), LOCAL_NOISE_OFFSETS, 0.0)
    local = LOCAL_NOISE_WEIGHT * np.sort(nearby, axis=0)[len(nearby) // 2]
    # Coarsely rounded readings are mostly equal, so their resolution is a lower limit.
    gaps = np.diff(np.sort(y, axis=0), axis=0)
    resolution = gaps.min(axis=0, where=gaps > 0, initial=np.inf)
    median_error: Array = np.median(errors, axis=0)
    min_noise: Array = np.maximum(median_error, resolution / 2)
    noise: Array = np.maximum(local, min_noise)
    return noise


def _get_neighbours(values: Array, offsets: tuple[int, ...], fill_value: float) -> Array:
    """Return offsets × rows × runs: the value that many rows later, or `fill_value`."""
    margin = max(map(abs, offsets))
    padded = np.full((len(values) + 2 * margin, values.shape[1]), fill_value)
    padded[margin:-margin] = values
    return np.array([padded[margin + offset :][: len(values)] for offset in offsets])


def _compute_median(first: Array, second: Array, third: Array) -> Array:
    return third.clip(np.minimum(first, second), np.maximum(first, second))
