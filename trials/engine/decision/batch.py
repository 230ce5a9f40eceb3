"""The levels of a batch, or of the next subject while others are pending, outside an escalation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trials.engine.decision.move_limits import AllowedRange
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.methods.base import Method
from trials.engine.types import Array

MAX_BATCH_SIZE = 1536  # the wells of the largest standard microplate


def choose_batch(
    method: Method[Any],
    state: Any,
    context: StepContext,
    count: int,
    pending: PendingSubjects,
    get_sequential_level: Callable[[], Array],
) -> Array:
    """Return count × runs levels, NaN where the run must wait for its cohort's results.

    `get_sequential_level` gives the advice for one subject with none pending, and can be slow.
    """
    design, rows, pending_counts = context.design, np.arange(count)[:, None], pending.counts
    cohort_size = design.cohort_size
    remaining_counts = cohort_size - context.observation_count % cohort_size - pending_counts
    is_sequential = (pending_counts == 0) & (count <= remaining_counts)
    if not method.spreads_batches or is_sequential.all():
        return np.where(rows < remaining_counts, get_sequential_level(), np.nan)

    allowed_range = _compute_batch_range(context)
    last_level = context.history.base_level
    last_level = np.where(pending.is_latest, pending.get_last_levels(last_level), last_level)
    # Cohort 0 is the open one, and has no rows if there is none.
    cohort_indexes = (rows - remaining_counts % cohort_size) // cohort_size + 1
    levels = design.limits.clamp_to_allowed_level(last_level[None], allowed_range)
    if cohort_count := int(cohort_indexes.max()):
        positions = method.propose_batch(state, context, cohort_count, pending)
        proposed = design.scale.to_level(positions.clip(design.min_position, design.max_position))
        proposed = design.level_identity.round_levels(proposed)
        levels = np.vstack([levels, design.limits.clamp_to_allowed_level(proposed, allowed_range)])
        _limit_consecutive_moves(context, levels)
    levels = np.take_along_axis(levels, cohort_indexes, 0)
    if is_sequential.any():
        return np.where(is_sequential, get_sequential_level(), levels)
    return levels


def _compute_batch_range(context: StepContext) -> AllowedRange:
    """The move limits apply from the last result, so pending levels never raise the range.

    With `max_increase`, nothing is above the start level until there is a result.
    """
    limits, base_level = context.design.limits, context.history.base_level
    low, high = limits.compute_range(base_level)
    is_capped = context.observation_count == 0 and limits.max_increase is not None
    return AllowedRange(low, base_level if is_capped else high)


def _limit_consecutive_moves(context: StepContext, levels: Array) -> None:
    """Clamp each row of `levels`, in place, to the move limits from the previous row."""
    limits = context.design.limits
    if limits.max_increase is None and limits.max_decrease is None:
        return
    for row in range(1, len(levels)):
        allowed_range = limits.compute_range(levels[row - 1])
        levels[row] = limits.clamp_to_allowed_level(levels[row], allowed_range)
