"""The evidence in binary outcomes that the level has an effect, and that the target is reached.

Both are Bayes factors, so they hold whichever method chose the levels. Positions are measured from
each run's estimate and rounded to nodes that are dense near it. One small table of curves therefore
resolves every spread in every run, and the likelihoods of a batch are one matrix product.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from trials.engine.design.scale import NORMALIZED_SPAN
from trials.engine.history.context import StepContext
from trials.engine.history.outcome_log import OutcomeLog
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.prior import CurvePrior
from trials.engine.types import Array

# Lengths are in tenths of the range. If the levels given span much less than the range, the start
# level was informative, and the range is taken to be this multiple of their span.
MAX_RANGE_TO_SPAN_RATIO = 4
NODE_SCALE, NODE_SPACING, MAX_NODE_INDEX = 0.002, 0.35, 26
NODES = NODE_SCALE * np.sinh(NODE_SPACING * np.arange(-MAX_NODE_INDEX, MAX_NODE_INDEX + 1))
LAPSE_RATE = 0.01  # the fraction of responses that are independent of the level

# Curves that reach the target, with their roots in spreads from the estimate.
SPREADS = np.geomspace(0.004, 4, 11)
ROOT_OFFSETS = np.array([-1.4, -0.79, -0.4, -0.16, 0, 0.16, 0.4, 0.79, 1.4])
_SQUARED_ROOTS = np.square(np.outer(SPREADS, ROOT_OFFSETS), dtype=np.float32).ravel()
# Curves with a plateau short of the target. The shortfall is in 2·arcsin(√rate), on which scale one
# observation has a standard deviation of 1: 0.2 is a rate of 0.4 for 0.5, or of 0.83 for 0.9.
PLATEAU_SHORTFALLS = np.array([0.17, 0.32, 0.52, 0.9])
PLATEAU_SPREADS = np.array([0.12, 0.7])
MIDPOINT_DISTANCES = np.array([0, 0.2, 0.5, 1, 1.7, 2.7, 4, 6])
PLATEAU_PRIOR_DENSITY = 0.1  # per unit of the plateau's rate, relative to reaching the target
# Stated plateaus are prior knowledge that the target is reached, and outcomes between close ones
# are weak evidence. This is added to its log odds for each unit of rate outside them.
STATED_PLATEAU_LOG_ODDS = 4.0
# Rounding to these makes the matrix product exact for every plausible curve, and removes float32's
# rounding errors from the interval, so that results do not depend on the batch or the processor.
LOG_PROBABILITY_RESOLUTION, LOG_ERROR_RESOLUTION = 2.0**-13, 2.0**-5
CHUNK_RUN_COUNT = 512  # keeps the temporary arrays in the CPU cache


class CurveEvidence(NamedTuple):
    # Of the curves that reach the target, against the best-fitting constant rate. Under any
    # constant rate, the ratio ever exceeds k with probability at most 1/k (Ville's inequality).
    effect_log_ratio: Array
    # 2 × runs: that the rate stays above the target at low levels, and below it at high levels.
    unreachable_log_odds: Array
    # The root mean square distance from the estimate to the root, if the target is reached.
    rms_error: Array


class _CurveTable(NamedTuple):
    """3 families: curves that reach the target, with a floor above it, with a ceiling below it."""

    log_probabilities: NDArray[np.float32]  # curves × (non-response, response) and nodes
    log_prior_masses: NDArray[np.float32]  # curves × 1
    family_starts: NDArray[np.intp]  # of the second and third


def compute_curve_evidence(context: StepContext, estimate: Array) -> CurveEvidence:
    """`estimate` is each run's estimated position, or NaN."""
    design, count = context.design, context.observation_count
    log = context.outcomes
    table = _build_table(design.target_rate, *design.assumed_rate_bounds)
    low, high = log.positions.min(0), log.positions.max(0)
    center = np.where(np.isnan(estimate), (low + high) / 2, estimate)
    length = (MAX_RANGE_TO_SPAN_RATIO * (high - low)).clip(
        design.position_tolerance, design.max_position - design.min_position
    )
    log_marginals, rms_error = np.empty((3, context.run_count)), length / NORMALIZED_SPAN
    for start in range(0, context.run_count, CHUNK_RUN_COUNT):
        runs = slice(start, start + CHUNK_RUN_COUNT)
        chunk = OutcomeLog._make(array[:, runs] for array in log)
        node_counts = _count_at_nodes(chunk, center[runs], length[runs])
        log_marginals[:, runs], mean_square_error = _integrate_curves(table, node_counts)
        log_error = np.log(mean_square_error, dtype=np.float64) / 2
        rms_error[runs] *= np.exp(np.rint(log_error / LOG_ERROR_RESOLUTION) * LOG_ERROR_RESOLUTION)

    # The table is relative to a constant rate at the target, so the constant rate is too.
    rate, target = log.response_counts.sum(0, np.float64) / count, design.target_rate
    constant = count * (xlogy(rate, rate / target) + xlogy(1 - rate, (1 - rate) / (1 - target)))
    bottom, top = design.assumed_rate_bounds
    reaching = log_marginals[0] + STATED_PLATEAU_LOG_ODDS * (1 - (top - bottom))
    return CurveEvidence(reaching - constant, log_marginals[1:] - reaching, rms_error)


def _count_at_nodes(log: OutcomeLog, center: Array, length: Array) -> NDArray[np.float32]:
    """Return the non-responses at each node and then the responses, with a column for each run."""
    run_count = center.size
    offsets = (log.positions - center) * (NORMALIZED_SPAN / NODE_SCALE / length)
    nodes = np.arcsinh(offsets.clip(*NODES[[0, -1]] / NODE_SCALE).astype(np.float32))
    indexes = np.rint(nodes / NODE_SPACING + MAX_NODE_INDEX).astype(np.intp)
    indexes = (indexes * run_count + np.arange(run_count)).ravel()
    node_counts = np.zeros((2, NODES.size * run_count), np.float32)
    np.add.at(node_counts[0], indexes, (log.counts - log.response_counts).ravel())
    np.add.at(node_counts[1], indexes, log.response_counts.ravel())
    return node_counts.reshape(-1, run_count)


def _integrate_curves(table: _CurveTable, node_counts: NDArray[np.float32]) -> tuple[Array, Array]:
    """Return each family's log marginal likelihood, and the first's mean squared root."""
    log_masses = table.log_probabilities @ node_counts
    log_masses += table.log_prior_masses
    families, maxima = np.split(log_masses, table.family_starts), []
    for family in families:
        maxima.append(family.max(0))
        family -= maxima[-1]
    # Clamping avoids subnormal numbers, on which arithmetic is slow.
    np.exp(np.maximum(log_masses, -50, out=log_masses), out=log_masses)
    totals = np.array([family.sum(0) for family in families], np.float64)
    return maxima + np.log(totals), _SQUARED_ROOTS @ families[0] / totals[0]


@lru_cache(maxsize=32)
def _build_table(target: float, bottom: float, top: float) -> _CurveTable:
    """Every curve is scaled to lie between the design's plateaus, `bottom` and `top`."""
    fraction = (target - bottom) / (top - bottom)
    floor_rates, floor_masses = _build_ceiling_curves(1 - fraction)
    families = [
        _build_reaching_curves(fraction),
        (1 - floor_rates[:, ::-1], floor_masses),
        _build_ceiling_curves(fraction),
    ]
    rates, masses = map(np.concatenate, zip(*families, strict=True))
    rates = LAPSE_RATE * target + (1 - LAPSE_RATE) * (bottom + (top - bottom) * rates)
    # Relative to the target, the many observations near the root add terms near 0, which float32
    # sums accurately.
    log_probabilities = np.log(np.hstack([(1 - rates) / (1 - target), rates / target]))
    log_probabilities = np.rint(log_probabilities / LOG_PROBABILITY_RESOLUTION)
    return _CurveTable(
        (log_probabilities * LOG_PROBABILITY_RESOLUTION).astype(np.float32),
        np.log(masses[:, None], dtype=np.float32),
        np.cumsum([len(family_masses) for _, family_masses in families[:-1]]),
    )


def _build_reaching_curves(target: float) -> tuple[Array, Array]:
    """Return the rates, as curves × nodes, and the prior masses. The root's prior is uniform."""
    prior, spreads = CurvePrior(), SPREADS[:, None]
    weights = np.exp(-0.5 * (np.log(spreads / prior.median_spread) / prior.log_spread_sd) ** 2)
    masses = weights / weights.sum() * spreads * np.gradient(ROOT_OFFSETS) / NORMALIZED_SPAN
    midpoints = spreads * (ROOT_OFFSETS - PROBIT.quantile(target))
    rates = ResponseModel(PROBIT, midpoints[..., None], spreads[..., None]).compute_mean(NODES)
    return rates.reshape(-1, NODES.size), masses.ravel()


def _build_ceiling_curves(target: float) -> tuple[Array, Array]:
    """Return the rates and prior masses of curves whose top is below `target`."""
    angle = 2 * np.arcsin(np.sqrt(target))
    # A target near 0 leaves less room than the largest shortfall.
    shortfalls = PLATEAU_SHORTFALLS * min(1, angle / PLATEAU_SHORTFALLS[-1])
    tops = np.sin((angle - shortfalls) / 2) ** 2
    top, distance, spread = (
        array.reshape(-1, 1)
        for array in np.meshgrid(tops, MIDPOINT_DISTANCES, PLATEAU_SPREADS, indexing="ij")
    )
    areas = np.outer(-np.gradient(tops), np.gradient(MIDPOINT_DISTANCES) / NORMALIZED_SPAN)
    masses = areas.repeat(PLATEAU_SPREADS.size) * (PLATEAU_PRIOR_DENSITY / PLATEAU_SPREADS.size)
    return ResponseModel(PROBIT, -distance, spread, top=top).compute_mean(NODES), masses
