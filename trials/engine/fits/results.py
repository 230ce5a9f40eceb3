"""The JSON schema of an analysis. Levels are in the unit of the design, and numbers are finite."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

# Not a `type` statement, which would become a schema reference that a query parameter cannot use.
Sided = Literal["two", "upper", "lower"]


class Quantity(BaseModel, frozen=True):
    """An estimate and its confidence interval. If any is null, `reason` gives the cause.

    The exception is the end that a one-sided analysis omits.
    """

    value: float | None = None
    lower: float | None = None
    upper: float | None = None
    reason: str | None = None


class Quantile(Quantity, frozen=True):
    """The level at `fraction` of the way from the curve's lower plateau to its upper one."""

    fraction: float


class GoodnessOfFit(BaseModel, frozen=True, use_attribute_docstrings=True):
    """A test of the hypothesis that the mean response follows the fitted curve."""

    test: Literal["deviance", "f"]
    statistic: float
    degrees_of_freedom: list[int]
    """One value for the deviance, and those of the numerator and the denominator for F."""
    p_value: float


class Fit(Quantity, frozen=True, use_attribute_docstrings=True):
    """The level with the target response, and the other results of one fit."""

    profile_lower: float | None = None
    """For `probit` and `logit`: the profile-likelihood bound, for comparison with other tools.
    It is not calibrated for sequential designs."""
    profile_upper: float | None = None
    """The counterpart of `profile_lower`."""
    parameters: dict[str, Quantity] = {}
    """`midpoint` is a level, `spread` and `slope` are on the design's scale, and `bottom` and `top`
    are responses. Empty if the fit does not exist or is not parametric."""
    quantiles: list[Quantile] = []
    response: Quantity | None = None
    """The mean response at the requested `level`."""
    goodness_of_fit: GoodnessOfFit | None = None
    """Null if the fit assumes no shape, or there are too few groups of observations."""


@dataclass(slots=True)  # several times faster to construct than a model; up to 100,000 rows
class LevelSummary:
    """Statistics of one level. `responders` is set for binary responses, `sd` for continuous."""

    level: float
    count: int
    mean: float
    responders: int | None
    sd: float | None


class FittedCurve(BaseModel, frozen=True, use_attribute_docstrings=True):
    """Points on a fitted curve, by increasing level. Interpolate on the scale of the design."""

    levels: list[float]
    means: list[float]
    lower: list[float] | None = None
    """The lower edge of a pointwise, two-sided confidence band, if the fit has one."""
    upper: list[float] | None = None
    """The counterpart of `lower`."""


class Analysis(BaseModel, frozen=True, use_attribute_docstrings=True):
    """Fits to a trial's observations. `curves` omits the fits that have no curve."""

    target: float | None
    confidence: float
    sided: Sided
    level: float | None
    observations: int
    excluded_outliers: int
    """The number of outlying readings that the fits ignore. `levels` includes them."""
    fits: dict[str, Fit]
    levels: list[LevelSummary]
    curves: dict[str, FittedCurve]
