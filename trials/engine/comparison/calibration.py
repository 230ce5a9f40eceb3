"""Factors that calibrate the intervals of a comparison after a sequential design.

Such a design concentrates its levels, so it determines the slope poorly. An arm's interval is then
wide in most trials, in order to cover in the few where the slope is overestimated. Two independent
arms are rarely both among those few, so their combined interval covers 0.99 at a nominal 0.90. Each
arm's distances to its bounds are therefore multiplied by a factor that tends to 1 with the sample
size. The constants were tuned by simulation, and benchmarks/comparison.py checks them.
"""

import math

import numpy as np

from trials.engine.comparison.results import OWN_ESTIMATE
from trials.engine.design.scale import Scale
from trials.engine.design.schema import Design
from trials.engine.types import Array

CALIBRATED_METHODS = ("adaptive", "up_and_down")  # The others' own intervals are not changed.
# The reduction with no observations, and the number of observations at which it is half that.
REDUCTIONS = {"binary": (0.46, 220), "continuous": (0.28, 400)}
REGRESSION_REDUCTION, REGRESSION_DECAY_COUNT = 0.5, 42  # by the count of the rarer outcome
UNREPLICATED_ISOTONIC_FACTOR = 0.6  # where most levels were tested once
PARALLEL_PROBIT_FACTOR = 1.25  # Fieller's interval is too narrow, as the slope is overestimated.
MIN_REVERSALS, MIN_COHERENT_FRACTION = 2, 0.9
MAX_RELATIVE_QUARTILE_RANGE = 0.2  # It is 0.5 for evenly spaced levels.


def is_sequential(design: Design, levels: Array, responses: Array) -> bool:
    """Whether the levels, in their order, converge on a target. Imported levels may not."""
    is_treated = (levels > 0) | (design.scale != "log")
    positions = Scale(log=design.scale == "log").to_position(levels[is_treated])
    moves = np.sign(np.diff(positions))
    if design.objective == "curve" or np.count_nonzero(np.diff(moves[moves != 0])) < MIN_REVERSALS:
        return False
    if design.response == "continuous":
        quartile_range = np.ptp(np.quantile(positions, [0.25, 0.75]))
        return bool(quartile_range < MAX_RELATIVE_QUARTILE_RANGE * np.ptp(positions))
    is_too_high = (responses[is_treated][:-1] == 1) == (design.direction == "increasing")
    return bool(np.mean((is_too_high == (moves < 0))[moves != 0]) >= MIN_COHERENT_FRACTION)


def compute_method_factor(design: Design, observation_counts: Array | int) -> Array | float:
    """Return the factor of the method's own interval, given that the method chose the levels."""
    if design.method.name not in CALIBRATED_METHODS or design.objective != "root":
        return 1.0
    return _compute_local_factor(design, observation_counts)


def compute_fit_factor(design: Design, levels: Array, responses: Array, fit_name: str) -> float:
    """Return the factor of a fit's interval, given that the levels are sequential."""
    if fit_name == OWN_ESTIMATE:
        return float(compute_method_factor(design, levels.size))
    if fit_name == "logistic4":
        return 1.0
    if fit_name in ("isotonic", "local_line"):
        is_unreplicated = fit_name == "isotonic" and np.unique(levels).size > levels.size / 2
        factor = float(_compute_local_factor(design, levels.size))
        return factor * (UNREPLICATED_ISOTONIC_FACTOR if is_unreplicated else 1)
    rarer_count = min(responses.sum(), (1 - responses).sum())
    return 1 - REGRESSION_REDUCTION * math.exp(-rarer_count / REGRESSION_DECAY_COUNT)


def scale_interval(numbers: Array, factor: Array | float) -> Array:
    """Multiply the distances from the value, in row 0, to the bounds in the other rows."""
    scaled: Array = numbers[0] + factor * (numbers - numbers[0])
    return scaled


def _compute_local_factor(design: Design, observation_counts: Array | int) -> Array | float:
    max_reduction, half_count = REDUCTIONS[design.response]
    return 1 - max_reduction / (1 + observation_counts / half_count)
