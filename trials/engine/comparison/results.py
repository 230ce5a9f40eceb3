"""The JSON schema of a group's analysis. A `Quantity` with a null has a `reason`."""

from typing import Literal

from pydantic import BaseModel

from trials.engine.fits.results import Fit, GoodnessOfFit, Quantity

OWN_ESTIMATE = "method"  # Among the names of the fits, it stands for `ArmAnalysis.estimate`.


class ArmAnalysis(BaseModel, frozen=True, use_attribute_docstrings=True):
    name: str
    labels: dict[str, str]
    target: float | None
    observations: int
    excluded_outliers: int
    estimate: Quantity
    """The estimate of the arm's own method."""
    fits: dict[str, Fit]

    def get_estimate(self, fit_name: str) -> Quantity:
        if fit_name == OWN_ESTIMATE:
            return self.estimate
        return self.fits.get(fit_name) or Quantity(reason="This fit does not apply to the arm.")


class Potency(Quantity, frozen=True, use_attribute_docstrings=True):
    """The reference's level divided by the arm's level of equal effect, from parallel curves.

    Above 1, the arm is the more potent. It is thus the reciprocal of a `ratio`.
    """

    parallelism: GoodnessOfFit | None = None
    """A test of parallel curves against separate ones. A small p-value rejects parallelism."""


class Comparison(BaseModel, frozen=True, use_attribute_docstrings=True):
    arm: str
    reference: str
    ratio: dict[str, Quantity]
    """By fit: the arm's level divided by the reference's."""
    difference: dict[str, Quantity]
    """By fit: the arm's level minus the reference's."""
    estimate_ratio: Quantity
    """The ratio of the methods' own estimates."""
    estimate_difference: Quantity
    potency: Potency

    def get_ratio(self, fit_name: str) -> Quantity:
        return self.ratio.get(fit_name) or self._get_default(fit_name, self.estimate_ratio)

    def get_difference(self, fit_name: str) -> Quantity:
        default = self._get_default(fit_name, self.estimate_difference)
        return self.difference.get(fit_name) or default

    @staticmethod
    def _get_default(fit_name: str, own_quantity: Quantity) -> Quantity:
        if fit_name == OWN_ESTIMATE:
            return own_quantity
        return Quantity(reason="This fit applies to neither arm.")


class MeanLevel(Quantity, frozen=True, use_attribute_docstrings=True):
    """The mean of some arms' estimates, with Student's interval from their scatter."""

    arm_count: int
    """The number of arms that have an estimate. The mean omits the others."""


class LabelSummary(BaseModel, frozen=True, use_attribute_docstrings=True):
    """The arms whose `label` has one `value`."""

    label: str
    value: str
    arm_count: int
    mean: Literal["arithmetic", "geometric"]
    """Geometric if every one of these arms has a log scale."""
    estimate: MeanLevel
    """The mean of the methods' own estimates."""
    fits: dict[str, MeanLevel]

    def get_estimate(self, fit_name: str) -> MeanLevel:
        if fit_name == OWN_ESTIMATE:
            return self.estimate
        reason = "This fit applies to none of these arms."
        return self.fits.get(fit_name) or MeanLevel(arm_count=0, reason=reason)


class GroupAnalysis(BaseModel, frozen=True, use_attribute_docstrings=True):
    confidence: float
    """Of every interval. Intervals are two-sided, and not adjusted for multiple comparisons."""
    arms: list[ArmAnalysis]
    comparisons: list[Comparison]
    """One for each arm but the reference."""
    labels: list[LabelSummary]
