"""Kiefer & Wolfowitz (1952): find a maximum or a minimum from pairs of observations.

The nth pair is at xₙ + cₙ and then xₙ − cₙ, with cₙ = probe / n^(1/3). For a maximum,
xₙ₊₁ = xₙ + aₙ(Y₊ − Y₋)/(2cₙ), with aₙ = gain / n. The estimate is xₙ₊₁.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.objectives import ExtremumObjective, Objective, ObjectiveName
from trials.engine.diagnostics.statistics import compute_root_flags
from trials.engine.history.context import StepContext
from trials.engine.history.running_moments import RunningMoments
from trials.engine.methods.base import (
    SCALAR_STATE_COST,
    BatchObservation,
    Method,
    MethodCost,
    StepDiagnostics,
)
from trials.engine.types import Array, Estimate, Mask
from trials.engine.validation import MIN_MAGNITUDE, Positive

if TYPE_CHECKING:
    from trials.engine.design.schema import Design


class Probe(NamedTuple):
    """One cohort of a pair."""

    position: Array
    mean_response: Array
    displacement: Array  # from the planned position, by a move limit or by the operator


class KieferWolfowitzState(NamedTuple):
    center: Array  # xₙ
    first_probe: Probe
    # The differences within pairs have a root at the extremum, so the root diagnostics apply.
    difference_moments: RunningMoments


class KieferWolfowitz(Method[KieferWolfowitzState]):
    """Finds the level with the highest or lowest mean response. It uses no target."""

    title: ClassVar[str] = "Kiefer–Wolfowitz"
    citation: ClassVar[str] = "the finite-difference procedure of Kiefer and Wolfowitz (1952)"
    rule_summary: ClassVar[str] = (
        "Levels come in pairs around a centre, which then moves towards the better of the two."
    )
    objectives: ClassVar[tuple[ObjectiveName, ...]] = ("root",)
    provides_interval: ClassVar[bool] = False
    accumulates_unrounded_level: ClassVar[bool] = True

    name: Literal["kiefer_wolfowitz"] = "kiefer_wolfowitz"
    gain: Positive = Field(description="Level per unit of slope; optimal near 1 / curvature.")
    probe: Positive = Field(description="The distance of the first pair from the start.")
    goal: Literal["maximum", "minimum"] = Field(
        "maximum", description="Which extremum of the mean response to find."
    )

    @property
    def _sign(self) -> int:
        return 1 if self.goal == "maximum" else -1

    def create_objective(self, design: Design) -> Objective:
        return ExtremumObjective(self._sign)

    def init(self, design: CompiledDesign, size: int) -> KieferWolfowitzState:
        return KieferWolfowitzState(
            np.full(size, design.start_position),
            Probe(*np.zeros((3, size))),
            RunningMoments.create_empty(size),
        )

    def update(
        self, state: KieferWolfowitzState, context: StepContext, observation: BatchObservation
    ) -> KieferWolfowitzState:
        if context.is_mid_cohort:
            return state
        design, n = context.design, (context.cohort_count + 1) // 2
        planned = self._compute_probe_position(state.center, design, context.cohort_count - 1)
        probe = Probe(
            observation.position, context.cohort_mean_residual, observation.origin - planned
        )
        if context.cohort_count % 2:
            return state._replace(first_probe=probe)

        first = state.first_probe
        dx = first.position - probe.position
        dy = (first.mean_response - probe.mean_response) * self._sign
        slope = np.divide(dy, dx, out=np.zeros_like(dx), where=np.abs(dx) > MIN_MAGNITUDE)
        center = state.center + (first.displacement + probe.displacement) / 2
        moments = state.difference_moments.copy()
        moments = moments.add_observation(design, n - 1, center, -dy * np.sign(dx))
        center = center + self.gain / n * slope
        center = center.clip(design.min_allowed_position, design.max_allowed_position)
        return KieferWolfowitzState(center, first, moments)

    def propose(self, state: KieferWolfowitzState, context: StepContext) -> Array:
        return self._compute_probe_position(state.center, context.design, context.cohort_count)

    def estimate(self, state: KieferWolfowitzState, context: StepContext) -> Estimate:
        missing = np.full_like(state.center, np.nan)
        return Estimate(state.center if context.cohort_count >= 2 else missing, missing, missing)

    def compute_flags(self, state: KieferWolfowitzState, context: StepContext) -> dict[str, Mask]:
        if not (pair_count := context.cohort_count // 2):
            return {}
        continuous_design = replace(context.design, is_binary=False)
        return compute_root_flags(continuous_design, state.difference_moments, pair_count)

    def explain(self, state: KieferWolfowitzState, context: StepContext) -> StepDiagnostics:
        pair_count, is_mid_pair = divmod(context.cohort_count, 2)
        half_width = self._compute_half_width(context.design, pair_count + 1)
        if is_mid_pair:
            return {"probe": half_width}
        return {"gain": self.gain / pair_count, "probe": half_width}

    def get_cost(self, design: Design) -> MethodCost:
        return SCALAR_STATE_COST

    def _compute_half_width(self, design: CompiledDesign, n: int) -> float:
        """Return cₙ, capped at half a move limit so that the centre can still move."""
        limits = filter(None, (design.limits.max_increase, design.limits.max_decrease))
        caps = [float(np.log(limit) if design.scale.log else limit) / 2 for limit in limits]
        return min([self.probe / float(np.cbrt(n)), *caps])

    def _compute_probe_position(
        self, center: Array, design: CompiledDesign, cohort_count: int
    ) -> Array:
        """Return the planned position of the cohort that follows `cohort_count` complete ones."""
        pair_count, is_second = divmod(cohort_count, 2)
        half_width = self._compute_half_width(design, pair_count + 1)
        position = center - half_width if is_second else center + half_width
        if (level_set := design.level_set) is not None:
            # The two probes must not round to the same level.
            upper_level = level_set.get_next_above(design.scale.to_level(center))
            if is_second:
                lower_level = level_set.get_next_below(upper_level)
                position = np.minimum(position, design.scale.to_position(lower_level))
            else:
                position = np.maximum(position, design.scale.to_position(upper_level))
        return position.clip(design.min_allowed_position, design.max_allowed_position)
