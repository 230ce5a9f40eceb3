"""Dixon & Mood's staircase (1948), with Durham & Flournoy's biased coin (1994) for α ≠ 0.5.

The level moves one step against Yₙ − α with probability |Yₙ − α| / max(α, 1 − α). For α = 0.5 it
always moves; for α = 0.9 it increases after every non-response and decreases after 1 response in 9.
A transformed staircase has no coin: it moves after a number of equal outcomes in a row.
The estimate is the centred isotonic regression's, and after an import the staircase restarts there.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.optimize import brentq

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.level_sets import ResolutionLevels
from trials.engine.design.objectives import get_objective
from trials.engine.estimators.isotonic import (
    MIN_INFORMATION,
    compute_centered_points,
    estimate_isotonic_root,
    interpolate_root,
)
from trials.engine.history.context import StepContext
from trials.engine.methods.base import BatchObservation, Method, StepDiagnostics
from trials.engine.methods.deviations import Deviations
from trials.engine.types import Array, Estimate, Mask
from trials.engine.validation import FROM_NUMPY, Positive

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# Stopping on interval width reduces coverage, so with `stop_width` 1 − confidence is divided by it.
STOPPING_ERROR_RATE_DIVISOR = 4
MAX_STREAK = 50
# A few overrides must not allow an increase after a response, which may be a toxicity.
MIN_DEVIATIONS_TO_INCREASE = 8
TARGET_TOLERANCE = 0.01  # admits the customary roundings: 0.7 for 0.707, and 0.8 for 0.794

Streak = Annotated[int, Field(strict=True, ge=1, le=MAX_STREAK), FROM_NUMPY]


class StaircaseState(NamedTuple):
    # The number of equal outcomes in a row at `position`; negative for non-responses.
    streak: Array
    position: Array
    deviations: Deviations


class UpAndDown(Method[StaircaseState]):
    """The staircase, with a biased coin for targets other than 0.5."""

    title: ClassVar[str] = "Up-and-down"
    citation: ClassVar[str] = "an up-and-down design with Durham and Flournoy's biased coin"
    rule_summary: ClassVar[str] = (
        "The level moves one step towards the target, or stays if the biased coin says so."
    )
    response_types: ClassVar[tuple[str, ...]] = ("binary",)
    is_coherent: ClassVar[bool] = True
    uses_level_counts: ClassVar[bool] = True
    converges: ClassVar[bool] = False

    name: Literal["up_and_down"] = "up_and_down"
    step: Positive | None = Field(
        None,
        description="The distance between levels. If omitted, the level moves between adjacent "
        "allowed levels.",
    )
    down_after: Streak = Field(
        1,
        description="The number of responses in a row before the level moves down; with a "
        "decreasing direction, of non-responses. Above 1, it replaces the biased coin, and target "
        "must be the rate that the rule converges to.",
    )
    up_after: Streak = Field(
        1, description="The number of the other outcome in a row before the level moves up."
    )

    @property
    def is_transformed(self) -> bool:
        return (self.down_after, self.up_after) != (1, 1)

    def compute_rule_target(self) -> float:
        """Return the rate at which `down_after` responses in a row come first half of the time."""

        def compute_excess(rate: float) -> float:
            down, up = rate ** (self.down_after - 1), (1 - rate) ** (self.up_after - 1)
            return down * (1 - up * (1 - rate)) / (down + up - down * up) - 0.5

        return float(brentq(compute_excess, 0, 1))

    def check_options(self, design: Design) -> Iterator[tuple[str, str]]:
        if not self.is_transformed:
            return
        option = "down_after" if self.down_after > 1 else "up_after"
        rule_target = get_objective(design).mirror_rate(self.compute_rule_target())
        if design.cohort_size > 1:
            yield option, "1 in a design with cohorts"
        elif abs(rule_target - (design.target or 0)) > TARGET_TOLERANCE:
            yield (
                option,
                (
                    f"consistent with the target: {self._format_rule()} converges to a rate of "
                    f"{rule_target:.3f}, and the target is {design.target:g}"
                ),
            )

    def get_citation(self, design: Design) -> str:
        if self.is_transformed:
            return f"a {self._format_rule()} transformed up-and-down staircase"
        if design.cohort_size > 1:
            return "an up-and-down design in cohorts, with a biased coin for each cohort's rate"
        if design.target == 0.5:
            return "Dixon and Mood's up-and-down staircase (Dixon & Mood, 1948)"
        return f"{self.citation} (Durham & Flournoy, 1994)"

    def get_rule_summary(self, design: Design) -> str:
        if not self.is_transformed:
            return self.rule_summary
        return (
            f"The level moves one step down after {self.down_after} in a row of one outcome, and "
            f"one step up after {self.up_after} of the other."
        )

    def requires_level_set(self) -> bool:
        return self.step is None

    def get_min_interval_observations(self, design: Design) -> float:
        if design.objective != "root" or design.target is None:
            return 0
        return MIN_INFORMATION / (design.target * (1 - design.target))

    def init(self, design: CompiledDesign, size: int) -> StaircaseState:
        return StaircaseState(
            np.zeros(size), np.full(size, design.start_position), Deviations.create_empty(size)
        )

    def update(
        self, state: StaircaseState, context: StepContext, observation: BatchObservation
    ) -> StaircaseState:
        deviations = state.deviations.add_observation(context, observation)
        if not self.is_transformed:
            return state._replace(deviations=deviations)
        sign, streak = np.sign(observation.residual), state.streak
        is_same_level = (
            abs(observation.position - state.position) <= context.design.position_tolerance
        )
        # At a bound the level cannot move, and the count starts again as if it had.
        continues = is_same_level & (streak * sign > 0) & ~self._completes_streak(streak)
        return StaircaseState(
            np.where(continues, streak + sign, sign), observation.position, deviations
        )

    def propose(self, state: StaircaseState, context: StepContext) -> Array:
        moves = context.draw_uniform() < self._compute_move_probability(state, context)
        adjacent = self._get_adjacent_position(context, -np.sign(context.cohort_residual_sum))
        position = np.where(moves, adjacent, context.last_position)
        deviation_counts, is_imported = state.deviations
        if not np.count_nonzero(is_imported):
            return position
        restart = self._find_restart_position(context)
        restarts = is_imported & np.isfinite(restart)
        context.release_coherence(
            restarts, restarts & (deviation_counts >= MIN_DEVIATIONS_TO_INCREASE)
        )
        return np.where(restarts, restart, position)

    def estimate(self, state: StaircaseState, context: StepContext) -> Estimate:
        design, level_counts = context.design, context.level_counts.sort_by_position()
        error_rate = 1 - design.confidence
        if design.stops_on_width:
            error_rate /= STOPPING_ERROR_RATE_DIVISOR
        return Estimate(*estimate_isotonic_root(*level_counts, design.target_rate, 1 - error_rate))

    def explain(self, state: StaircaseState, context: StepContext) -> StepDiagnostics:
        return {"chance_of_moving": self._compute_move_probability(state, context)}

    def _find_restart_position(self, context: StepContext) -> Array:
        """Return the estimate, rounded to whole steps from the nearest level given; NaN if none."""
        table = context.level_counts.sort_by_position()
        target = context.design.target_rate
        knots = compute_centered_points(
            table.positions, table.counts, table.response_counts, target
        )
        root = interpolate_root(knots, target, context.run_count)
        if self.step is None:
            return root
        distances = np.where(table.counts > 0, abs(table.positions - root), np.inf)
        nearest: Array = table.positions[distances.argmin(axis=0), np.arange(context.run_count)]
        return nearest + np.rint((root - nearest) / self.step) * self.step

    def _compute_move_probability(self, state: StaircaseState, context: StepContext) -> Array:
        if self.is_transformed:
            return self._completes_streak(state.streak).astype(np.float64)
        target = context.design.target_rate
        return np.abs(context.cohort_mean_residual) / max(target, 1 - target)

    def _completes_streak(self, streak: Array) -> Mask:
        return (streak >= self.down_after) | (streak <= -self.up_after)

    def _format_rule(self) -> str:
        return f"{self.down_after}-down-{self.up_after}-up"

    def _get_adjacent_position(self, context: StepContext, direction: Array) -> Array:
        level_set, scale = context.design.level_set, context.design.scale
        step = self.step or 0.0
        if isinstance(level_set, ResolutionLevels) and not scale.log:
            # Rounding the level instead would make the steps up and down differ.
            step = level_set.round_distance(step)
        position = context.last_position + direction * step
        if level_set is not None:
            # A step smaller than the gap between allowed levels must not round to no move.
            above = scale.to_position(level_set.get_next_above(context.last_level))
            below = scale.to_position(level_set.get_next_below(context.last_level))
            return np.where(direction > 0, np.maximum(position, above), np.minimum(position, below))
        return position
