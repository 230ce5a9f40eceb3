"""On a discrete level set, force a move from a level whose rate is clearly off the target.

When levels are far apart, repeating one can be as informative as trying the next, even after 5
consecutive toxicities. Moving costs no measurable accuracy, and exposes fewer subjects.
"""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.history.block import ObservationBlock, add_in_order, find_trailing_rows
from trials.engine.history.context import StepContext
from trials.engine.methods.base import BatchObservation
from trials.engine.types import Array

# For a target of 0.5 these force a move after 3 identical outcomes; for 0.25, after 2 responses in
# 3, or 7 non-responses.
MIN_Z = 1.5
MIN_RESIDUAL_SUM = 1.2  # above 1, so that a single outcome never forces a move


class Dwell(NamedTuple):
    """The consecutive observations at the current level."""

    position: Array
    observation_count: Array
    residual_sum: Array

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(*np.zeros((3, size)))

    def add_observation(self, observation: BatchObservation) -> Self:
        is_same_level = self.position == observation.position
        return type(self)(
            observation.position,
            is_same_level * self.observation_count + 1,
            is_same_level * self.residual_sum + observation.residual,
        )

    def add_block(self, block: ObservationBlock) -> Self:
        position = block.positions[-1]
        is_counted = find_trailing_rows(block.positions == position)
        continues = is_counted[0] & (self.position == position)
        return type(self)(
            position,
            continues * self.observation_count + is_counted.sum(axis=0),
            add_in_order(continues * self.residual_sum, is_counted * block.residuals),
        )

    def force_move(self, context: StepContext, proposal: Array) -> Array:
        """Return `proposal`, at least one level away where the residual sum is significant."""
        design, target = context.design, context.design.target_rate
        if (level_set := design.level_set) is None:
            return proposal
        sd = np.sqrt(self.observation_count * target * (1 - target))
        threshold = np.maximum(MIN_Z * sd, MIN_RESIDUAL_SUM)
        above = design.scale.to_position(level_set.get_next_above(context.last_level))
        below = design.scale.to_position(level_set.get_next_below(context.last_level))
        return proposal.clip(
            np.where(self.residual_sum < -threshold, above, -np.inf),
            np.where(self.residual_sum > threshold, below, np.inf),
        )
