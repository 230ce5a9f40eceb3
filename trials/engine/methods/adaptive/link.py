"""The link function that the binary algorithm assumes.

At z spreads above the curve's midpoint, the probability of a response is

    P(z) = λα + (1 − λ) F(z),    logit F(z) = az + bz³.

It need only be approximate, since any smooth curve is linear near the root.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from trials.engine.types import Array

# a and b. b = 0.07 approximates the normal distribution, and b = 0 is the logistic. Error.
LINEAR_COEFFICIENT = 1.6
CUBIC_COEFFICIENT = 0.055
# λ: the assumed fraction of responses that are independent of the level, for robustness. Error.
LAPSE_RATE = 0.04


class TargetLink(NamedTuple):
    """The link's constants for a target α."""

    midpoint_probability: float  # P(0)
    target_z: float  # the z at which P(z) = α
    target_log_odds: float

    def compute_probability(self, centered_cdf: Array, sign: Array | float = 1.0) -> Array:
        """Return the probability of a response (sign 1) or none (sign −1), given 2F(sign·z) − 1."""
        probability = (1 - LAPSE_RATE) / 2 * centered_cdf
        probability += 0.5 + sign * (self.midpoint_probability - 0.5)
        return probability


@lru_cache(maxsize=256)
def get_link(target: float) -> TargetLink:
    log_odds = float(logit(target))
    # The only real root of az + bz³ = logit α.
    scale = 2 * np.sqrt(LINEAR_COEFFICIENT / (3 * CUBIC_COEFFICIENT))
    target_z = scale * np.sinh(np.arcsinh(3 * log_odds / (LINEAR_COEFFICIENT * scale)) / 3)
    return TargetLink(LAPSE_RATE * target + (1 - LAPSE_RATE) / 2, float(target_z), log_odds)


def compute_centered_cdf(z: Array) -> Array:
    """Return 2F(z) − 1. As a tanh it cannot overflow, and it is much faster than Φ."""
    half_log_odds = CUBIC_COEFFICIENT / 2 * z
    half_log_odds *= z
    half_log_odds += LINEAR_COEFFICIENT / 2
    half_log_odds *= z
    return np.tanh(half_log_odds, out=half_log_odds)


def compute_log_odds_slope(z: Array) -> Array:
    """Return the derivative of logit F, which is F′ / (F(1 − F))."""
    slope = 3 * CUBIC_COEFFICIENT * z
    slope *= z
    slope += LINEAR_COEFFICIENT
    return slope
