"""One arm's input and fits, and the conditions under which arms can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trials.engine.comparison.calibration import compute_fit_factor, is_sequential
from trials.engine.comparison.results import ArmAnalysis
from trials.engine.design.schema import Design
from trials.engine.estimators.outliers import find_outlier_mask
from trials.engine.fits import Quantity, analyse
from trials.engine.types import Array


@dataclass(frozen=True)
class ArmData:
    """One arm's observations, without void ones. `estimate` is that of the design's method."""

    name: str
    design: Design
    levels: ArrayLike
    responses: ArrayLike
    unit: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    estimate: Quantity | None = None


class FittedArm(NamedTuple):
    """`levels` and `responses` exclude the outliers, as the fits do."""

    design: Design
    unit: str
    levels: Array
    responses: Array
    is_sequential: bool
    analysis: ArmAnalysis

    def compute_interval_factor(self, fit_name: str) -> float:
        if not self.is_sequential:
            return 1.0
        return compute_fit_factor(self.design, self.levels, self.responses, fit_name)


def fit_arm(arm: ArmData, target: float | None, confidence: float) -> FittedArm:
    design = arm.design
    analysis = analyse(
        design, arm.levels, arm.responses, target=target, confidence=confidence, curves=False
    )
    levels, responses = np.ravel(arm.levels).astype(float), np.ravel(arm.responses).astype(float)
    if analysis.excluded_outliers:
        merged_levels = design.get_level_identity().merge_levels(levels)
        is_kept = ~find_outlier_mask(design, merged_levels, responses)
        levels, responses = levels[is_kept], responses[is_kept]
    result = ArmAnalysis(
        name=arm.name,
        labels=dict(arm.labels),
        target=analysis.target,
        observations=analysis.observations,
        excluded_outliers=analysis.excluded_outliers,
        estimate=_get_own_estimate(arm, analysis.target, confidence),
        fits=analysis.fits,
    )
    return FittedArm(
        design, arm.unit, levels, responses, is_sequential(design, levels, responses), result
    )


def list_fit_names(arms: Sequence[FittedArm]) -> list[str]:
    return list(dict.fromkeys(name for arm in arms for name in arm.analysis.fits))


def describe_unit_mismatch(arms: Sequence[FittedArm]) -> str | None:
    if len(units := dict.fromkeys(arm.unit for arm in arms)) == 1:
        return None
    return f"The arms must have one unit; got {' and '.join(map(repr, units))}."


def describe_mismatch(arms: Sequence[FittedArm]) -> str | None:
    """Return the reason why the estimates of `arms` cannot be compared or averaged, if any."""
    if reason := describe_unit_mismatch(arms):
        return reason
    if len({arm.design.response for arm in arms}) > 1:
        return "The arms have different types of response."
    if len({arm.analysis.target for arm in arms}) > 1:
        return "The arms have different targets. Analyse them at one target."
    if len({arm.design.objective for arm in arms}) > 1 and not _share_effect(arms):
        return "The arms have different objectives, so their levels have different effects."
    return None


def _share_effect(arms: Sequence[FittedArm]) -> bool:
    """Whether a target is the same effect as a mean response and as a fraction of the curve."""
    if arms[0].analysis.target is None:
        return False
    return all(
        arm.design.objective != "curve"
        or (
            arm.design.response == "binary"
            and arm.design.rate_bounds == (0, 1)
            and not arm.design.is_control(arm.levels.min(initial=np.inf))
        )
        for arm in arms
    )


def _get_own_estimate(arm: ArmData, target: float | None, confidence: float) -> Quantity:
    estimate = arm.estimate
    if estimate is None or estimate.value is None:
        return Quantity(reason="The method has no estimate.")
    if target != arm.design.target:
        return Quantity(reason="The method estimates the level at the design's target only.")
    if confidence != arm.design.confidence:
        reason = "The method has an interval at the design's confidence only."
        return Quantity(value=estimate.value, reason=reason)
    if estimate.lower is None or estimate.upper is None:
        return estimate.model_copy(update={"reason": "The method has no two-sided interval."})
    return estimate
