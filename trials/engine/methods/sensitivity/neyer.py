"""Neyer's D-optimal sensitivity test (Technometrics 36, 1994).

It searches outward until both outcomes occur, bisects the gap between them down to the guessed σ,
and then takes D-optimal levels: for the guess, which shrinks, until the outcomes overlap, and for
the maximum-likelihood probit curve after that.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.scale import Scale
from trials.engine.history.context import StepContext
from trials.engine.history.outcome_log import OutcomeLog
from trials.engine.methods.base import BatchObservation, MethodCost
from trials.engine.methods.sensitivity.base import SensitivityState, SensitivityTest
from trials.engine.methods.sensitivity.d_optimal import find_d_optimal_position, fit_probit
from trials.engine.types import Array, Mask
from trials.engine.validation import Number, Positive

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

NEYER_COST = MethodCost(nanoseconds=20_000, batch_size=512)
SIGMA_SHRINK_FACTOR = 0.8
GAP_TOLERANCE = 1e-9  # relative; bisection often leaves a gap of exactly the guess
MIN_SIGMA, MAX_SIGMA = 1e-9, 1e9  # in positions


class NeyerState(NamedTuple):
    """Positions. An extreme of no outcomes is infinite."""

    sigma_guess: Array
    min_position: Array
    max_position: Array
    min_response: Array
    max_nonresponse: Array

    @property
    def gap(self) -> Array:
        """Infinite until both outcomes have occurred, and negative once they overlap."""
        return self.min_response - self.max_nonresponse

    @property
    def is_gap_narrow(self) -> Mask:
        return self.gap <= self.sigma_guess * (1 + GAP_TOLERANCE)


class Neyer(SensitivityTest[NeyerState]):
    """Neyer's D-optimal test, from guesses of the mean and of σ."""

    title: ClassVar[str] = "Neyer D-optimal"
    citation: ClassVar[str] = "Neyer's D-optimal sensitivity test (Neyer, 1994)"
    rule_summary: ClassVar[str] = (
        "The level moves outward until both outcomes occur, and then bisects the gap between them. "
        "After that, it is the level that adds most information about the mean and σ together."
    )

    name: Literal["neyer"] = "neyer"
    mean_min: Number = Field(description="The lowest plausible level with a 50% response.")
    mean_max: Number = Field(description="The highest plausible level with a 50% response.")
    sigma_guess: Positive = Field(
        description="A guess of the thresholds' standard deviation: on a log scale, that of their "
        "natural logarithms."
    )

    def check_options(self, design: Design) -> Iterator[tuple[str, str]]:
        low, high = design.bounds
        if not low <= self.mean_min <= high:
            yield "mean_min", f"within the bounds, {low:g} to {high:g}"
        elif not self.mean_min < self.mean_max <= high:
            yield "mean_max", f"greater than {self.mean_min:g} and at most {high:g}"

    def get_start_range(self, design: Design) -> tuple[float, float]:
        return self.mean_min, self.mean_max

    def get_cost(self, design: Design) -> MethodCost:
        return NEYER_COST

    def create_rule_state(self, design: CompiledDesign, size: int) -> NeyerState:
        sigma = np.clip(self.sigma_guess / (design.scale.unit or 1.0), MIN_SIGMA, MAX_SIGMA)
        values = sigma, np.inf, -np.inf, np.inf, -np.inf
        return NeyerState(*(np.full(size, value) for value in values))

    def update_rule_state(
        self, state: NeyerState, context: StepContext, observation: BatchObservation
    ) -> NeyerState:
        position, responded = observation.position, observation.residual > 0
        # The guess shrinks once for each level that was chosen with it.
        starts_cohort = (context.observation_count - 1) % context.design.cohort_size == 0
        shrunk_guess = np.maximum(state.sigma_guess * SIGMA_SHRINK_FACTOR, MIN_SIGMA)
        return NeyerState(
            np.where(state.is_gap_narrow & starts_cohort, shrunk_guess, state.sigma_guess),
            np.minimum(state.min_position, position),
            np.maximum(state.max_position, position),
            np.minimum(state.min_response, np.where(responded, position, np.inf)),
            np.maximum(state.max_nonresponse, np.where(responded, -np.inf, position)),
        )

    def propose(self, state: SensitivityState[NeyerState], context: StepContext) -> Array:
        positions = self._search(state.rule, context.design.scale)
        if (runs := np.flatnonzero(state.rule.is_gap_narrow)).size:
            rows = context.outcomes
            log = OutcomeLog._make(array[:, runs] for array in rows)
            rule = NeyerState._make(array[runs] for array in state.rule)
            mean, sigma = _estimate_curve(rule, log, context.design.position_tolerance)
            positions[runs] = find_d_optimal_position(log, mean, sigma)
        return positions

    def _search(self, state: NeyerState, scale: Scale) -> Array:
        """Return a position further out until both outcomes occur, and then the gap's middle."""
        mean_min, mean_max = scale.to_position(np.array([self.mean_min, self.mean_max]))
        sigma, low, high, min_response, max_nonresponse = state
        distance = np.maximum(2 * sigma, high - low)
        above = np.maximum((mean_max + high) / 2, high + distance)
        below = np.minimum((mean_min + low) / 2, low - distance)
        middle = (np.minimum(min_response, high) + np.maximum(max_nonresponse, low)) / 2
        position: Array = np.select(
            [np.isinf(min_response), np.isinf(max_nonresponse)], [above, below], middle
        )
        return position


def _estimate_curve(state: NeyerState, log: OutcomeLog, tolerance: float) -> tuple[Array, Array]:
    """Return the mean and σ that the next level is optimal for."""
    mean, sigma = (state.min_response + state.max_nonresponse) / 2, state.sigma_guess.copy()
    if (runs := np.flatnonzero(state.gap < -tolerance)).size:
        low, high = state.min_position[runs], state.max_position[runs]
        overlapping = OutcomeLog._make(array[:, runs] for array in log)
        fitted_mean, fitted_sigma = fit_probit(overlapping, mean[runs], high - low)
        mean[runs], sigma[runs] = fitted_mean.clip(low, high), fitted_sigma.clip(max=high - low)
    return mean, sigma
