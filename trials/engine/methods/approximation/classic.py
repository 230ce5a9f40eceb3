"""Robbins & Monro (1951): xₙ₊₁ = xₙ − aₙ(Yₙ − α), with aₙ = gain / (n + offset)^decay.

The estimate is xₙ₊₁, or the mean of the levels given (Polyak–Ruppert averaging). With aₙ = c/n and
slope β, √n(xₙ − θ) has the asymptotic variance c²σ²/(2cβ − 1) if 2cβ > 1 (Sacks 1958).
"""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from trials.engine.diagnostics.statistics import compute_residual_z, find_runs_at_bounds
from trials.engine.estimators.linear import LinearRegression
from trials.engine.history.context import StepContext
from trials.engine.methods.approximation.base import Decay, IterateState, StepRule, get_decay_error
from trials.engine.methods.base import SCALAR_STATE_COST, MethodCost, NoState, StepDiagnostics
from trials.engine.types import Array, Mask
from trials.engine.validation import FROM_NUMPY, Boolean, Positive, Real

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# The fitted slope is imprecise, so `gain_too_small` also requires a one-sided mean residual.
LAG_Z = 3.6
LAG_TREND_SD_MULTIPLE = 2.5
CONTINUOUS_COST = MethodCost(nanoseconds=10, batch_size=16_384)


class Classic(StepRule[NoState]):
    """The Robbins–Monro rule, with a user-supplied gain."""

    title: ClassVar[str] = "Classic"
    citation: ClassVar[str] = "the Robbins–Monro procedure (Robbins & Monro, 1951)"
    rule_summary: ClassVar[str] = (
        "For an increasing response, xₙ₊₁ = xₙ − aₙ(Yₙ − α). The gain decreases at every step."
    )

    name: Literal["classic"] = "classic"
    gain: Positive = Field(description="Level per unit of response; optimal near 1 / slope.")
    decay: Decay = Field(1.0, description="The gain decreases as 1 / n^decay.")
    offset: Annotated[Real, Field(ge=0, le=1e9), FROM_NUMPY] = Field(
        0.0, description="Added to n, to damp the first steps."
    )
    average: Boolean = Field(False, description="Estimate by the mean of the levels given.")

    def get_gain(self, n: int) -> float:
        return float(self.gain / (n + self.offset) ** self.decay)

    def create_rule_state(self, size: int) -> NoState:
        return NoState()

    def compute_move(self, state: NoState, n: int, residual: Array) -> tuple[Array, NoState]:
        return self.get_gain(n) * residual, state

    def estimate_root(
        self, state: IterateState[NoState], context: StepContext, fit: LinearRegression
    ) -> tuple[Array, Array | float]:
        if self.average:
            return fit.mean_position, 0
        gain = self.get_gain(max(context.cohort_count, 1))
        critical_slope = self._compute_critical_slope(context)
        excess_slope = np.where(fit.slope > critical_slope, fit.slope - critical_slope, np.nan)
        sacks_variance = gain * fit.noise_variance / context.design.cohort_size / (2 * excess_slope)
        return context.clamp_position(state.iterate), sacks_variance

    def compute_flags(self, state: IterateState[NoState], context: StepContext) -> dict[str, Mask]:
        if not self.can_stall(context):
            return {}
        is_subcritical = context.compute_moments().slope <= self._compute_critical_slope(context)
        if not np.count_nonzero(is_subcritical):
            return {}
        moments, count = context.history.moments, context.observation_count
        recent = moments.compute_recent_moments(count)
        lags = np.abs(compute_residual_z(context.design, recent, LAG_TREND_SD_MULTIPLE)) > LAG_Z
        at_bound = find_runs_at_bounds(moments, count).any(axis=0)
        is_imported = state.deviations.is_imported
        return {"gain_too_small": is_subcritical & lags & ~at_bound & ~is_imported}

    def explain(self, state: IterateState[NoState], context: StepContext) -> StepDiagnostics:
        return {"gain": self.get_gain(context.cohort_count)}

    def get_cost(self, design: Design) -> MethodCost:
        return CONTINUOUS_COST if design.response == "continuous" else SCALAR_STATE_COST

    def convergence_fault(self) -> str | None:
        return get_decay_error(self.decay)

    def _compute_critical_slope(self, context: StepContext) -> float:
        """Return the β at which 2cβ = 1, generalized to any decay."""
        n = max(context.cohort_count, 1)
        return self.decay / (2 * (n + self.offset) * self.get_gain(n))
