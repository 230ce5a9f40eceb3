"""An interval for any estimate of the root, from a linear regression on the observations.

With slope β and noise σ, the regression's root x̄ − r̄/β has variance σ²/(nβ²), and its error is
independent of its distance d from any other estimate. That estimate's mean squared error is
therefore σ²/(nβ²) + d², which accounts for a poor gain, a distant start, rounding and move limits.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from trials.engine.design.compiled import CompiledDesign
from trials.engine.diagnostics.statistics import compute_residual_z
from trials.engine.estimators.optional_stopping import MIN_OBSERVATIONS_TO_STOP, get_widening_factor
from trials.engine.history.context import StepContext
from trials.engine.types import Array, Estimate, Mask

MIN_OBSERVATIONS = 10
# Feedback from responses to levels produces a slope with about this t statistic on a flat curve.
SPURIOUS_SLOPE_T = 2.0
MIN_EFFECT_T = 2.5
MIN_EFFECT_T_TO_STOP = 4.3  # A stop is final, and is tested at every step.
ONE_SIDED_Z = 2.2
# A lower z of the recent responses suffices if the whole history is on the same side. A level that
# creeps along a plateau has no other sign, since the approach to it gives the line its slope.
SUPPORTED_ONE_SIDED_Z, ONE_SIDED_HISTORY_Z = 0.5, 2.0
# The slope near the root is at least this fraction of the whole history's slope.
MIN_LOCAL_SLOPE_FRACTION = 0.3


class LinearRegression(NamedTuple):
    observation_count: int
    mean_position: Array
    mean_residual: Array
    slope: Array
    slope_variance: Array
    noise_variance: Array

    @property
    def root(self) -> Array:
        """NaN unless the slope is positive."""
        slope = np.where(self.slope > 0, self.slope, np.nan)
        return self.mean_position - self.mean_residual / slope

    @property
    def root_variance(self) -> Array:
        """By the delta method. It grows with the root's distance from the mean position."""
        distance = self.root - self.mean_position
        mean_variance = self.noise_variance / self.observation_count
        return (mean_variance + distance * distance * self.slope_variance) / self.slope**2

    @property
    def slope_t(self) -> Array:
        return self.slope / np.sqrt(self.slope_variance)


def fit_linear_regression(context: StepContext) -> LinearRegression:
    design, moments, count = context.design, context.compute_moments(), context.observation_count
    slope = moments.slope
    if design.is_binary:
        noise_variance = np.full_like(slope, design.target_rate * (1 - design.target_rate))
    else:
        unexplained = np.maximum(moments.residual_variance - slope * moments.covariance, 0)
        noise_variance = unexplained * count / max(count - 2, 1)
    return LinearRegression(
        observation_count=count,
        mean_position=moments.mean_position + design.start_position,
        mean_residual=moments.mean_residual,
        slope=slope,
        slope_variance=noise_variance / (count * moments.position_variance),
        noise_variance=noise_variance,
    )


def compute_linear_interval(
    context: StepContext,
    value: Array,
    fit: LinearRegression,
    min_variance: Array,
    is_unordered: Mask,
) -> Estimate:
    """Return `value` with its interval, which is NaN unless the fitted slope is positive."""
    count, design = context.observation_count, context.design
    if not context.cohort_count:
        value = value * np.nan
    if count < (MIN_OBSERVATIONS_TO_STOP if design.stops_on_width else MIN_OBSERVATIONS):
        return Estimate(value, value * np.nan, value * np.nan)
    overall_slope = np.where(fit.slope > 0, fit.slope, np.nan)
    inflation = 1 + (SPURIOUS_SLOPE_T**2 * fit.slope_variance / overall_slope / overall_slope) ** 2
    slope = np.where(is_unordered, overall_slope, _estimate_local_slope(context, overall_slope))
    slope /= inflation
    distance = value - fit.mean_position + fit.mean_residual / overall_slope * inflation
    variance = np.maximum(fit.noise_variance / count / slope / slope + distance**2, min_variance)
    half_width = stdtrit(count - 2, (1 + design.confidence) / 2) * np.sqrt(variance)
    half_width *= get_widening_factor(design)
    return Estimate(value, value - half_width, value + half_width)


def get_min_effect_t(design: CompiledDesign) -> float:
    """Return the slope's t statistic from which a continuous response shows an effect."""
    return MIN_EFFECT_T_TO_STOP if design.stops_on_width else MIN_EFFECT_T


def open_unsupported_ends(
    estimate: Estimate, context: StepContext, fit: LinearRegression, is_displaced: Mask
) -> Estimate:
    """Make an end infinite if no effect is shown, or the responses stay short of the target.

    The recent responses of an `is_displaced` run are one-sided for another reason.
    """
    value, lower, upper = estimate
    lacks_effect = fit.slope_t < get_min_effect_t(context.design)
    recent = context.history.moments.compute_recent_moments(context.observation_count)
    signs = np.array([[1.0], [-1.0]])  # of the residuals that leave the lower and upper end open
    recent_z, overall_z = (
        signs * moments.mean_residual * np.sqrt(moments.observation_count / fit.noise_variance)
        for moments in (recent, fit)
    )
    is_one_sided = (recent_z > SUPPORTED_ONE_SIDED_Z) & (overall_z > ONE_SIDED_HISTORY_Z)
    is_one_sided |= signs * compute_residual_z(context.design, recent) > ONE_SIDED_Z
    # Adding infinity keeps a missing end NaN.
    margins = np.where(lacks_effect | (is_one_sided & ~is_displaced), np.inf, 0)
    lower, upper = lower - margins[0], upper + margins[1]
    return Estimate(value, lower, upper)


def _estimate_local_slope(context: StepContext, overall_slope: Array) -> Array:
    """Return the smallest slope over suffixes of the history, whose start may be steeper."""
    slope = overall_slope
    for first_segment in range(1, context.history.moments.segment_count - 1):
        slope = np.fmin(slope, context.compute_moments(first_segment).slope)
    return np.maximum(slope, MIN_LOCAL_SLOPE_FRACTION * overall_slope)
