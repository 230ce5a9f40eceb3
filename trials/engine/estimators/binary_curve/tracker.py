"""The posterior of `response_models.posterior`, updated in constant time for each observation.

An observation multiplies the weights of a run's nodes. When the weight has concentrated on too few
of them, the frame is moved to the posterior, and the weights are recomputed from all the outcomes.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from trials.engine.estimators.binary_curve.lattice import (
    Lattice,
    compute_quantiles,
    get_lattice,
    sum_table_rows,
)
from trials.engine.history.outcome_log import OutcomeLog
from trials.engine.response_models.prior import CurvePrior
from trials.engine.types import Array, Indexes

# A run is reframed when its effective number of nodes falls below the first fraction of all nodes,
# and also below the second fraction of the number that its last frame gave.
MIN_EFFECTIVE_FRACTION, MIN_RETAINED_FRACTION = 0.085, 0.6
MAX_REFRAMING_PASSES = 8
FIRST_SCHEDULED_COUNT = 8  # From here, every run is also reframed when its count doubles.
# The nodes far from the center are sparse, so a new center is uncertain by this part of its move.
MOVE_UNCERTAINTY = 0.25
MIN_LOG_WEIGHT = -80.0  # avoids subnormal numbers, on which arithmetic is slow
QUARTILES = (0.25, 0.5, 0.75)
NORMAL_INTERQUARTILE_RANGE = 1.349


class CurveTracker(NamedTuple):
    center: Array
    unit: Array
    weights: Array  # nodes × runs, in Fortran order; each run's sum to 1
    min_node_count: Array

    @classmethod
    def create_prior(cls, prior: CurvePrior, size: int) -> Self:
        low, high = prior.location_range
        center, unit = np.full(size, (low + high) / 2), np.full(size, (high - low) / 8)
        log_masses = compute_log_prior(prior, get_lattice(prior, 0), center[:1], unit[:1])
        weights = _to_weights(log_masses).repeat(size, axis=0)
        return cls(center, unit, weights.T, _compute_min_node_count(weights))

    @property
    def run_weights(self) -> Array:
        """Runs × nodes. The order in memory is fixed, since it determines that of summation."""
        return np.ascontiguousarray(self.weights.T)

    def add_observation(
        self, prior: CurvePrior, log: OutcomeLog, count: int, position: Array, residual: Array
    ) -> Self:
        """`log` and `count` include the observation."""
        offsets = ((position - self.center) / self.unit)[:, None]
        table = get_lattice(prior, count - 1).probabilities
        weights = sum_table_rows(table, offsets, residual[:, None] > 0, np.ones_like(offsets))
        weights *= self.run_weights
        normalize_weights(weights)
        if count % FIRST_SCHEDULED_COUNT == 0:
            np.maximum(weights, math.exp(2 * MIN_LOG_WEIGHT), out=weights)
        is_scheduled = count >= FIRST_SCHEDULED_COUNT and count.bit_count() == 1
        runs = np.flatnonzero(is_scheduled | (count_nodes(weights) < self.min_node_count))
        if not runs.size:
            return self._replace(weights=weights.T)
        tracker = type(self)(
            self.center.copy(), self.unit.copy(), weights.T, self.min_node_count.copy()
        )
        tracker._reframe(prior, log.get_rows(count), count, runs)
        return tracker

    def _reframe(self, prior: CurvePrior, log: OutcomeLog, count: int, runs: Indexes) -> None:
        """Move the frames of `runs`, in place, until each resolves its posterior or stays."""
        lattice, new_lattice = get_lattice(prior, count - 1), get_lattice(prior, count)
        weights = self.weights.T[runs]
        for _ in range(MAX_REFRAMING_PASSES):
            shift, factor = _fit_frame(lattice, weights)
            center, unit = self.center[runs] + self.unit[runs] * shift, self.unit[runs] * factor
            lattice = new_lattice
            log_masses = compute_log_likelihood(lattice.log_probabilities, log, runs, center, unit)
            log_masses += compute_log_prior(prior, lattice, center, unit)
            weights = _to_weights(log_masses)
            self.center[runs], self.unit[runs], self.weights.T[runs] = center, unit, weights
            self.min_node_count[runs] = _compute_min_node_count(weights)
            has_moved = np.hypot(shift, np.log(factor)) > 1 / math.sqrt(count)
            min_count = MIN_EFFECTIVE_FRACTION * weights.shape[1]
            is_unresolved = has_moved & (count_nodes(weights) < min_count)
            runs, weights = runs[is_unresolved], weights[is_unresolved]
            if not runs.size:
                return


def normalize_weights(weights: Array) -> Array:
    """Normalize runs × nodes weights, in place."""
    weights *= 1 / np.einsum("rn->r", weights)[:, None]
    return weights


def count_nodes(weights: Array) -> Array:
    """Return the effective number of nodes of runs × nodes weights."""
    counts: Array = 1 / np.einsum("rn,rn->r", weights, weights)
    return counts


def _compute_min_node_count(weights: Array) -> Array:
    counts: Array = np.minimum(
        MIN_EFFECTIVE_FRACTION * weights.shape[1], MIN_RETAINED_FRACTION * count_nodes(weights)
    )
    return counts


def _fit_frame(lattice: Lattice, weights: Array) -> tuple[Array, Array]:
    """Return the center and unit of each run's new frame, in the coordinates of its current one."""
    lower, center, upper = compute_quantiles(weights, lattice.locations, QUARTILES)
    spread = np.exp(np.einsum("rn,n->r", weights, lattice.log_spreads))
    location_sd = np.hypot((upper - lower) / NORMAL_INTERQUARTILE_RANGE, MOVE_UNCERTAINTY * center)
    return center, np.hypot(spread, location_sd)


def compute_log_likelihood(
    table: Array, log: OutcomeLog, runs: Indexes | slice, center: Array, unit: Array
) -> Array:
    """Return runs × columns, for a table with the rows of `Lattice.log_probabilities`."""
    positions, counts, response_counts = (array[:, runs].T for array in log)
    offsets = np.tile((positions - center[:, None]) / unit[:, None], 2)
    is_response = np.arange(offsets.shape[1]) >= positions.shape[1]
    frequencies = np.hstack([counts - response_counts, response_counts], dtype=np.float64)
    return sum_table_rows(table, offsets, is_response, frequencies)


def compute_log_prior(prior: CurvePrior, lattice: Lattice, center: Array, unit: Array) -> Array:
    """Return runs × nodes log masses."""
    log_unit = np.log(unit)[:, None]
    log_masses = lattice.log_spreads + (log_unit - math.log(prior.median_spread))
    log_masses *= log_masses
    log_masses *= -0.5 / prior.log_spread_sd**2
    log_masses += lattice.log_areas
    low, high = ((bound - center[:, None]) / unit[:, None] for bound in prior.location_range)
    is_outside = (lattice.locations < low) | (lattice.locations > high)
    low, high = (math.log(bound) - log_unit for bound in prior.spread_range)
    is_outside |= (lattice.log_spreads < low) | (lattice.log_spreads > high)
    np.copyto(log_masses, -np.inf, where=is_outside)
    return log_masses


def _to_weights(log_masses: Array) -> Array:
    """This overwrites `log_masses`."""
    log_masses -= log_masses.max(axis=1, keepdims=True)
    np.maximum(log_masses, MIN_LOG_WEIGHT, out=log_masses)
    return normalize_weights(np.exp(log_masses, out=log_masses))
