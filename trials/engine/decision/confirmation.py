"""Levels that test whether the root exists, as a trial's interval approaches `stop_width`.

A method that converges gives levels whose rates are all near the target, as they would be if the
level had no effect. Its own levels may therefore never show an effect, however many there are.
"""

import math

import numpy as np
from scipy.special import ndtri

from trials.engine.history.context import StepContext
from trials.engine.types import Array

# The nominal distance from the estimate, in log odds: rates of 0.18 and 0.82 for a target of 0.5.
# The evidence grows with it, but so does the bias of an interval that assumes a line.
LOG_ODDS_DISTANCE = 1.5


def propose_confirmation(context: StepContext, estimate: Array) -> Array:
    """Return a position below or above the estimate, whose rows are (value, lower, upper)."""
    design, (value, lower, upper) = context.design, estimate
    standard_error = (upper - lower) / 2 / ndtri((1 + design.confidence) / 2)
    # The standard error in log odds is 1/√information, which gives the curve's slope.
    information = context.observation_count * design.target_rate * (1 - design.target_rate)
    spread = math.sqrt(information) * standard_error
    below: Array = value - LOG_ODDS_DISTANCE * spread
    # A rare response may be a toxicity, so the higher level is nearer: a rate of 0.25 for 0.1.
    above: Array = value + min(1 + design.target_rate, LOG_ODDS_DISTANCE) * spread
    if (level_set := design.level_set) is not None:
        # A distance smaller than the gap between allowed levels must not round to the estimate.
        nearest = level_set.round_nearest(design.scale.to_level(value))
        below = np.minimum(below, design.scale.to_position(level_set.get_next_below(nearest)))
        above = np.maximum(above, design.scale.to_position(level_set.get_next_above(nearest)))
    if design.is_coherent:
        return np.where(context.cohort_residual_sum > 0, below, above)
    return below if context.cohort_count % 2 else above
