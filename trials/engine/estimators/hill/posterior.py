"""The posterior of the curve, by importance sampling on a fixed lattice around the regression.

The plateaus and the noise integrate out for each shape. A shape's prior is multiplied by the
variance of its fractions at the levels, or else the tail of an arbitrarily large curve could
explain a shallow one. The outliers and the noise ratio are those of the regression.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit, stdtrit

from trials.engine.design.scale import NORMALIZED_SPAN
from trials.engine.estimators.hill.noise import compute_effective_df, compute_relative_sd
from trials.engine.estimators.hill.pilot import compute_log_prior
from trials.engine.estimators.hill.regression import (
    MAX_Z,
    MIN_NOISE_SD,
    PARAMETER_COUNT,
    HillFit,
    fit_hill_curve,
)
from trials.engine.estimators.hill.sample import CONTROL_POSITION, Rows, Sample
from trials.engine.types import Array

NODE_COUNT = 89
PROPOSAL_DF, PROPOSAL_SCALE = 3.0, 1.25  # of a bivariate t: heavy tails for a skewed posterior
LOG_SPREAD_RANGE = (-12.0, 5.0)
GROUP_COUNT = (
    24  # The rows are merged into this many before the integration, which bounds its cost.
)
# Weights that are estimated from the errors understate them. This many degrees of freedom, for each
# unit of the log noise ratio, restore the coverage in benchmarks/ec50.py.
DF_PER_LOG_RATIO = 1.3
BLOCK_SIZE = 16  # runs, whose nodes × rows fit in the cache


class Line(NamedTuple):
    """Each node's weighted regression of the values on its fractions."""

    total_weight: Array
    mean_value: Array
    mean_fraction: Array
    fraction_sum_of_squares: Array
    amplitude: Array

    def predict(self, fractions: Array | float) -> Array:
        return self.mean_value + self.amplitude * (fractions - self.mean_fraction)


@dataclass(frozen=True)
class HillPosterior:
    """Weighted shapes, as runs × nodes. Values are in the unit of the sample."""

    sample: Sample
    fit: HillFit
    midpoints: Array
    spreads: Array
    weights: Array
    lines: Line
    variances: Array  # of a reading half way between the plateaus
    df: Array  # of the noise in each run
    effect_t: Array  # the amplitude of the regression over its standard error

    @classmethod
    def from_rows(cls, rows: Rows) -> Self:
        sample = Sample.from_rows(rows)
        fit = fit_hill_curve(sample)
        rows = sample.rows
        df = np.vecdot(rows.counts, ~fit.is_outlier) - PARAMETER_COUNT
        df = (df - DF_PER_LOG_RATIO * abs(fit.log_ratio)).clip(df / 2).clip(1)
        rows = rows._replace(
            counts=rows.counts * fit.precisions, scatter=rows.scatter * fit.precisions
        )
        if rows.counts.shape[1] > GROUP_COUNT // 2:
            rows = group_rows(rows, fit, GROUP_COUNT).drop_empty_rows()
        midpoints, log_spreads, log_proposal = _place_nodes(fit)
        spreads = np.exp(log_spreads)
        lines, error_sums = _fit_lines(rows, midpoints, spreads)
        error_sums = error_sums.clip(0) + (rows.scatter.sum(axis=1) + df * MIN_NOISE_SD**2)[:, None]
        log_weights = compute_log_prior(midpoints, log_spreads) - log_proposal
        log_weights += np.log(lines.fraction_sum_of_squares)
        log_weights -= df[:, None] / 2 * np.log(error_sums)
        log_weights -= log_weights.max(axis=1, keepdims=True)
        weights = np.exp(log_weights.clip(-100))
        weights /= weights.sum(axis=1, keepdims=True)
        variances = error_sums / df[:, None]
        effect_t = lines.amplitude * np.sqrt(lines.fraction_sum_of_squares / variances)
        effect_t = np.take_along_axis(effect_t, weights.argmax(axis=1, keepdims=True), 1)[:, 0]
        return cls(sample, fit, midpoints, spreads, weights, lines, variances, df, effect_t)

    def compute_end_fractions(self) -> tuple[Array, Array]:
        """Return the nodes' fractions at the lowest and highest level that is in the fit."""
        positions, _, counts, _ = self.sample.rows
        is_used = ~self.fit.is_outlier & (positions > CONTROL_POSITION) & (counts > 0)
        low = positions.min(axis=1, where=is_used, initial=np.inf, keepdims=True)
        high = positions.max(axis=1, where=is_used, initial=-np.inf, keepdims=True)
        first, last = (
            1 / (1 + np.exp(((self.midpoints - end) / self.spreads).clip(-MAX_Z, MAX_Z)))
            for end in (low, high)
        )
        return first, last

    def estimate_position(self, fraction: float, confidence: float) -> Array:
        """Return (median, lower, upper) × runs of the position at `fraction` of the curve."""
        return self._compute_interval(self.midpoints + logit(fraction) * self.spreads, confidence)

    def estimate_spread(self, confidence: float) -> Array:
        return self._compute_interval(self.spreads, confidence)

    def estimate_plateau(self, fraction: float, confidence: float) -> Array:
        """Return the response at `fraction`, 0 or 1. The errors of shape and line are combined."""
        lines = self.lines
        interval = self._compute_interval(lines.predict(fraction), confidence)
        offsets = fraction - lines.mean_fraction
        leverages = 1 / lines.total_weight + offsets**2 / lines.fraction_sum_of_squares
        variance = self._compute_interval(self.variances * leverages, confidence)[0]
        df = compute_effective_df(self.df, fraction, self.fit.log_ratio_variance)
        margin = stdtrit(df, (1 + confidence) / 2) * np.sqrt(variance)
        interval[1:] = interval[0] + np.hypot(interval[1:] - interval[0], margin) * [[-1], [1]]
        return self.sample.origin + self.sample.unit * interval

    def draw_curves(self, count: int, rng: np.random.Generator) -> Array:
        """Draw `count` curves for a posterior of one run, by systematic sampling.

        The rows are the midpoint, spread, both plateaus, and the noise SD at both plateaus.
        """
        probabilities = (np.arange(count) + rng.random()) / count
        nodes = self.weights[0, :-1].cumsum().searchsorted(probabilities)
        total_weight, mean_value = self.lines.total_weight[0], self.lines.mean_value[0]
        mean_fraction, sum_of_squares, amplitude = (array[0, nodes] for array in self.lines[2:])
        noise_sd = np.sqrt(self.variances[0, nodes] * self.df / rng.chisquare(self.df, count))
        amplitude = rng.normal(amplitude, noise_sd / np.sqrt(sum_of_squares))
        sides = np.array([[0.0], [1.0]])
        plateaus = rng.normal(mean_value, noise_sd / np.sqrt(total_weight))
        plateaus = plateaus + amplitude * (sides - mean_fraction)
        origin, unit = self.sample.origin, self.sample.unit
        noise_sds = unit * noise_sd * compute_relative_sd(sides, self.fit.log_ratio)
        shape = self.midpoints[0, nodes], self.spreads[0, nodes]
        return np.vstack([*shape, origin + unit * plateaus, noise_sds])

    def _compute_interval(self, values: Array, confidence: float) -> Array:
        """Interpolate weighted quantiles, with each node's weight centred on it."""
        runs, order = np.arange(len(values))[:, None], values.argsort(axis=1)
        weights = self.weights[runs, order]
        cumulative = weights.cumsum(axis=1) - weights / 2
        probabilities = np.array([0.5, (1 - confidence) / 2, (1 + confidence) / 2])
        ranks = (cumulative[:, None, 1:-1] < probabilities[:, None]).sum(axis=2)
        start, end = cumulative[runs, ranks], cumulative[runs, ranks + 1]
        low, high = values[runs, order[runs, ranks]], values[runs, order[runs, ranks + 1]]
        fractions = ((probabilities - start) / (end - start + 1e-300)).clip(0, 1)
        interval: Array = (low + (high - low) * fractions).T
        return interval


def group_rows(rows: Rows, fit: HillFit, group_count: int) -> Rows:
    """Merge rows of similar position and fitted fraction. Controls form the first group.

    A group's value is the curve at its mean position plus its mean error, so it is not biased by
    the curvature within the group.
    """
    run_count, is_control = len(rows.counts), rows.positions <= CONTROL_POSITION
    fractions = fit.compute_fractions(rows.positions)
    keys = (fractions + (rows.positions / NORMALIZED_SPAN).clip(0, 1)) / 2
    labels = np.where(is_control, 0, 1 + np.rint(keys * (group_count - 2)).astype(np.intp))
    cells = labels + np.arange(run_count)[:, None] * group_count

    def sum_by_group(values: Array) -> Array:
        sums = np.bincount(cells.ravel(), values.ravel(), run_count * group_count)
        return sums.astype(float, copy=False).reshape(run_count, -1)

    counts, errors = sum_by_group(rows.counts), rows.values - fit.predict(fractions)
    positions, mean_errors = (
        sum_by_group(rows.counts * values) / counts.clip(1e-300)
        for values in (rows.positions, errors)
    )
    positions[:, 0] = np.where(counts[:, 0] > 0, CONTROL_POSITION, 0)
    scatter = sum_by_group(rows.scatter + rows.counts * (errors - mean_errors.take(cells)) ** 2)
    means = fit.predict(fit.compute_fractions(positions))
    return Rows(positions, means + mean_errors, counts, scatter)


def _place_nodes(fit: HillFit) -> tuple[Array, Array, Array]:
    """Return the midpoints and log spreads of the nodes, and the log density of their proposal."""
    first, second, log_density = _build_lattice()
    midpoint_variance, covariance, spread_variance = fit.covariance.T[..., None]
    spread_sd = np.sqrt(spread_variance)
    shared_sd = covariance / spread_sd
    own_sd = np.sqrt((midpoint_variance - shared_sd**2).clip(0))
    midpoints = fit.shape[:, :1] + own_sd * first + shared_sd * second
    return midpoints, (fit.shape[:, 1:] + spread_sd * second).clip(*LOG_SPREAD_RANGE), log_density


@cache
def _build_lattice() -> tuple[Array, Array, Array]:
    """Return a Fibonacci spiral whose radii are the quantiles of the proposal, and its density."""
    indexes = np.arange(NODE_COUNT)
    kernel = (1 - (indexes + 0.5) / NODE_COUNT) ** (-2 / PROPOSAL_DF)
    radii = PROPOSAL_SCALE * np.sqrt(PROPOSAL_DF * (kernel - 1))
    angles = indexes * np.pi * (3 - np.sqrt(5))
    return radii * np.cos(angles), radii * np.sin(angles), -(PROPOSAL_DF / 2 + 1) * np.log(kernel)


def _fit_lines(rows: Rows, midpoints: Array, spreads: Array) -> tuple[Line, Array]:
    """Return each node's regression and its error sum of squares. `rows.counts` are weights."""
    weights = rows.counts
    total_weight = weights.sum(axis=1, keepdims=True)
    mean_value = np.vecdot(weights, rows.values, keepdims=True) / total_weight
    deviations = rows.values - mean_value
    factors = np.stack([weights, weights * deviations], axis=1)
    # −z of every row and node is one matrix product.
    row_terms = np.stack([rows.positions, np.ones_like(weights)], axis=2)
    node_terms = np.stack([-1 / spreads, midpoints / spreads], axis=1)
    sums = np.empty((len(weights), 3, NODE_COUNT))
    for start in range(0, len(weights), BLOCK_SIZE):
        block = slice(start, start + BLOCK_SIZE)
        fractions = row_terms[block] @ node_terms[block]
        np.exp(fractions.clip(-MAX_Z, MAX_Z, out=fractions), out=fractions)
        fractions += 1
        np.reciprocal(fractions, out=fractions)
        sums[block, :2] = factors[block] @ fractions
        sums[block, 2:] = factors[block, :1] @ np.square(fractions, out=fractions)
    fraction_sums, products, square_sums = sums.swapaxes(0, 1)
    mean_fraction = fraction_sums / total_weight
    sum_of_squares = (square_sums - fraction_sums * mean_fraction).clip(0) + 1e-10 * total_weight
    line = Line(total_weight, mean_value, mean_fraction, sum_of_squares, products / sum_of_squares)
    total_sum = np.vecdot(factors[:, 1], deviations, keepdims=True)
    return line, total_sum - line.amplitude * products
