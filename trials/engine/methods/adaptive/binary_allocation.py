"""The allocation of a batch of binary observations: the central part of the root's posterior."""

from itertools import batched

import numpy as np

from trials.engine.design.scale import NORMALIZED_SPAN
from trials.engine.history.context import StepContext
from trials.engine.history.level_counts import LevelCounts
from trials.engine.methods.adaptive.batch import KNOTS
from trials.engine.response_models.posterior import (
    Posterior,
    compute_posterior,
    compute_tabulated_posterior,
)
from trials.engine.response_models.prior import CurvePrior, GridShape, Plateaus
from trials.engine.types import Array

TAIL_PROBABILITY = 0.03  # left out at each end
ROOT_MARGIN = 0.3  # The prior reaches past each bound, so that a batch can gather there.
MEDIAN_SPREAD, LOG_SPREAD_SD, SPREAD_RANGE = 0.35, 1.2, (0.002, 8.0)
LAPSE_RATE = 0.02
TABLE_SHAPE = GridShape(spread_count=10, location_count=192)
REFINED_SHAPE = GridShape(spread_count=10, location_count=32)
MIN_EFFECTIVE_NODE_COUNT = 6
BLOCK_RUN_COUNT = 64  # so that the weights stay in the cache


def compute_allocation(context: StepContext) -> Array:
    target = context.design.target_rate
    prior = CurvePrior(
        location_fraction=target,
        location_range=(-ROOT_MARGIN, NORMALIZED_SPAN + ROOT_MARGIN),
        median_spread=MEDIAN_SPREAD,
        log_spread_sd=LOG_SPREAD_SD,
        spread_range=SPREAD_RANGE,
        plateaus=(Plateaus(LAPSE_RATE * target, LAPSE_RATE * (1 - target)),),
    )
    counts = np.array(context.outcomes)
    blocks = batched(range(context.run_count), BLOCK_RUN_COUNT, strict=False)
    return np.hstack([_compute_quantiles(prior, counts[..., runs]) for runs in blocks])


def _compute_quantiles(prior: CurvePrior, counts: Array) -> Array:
    """`counts` has the fields of `LevelCounts` on its first axis.

    The runs are refined here, so that the others share one sorted grid.
    """
    table = compute_tabulated_posterior(
        prior, LevelCounts(*counts), TABLE_SHAPE, min_effective_node_count=0
    )
    quantiles = _interpolate_quantiles(prior, table)
    is_unresolved = table.compute_mean(table.weights) * MIN_EFFECTIVE_NODE_COUNT > 1
    for run in np.flatnonzero(is_unresolved):
        refined = compute_posterior(prior, LevelCounts(*counts[..., [run]]), REFINED_SHAPE)
        quantiles[:, [run]] = _interpolate_quantiles(prior, refined)
    return quantiles


def _interpolate_quantiles(prior: CurvePrior, posterior: Posterior) -> Array:
    """The runs of `posterior` must share their curves."""
    roots = posterior.curves.find_root(prior.location_fraction).ravel()
    order = roots.argsort(kind="stable")
    roots, weights = roots[order], posterior.weights.T[:, order]
    probabilities = TAIL_PROBABILITY + (1 - 2 * TAIL_PROBABILITY) * KNOTS
    cumulative = weights.cumsum(axis=1) - weights / 2
    return np.transpose([np.interp(probabilities, row, roots) for row in cumulative])
