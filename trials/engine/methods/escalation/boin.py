"""Liu & Yuan (2015): compare the rate at the current level with two fixed boundaries."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from trials.engine.history.escalation import EscalationContext
from trials.engine.methods.base import NoState, StepDiagnostics
from trials.engine.methods.escalation.base import EscalationMethod, IntervalRule
from trials.engine.types import Array, Indexes
from trials.engine.validation import Probability

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

PHI1_TARGET_RATIO = 0.6
PHI2_TARGET_RATIO = 1.4


@dataclass(frozen=True)
class BoinRule(IntervalRule):
    uses_follow_up: ClassVar[bool] = True  # TITE-BOIN

    escalation_boundary: float
    deescalation_boundary: float

    def compute_thresholds(self, counts: NDArray[Any]) -> tuple[Array, Array]:
        return np.floor(self.escalation_boundary * counts), np.ceil(
            self.deescalation_boundary * counts
        )

    def explain(
        self, state: NoState, context: EscalationContext, index: Indexes
    ) -> StepDiagnostics:
        return {
            "escalation_boundary": self.escalation_boundary,
            "deescalation_boundary": self.deescalation_boundary,
        }


class Boin(EscalationMethod):
    """The Bayesian optimal interval design for dose escalation."""

    title: ClassVar[str] = "BOIN"
    citation: ClassVar[str] = "the Bayesian optimal interval design (BOIN; Liu & Yuan, 2015)"
    rule_summary: ClassVar[str] = (
        "Escalate if the toxicity rate at the current dose is at most the escalation boundary, "
        "de-escalate if it is at least the de-escalation boundary, and otherwise stay."
    )

    name: Literal["boin"] = "boin"
    phi1: Probability | None = Field(
        None, description="The highest rate that is too low. Defaults to 0.6 × target."
    )
    phi2: Probability | None = Field(
        None, description="The lowest rate that is too toxic. Defaults to 1.4 × target."
    )

    def check_options(self, design: Design) -> Iterator[tuple[str, str]]:
        phi1, target, phi2 = self._get_rates(design)
        if phi1 >= target:
            yield "phi1", f"less than target ({target:g}); got {phi1:g}"
        if not target < phi2 < 1:
            yield "phi2", f"between target ({target:g}) and 1; got {phi2:g}"

    def create_rule(self, design: Design) -> BoinRule:
        phi1, target, phi2 = self._get_rates(design)
        return BoinRule(_compute_boundary(phi1, target), _compute_boundary(target, phi2))

    def _get_rates(self, design: Design) -> tuple[float, float, float]:
        target = cast(float, design.target)
        return (
            self.phi1 or PHI1_TARGET_RATIO * target,
            target,
            self.phi2 or PHI2_TARGET_RATIO * target,
        )


def _compute_boundary(low: float, high: float) -> float:
    """Return the observed rate at which the true rates `low` and `high` are equally likely."""
    log_ratio = math.log1p((high - low) / (1 - high))
    return log_ratio / (log_ratio + math.log(high / low))
