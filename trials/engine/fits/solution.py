"""The interface of every fit, and the confidence bound search that the fits share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.optimize import brentq

from trials.engine.fits.results import GoodnessOfFit
from trials.engine.fits.sample import Sample
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array

MIN_NOISE_SD = 1e-12  # relative to the largest residual; smaller values are rounding error
MAX_BRACKET_DOUBLINGS = 30
BOUND_RELATIVE_TOLERANCE = 1e-6


class FitError(Exception):
    """The fit does not exist for these data. The message becomes `Fit.reason`."""

    @classmethod
    def from_wrong_direction(cls, sample: Sample) -> Self:
        verb = "increase" if sample.sign > 0 else "decrease"
        return cls(
            f"The response does not {verb} with the level in these data, contrary to the design's "
            "direction."
        )


class Target(NamedTuple):
    """A mean response, or a fraction of the way from the lower plateau to the upper one."""

    value: float
    is_fraction: bool = False

    def to_response(self, bottom: float, top: float) -> float:
        return bottom + self.value * (top - bottom) if self.is_fraction else self.value

    def find_roots(self, curves: ResponseModel) -> Array:
        if self.is_fraction:
            curves = curves._replace(bottom=0.0, top=1.0)
        return curves.find_root(self.value)


MIDPOINT = Target(0.5, is_fraction=True)


class Interval(NamedTuple):
    """An estimate and its two-sided interval, NaN where undefined. A level is a position."""

    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    reason: str | None = None
    profile_lower: float = math.nan
    profile_upper: float = math.nan


class Band(NamedTuple):
    """Mean responses, with their pointwise lower and upper bounds or the reason for none."""

    means: Array
    bounds: tuple[Array, Array] | None = None
    reason: str | None = None

    def get_interval(self, index: int) -> Interval:
        lower, upper = (edge[index] for edge in self.bounds) if self.bounds else (math.nan,) * 2
        return Interval(self.means[index], lower, upper, self.reason)


class FittedModel(ABC):
    """A fit to one sample. The constructor raises FitError if the fit does not exist."""

    goodness_of_fit: GoodnessOfFit | None = None

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @abstractmethod
    def estimate_root(self, target: Target, confidence: float) -> Interval: ...

    @abstractmethod
    def estimate_means(self, positions: Array, confidence: float) -> Band: ...

    def estimate_parameters(self, confidence: float) -> dict[str, Interval]:
        return {}

    def build_curve_positions(self) -> Array:
        """Return positions for plotting: an even grid, plus quantiles of the tested positions."""
        positions = self.sample.positions
        quantiles = positions[np.linspace(0, positions.size - 1, 40).astype(int)]
        return np.union1d(quantiles, np.linspace(positions[0], positions[-1], 60))


class PiecewiseLinearModel(FittedModel):
    """A fit whose curve interpolates `means` at `knots`, and depends on the target."""

    knots: Array
    means: Array

    def build_curve_positions(self) -> Array:
        return self.knots

    def estimate_means(self, positions: Array, confidence: float) -> Band:
        means = np.interp(positions, self.knots, self.means, left=np.nan, right=np.nan)
        if np.isnan(means).any():
            return Band(means, reason="This fit does not extrapolate to that level.")
        return Band(means, reason="This fit has an interval for a level only, not for a response.")


def find_confidence_bound(
    compute_statistic: Callable[[float], float],
    root: float,
    step: float,
    critical_value: float,
    max_distance: float = math.inf,
) -> float:
    """Return the position where the test statistic reaches `critical_value`; NaN if it does not.

    The statistic is 0 at `root`. `step` is an initial estimate of the signed distance to the bound.
    """

    @cache  # brentq evaluates the ends of the bracket again
    def compute_excess(multiple: float) -> float:
        return (compute_statistic(root + multiple * step) if multiple else 0.0) - critical_value

    inner, outer = 0.0, 1.0
    for _ in range(MAX_BRACKET_DOUBLINGS):
        if compute_excess(outer) >= 0:
            multiple = brentq(compute_excess, inner, outer, rtol=BOUND_RELATIVE_TOLERANCE)
            return root + float(multiple) * step
        if abs(outer * step) > max_distance:
            break
        inner, outer = outer, 2 * outer
    return math.nan
