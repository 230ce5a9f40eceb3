"""Where the wells of a continuous curve go: on its two plateaus, and across its slope.

The allocation completes what the recorded and pending wells already cover. Arrays are runs × rows.
"""

import numpy as np
from scipy.special import logit

from trials.engine.design.compiled import CompiledDesign
from trials.engine.estimators.hill.pilot import Pilot
from trials.engine.methods.adaptive.level_spacing import compute_half_gap
from trials.engine.types import Array, Indexes, Mask

# The share of the wells on both plateaus. It is optimal for the midpoint if the slope is known.
PLATEAU_SHARE = 0.5
MIN_PLATEAU_FRACTION = 0.25  # of that share, on the plateau farther from the target
# A well counts toward a plateau in part from the first distance to the midpoint, in spreads, and in
# full from the second.
PLATEAU_Z_RANGE = (1.0, 3.0)
# Wells on the slope are within this many spreads of the target, by the number of wells so far.
# Wider improves the Hill slope and worsens the EC50 in benchmarks/ec50.py. In a short trial, the
# uncertainty of the midpoint already disperses the wells.
WIDTH_WELL_COUNTS, SLOPE_HALF_WIDTHS = (16, 22, 40, 96), (0.0, 0.5, 0.9, 1.0)
SINGLE_HALF_WIDTH = 0.8  # the minimum for single wells, which follow the estimate most closely
QUANTILE_RANGE = 0.75  # Wells on the slope cover this central part of the midpoint's posterior.
# Multiples of these, modulo 1, cover an interval evenly at any length.
_QUANTILE_STEP, _OFFSET_STEP = (5**0.5 - 1) / 2, 2**0.5 - 1


def spread_evenly(design: CompiledDesign, given_counts: Array | Indexes, count: int) -> Array:
    """Return `count` positions for runs without a curve. The first batch includes both bounds."""
    given_counts, indexes = given_counts[:, None], np.arange(count)
    fractions = (indexes + (0.5 + given_counts * _QUANTILE_STEP) % 1) / count
    if count > 1:
        fractions = np.where(given_counts > 1, fractions, indexes / (count - 1))
    else:
        fractions = np.select([given_counts == 1, given_counts == 2], [0, 1], fractions)
    low, high = design.min_allowed_position, design.max_allowed_position
    return low + (high - low) * fractions


def allocate_wells(
    design: CompiledDesign,
    fraction: float,
    pilot: Pilot,
    positions: Array,
    counts: Array,
    count: int,
) -> Array:
    """Return the positions of `count` cohorts, given `counts` wells at `positions`.

    They ascend, or descend if the first plateau lacks more wells: move limits apply from the last.
    """
    cohort_size, given_counts = design.cohort_size, counts.sum(axis=1) / design.cohort_size
    upper_fraction = np.clip(fraction, MIN_PLATEAU_FRACTION, 1 - MIN_PLATEAU_FRACTION)
    shares = PLATEAU_SHARE * np.array([[1 - upper_fraction], [upper_fraction]])
    low, high = design.min_allowed_position, design.max_allowed_position
    tolerance = design.position_tolerance
    is_at_bounds = np.array([positions <= low + tolerance, positions >= high - tolerance])
    plateau_counts = _count_plateau_wells(pilot, positions, counts, is_at_bounds) / cohort_size
    deficits = (shares * (given_counts + count) - plateau_counts).clip(0)
    # A bound that has not been given comes first, or move limits could keep it out of reach.
    lacks_low, lacks_high = np.vecdot(is_at_bounds, counts) == 0
    plateau_count = np.minimum(np.rint(deficits.sum(axis=0)), count)
    low_count = np.floor(plateau_count * deficits[0] / deficits.sum(axis=0).clip(1e-9) + 0.5 + 1e-9)
    high_count = np.maximum(plateau_count - low_count, lacks_high)
    low_count = np.maximum(np.minimum(low_count, count - high_count), lacks_low)
    slope_count = np.maximum(count - low_count - high_count, 0)[:, None]

    ranks, first_index = np.arange(count) - low_count[:, None], given_counts[:, None]
    probabilities = (ranks + (0.5 + first_index * _QUANTILE_STEP) % 1) / slope_count.clip(1)
    midpoints = pilot.compute_midpoint_quantiles(
        0.5 + QUANTILE_RANGE * (probabilities.clip(0, 1) - 0.5)
    )
    offsets = 2 * ((first_index + ranks) * _OFFSET_STEP % 1) - 1
    half_target_z = logit(fraction) / 2
    well_counts = given_counts * cohort_size
    width_z = np.interp(well_counts, WIDTH_WELL_COUNTS, SLOPE_HALF_WIDTHS)
    half_width = np.maximum(
        (width_z.clip(SINGLE_HALF_WIDTH / count**2) + abs(half_target_z)) * pilot.spread,
        2 * compute_half_gap(design, pilot.midpoint),
    )
    slope = midpoints + (half_target_z * pilot.spread)[:, None] + half_width[:, None] * offsets
    batch = np.where(ranks < 0, low, np.where(ranks < slope_count, slope.clip(low, high), high))
    batch.sort()
    descends = lacks_low | ((deficits[0] > deficits[1]) & ~lacks_high)
    descends &= design.limits.max_decrease is not None
    ordered_batch: Array = np.where(descends[:, None], batch[:, ::-1], batch)
    return ordered_batch


def _count_plateau_wells(
    pilot: Pilot, positions: Array, counts: Array, is_at_bounds: Mask
) -> Array:
    """Return 2 × runs. A well at a bound counts in full, since none can be farther out."""
    start, end = PLATEAU_Z_RANGE
    z = (positions - pilot.midpoint[:, None]) / np.hypot(pilot.spread, pilot.midpoint_sd)[:, None]
    weights = ((abs(z) - start) / (end - start)).clip(0, 1)
    sides = zip((z < 0, z > 0), is_at_bounds, strict=True)
    side_weights: list[Array] = [np.maximum(weights * side, is_at) for side, is_at in sides]
    side_counts: list[Array] = [np.vecdot(values, counts) for values in side_weights]
    return np.array(side_counts)
