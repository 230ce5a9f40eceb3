"""The difference and the ratio of two independent estimates.

The intervals are by the method of variance estimates recovery (MOVER): each bound combines the
distances to the two bounds that move it outwards, so an asymmetric interval stays asymmetric.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from trials.engine.comparison.calibration import scale_interval
from trials.engine.fits import Quantity
from trials.engine.types import Array

type Factors = Sequence[Array | float]
"""The calibration factors of the arm and of the reference."""


def subtract_estimates(arm: Array, reference: Array, factors: Factors) -> Array:
    """The first axis of each array is the value, the lower bound and the upper bound.

    A NaN bound makes one bound of the result NaN.
    """
    arm, reference = map(scale_interval, (arm, reference), factors, strict=True)
    value = arm[0] - reference[0]
    lower = value - np.hypot(arm[0] - arm[1], reference[2] - reference[0])
    upper = value + np.hypot(arm[2] - arm[0], reference[0] - reference[1])
    return np.array([value, lower, upper])


def divide_estimates(arm: Array, reference: Array, factors: Factors) -> Array:
    """As `subtract_estimates`, on logarithms. A number that is not positive counts as NaN."""
    log_arm, log_reference = (np.log(np.where(each > 0, each, np.nan)) for each in (arm, reference))
    with np.errstate(over="ignore"):
        return np.exp(subtract_estimates(log_arm, log_reference, factors))


def compute_difference(arm: Quantity, reference: Quantity, factors: Factors) -> Quantity:
    return _combine_quantities(subtract_estimates, arm, reference, factors)


def compute_ratio(arm: Quantity, reference: Quantity, factors: Factors) -> Quantity:
    if any(each.value is not None and each.value <= 0 for each in (arm, reference)):
        return Quantity(reason="A ratio needs positive levels, and an estimate is 0 or less.")
    return _combine_quantities(divide_estimates, arm, reference, factors)


def build_quantity(numbers: Array, reason: str) -> Quantity:
    """Convert a value and its bounds. `reason` is reported if any of them is not finite."""
    value, lower, upper = (each if math.isfinite(each) else None for each in numbers.tolist())
    if value is None:
        return Quantity(reason=reason)
    is_complete = lower is not None and upper is not None
    return Quantity(value=value, lower=lower, upper=upper, reason=None if is_complete else reason)


def _combine_quantities(
    combine: Callable[[Array, Array, Factors], Array],
    arm: Quantity,
    reference: Quantity,
    factors: Factors,
) -> Quantity:
    by_role = {"arm": arm, "reference": reference}
    arm_numbers, reference_numbers = (
        np.array([each.value, each.lower, each.upper], float) for each in by_role.values()
    )
    # A missing value is the cause before a missing bound is.
    causes = sorted(by_role.items(), key=lambda item: item[1].value is not None)
    reason = next(
        (f"In the {role}: {each.reason}" for role, each in causes if each.reason),
        "An arm's interval reaches 0, so the ratio has no bound on that side.",
    )
    return build_quantity(combine(arm_numbers, reference_numbers, factors), reason)
