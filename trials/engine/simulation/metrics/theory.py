"""Exact and asymptotic errors of the Robbins–Monro recursion on a linear scenario."""

import math
from dataclasses import dataclass
from typing import Self

from trials.engine.decision.stopping import can_stop_early
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.methods.approximation.classic import Classic
from trials.engine.simulation.scenarios.base import BaseScenario
from trials.engine.simulation.scenarios.polynomial import LinearScenario


@dataclass(frozen=True)
class LinearTheory:
    """The formulas ignore the design's bounds, so they apply only while runs seldom reach them."""

    method: Classic
    slope: float
    noise_sd: float
    initial_error: float

    @classmethod
    def from_pair(cls, design: Design, scenario: BaseScenario) -> Self | None:
        """Return None unless `design` is the unconstrained recursion and `scenario` one line."""
        method = design.method
        if not (isinstance(method, Classic) and not method.average and _is_unconstrained(design)):
            return None
        match scenario, design.target:
            case (
                LinearScenario(slope=float(slope), intercept=float(intercept), noise_sd=float(sd)),
                float(target),
            ):
                directed_slope = slope if design.direction == "increasing" else -slope
                if directed_slope > 0:
                    root = (target - intercept) / slope
                    return cls(method, directed_slope, sd, Experiment(design).ask().item() - root)
        return None

    def compute_rmse_by_step(self, step_count: int) -> list[float]:
        """Return the RMSE after 0 to `step_count` steps, from MSEₙ₊₁ = (1 − aₙβ)²MSEₙ + aₙ²σ²."""
        rmse = [abs(self.initial_error)]
        for gain in map(self.method.get_gain, range(1, step_count + 1)):
            rmse.append(math.hypot((1 - gain * self.slope) * rmse[-1], gain * self.noise_sd))
        return rmse

    def compute_sacks_sd(self, step_count: int) -> float | None:
        """Sacks (1958): with aₙ = c/n, √n(xₙ − θ) tends to N(0, c²σ²/(2cβ − 1)) if 2cβ > 1."""
        denominator = 2 * self.method.gain * self.slope - 1
        if self.method.decay != 1 or denominator <= 0:
            return None
        return self.method.gain * self.noise_sd / math.sqrt(denominator * step_count)


def _is_unconstrained(design: Design) -> bool:
    constraints = (
        design.get_level_set(),
        design.max_increase,
        design.max_decrease,
        can_stop_early(design),
    )
    return design.scale == "linear" and design.cohort_size == 1 and not any(constraints)
