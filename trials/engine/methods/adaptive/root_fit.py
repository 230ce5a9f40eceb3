"""The root of a continuous response, by Newton's step on a local regression."""

from typing import Any, NamedTuple, Self, cast

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.context import StepContext
from trials.engine.methods.adaptive.level_spacing import compute_half_gap
from trials.engine.methods.adaptive.local_regression import (
    EPSILON,
    LocalRegression,
    WeightedSums,
    compute_weighted_sums,
)
from trials.engine.types import Array, Indexes

MAX_ROOT_OVERSHOOT = 1.0  # beyond a bound
# A few observations determine noise / slope poorly, so it has a lower limit that starts at 1 and is
# multiplied by RATIO_FLOOR_DECAY after each cohort. Error.
RATIO_FLOOR_DECAY = 0.45
MIN_NOISE_TO_SLOPE_RATIO = 1e-6
MAX_NOISE_TO_SLOPE_RATIO = 10.0
COLD_START_ITERATIONS = 8
# Each refit compares these factors of the previous curvature, which is at least 1.
CURVATURE_FACTORS = np.array([[1 / 6], [1.0], [6.0]])
MAX_CURVATURE = 1e6
LEVEL_SET_CURVATURE = 0.5  # A kernel must span the allowed levels around the root. Error.
MIN_SATURATION = 3.0  # the line's residual divided by the observed one
SATURATION_CURVATURE = 1.7  # divided by the distance at which the line reaches that residual


class RootFit(NamedTuple):
    root: Array
    noise_to_slope_ratio: Array
    sums: WeightedSums
    line: LocalRegression

    @classmethod
    def create_empty(cls, design: CompiledDesign, size: int) -> Self:
        start = np.full(size, design.start_position)
        line = LocalRegression(*np.full((len(LocalRegression._fields), size), np.nan))
        return cls(start, np.ones(size), WeightedSums.create_empty(start), line)

    @classmethod
    def from_sums(cls, sums: WeightedSums, context: StepContext) -> Self:
        """Set the root to x̄ − ȳ / √(max(b, 0)² + se(b)²).

        The divisor is the slope b where b is well determined. Where it is not, as on a plateau, the
        step is large but has the correct sign (Lai and Robbins truncate the slope likewise).
        """
        design = context.design
        line = sums.solve(design.position_tolerance)
        slope = regularize_slope(line)
        root = (line.mean_position - line.mean_residual / slope).clip(
            design.min_position - MAX_ROOT_OVERSHOOT, design.max_position + MAX_ROOT_OVERSHOOT
        )
        min_ratio = max(RATIO_FLOOR_DECAY ** max(context.cohort_count, 1), MIN_NOISE_TO_SLOPE_RATIO)
        ratio = (line.noise_sd / slope).clip(min_ratio, MAX_NOISE_TO_SLOPE_RATIO)
        return cls(root, ratio, sums, line)


def fit_in_any_order(groups: Array, context: StepContext) -> RootFit:
    """Fit with no previous estimate, from the position that best separates the signs."""
    m, x, y = groups[:3]
    order = np.lexsort((-y, x), axis=0)
    sorted_x, signs = (np.take_along_axis(values, order, 0) for values in (x, m * np.sign(y)))
    is_last_at_level = np.diff(sorted_x, axis=0, append=np.inf) > context.design.position_tolerance
    balance = np.where(is_last_at_level, signs.cumsum(axis=0), np.inf)
    row, runs = balance.argmin(axis=0), np.arange(x.shape[1])
    root = (sorted_x[row, runs] + sorted_x[np.minimum(row + 1, len(x) - 1), runs]) / 2
    fit = RootFit.create_empty(context.design, runs.size)
    for _ in range(COLD_START_ITERATIONS):
        fit = RootFit.from_sums(refit_sums(fit, groups, root, context.design), context)
        root = fit.root
    return fit


def refit_sums(
    fit: RootFit,
    groups: Array,
    center: Array,
    design: CompiledDesign,
    runs: Indexes | slice = slice(None),
) -> WeightedSums:
    """Move the kernel of the selected `runs` of `fit`, whose `groups` and `center` are given.

    The likelihood alone can mistake a sharp bend for noise. But a response far short of the line
    proves that the curve bends before the line reaches that response, which limits the curvature.
    """
    x, y = groups[1:3] if len(groups) > 2 else groups
    slope, noise_sd = fit.line.slope[runs], fit.line.noise_sd[runs]
    inverse_radius = slope / (abs(y) + noise_sd + EPSILON)
    is_saturated = abs(x - center) * inverse_radius > MIN_SATURATION
    inverse_radius = inverse_radius.max(axis=0, where=is_saturated, initial=0)
    min_curvature = np.maximum(SATURATION_CURVATURE * inverse_radius, 1)
    ratio, half_gap = fit.noise_to_slope_ratio[runs], compute_half_gap(design, center)
    max_curvature = (LEVEL_SET_CURVATURE * ratio / (half_gap**2 + EPSILON**0.5)).clip(
        1, MAX_CURVATURE
    )
    curvatures = np.maximum(fit.sums.curvature[runs] * CURVATURE_FACTORS, min_curvature)
    return compute_weighted_sums(
        groups,
        center,
        ratio,
        np.minimum(curvatures, max_curvature),
        design.position_tolerance,
    )


def regularize_slope(line: LocalRegression) -> Array:
    slope: Array = np.hypot(np.maximum(line.slope, 0), line.slope_se)
    return slope + EPSILON


def replace_runs[T](values: T, runs: Indexes, replacements: T) -> T:
    """Return a copy of an array, or of nested NamedTuples of arrays, with `runs` replaced."""
    if isinstance(values, np.ndarray):
        result = values.copy()
        result[..., runs] = replacements
        return cast(T, result)
    pairs = zip(cast(Any, values), cast(Any, replacements), strict=True)
    return type(values)(*(replace_runs(old, runs, new) for old, new in pairs))
