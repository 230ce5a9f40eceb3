"""What the Robbins–Monro rules share: one step for each cohort, from an unrounded position."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from trials.engine.design.compiled import CompiledDesign
from trials.engine.estimators.linear import (
    LinearRegression,
    compute_linear_interval,
    fit_linear_regression,
    open_unsupported_ends,
)
from trials.engine.history.context import StepContext
from trials.engine.methods.base import SCALAR_STATE_COST, BatchObservation, Method, MethodCost
from trials.engine.methods.deviations import Deviations
from trials.engine.types import Array, Estimate
from trials.engine.validation import FROM_NUMPY, Real

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

Decay = Annotated[Real, Field(ge=0, le=10), FROM_NUMPY]


class IterateState[RuleStateT](NamedTuple):
    iterate: Array  # xₙ₊₁
    rule: RuleStateT
    deviations: Deviations  # In an imported run, the iterate is the regression's root.


class StepRule[RuleStateT](Method[IterateState[RuleStateT]]):
    accumulates_unrounded_level: ClassVar[bool] = True
    approximates_slope: ClassVar[bool] = True
    confirmation_width_factor: ClassVar[float] = 1.0  # Distant levels flatten a fitted line.

    @abstractmethod
    def create_rule_state(self, size: int) -> RuleStateT: ...

    @abstractmethod
    def compute_move(self, state: RuleStateT, n: int, residual: Array) -> tuple[Array, RuleStateT]:
        """Return xₙ − xₙ₊₁ and the next state, given the nth cohort's mean residual."""

    def init(self, design: CompiledDesign, size: int) -> IterateState[RuleStateT]:
        start, rule_state = np.full(size, design.start_position), self.create_rule_state(size)
        return IterateState(start, rule_state, Deviations.create_empty(size))

    def update(
        self, state: IterateState[RuleStateT], context: StepContext, observation: BatchObservation
    ) -> IterateState[RuleStateT]:
        """Step from the level given, or after an import restart from the regression's root."""
        iterate, rule_state = observation.origin, state.rule
        if not context.is_mid_cohort:
            n, residual = context.cohort_count, context.cohort_mean_residual
            move, rule_state = self.compute_move(state.rule, n, residual)
            iterate = iterate - move
        deviations = state.deviations.add_observation(context, observation)
        if np.count_nonzero(deviations.is_imported):
            with np.errstate(all="ignore"):
                root = fit_linear_regression(context).root
            deviations = deviations._replace(is_imported=deviations.is_imported & np.isfinite(root))
            iterate = np.where(deviations.is_imported, root, iterate)
        return IterateState(iterate, rule_state, deviations)

    def propose(self, state: IterateState[RuleStateT], context: StepContext) -> Array:
        return state.iterate

    def estimate(self, state: IterateState[RuleStateT], context: StepContext) -> Estimate:
        fit, is_imported = fit_linear_regression(context), state.deviations.is_imported
        value, min_variance = self.estimate_root(state, context, fit)
        # `fit` leaves an outlier out, and replaces the iterate until that has recovered from it.
        uses_regression = (is_imported | context.has_outlier) & np.isfinite(fit.root)
        has_recovered = ~is_imported & ((value - fit.root) ** 2 < fit.root_variance)
        value = np.where(uses_regression & ~has_recovered, fit.root, value)
        min_variance = np.where(uses_regression, fit.root_variance, min_variance)
        estimate = compute_linear_interval(context, value, fit, min_variance, is_imported)
        if context.design.is_binary:
            return estimate
        return open_unsupported_ends(estimate, context, fit, uses_regression)

    def estimate_root(
        self, state: IterateState[RuleStateT], context: StepContext, fit: LinearRegression
    ) -> tuple[Array, Array | float]:
        """Return the rule's own estimate, and a lower limit for its variance."""
        return context.clamp_position(state.iterate), 0

    def get_cost(self, design: Design) -> MethodCost:
        return SCALAR_STATE_COST


def get_decay_error(decay: float) -> str | None:
    """Return the Robbins–Monro condition that gains proportional to 1/n^decay violate, if any."""
    if decay > 1:
        consequence = "the gains have a finite sum (Σaₙ = ∞ fails), so the level can stop short"
    elif decay <= 0.5:
        consequence = "the squared gains diverge (Σaₙ² < ∞ fails), so the noise can persist"
    else:
        return None
    return f"With decay {decay:g} {consequence}. decay must be greater than 0.5 and at most 1."
