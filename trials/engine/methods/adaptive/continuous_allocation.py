"""The allocation of a batch of continuous readings: uniform, where the root may be."""

import numpy as np

from trials.engine.history.context import StepContext
from trials.engine.methods.adaptive.batch import KNOTS
from trials.engine.methods.adaptive.level_spacing import compute_half_gap
from trials.engine.types import Array, Estimate

INTERVAL_FRACTION = 0.5  # of the distance from the root to each end of its interval
PROBE_FACTOR = 2.0  # A batch is uniform, so its mean distance from the root is half its maximum.


def allocate_whole_range(context: StepContext) -> Array:
    return _create_uniform_allocation(*_get_bounds(context))


def allocate_around_root(context: StepContext, estimate: Estimate, probe: Array) -> Array:
    """`probe` is the distance from the root that keeps the slope identifiable.

    A run without an interval gets its whole bracket.
    """
    bracket = _find_bracket(context)
    root, *interval = np.clip(estimate, *bracket)
    gap = 2 * compute_half_gap(context.design, np.nan_to_num(root))
    min_length = np.maximum(PROBE_FACTOR * probe, gap)
    lengths = np.hypot(INTERVAL_FRACTION * (interval - root), min_length)
    ends = (root + [[-1], [1]] * lengths).clip(*_get_bounds(context))
    return _create_uniform_allocation(*np.where(np.isnan(ends), bracket, ends))


def _find_bracket(context: StepContext) -> Array:
    """Return the nearest positions below all positive residuals, and above all negative ones.

    On a sharp bend this is narrower than the interval, whose line fits a wide batch poorly.
    """
    (positions, residuals), (low, high) = context.window, _get_bounds(context)
    is_below = positions < positions.min(axis=0, where=residuals >= 0, initial=np.inf)
    is_above = positions > positions.max(axis=0, where=residuals <= 0, initial=-np.inf)
    ends = np.where(is_below, positions, low).max(0), np.where(is_above, positions, high).min(0)
    bracket: Array = np.clip(ends, low, high)
    return bracket


def _get_bounds(context: StepContext) -> Array:
    return np.tile(
        [[context.design.min_position], [context.design.max_position]], context.run_count
    )


def _create_uniform_allocation(low: Array, high: Array) -> Array:
    return low + KNOTS[:, None] * (high - low)
