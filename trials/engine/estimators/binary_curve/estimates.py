"""Estimates and intervals of a binary curve's quantiles and spread, in positions."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from trials.engine.design.compiled import CompiledDesign
from trials.engine.estimators.binary_curve.lattice import Lattice, compute_quantiles, get_lattice
from trials.engine.estimators.binary_curve.tracker import (
    CurveTracker,
    count_nodes,
    normalize_weights,
)
from trials.engine.estimators.optional_stopping import get_widening_factor
from trials.engine.history.context import StepContext
from trials.engine.history.summary import require_summary
from trials.engine.methods.base import BatchObservation, MethodCost
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.posterior import Posterior, compute_posterior
from trials.engine.response_models.prior import CurvePrior, GridShape, Plateaus
from trials.engine.types import Array

CURVE_TRACKER_COST = MethodCost(nanoseconds=8000, batch_size=512)

# The bounds are at positions 0 and 10. benchmarks/curves.py measures these priors' results.
CURVE_PRIOR = CurvePrior(location_range=(-4, 14), log_spread_sd=1.05, spread_range=(1e-4, 20))
# Intervals use a flatter prior, so that they cover a spread far from the median too.
# Levels near a root say little about the spread, so its interval also assumes a shallower curve.
INTERVAL_LOG_SPREAD_SD, ROOT_INTERVAL_MEDIAN_SPREAD = 2.0, 1.2
# A very shallow curve would explain guessing, and so keep the levels far below the root.
ROOT_PRIOR = CurvePrior(
    location_range=(-0.5, 10.5), median_spread=0.35, log_spread_sd=1.3, spread_range=(1e-4, 5)
)
MIN_TAIL = 1e-9  # above the rounding error of cumulative weights
MAX_LOG_FACTOR = 20.0  # keeps the nodes outside the prior negligible
MIN_PLATEAU_GAP = 1e-5  # from 0 and 1, so that no outcome is impossible
# A run with fewer effective nodes is integrated by `compute_posterior` instead.
MIN_TRACKED_NODE_COUNT = 12.0
EXACT_GRID_SHAPE = GridShape(spread_count=24, location_count=20)
# The 3-point Gauss–Hermite rule, over the quantiles of the controls' rate.
CONTROL_RATE_PROBABILITIES, CONTROL_RATE_WEIGHTS = ndtr([-(3**0.5), 0, 3**0.5]), (1, 4, 1)
MAX_CONTROL_RATE_FRACTION = 0.95  # of the upper plateau


@lru_cache(maxsize=256)
def get_prior(design: CompiledDesign) -> CurvePrior:
    """The location is the root with the objective root, and otherwise the midpoint."""
    bottom, top = design.assumed_rate_bounds
    plateaus = Plateaus(max(bottom, MIN_PLATEAU_GAP), max(1 - top, MIN_PLATEAU_GAP))
    if design.seeks_curve:
        return replace(CURVE_PRIOR, plateaus=(plateaus,))
    fraction = (design.target_rate - bottom) / (top - bottom)
    return replace(ROOT_PRIOR, location_fraction=fraction, plateaus=(plateaus,))


def get_current_lattice(context: StepContext) -> Lattice:
    return get_lattice(get_prior(context.design), context.observation_count)


def create_tracker(design: CompiledDesign, size: int) -> CurveTracker:
    return CurveTracker.create_prior(get_prior(design), size)


def update_tracker(
    tracker: CurveTracker, context: StepContext, observation: BatchObservation
) -> CurveTracker:
    prior, count = get_prior(context.design), context.observation_count
    log = require_summary(context.history.outcomes)
    return tracker.add_observation(prior, log, count, observation.position, observation.residual)


def estimate_position(tracker: CurveTracker, context: StepContext, fraction: float) -> Array:
    """Return the (value, lower, upper) rows of the position at `fraction` of the curve."""

    def find_positions(curves: ResponseModel) -> Array:
        return curves.midpoint + curves.spread * curves.link.quantile(fraction)

    return _estimate_length(tracker, context, find_positions, tracker.center)


def estimate_spread(tracker: CurveTracker, context: StepContext) -> Array:
    return _estimate_length(tracker, context, lambda curves: cast(Array, curves.spread), 0.0)


def _estimate_length(
    tracker: CurveTracker,
    context: StepContext,
    get_values: Callable[[ResponseModel], Array],
    origin: Array | float,
) -> Array:
    """`get_values` gives, for curves in a frame, a distance from `origin` in that frame's unit."""
    design, curves = context.design, get_current_lattice(context).curves
    spreads, unit = np.asarray(curves.spread), tracker.unit
    rows = origin + unit * _summarize(
        design, tracker.run_weights, spreads, unit, get_values(curves)
    )
    for run, (curves, weights) in _get_exact_posteriors(tracker, context).items():
        spreads, values = np.ravel(curves.spread), get_values(curves).ravel()
        rows[:, [run]] = _summarize(design, weights.T, spreads, np.ones(1), values)
    return rows


def _summarize(
    design: CompiledDesign, weights: Array, spreads: Array, unit: Array, values: Array
) -> Array:
    """Return the rows (value, lower, upper). `weights` are runs × nodes; `spreads` are in `unit`.

    An error matters more on a steeper curve, so the value's weights are divided by the spread.
    """
    if design.seeks_curve:  # A mean is linear, so each level is the midpoint + z × the spread.
        total, value = (np.einsum("rn,n->r", weights, row / spreads) for row in (1, values))
        value /= total
    else:  # Lucky guesses leave a distant mode, which a median ignores.
        [value] = compute_quantiles(normalize_weights(weights / spreads), values, [0.5])
    weights = _apply_interval_prior(design, weights, np.log(spreads), np.log(unit))
    z = ndtri((1 + design.confidence) / 2) * get_widening_factor(design)
    tail = max(float(ndtr(-z)), MIN_TAIL)
    lower, upper = compute_quantiles(weights, values, [tail, 1 - tail])
    return np.array([value, np.minimum(lower, value), np.maximum(upper, value)])


def _apply_interval_prior(
    design: CompiledDesign, weights: Array, log_spreads: Array, log_unit: Array
) -> Array:
    """The log ratio of two normal priors is a parabola in the log spread."""
    prior = get_prior(design)
    median = prior.median_spread if design.seeks_curve else ROOT_INTERVAL_MEDIAN_SPREAD
    old, new = prior.log_spread_sd**-2, INTERVAL_LOG_SPREAD_SD**-2
    vertex = (old * np.log(prior.median_spread) - new * np.log(median)) / (old - new)
    scale = np.sqrt((old - new) / 2)
    factors = np.add.outer(scale * (log_unit - vertex), scale * log_spreads)
    factors *= factors
    np.exp(np.minimum(factors, MAX_LOG_FACTOR, out=factors), out=factors)
    factors *= weights
    return normalize_weights(factors)


def _get_exact_posteriors(tracker: CurveTracker, context: StepContext) -> dict[int, Posterior]:
    """Return the posterior of each run that the tracker does not resolve or does not model."""
    if "exact_posteriors" not in context.cache:
        design, posteriors = context.design, {}
        log = context.outcomes
        control_rates = get_control_rates(context)
        is_unresolved = count_nodes(tracker.run_weights) < MIN_TRACKED_NODE_COUNT
        for run in np.flatnonzero(is_unresolved | (control_rates > 0)).tolist():
            prior = get_prior(design)
            if control_rates[run]:
                prior = _add_natural_rate(prior, control_rates[run], context.control_count)
            counts = log.compute_level_counts(run)
            posteriors[run] = compute_posterior(prior, counts, EXACT_GRID_SHAPE)
        context.cache["exact_posteriors"] = posteriors
    return cast(dict[int, Posterior], context.cache["exact_posteriors"])


def get_control_rates(context: StepContext) -> Array:
    """Return the controls' rate of the increasing response; 0 if its floor is stated."""
    design, count = context.design, context.control_count
    if not count or not design.seeks_curve or design.rate_bounds[0]:
        return np.zeros(context.run_count)
    rates = np.rint(context.history.controls.mean * count) / count
    return design.objective.mirror_rate(rates)


def _add_natural_rate(prior: CurvePrior, rate: float, count: int) -> CurvePrior:
    """Replace the floor by the posterior of the controls' rate under Jeffreys' prior."""
    rates = betaincinv(rate * count + 0.5, (1 - rate) * count + 0.5, CONTROL_RATE_PROBABILITIES)
    lapse_rate = prior.plateaus[0].lapse_rate
    floors = rates.clip(max=MAX_CONTROL_RATE_FRACTION * (1 - lapse_rate)).tolist()
    pairs = zip(floors, CONTROL_RATE_WEIGHTS, strict=True)
    return replace(
        prior, plateaus=tuple(Plateaus(floor, lapse_rate, weight) for floor, weight in pairs)
    )
