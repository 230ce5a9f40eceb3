"""Tests of whether the data contradict a fitted curve's shape."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtrc

from trials.engine.estimators.likelihood import compute_binomial_deviance
from trials.engine.fits.calibration import compute_component_posterior
from trials.engine.fits.results import GoodnessOfFit
from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import MIN_NOISE_SD
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.prior import GridShape, Plateaus
from trials.engine.types import Array

SIGNIFICANCE_LEVEL = 0.01
MAX_GROUP_COUNT = 20
MIN_BINARY_GROUP_SIZE, MIN_CONTINUOUS_GROUP_SIZE = 10, 3
MIN_RELATIVE_MISFIT = 1e-4  # of the largest residual; a smaller misfit is the optimizer's error

PLATEAU_SHIFTS = (0.04, 0.15, 0.3, 0.55)  # as fractions of the distance between the plateaus
PLATEAU_GRID_SHAPE = GridShape(spread_count=12, location_count=20)
# A step with a floor can explain any few responses at low levels, so steeper curves are excluded.
PLATEAU_MIN_SPREAD = 0.04
MAX_BAYES_FACTOR = 5
# With this many observations at every level, the deviance detects any plateau that matters, while
# the Bayes factor also responds to slight skewness. The deviance must then confirm it.
MIN_REPLICATED_COUNT, CONFIRMATION_SIGNIFICANCE_LEVEL = 40, 0.05


def compute_deviance_test(model: ResponseModel, sample: Sample) -> GoodnessOfFit | None:
    """Compare the responders with those that `model` expects, in groups of adjacent levels."""
    positions, counts, responder_counts = sample.include_controls()
    counts, responder_counts, expected_counts = np.add.reduceat(
        [counts, responder_counts, counts * model.compute_mean(positions)],
        _find_group_starts(counts, MIN_BINARY_GROUP_SIZE),
        axis=1,
    )
    df = counts.size - (3 if sample.estimated_plateau else 2)
    if df < 1:
        return None
    rates = (expected_counts / counts).clip(1e-12, 1 - 1e-12)
    deviance = max(float(compute_binomial_deviance(counts, responder_counts, rates).sum()), 0)
    return GoodnessOfFit(
        test="deviance", statistic=deviance, degrees_of_freedom=[df], p_value=chdtrc(df, deviance)
    )


def compute_f_test(positions: Array, errors: Array, parameter_count: int) -> GoodnessOfFit | None:
    """Compare the variance of a fit's `errors` between groups of levels with that within them.

    `positions` are sorted, with one value per observation.
    """
    _, level_starts, counts = np.unique(positions, return_index=True, return_counts=True)
    starts = level_starts[_find_group_starts(counts, MIN_CONTINUOUS_GROUP_SIZE)]
    sizes = np.diff(starts, append=positions.size)
    means = np.repeat(np.add.reduceat(errors, starts) / sizes, sizes)
    between_df, within_df = dfs = [starts.size - parameter_count, positions.size - starts.size]
    if min(dfs) < 1 or np.abs(means).max() < MIN_RELATIVE_MISFIT:
        return None
    within_variance = max(np.sum((errors - means) ** 2) / within_df, MIN_NOISE_SD**2)
    statistic = means @ means / between_df / within_variance
    return GoodnessOfFit(
        test="f",
        statistic=statistic,
        degrees_of_freedom=dfs,
        p_value=fdtrc(between_df, within_df, statistic),
    )


def describe_lack_of_fit(test: GoodnessOfFit | None) -> str | None:
    if test is None or test.p_value >= SIGNIFICANCE_LEVEL:
        return None
    return (
        f"The data do not follow this curve (lack of fit, p < {SIGNIFICANCE_LEVEL:g}), "
        "so it has no interval."
    )


def describe_other_plateau(
    model: ResponseModel, sample: Sample, test: GoodnessOfFit | None
) -> str | None:
    """Return a reason if the data favour a higher floor or a lower ceiling than `model` has."""
    is_replicated = sample.counts.min() >= MIN_REPLICATED_COUNT
    if is_replicated and test and test.p_value >= CONFIRMATION_SIGNIFICANCE_LEVEL:
        return None
    bottom, top = float(model.bottom), float(model.top)
    # The weights of the floors sum to 1, as do those of the ceilings, so odds are Bayes factors.
    shifts, weight = np.multiply(PLATEAU_SHIFTS, top - bottom), 1 / len(PLATEAU_SHIFTS)
    plateaus = [Plateaus(bottom, 1 - top)]
    if sample.estimated_plateau != "bottom":
        plateaus += [Plateaus(bottom + shift, 1 - top, weight) for shift in shifts]
    if sample.estimated_plateau != "top":
        plateaus += [Plateaus(bottom, 1 - top + shift, weight) for shift in shifts]
    posterior = compute_component_posterior(
        model, sample, PLATEAU_GRID_SHAPE, tuple(plateaus), PLATEAU_MIN_SPREAD
    )
    has_floor = np.asarray(posterior.curves.bottom) > bottom + shifts[0] / 2
    has_ceiling = np.asarray(posterior.curves.top) < top - shifts[0] / 2
    floor, ceiling, neither = (
        posterior.compute_mean(mask).item()
        for mask in (has_floor, has_ceiling, ~has_floor & ~has_ceiling)
    )
    if max(floor, ceiling) <= MAX_BAYES_FACTOR * neither:
        return None
    feature = f"floor above {100 * bottom:g}" if floor > ceiling else f"plateau below {100 * top:g}"
    return f"The data favour a curve with a {feature}% over this one, so it has no interval."


def _find_group_starts(counts: Array | NDArray[np.intp], min_group_size: int) -> NDArray[np.intp]:
    """Divide consecutive levels into groups with about equal numbers of observations."""
    group_size = max(min_group_size, counts.sum() / MAX_GROUP_COUNT)
    group_indices = (counts.cumsum() - counts / 2) // group_size
    return np.flatnonzero(np.diff(group_indices, prepend=-1))
