"""Kesten (1958): xₙ₊₁ = xₙ − aₙ(Yₙ − α), with aₙ = gain / (1 + the number of reversals).

The gain decreases only once the level oscillates around the root, so a distant start costs little.
"""

from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from trials.engine.history.context import StepContext
from trials.engine.methods.approximation.base import IterateState, StepRule
from trials.engine.methods.base import StepDiagnostics
from trials.engine.types import Array
from trials.engine.validation import Positive


class KestenState(NamedTuple):
    reversal_count: Array
    last_sign: Array  # of the last nonzero residual


class Kesten(StepRule[KestenState]):
    """Robbins–Monro with a gain that decreases only when the direction reverses."""

    title: ClassVar[str] = "Kesten"
    citation: ClassVar[str] = "the accelerated Robbins–Monro procedure of Kesten (1958)"
    rule_summary: ClassVar[str] = (
        "For an increasing response, xₙ₊₁ = xₙ − aₙ(Yₙ − α). The gain decreases only at a reversal."
    )

    name: Literal["kesten"] = "kesten"
    gain: Positive = Field(description="Level per unit of response, until the first reversal.")

    def create_rule_state(self, size: int) -> KestenState:
        return KestenState(np.zeros(size), np.zeros(size))

    def compute_move(
        self, state: KestenState, n: int, residual: Array
    ) -> tuple[Array, KestenState]:
        reversal_count = state.reversal_count + (residual * state.last_sign < 0)
        last_sign = np.where(residual == 0, state.last_sign, np.sign(residual))
        return self.gain / (reversal_count + 1) * residual, KestenState(reversal_count, last_sign)

    def explain(self, state: IterateState[KestenState], context: StepContext) -> StepDiagnostics:
        reversal_count = state.rule.reversal_count
        return {"gain": self.gain / (reversal_count + 1), "turns": reversal_count}
