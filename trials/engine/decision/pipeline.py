"""The steps from a method's proposal to the advised level, in one order for every method."""

from typing import Any, NamedTuple

import numpy as np

from trials.engine.decision.confirmation import propose_confirmation
from trials.engine.design.level_sets import ListedLevels
from trials.engine.history.context import StepContext
from trials.engine.methods.base import Method
from trials.engine.types import Array, Mask


class LevelChoice(NamedTuple):
    proposed_position: Array
    unrounded_position: Array  # the proposal, clamped to the move limits and the bounds
    level: Array
    is_confirmation: Mask | None = None  # See `apply_confirmation`.


def choose_level(method: Method[Any], state: Any, context: StepContext) -> LevelChoice:
    design = context.design
    if context.observation_count == 0 and design.objective.has_target:
        return LevelChoice(context.last_position, context.last_position, context.last_level)
    if context.is_mid_cohort:
        proposal = context.last_position
        if method.accumulates_unrounded_level:
            proposal = method.propose(state, context)
        level = design.limits.clamp_to_allowed_level(
            context.history.base_level, context.level_range
        )
        return LevelChoice(proposal, context.clamp_position(proposal), level)
    proposal = method.propose(state, context)
    unrounded = context.clamp_position(proposal)
    return LevelChoice(proposal, unrounded, context.to_allowed_level(unrounded))


def apply_confirmation(
    choice: LevelChoice, context: StepContext, unconfirmed_positions: Array
) -> LevelChoice:
    """Replace the level of each run whose `unconfirmed_positions` are not NaN.

    The unrounded position is kept, so that the method's recursion continues from its own iterate.
    """
    is_confirmation = ~np.isnan(unconfirmed_positions[0])
    estimate = np.where(is_confirmation, unconfirmed_positions, choice.unrounded_position)
    position = context.clamp_position(propose_confirmation(context, estimate))
    level = np.where(is_confirmation, context.to_allowed_level(position), choice.level)
    return choice._replace(level=level, is_confirmation=is_confirmation)


def find_binding_limit(choice: LevelChoice, context: StepContext, run: int) -> str | None:
    """Return the name of the design field that changed this run's proposal, if any."""
    if context.is_mid_cohort:
        return "cohort_size"
    if choice.is_confirmation is not None and choice.is_confirmation[run]:
        return "stop_width"
    design, proposal = context.design, choice.proposed_position[run]
    limits = design.limits
    if proposal != choice.unrounded_position[run]:
        is_upper = bool(proposal > choice.unrounded_position[run])
        if choice.level[run] == limits.full_range[is_upper]:
            return "max_level" if is_upper else "min_level"
        move_limit = limits.max_increase if is_upper else limits.max_decrease
        is_incoherent = design.is_coherent and (context.cohort_residual_sum[run] > 0) == is_upper
        if move_limit is None or is_incoherent:
            return "direction"
        return "max_increase" if is_upper else "max_decrease"
    if limits.level_set is not None:
        rounding_error = proposal - design.scale.to_position(choice.level)[run]
        if abs(rounding_error) > design.position_tolerance:
            return "levels" if isinstance(limits.level_set, ListedLevels) else "resolution"
    return None
