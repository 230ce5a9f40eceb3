"""The adaptive algorithm for binary responses."""

from typing import NamedTuple

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.objectives import RootObjective
from trials.engine.history.block import ObservationBlock
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.methods.adaptive.batch import spread_batch
from trials.engine.methods.adaptive.binary_allocation import compute_allocation
from trials.engine.methods.adaptive.coherent_moves import CoherentMoves
from trials.engine.methods.adaptive.dwell import Dwell
from trials.engine.methods.adaptive.filter_bank import FilterBank
from trials.engine.methods.adaptive.level_spacing import compute_half_gap
from trials.engine.methods.adaptive.link import TargetLink, get_link
from trials.engine.methods.adaptive.mixture import compute_central_interval
from trials.engine.methods.adaptive.refit import (
    RESUME_STREAK,
    Refit,
    count_unchecked_rows,
    find_runs_to_check,
    refit_runs,
    update_advised_streak,
)
from trials.engine.methods.base import BatchObservation, BlockUpdate, StepDiagnostics
from trials.engine.types import Array, Estimate, Mask

# Candidates for the next level, in posterior standard deviations from the posterior mean. They are
# shifted in the direction that coherence allows, and toward the curve's midpoint, where responses
# are more informative. Error.
CANDIDATE_OFFSETS = np.array([[-1.1], [0.0], [1.1]])
COHERENT_SHIFT = 0.23
MIDPOINT_SHIFT = 0.25  # per spread between the root and the midpoint
# After a deviation, a last level beyond this many posterior standard deviations does not restrict
# the direction of the move. It would otherwise keep the trial at the last row of an import.
MAX_COHERENT_DISTANCE = 2.0
LOGISTIC_SLOPE = 1.7  # Φ(z) ≈ expit(1.7z), which is accurate enough to rank candidates.
# Each component's standard deviation is widened, because moment matching underestimates the tails;
# and per spread between the root and the midpoint, where the link is less certain. Coverage.
SD_WIDENING = 1.1
TAIL_SD_WIDENING = 0.08
# A shallow curve can look steep in a short trial, or at the step where `stop_width` is met. The
# interval's prior on the spread is then multiplied by a power of the spread. Coverage.
SHORT_TRIAL_SPREAD_EXPONENT = 1.5  # divided by the number of observations
STOPPING_SPREAD_EXPONENT = 0.22


class BinaryState(NamedTuple):
    bank: FilterBank  # invalid in a run whose streak is below RESUME_STREAK; see `_get_refit`
    advised_streak: Array
    dwell: Dwell
    moves: CoherentMoves


class WeightedPosterior(NamedTuple):
    """The bank, reweighted by the spread's prior and by each component's precision."""

    weight: Array  # components × runs
    offset: Array  # of each component's mean from `mean`
    mean: Array
    sd: Array


def init(design: CompiledDesign, size: int) -> BinaryState:
    streak, moves = np.full(size, np.inf), CoherentMoves.create_empty(size)
    return BinaryState(FilterBank.create_prior(size), streak, Dwell.create_empty(size), moves)


def update(state: BinaryState, context: StepContext, observation: BatchObservation) -> BinaryState:
    bank, streak, dwell, moves = state
    new_streak, moves = streak, moves.add_observation(context)
    if np.count_nonzero(is_checked := find_runs_to_check(streak, moves, context)):
        # Only the checked runs' advice is read, so the others need no refit.
        checked_state = state._replace(advised_streak=np.where(is_checked, streak, np.inf))
        deviation = abs(observation.position - observation.get_advised_position(checked_state))
        new_streak = update_advised_streak(streak, bank, context, is_checked, deviation)
    if np.count_nonzero(new_streak >= RESUME_STREAK):
        link = get_link(context.design.target_rate)
        bank = bank.add_observation(link, observation.position, np.sign(observation.residual))
        if new_streak is not streak:
            bank, has_plateau = refit_runs(bank, context, new_streak == RESUME_STREAK)
            new_streak[has_plateau.any(0)] = 1  # The recursion's curves have no plateau.
    if context.design.level_set is not None:
        dwell = dwell.add_observation(observation)
    return BinaryState(bank, new_streak, dwell, moves)


def plan_block_update(state: BinaryState, context: StepContext) -> BlockUpdate[BinaryState]:
    """Until a level is compared with the advice, the streak does not change."""
    design, streak = context.design, state.advised_streak

    def apply(block: ObservationBlock) -> BinaryState:
        bank, link = state.bank, get_link(design.target_rate)
        if np.count_nonzero(streak >= RESUME_STREAK):
            for position, sign in zip(block.positions, np.sign(block.residuals), strict=True):
                bank = bank.add_observation(link, position, sign)
        dwell = state.dwell if design.level_set is None else state.dwell.add_block(block)
        return BinaryState(bank, streak, dwell, state.moves.add_block(block))

    return BlockUpdate(count_unchecked_rows(streak, context.observation_count), apply)


def resume_advice(state: BinaryState, context: StepContext) -> BinaryState:
    streak = np.full(context.run_count, np.inf)
    return state._replace(bank=_get_refit(state, context).bank, advised_streak=streak)


def propose(state: BinaryState, context: StepContext) -> Array:
    """Return the candidate whose response is most informative about the root."""
    bank = _get_refit(state, context).bank
    link, posterior = get_link(context.design.target_rate), _get_posterior(bank, context)
    if np.count_nonzero(has_deviated := state.advised_streak == 0):
        is_far = abs(context.last_position - posterior.mean) > MAX_COHERENT_DISTANCE * posterior.sd
        # An override must not allow an increase after a response, which may be a toxicity.
        may_decrease = has_deviated & is_far
        may_increase = may_decrease & state.moves.find_imported_runs(context)
        context.release_coherence(may_decrease, may_increase)
    spacing = np.maximum(posterior.sd, compute_half_gap(context.design, posterior.mean))
    residual_sign = np.sign(context.cohort_residual_sum.round(9))  # 0 at exactly the target rate
    shift = COHERENT_SHIFT * residual_sign + MIDPOINT_SHIFT * link.target_z
    candidates = posterior.mean + (CANDIDATE_OFFSETS - shift) * spacing

    rounded = context.round_position(candidates)
    low, middle, high = _compute_information(bank, posterior, link, rounded)
    best_outer = np.where(low > high, candidates[0], candidates[2])
    best = np.where(middle >= np.maximum(low, high), candidates[1], best_outer)
    return state.dwell.force_move(context, best)


def propose_batch(
    state: BinaryState, context: StepContext, count: int, pending: PendingSubjects
) -> Array:
    return spread_batch(compute_allocation(context), context, count, pending)


def estimate(state: BinaryState, context: StepContext) -> Estimate:
    """Return a weighted mean of the components, and the central interval of their mixture."""
    bank, design = _get_refit(state, context).bank, context.design
    # An error matters more on a steeper curve, so steeper components get more weight.
    estimate_weights = _get_posterior(bank, context).weight / np.sqrt(bank.spread)
    value = np.add.reduce(estimate_weights * bank.mean) / np.add.reduce(estimate_weights)

    exponent = max(
        SHORT_TRIAL_SPREAD_EXPONENT / context.observation_count,
        STOPPING_SPREAD_EXPONENT * design.stops_on_width,
    )
    weight = bank.weight * np.exp(exponent * np.log(bank.spread))
    weight /= np.add.reduce(weight)
    widening = SD_WIDENING + TAIL_SD_WIDENING * abs(get_link(design.target_rate).target_z)
    sd = widening * np.sqrt(bank.variance)
    return Estimate(value, *compute_central_interval(bank.mean, sd, weight, design.confidence))


def explain(state: BinaryState, context: StepContext) -> StepDiagnostics:
    """The gain is the posterior mean's move per unit of residual: about 1/(n × slope)."""
    bank = _get_refit(state, context).bank
    gains = bank.variance / np.sqrt(bank.spread**2 + bank.variance)
    return {"gain": LOGISTIC_SLOPE * np.add.reduce(_get_posterior(bank, context).weight * gains)}


def compute_flags(state: BinaryState, context: StepContext) -> dict[str, Mask]:
    has_floor, has_ceiling = _get_refit(state, context).has_plateau
    objective = context.design.objective
    if isinstance(objective, RootObjective) and objective.is_decreasing:
        # The method's response is the complement of the lab's.
        has_floor, has_ceiling = has_ceiling, has_floor
    return {"curve_has_floor": has_floor, "curve_has_ceiling": has_ceiling}


def _get_refit(state: BinaryState, context: StepContext) -> Refit:
    if "refit" not in context.cache:
        runs = state.advised_streak < RESUME_STREAK
        context.cache["refit"] = refit_runs(state.bank, context, runs)
    refit: Refit = context.cache["refit"]
    return refit


def _get_posterior(bank: FilterBank, context: StepContext) -> WeightedPosterior:
    if "posterior" not in context.cache:
        weight = bank.weight * bank.spread_prior_weight
        weight /= np.sqrt(bank.variance)
        weight /= np.add.reduce(weight)
        mean = np.einsum("cr,cr->r", weight, bank.mean)
        offset = bank.mean - mean
        mean_square = offset * offset
        mean_square += bank.variance
        sd = np.sqrt(np.einsum("cr,cr->r", weight, mean_square))
        context.cache["posterior"] = WeightedPosterior(weight, offset, mean, sd)
    posterior: WeightedPosterior = context.cache["posterior"]
    return posterior


def _compute_information(
    bank: FilterBank, posterior: WeightedPosterior, link: TargetLink, candidates: Array
) -> Array:
    """Return Cov(root, Y)² / Var(Y) at each candidate, up to a factor, for a logistic curve.

    Only the ranking is used, so float32 is sufficient, and twice as fast.
    """
    distances = candidates - posterior.mean
    weight, offset, spread, variance, distance = (
        array.astype(np.float32)
        for array in (posterior.weight, posterior.offset, bank.spread, bank.variance, distances)
    )
    slope = LOGISTIC_SLOPE / 2 / np.sqrt(spread * spread + variance)
    centered_cdf = distance[:, None] + (link.target_log_odds / LOGISTIC_SLOPE * spread - offset)
    centered_cdf *= slope
    np.tanh(centered_cdf, out=centered_cdf)  # candidates × components × runs
    probability = link.compute_probability(np.einsum("kcr,cr->kr", centered_cdf, weight))
    between_components = np.einsum("kcr,cr->kr", centered_cdf, weight * offset)
    negative_density = np.square(centered_cdf, out=centered_cdf)
    negative_density -= 1
    within_components = np.einsum("kcr,cr->kr", negative_density, weight * variance * slope)
    response_variance = np.maximum(probability - probability**2, 1e-7)
    information: Array = (between_components + within_components) ** 2 / response_variance
    return information
