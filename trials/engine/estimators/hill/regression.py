"""The posterior mode by weighted least squares, alternating with the noise model and outlier test.

For a fixed shape, (midpoint, log spread), the curve is linear in its plateaus. So Gauss–Newton
steps change only the shape (variable projection).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trials.engine.estimators.hill import noise
from trials.engine.estimators.hill.pilot import PRIOR_MEAN, PRIOR_SD, Pilot, compute_pilot
from trials.engine.estimators.hill.sample import Rows, Sample
from trials.engine.types import Array, Mask

PARAMETER_COUNT = 4
MIN_TESTED_ROWS = 8  # With fewer, the errors say too little about the noise for any test.
MIN_NOISE_SD = 1e-3  # of the range of the responses; keeps a noise-free posterior proper
MAX_Z = 40.0  # spreads from the midpoint; beyond it, a fraction is 0 or 1 in float64
MAX_BLOCK_CELLS = 2**15  # runs × rows that are fitted at once, which bounds the temporary arrays
MAX_ITERATIONS, MAX_ROUNDS = 12, 6
CONVERGED_STEP = 0.4  # in standard errors. The posterior does not need the exact mode.
CONVERGED_LOG_RATIO_CHANGE = 0.4
MAX_MIDPOINT_STEP, MAX_LOG_SPREAD_STEP = 1.5, 0.6  # the first in spreads
# A suspect is left out until the others show that it is not an outlier, so that it cannot hide by
# inflating the noise. It is this fraction of the range from the medians, or this many errors.
SUSPECT_DEVIATION, SUSPECT_T = 0.5, 3.5
MIN_STEEP_RISE = 0.65  # of the range of the responses


class Linearization(NamedTuple):
    """The best curve of one shape, and the Gauss–Newton step from it."""

    fractions: Array
    errors: Array
    plateaus: Array  # runs × (value at fraction 0, amplitude)
    leverages: Array  # the variance of each fitted value, in units of `variance`
    variance: Array  # of a reading whose weight is 1
    covariance: Array  # of the shape: runs × (midpoint, both, log spread)
    step: Array  # runs × 2


class HillFit(NamedTuple):
    pilot: Pilot
    shape: Array  # runs × (midpoint, log spread)
    covariance: Array
    plateaus: Array
    is_outlier: Mask
    precisions: Array  # of one reading in each row; 0 for an outlier
    log_ratio: Array  # See `noise`.
    log_ratio_variance: Array

    def compute_fractions(self, positions: Array) -> Array:
        return 1 / (1 + np.exp(-_compute_z(positions, self.shape)))

    def predict(self, fractions: Array) -> Array:
        return self.plateaus[:, :1] + self.plateaus[:, 1:] * fractions


def fit_hill_curve(sample: Sample) -> HillFit:
    """Fit a sample of more than PARAMETER_COUNT rows."""
    pilot = compute_pilot(sample.median_positions, sample.medians)
    shape = np.column_stack([pilot.midpoint, np.log(pilot.spread)])
    block_count = min(math.ceil(sample.order.size / MAX_BLOCK_CELLS), len(shape))
    blocks = np.array_split(np.arange(len(shape)), block_count)
    fits = (_fit_runs(sample.rows.select_runs(runs), shape[runs]) for runs in blocks)
    return HillFit(pilot, *map(np.concatenate, zip(*fits, strict=True)))


def find_outlier_rows(rows: Rows) -> Mask:
    """Return the mask of the outliers, in the order of `rows`."""
    is_outlier: Mask = np.zeros(rows.values.shape, np.bool_)
    if is_outlier.shape[1] >= MIN_TESTED_ROWS:
        sample = Sample.from_rows(rows)
        np.put_along_axis(is_outlier, sample.order, fit_hill_curve(sample).is_outlier, axis=1)
    return is_outlier


def _fit_runs(rows: Rows, shape: Array) -> tuple[NDArray[Any], ...]:
    """Return the fields of `HillFit` after the pilot, starting from its `shape`."""
    is_reading = (rows.counts == 1) & (rows.counts.shape[1] >= MIN_TESTED_ROWS)
    is_outlier = is_reading & (abs(rows.values - 0.5) > 0.5 + SUSPECT_DEVIATION)
    run_count = len(shape)
    covariance, plateaus = np.empty((run_count, 3)), np.empty((run_count, 2))
    precisions, (log_ratio, log_ratio_variance) = 1.0 - is_outlier, np.zeros((2, run_count))
    runs = np.arange(run_count)
    for round_index in range(MAX_ROUNDS):
        active, was_outlier = rows.select_runs(runs), is_outlier[runs]
        shape[runs], curve = _optimize_shape(active, precisions[runs], shape[runs])
        covariance[runs], plateaus[runs] = curve.covariance, curve.plateaus
        signals = noise.compute_signals(curve.fractions)
        squares = active.counts * (curve.errors**2 + MIN_NOISE_SD**2) + active.scatter
        row_dfs = active.counts * (1 - precisions[runs] * curve.leverages).clip(0) * ~was_outlier
        t_squares, df = _compute_t_squares(curve, signals, log_ratio[runs], row_dfs, was_outlier)
        if round_index == 0:
            is_excluded = was_outlier | (t_squares > SUSPECT_T**2)
        else:
            dfs = noise.compute_effective_df(df, signals, log_ratio_variance[runs, None])
            is_excluded = noise.find_significant_errors(t_squares, dfs, active.counts.sum(axis=1))
        is_excluded &= is_reading[runs]
        is_excluded &= ~_find_bracketed_rows(active, is_excluded)
        is_used = ~(is_excluded | was_outlier) if round_index == 0 else ~was_outlier
        new_ratio, log_ratio_variance[runs] = noise.estimate_log_ratio(
            signals, squares * is_used, row_dfs * is_used
        )
        is_changed = (is_excluded != (was_outlier & (round_index > 0))).any(axis=1)
        is_changed |= abs(new_ratio - log_ratio[runs]) > CONVERGED_LOG_RATIO_CHANGE
        if round_index == MAX_ROUNDS - 1 or not is_changed.any():
            break
        runs = runs[is_changed]
        is_outlier[runs], log_ratio[runs] = is_excluded[is_changed], new_ratio[is_changed]
        relative_sd = noise.compute_relative_sd(signals[is_changed], log_ratio[runs, None])
        precisions[runs] = ~is_outlier[runs] / relative_sd**2
    return shape, covariance, plateaus, is_outlier, precisions, log_ratio, log_ratio_variance


def _find_bracketed_rows(rows: Rows, is_excluded: Mask) -> Mask:
    """Find the only reading on a steep rise between accepted ones. A steeper curve explains it."""
    rises = (np.diff(rows.positions) > 0) & (np.diff(rows.values) > 0)
    is_bracketed = np.zeros_like(is_excluded)
    is_bracketed[:, 1:-1] = (
        rises[:, :-1] & rises[:, 1:] & ~is_excluded[:, :-2] & ~is_excluded[:, 2:]
    )
    is_bracketed[:, 1:-1] &= rows.values[:, 2:] - rows.values[:, :-2] > MIN_STEEP_RISE
    return is_bracketed


def _compute_z(positions: Array, shape: Array) -> Array:
    """Return the distance from the midpoint in spreads."""
    z: Array = ((positions - shape[:, :1]) * np.exp(-shape[:, 1:])).clip(-MAX_Z, MAX_Z)
    return z


def _optimize_shape(rows: Rows, precisions: Array, shape: Array) -> tuple[Array, Linearization]:
    """Iterate each run until its own step is small, so that it is independent of the others."""
    curve = latest = _linearize_curve(rows, precisions, shape)
    runs = np.arange(len(shape))
    for iteration in range(MAX_ITERATIONS):
        step = latest.step
        is_moving = (step * step > CONVERGED_STEP**2 * latest.covariance[:, ::2]).any(axis=1)
        runs, step = runs[is_moving], step[is_moving]
        if not runs.size:
            break
        midpoint_excess = abs(step[:, 0]) * np.exp(-shape[runs, 1]) / MAX_MIDPOINT_STEP
        excess = np.maximum(midpoint_excess, abs(step[:, 1]) / MAX_LOG_SPREAD_STEP)
        damping = 1 if iteration < MAX_ITERATIONS // 3 else 0.5  # ends an oscillation
        shape[runs] += damping * step / excess.clip(1)[:, None]
        latest = _linearize_curve(rows.select_runs(runs), precisions[runs], shape[runs])
        for array, values in zip(curve, latest, strict=True):
            array[runs] = values
    return shape, curve


def _linearize_curve(rows: Rows, precisions: Array, shape: Array) -> Linearization:
    weights, z = rows.counts * precisions, _compute_z(rows.positions, shape)
    fractions = 1 / (1 + np.exp(-z))
    density, total_weight = fractions * (fractions - 1), weights.sum(axis=1, keepdims=True)
    # Remove from the values and the shape's derivatives what the plateaus can explain.
    vectors = np.array([fractions, rows.values, density * np.exp(-shape[:, 1:]), density * z])
    means = np.vecdot(vectors, weights, keepdims=True) / total_weight
    vectors -= means
    products = np.vecdot(vectors, weights * vectors[0], keepdims=True)
    fraction_sum_of_squares = products[0] + 1e-18
    coefficients = products[1:] / fraction_sum_of_squares
    vectors[1:] -= coefficients * vectors[0]
    centered, errors, derivatives = vectors[0], vectors[1], vectors[2:] * coefficients[0]

    error_sum = np.vecdot(weights * errors, errors) + np.vecdot(precisions, rows.scatter)
    count = np.vecdot(rows.counts, precisions > 0)
    variance = error_sum / (count - PARAMETER_COUNT).clip(1) + MIN_NOISE_SD**2
    weighted = derivatives * weights
    first, second = np.vecdot(weighted, derivatives) / variance + PRIOR_SD[:, None] ** -2
    mixed = np.vecdot(weighted[0], derivatives[1]) / variance
    covariance = np.array([second, -mixed, first]) / (first * second - mixed * mixed)
    gradient = np.vecdot(weighted, errors) / variance - ((shape - PRIOR_MEAN) / PRIOR_SD**2).T
    step = covariance[:2] * gradient[0] + covariance[1:] * gradient[1]

    relative = (covariance / variance)[..., None]
    leverages = derivatives[0] * (relative[0] * derivatives[0] + 2 * relative[1] * derivatives[1])
    leverages += relative[2] * derivatives[1] ** 2
    leverages += centered * centered / fraction_sum_of_squares + 1 / total_weight
    plateaus = np.hstack([means[1] - coefficients[0] * means[0], coefficients[0]])
    return Linearization(fractions, errors, plateaus, leverages, variance, covariance.T, step.T)


def _compute_t_squares(
    curve: Linearization, signals: Array, log_ratio: Array, row_dfs: Array, is_outlier: Mask
) -> tuple[Array, Array]:
    """Return each squared error over its variance without that row, and the degrees of freedom."""
    row_variances = noise.compute_relative_sd(signals, log_ratio[:, None]) ** 2
    df = row_dfs.sum(axis=1, keepdims=True).clip(1)
    error_variances = row_variances + np.where(is_outlier, curve.leverages, -curve.leverages)
    squares = curve.errors**2 / np.maximum(error_variances, 0.01 * row_variances)
    other_df = (df - ~is_outlier).clip(0.5)
    other_variances = (curve.variance[:, None] * df - squares * ~is_outlier) / other_df
    return squares / other_variances.clip(MIN_NOISE_SD**2), other_df
