"""What a trial estimates, as distinct from the method that chooses its levels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from trials.engine.types import Array

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

type ObjectiveName = Literal["root", "mtd", "curve"]

DEFAULT_CURVE_TARGET = 0.5


class Objective(ABC):
    name: ClassVar[str]
    # Whether the trial estimates the level at which the mean response equals `design.target`.
    has_target: ClassVar[bool]

    @abstractmethod
    def compute_residuals(self, responses: Array) -> Array:
        """Return the responses in the form that methods consume."""

    def mirror_rate[Rate: (float, Array)](self, rate: Rate) -> Rate:
        """Convert a rate, or a fraction of the curve, to or from that of an increasing response."""
        return rate


@dataclass(frozen=True, slots=True)
class RootObjective(Objective):
    """The level at which a monotone mean response equals `target`."""

    name: ClassVar[str] = "root"
    has_target: ClassVar[bool] = True

    target: float
    is_decreasing: bool

    @classmethod
    def from_design(cls, design: Design) -> Self:
        target = math.nan if design.target is None else design.target
        return cls(target, design.direction == "decreasing")

    def compute_residuals(self, responses: Array) -> Array:
        """A positive residual suggests that the level is above the root, in either direction."""
        return self.target - responses if self.is_decreasing else responses - self.target

    def mirror_rate[Rate: (float, Array)](self, rate: Rate) -> Rate:
        return 1 - rate if self.is_decreasing else rate


@dataclass(frozen=True, slots=True)
class CurveObjective(RootObjective):
    """The curve's location and shape, and the level at `fraction` of the way between its plateaus.

    For a binary response, `target` is the rate at that level, and residuals are measured from the
    rate at the midpoint. Continuous plateaus are unknown, so `target` is NaN and `baseline` is 0.
    """

    name: ClassVar[str] = "curve"

    fraction: float
    baseline: float

    @classmethod
    def from_design(cls, design: Design) -> Self:
        fraction, target, baseline = design.target or DEFAULT_CURVE_TARGET, math.nan, 0.0
        if design.response == "binary":
            bottom, top = design.rate_bounds
            target, baseline = bottom + fraction * (top - bottom), (bottom + top) / 2
        return cls(target, design.direction == "decreasing", fraction, baseline)

    def compute_residuals(self, responses: Array) -> Array:
        return self.baseline - responses if self.is_decreasing else responses - self.baseline


@dataclass(frozen=True, slots=True)
class MtdObjective(RootObjective):
    """The maximum tolerated dose: the ladder's level whose toxicity rate is nearest `target`."""

    name: ClassVar[str] = "mtd"


@dataclass(frozen=True, slots=True)
class ExtremumObjective(Objective):
    """The level with the highest (`sign` 1) or lowest (`sign` −1) mean response."""

    name: ClassVar[str] = "extremum"
    has_target: ClassVar[bool] = False

    sign: int

    def compute_residuals(self, responses: Array) -> Array:
        return responses.copy()


def get_objective(design: Design) -> Objective:
    if design.objective == "mtd":
        return MtdObjective.from_design(design)
    if design.objective == "curve":
        return CurveObjective.from_design(design)
    return design.method.create_objective(design)


def infer_objective(fields: Mapping[str, Any]) -> ObjectiveName:
    """Return the default objective for a design's other fields. An invalid one is absent."""
    objectives: tuple[ObjectiveName, ...] = (
        fields["method"].objectives if "method" in fields else ("root",)
    )
    levels, start, target = fields.get("levels"), fields.get("start"), fields.get("target")
    is_escalation = (
        (fields.get("response"), fields.get("direction")) == ("binary", "increasing")
        and (target is not None and target < 0.5)
        and (levels and start is not None and (start < levels[0] or math.isclose(start, levels[0])))
    )
    return "mtd" if is_escalation and "mtd" in objectives else objectives[0]
