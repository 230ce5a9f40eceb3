"""Quantiles of a mixture of location-scale distributions."""

import numpy as np

from trials.engine.methods.adaptive.link import (
    compute_centered_cdf,
    compute_log_odds_slope,
    get_link,
)
from trials.engine.types import Array

NEWTON_STEP_COUNT = 2
_END_SIGNS = np.array([[-1.0], [1.0]])
_MAX_CENTERED_CDF = 1 - 1e-15
_MAX_CONFIDENCE = 1 - 1e-12  # Above it, the tails are lost to rounding.


def compute_central_interval(mean: Array, sd: Array, weight: Array, confidence: float) -> Array:
    """Return the ends, as 2 × runs, for components × runs with the link's distribution F.

    The initial value is the weighted mean of the components' quantiles. Newton's method is applied
    to the logit of the mixture's distribution function, which is nearly linear.
    """
    confidence = min(confidence, _MAX_CONFIDENCE)
    half_width = get_link(0.5 + confidence / 2).target_z * np.add.reduce(weight * sd)
    ends: Array = np.add.reduce(weight * mean) + _END_SIGNS * half_width
    target, inverse_sd = _END_SIGNS * np.arctanh(confidence), 1 / sd
    for _ in range(NEWTON_STEP_COUNT):
        z = ends[:, None] - mean
        z *= inverse_sd
        centered_cdf = compute_centered_cdf(z)
        mixture_cdf = np.einsum("scr,cr->sr", centered_cdf, weight)
        mixture_cdf = mixture_cdf.clip(-_MAX_CENTERED_CDF, _MAX_CENTERED_CDF)
        density = compute_log_odds_slope(z)
        density *= 1 - centered_cdf * centered_cdf
        slope = np.einsum("scr,cr->sr", density, weight * inverse_sd)
        slope /= 1 - mixture_cdf * mixture_cdf
        # Between distant components the density is near 0, so the step must be bounded.
        ends += (2 * (target - np.arctanh(mixture_cdf)) / slope).clip(-half_width, half_width)
    return ends
