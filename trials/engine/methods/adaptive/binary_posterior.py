"""The adaptive algorithm for a whole binary curve, and for a root between stated plateaus.

Each level is the one whose outcome is most informative under the posterior: about the curve, by
mutual information, or about the root, by the variance that the outcome explains.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from trials.engine.estimators.binary_curve import estimates, report
from trials.engine.estimators.binary_curve.lattice import Lattice, compute_quantiles
from trials.engine.estimators.binary_curve.tracker import CurveTracker, normalize_weights
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.methods.adaptive.batch import KNOTS, spread_batch
from trials.engine.methods.base import StepDiagnostics
from trials.engine.response_models.posterior import find_first_maximum
from trials.engine.types import Array, Estimate, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# Candidate levels, in a frame's units. The distant ones recover from a run of lucky guesses.
_DISTANCES = np.array([0.1, 0.2, 0.35, 0.5, 0.7, 0.95, 1.25, 1.7, 2.4, 3.4, 4.8, 7.0])
CANDIDATE_OFFSETS = np.concatenate([-_DISTANCES[::-1], [0], _DISTANCES])[:, None]
# A curve's levels are this much nearer its midpoint than the most informative ones, which reduces
# the midpoint's error by about as much as it raises the spread's.
CONTRACTION = 0.9
D_OPTIMAL_Z = 1.138  # the most informative pair of levels on a known probit curve
BATCH_TAIL_PROBABILITY = 0.02  # left out at each end
OUT_OF_BOUNDS_WEIGHT = 0.15  # All such levels become a bound, where a few observations suffice.

RULE_SUMMARY = (
    "Each outcome updates the probability of every plausible curve. The next level is the one "
    "whose outcome is expected to be most informative."
)

init, update = estimates.create_tracker, estimates.update_tracker
estimate_quantile, estimate_shape = report.estimate_quantile, report.estimate_shape


def get_citation(design: Design) -> str:
    quantity = "the midpoint and spread" if design.objective == "curve" else "the target level"
    return (
        "a Bayesian adaptive design that maximizes the expected information about "
        f"{quantity} of a probit curve"
    )


def propose(state: CurveTracker, context: StepContext) -> Array:
    design, lattice = context.design, estimates.get_current_lattice(context)
    compute_scores = _compute_information if design.seeks_curve else _compute_explained_variance
    scores = compute_scores(lattice, state.run_weights)
    candidates = state.center + state.unit * CANDIDATE_OFFSETS
    runs = np.arange(context.run_count)
    # Score the level that each candidate would become, and prefer the least changed of equals.
    advised = context.round_position(candidates)
    if np.count_nonzero(changes := abs(advised - candidates) / state.unit):
        scores = _interpolate_scores(scores, (advised - state.center) / state.unit)
        is_best = scores == scores[find_first_maximum(scores), runs]
        best_indexes = np.where(is_best, changes, np.inf).argmin(axis=0)
    else:
        best_indexes = find_first_maximum(scores)
    positions: Array = candidates[best_indexes, runs]
    return positions


def propose_batch(
    state: CurveTracker, context: StepContext, count: int, pending: PendingSubjects
) -> Array:
    """Spread the batch over the posterior of the levels that would be best on a known curve."""
    design, lattice = context.design, estimates.get_current_lattice(context)
    weights, offsets = state.run_weights / lattice.curves.spread, lattice.locations
    if design.seeks_curve:
        distances = CONTRACTION * D_OPTIMAL_Z * lattice.curves.spread
        weights = np.tile(state.run_weights, 2)
        offsets = np.concatenate([offsets - distances, offsets + distances])
    positions = state.center[:, None] + state.unit[:, None] * offsets
    weights[positions != positions.clip(*design.position_bounds)] *= OUT_OF_BOUNDS_WEIGHT
    probabilities = BATCH_TAIL_PROBABILITY + (1 - 2 * BATCH_TAIL_PROBABILITY) * KNOTS
    quantiles = compute_quantiles(normalize_weights(weights), offsets, probabilities.tolist())
    return spread_batch(state.center + state.unit * quantiles, context, count, pending)


def estimate(state: CurveTracker, context: StepContext) -> Estimate:
    fraction = estimates.get_prior(context.design).location_fraction
    return Estimate(*estimates.estimate_position(state, context, fraction))


def explain(state: CurveTracker, context: StepContext) -> StepDiagnostics:
    return {}


def compute_flags(state: CurveTracker, context: StepContext) -> dict[str, Mask]:
    return report.compute_flags(state, context) if context.design.seeks_curve else {}


def _compute_information(lattice: Lattice, weights: Array) -> Array:
    """Return candidates × runs: the mutual information between the outcome and the curve."""
    rates, entropies = np.split(_build_entropy_table(lattice) @ weights.T, 2)
    information: Array = _compute_entropy(rates) - entropies
    return information


def _compute_explained_variance(lattice: Lattice, weights: Array) -> Array:
    """Return candidates × runs: Cov(root, Y)² / Var(Y), with the weights divided by the spread."""
    sums = _build_covariance_table(lattice) @ weights.T
    (total, *rates), (root_sum, *products) = np.split(sums, 2)
    rate = np.array(rates) / total
    covariance = (np.array(products) - rate * root_sum) / total
    explained_variance: Array = covariance**2 / (rate * (1 - rate))
    return explained_variance


@lru_cache(maxsize=16)
def _build_entropy_table(lattice: Lattice) -> Array:
    rates = lattice.curves.compute_mean(CANDIDATE_OFFSETS / CONTRACTION)
    return np.vstack([rates, _compute_entropy(rates)])


@lru_cache(maxsize=16)
def _build_covariance_table(lattice: Lattice) -> Array:
    rates = lattice.curves.compute_mean(CANDIDATE_OFFSETS)
    rows = np.vstack([np.ones_like(lattice.locations), rates]) / lattice.curves.spread
    return np.vstack([rows, rows * lattice.locations])


def _compute_entropy(rates: Array) -> Array:
    entropy: Array = -rates * np.log(rates) - (1 - rates) * np.log(1 - rates)
    return entropy


def _interpolate_scores(scores: Array, offsets: Array) -> Array:
    """Return the candidates' `scores` at other offsets, which are clamped to theirs."""
    rows = np.interp(offsets, CANDIDATE_OFFSETS[:, 0], np.arange(len(scores)))
    left = np.minimum(rows.astype(np.intp), len(scores) - 2)
    low, high = (np.take_along_axis(scores, index, 0) for index in (left, left + 1))
    return low + (high - low) * (rows - left)
