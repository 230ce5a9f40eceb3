"""Langlie's one-shot test.

The next level is the mean of the last one and of the latest level since which responses and
non-responses are equal in number. If there is none, the bound that the last outcome points to takes
its place.
"""

from typing import ClassVar, Literal, NamedTuple

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.context import StepContext
from trials.engine.methods.base import BatchObservation
from trials.engine.methods.sensitivity.base import SensitivityState, SensitivityTest
from trials.engine.types import Array, Indexes

# A level is forgotten once the balance has moved this far from it. The levels are then at a bound.
BALANCE_CAPACITY = 64


class LanglieState(NamedTuple):
    """The balance is the number of responses minus the number of non-responses."""

    balance: Indexes
    # For each balance modulo BALANCE_CAPACITY, the latest observation that started from it.
    start_balances: Array  # NaN in an unused row
    positions: Array


class Langlie(SensitivityTest[LanglieState]):
    """Langlie's one-shot test. It has no options: its limits are the design's bounds."""

    title: ClassVar[str] = "Langlie"
    citation: ClassVar[str] = "Langlie's one-shot sensitivity test"
    rule_summary: ClassVar[str] = (
        "The next level is half way to the latest level since which responses and non-responses "
        "are equal in number, or half way to a bound if there is none."
    )

    name: Literal["langlie"] = "langlie"

    def create_rule_state(self, design: CompiledDesign, size: int) -> LanglieState:
        return LanglieState(np.zeros(size, np.intp), *np.full((2, BALANCE_CAPACITY, size), np.nan))

    def update_rule_state(
        self, state: LanglieState, context: StepContext, observation: BatchObservation
    ) -> LanglieState:
        balances, positions = state.start_balances.copy(), state.positions.copy()
        cells = state.balance % BALANCE_CAPACITY, np.arange(context.run_count)
        balances[cells], positions[cells] = state.balance, observation.position
        balance = state.balance + np.where(observation.residual > 0, 1, -1)
        return LanglieState(balance, balances, positions)

    def propose(self, state: SensitivityState[LanglieState], context: StepContext) -> Array:
        balance, balances, positions = state.rule
        cells = balance % BALANCE_CAPACITY, np.arange(context.run_count)
        # A new balance is beyond every earlier one, so it has the last outcome's sign.
        bound = np.where(balance > 0, *context.design.position_bounds)
        other: Array = np.where(balances[cells] == balance, positions[cells], bound)
        return (context.last_position + other) / 2
