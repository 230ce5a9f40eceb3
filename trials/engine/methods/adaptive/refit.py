"""Replaces the filter bank by the exact posterior while levels deviate from the advice.

Moment matching is accurate while each level is near the posterior mean. On other levels it depends
on their order, and 10 fixed spreads are too few for data that determine the slope. So after a
deviation the bank is computed from the counts by level whenever it is read. Once the advice is
followed again, the recursion resumes from that bank.
"""

import math
from typing import NamedTuple

import numpy as np

from trials.engine.history.context import StepContext
from trials.engine.history.level_counts import LevelCounts
from trials.engine.methods.adaptive.coherent_moves import CoherentMoves
from trials.engine.methods.adaptive.filter_bank import MIN_WEIGHT, SPREADS, FilterBank
from trials.engine.methods.adaptive.link import LAPSE_RATE
from trials.engine.response_models.posterior import (
    Posterior,
    compute_posterior,
    compute_tabulated_posterior,
)
from trials.engine.response_models.prior import CurvePrior, GridShape, Plateaus
from trials.engine.types import Array, Mask

MIN_DEVIATION_SD = 0.4  # A level closer than this to the advice, in posterior sds, is just rounded.
ALWAYS_CHECKED_OBSERVATIONS = 4
# The recursion resumes after this many consecutive advised levels. One could be a coincidence.
RESUME_STREAK = 4
MIN_COHERENT_MOVES_TO_CHECK = 8

GRID_SHAPE = GridShape(spread_count=SPREADS.size, location_count=24)
# Whole curves can reveal a floor or a ceiling, which would bias the root of a curve without one.
# A tabulated posterior selects the candidates, since refining all of them is much slower.
PLATEAU_GAPS = (0.1, 0.17, 0.25, 0.33, 0.42, 0.5)  # from 0 to a floor, or from a ceiling to 1
PLATEAU_WEIGHT = 1 / 12 / len(PLATEAU_GAPS)
SCREENING_PRIOR = CurvePrior(
    plateaus=(
        Plateaus(LAPSE_RATE / 2, LAPSE_RATE / 2),
        *(Plateaus(gap, LAPSE_RATE / 2, PLATEAU_WEIGHT) for gap in PLATEAU_GAPS),
        *(Plateaus(LAPSE_RATE / 2, gap, PLATEAU_WEIGHT) for gap in PLATEAU_GAPS),
    )
)
SCREENING_GRID_SHAPE = GridShape(spread_count=8, location_count=28)
MIN_OBSERVATIONS_TO_SCREEN = 40
MIN_CANDIDATE_PROBABILITY = 0.04
MIN_PLATEAU_TO_TARGET_DISTANCE = 0.05
# A plateau is reported if its gap exceeds the minimum with this probability. A smaller gap may
# just be a link with heavier tails.
MIN_REPORTED_GAP, MIN_REPORTED_PROBABILITY = 0.15, 0.97


class Refit(NamedTuple):
    bank: FilterBank
    has_plateau: Mask  # (floor, ceiling) × runs


def find_runs_to_check(streak: Array, moves: CoherentMoves, context: StepContext) -> Mask:
    """Return the runs whose last level is to be compared with the advice.

    In a replay a check costs a proposal, and after a deviation also a refit. So a run is checked
    only when its number of observations is a perfect square, or while it follows the advice after
    a deviation. The advice is coherent, so other moves, such as a batch's, need no check.
    """
    count = context.observation_count
    is_checked = (streak > 0) & (streak < np.inf)
    if count < ALWAYS_CHECKED_OBSERVATIONS or math.isqrt(count) ** 2 == count:
        is_checked |= (streak > 0) | (moves.length >= MIN_COHERENT_MOVES_TO_CHECK)
    return is_checked


def count_unchecked_rows(streak: Array, observation_count: int) -> int:
    """Return the number of next observations for which `find_runs_to_check` finds no run."""
    is_resuming = (streak > 0) & (streak < np.inf)
    if observation_count < ALWAYS_CHECKED_OBSERVATIONS or np.count_nonzero(is_resuming):
        return 0
    return (math.isqrt(observation_count) + 1) ** 2 - 1 - observation_count


def update_advised_streak(
    streak: Array, bank: FilterBank, context: StepContext, is_checked: Mask, deviation: Array
) -> Array:
    """Return each run's number of advised levels since its last deviation; inf if it has none."""
    has_deviated = is_checked & (deviation > 0)
    if np.count_nonzero(has_deviated):
        bank = refit_runs(bank, context, has_deviated & (streak < RESUME_STREAK)).bank
        sd = np.add.reduce(bank.weight * np.sqrt(bank.variance))
        has_deviated &= deviation > MIN_DEVIATION_SD * sd
    return np.where(has_deviated, 0, streak + is_checked)


def refit_runs(bank: FilterBank, context: StepContext, runs: Mask) -> Refit:
    """Return `bank` with the exact posterior in place of each of `runs`."""
    has_plateau = np.zeros((2, context.run_count), np.bool_)
    if not np.count_nonzero(runs):
        return Refit(bank, has_plateau)
    log, fields = context.outcomes, np.array(bank)
    target = context.design.target_rate
    for run in np.flatnonzero(runs).tolist():
        counts = log.compute_level_counts(run)
        posterior = compute_posterior(_select_prior(counts, target), counts, GRID_SHAPE)
        fields[..., run] = _match_moments(posterior, target, context.observation_count)
        for side, gap in enumerate((posterior.curves.bottom, 1 - posterior.curves.top)):
            probability = posterior.compute_mean(np.asarray(gap) > MIN_REPORTED_GAP)
            has_plateau[side, run] = probability.item() > MIN_REPORTED_PROBABILITY
    return Refit(FilterBank(*fields), has_plateau)


def _select_prior(counts: LevelCounts, target: float) -> CurvePrior:
    """Return the bank's prior, with the floors and ceilings that are plausible and have a root."""
    plateaus = [Plateaus(LAPSE_RATE * target, LAPSE_RATE * (1 - target))]
    if counts.counts.sum() >= MIN_OBSERVATIONS_TO_SCREEN:
        weights = compute_tabulated_posterior(
            SCREENING_PRIOR, counts, SCREENING_GRID_SHAPE, min_effective_node_count=0
        ).weights
        probabilities = weights.reshape(len(SCREENING_PRIOR.plateaus), -1).sum(1)
        for candidate, probability in zip(
            SCREENING_PRIOR.plateaus[1:], probabilities[1:], strict=True
        ):
            distance = min(target - candidate.guess_rate, 1 - candidate.lapse_rate - target)
            if (
                probability > MIN_CANDIDATE_PROBABILITY
                and distance > MIN_PLATEAU_TO_TARGET_DISTANCE
            ):
                plateaus.append(candidate)
    return CurvePrior(
        location_fraction=target,
        log_spread_sd=math.inf,
        spread_range=(SPREADS[0], SPREADS[-1]),
        plateaus=tuple(plateaus),
    )


def _match_moments(posterior: Posterior, target: float, observation_count: int) -> FilterBank:
    """Return one run's bank, with a component for each spread of the posterior's grid."""
    curves = posterior.curves
    weights, roots, spreads = (
        np.reshape(array, (-1, *GRID_SHAPE))
        for array in (posterior.weights, curves.find_root(target), curves.spread)
    )
    weight = weights.sum((0, 2))

    def compute_mean(values: Array) -> Array:
        mean: Array = np.einsum("psl,psl->s", weights, values) / weight
        return mean

    mean, spread = compute_mean(roots), compute_mean(spreads)
    # The grid does not resolve an improbable spread, whose variance would then be near 0.
    min_variance = spread**2 / (observation_count + SPREADS.size)
    variance = np.maximum(compute_mean((roots - mean[:, None]) ** 2), min_variance)
    return FilterBank.from_components(spread, mean, variance, weight + MIN_WEIGHT)
