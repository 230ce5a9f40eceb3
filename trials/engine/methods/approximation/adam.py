"""Kingma & Ba (2015): xₙ₊₁ = xₙ − aₙ m̂ₙ / √v̂ₙ, with aₙ = gain / n^decay.

m̂ₙ and v̂ₙ are bias-corrected exponential moving averages of Yₙ − α and of its square. Their ratio
is dimensionless, so the steps do not depend on the response's unit. beta1 = 0 gives RMSProp.
"""

from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from trials.engine.history.context import StepContext
from trials.engine.methods.approximation.base import Decay, IterateState, StepRule, get_decay_error
from trials.engine.methods.base import StepDiagnostics
from trials.engine.types import Array
from trials.engine.validation import FROM_NUMPY, MIN_MAGNITUDE, Positive, Real

# Momentum overshoots and pauses before it returns, within this many time constants 1/(1 − beta1).
OVERSHOOT_TIME_CONSTANTS = 6

SmoothingFactor = Annotated[Real, Field(ge=0, lt=1), FROM_NUMPY]


class AdamState(NamedTuple):
    first_moment: Array
    second_moment: Array


class Adam(StepRule[AdamState]):
    """Steps whose size is given in the level's unit, independent of the response's unit."""

    title: ClassVar[str] = "Adam"
    citation: ClassVar[str] = "Adam (Kingma & Ba, 2015) with a decreasing learning rate"
    rule_summary: ClassVar[str] = (
        "The level moves by the gain times the moving average of Yₙ − α, divided by its root mean "
        "square."
    )

    name: Literal["adam"] = "adam"
    gain: Positive = Field(description="The size of the first step.")
    decay: Decay = Field(0.75, description="The steps decrease as 1 / n^decay.")
    beta1: SmoothingFactor = Field(
        0.9, description="The decay rate of the residual's moving average; 0 for RMSProp."
    )
    beta2: SmoothingFactor = Field(
        0.999, description="The decay rate of the squared residual's moving average."
    )

    def get_gain(self, n: int) -> float:
        return float(self.gain / n**self.decay)

    def create_rule_state(self, size: int) -> AdamState:
        return AdamState(np.zeros(size), np.zeros(size))

    def compute_move(self, state: AdamState, n: int, residual: Array) -> tuple[Array, AdamState]:
        first_moment = self.beta1 * state.first_moment + (1 - self.beta1) * residual
        second_moment = self.beta2 * state.second_moment + (1 - self.beta2) * residual**2
        # The paper's ε of 1e-8 would make the steps depend on the response's unit.
        root_mean_square = np.sqrt(second_moment / (1 - self.beta2**n)) + MIN_MAGNITUDE
        move = self.get_gain(n) / (1 - self.beta1**n) * first_moment / root_mean_square
        return move, AdamState(first_moment, second_moment)

    def can_stall(self, context: StepContext) -> bool:
        overshoot_cohorts = OVERSHOOT_TIME_CONSTANTS / (1 - self.beta1)
        return super().can_stall(context) and context.cohort_count > overshoot_cohorts

    def explain(self, state: IterateState[AdamState], context: StepContext) -> StepDiagnostics:
        return {"gain": self.get_gain(context.cohort_count)}

    def convergence_fault(self) -> str | None:
        return get_decay_error(self.decay)
