"""`compare_arms`: fits each arm, and compares each with the reference."""

from collections.abc import Callable, Sequence

from trials.engine.comparison.arms import (
    ArmData,
    FittedArm,
    describe_mismatch,
    fit_arm,
    list_fit_names,
)
from trials.engine.comparison.contrasts import Factors, compute_difference, compute_ratio
from trials.engine.comparison.labels import summarize_labels
from trials.engine.comparison.potency import NEGATIVE_LEVELS_REASON, estimate_potency
from trials.engine.comparison.results import OWN_ESTIMATE, Comparison, GroupAnalysis
from trials.engine.design.schema import Design
from trials.engine.fits import Quantity
from trials.engine.fits.options import OptionError


def compare_arms(
    arms: Sequence[ArmData],
    *,
    reference: str | None = None,
    target: float | None = None,
    confidence: float | None = None,
) -> GroupAnalysis:
    """Compare independent arms with the one named `reference`, by default the first.

    `target` defaults to each arm's own, and `confidence` to the reference's. Raises ValueError if
    names repeat, or as `analyse` does.
    """
    names = [arm.name for arm in arms]
    if len(set(names)) < len(names):
        raise ValueError(f"The names of arms must be distinct; got {names}.")
    if reference is not None and reference not in names:
        raise OptionError("reference", f"reference must be the name of an arm; got {reference!r}.")
    reference_index = 0 if reference is None else names.index(reference)
    if confidence is None:
        default_confidence = Design.model_fields["confidence"].default
        confidence = arms[reference_index].design.confidence if arms else default_confidence
    fitted_arms = [fit_arm(arm, target, confidence) for arm in arms]
    return GroupAnalysis(
        confidence=confidence,
        arms=[arm.analysis for arm in fitted_arms],
        comparisons=[
            _compare_pair(arm, fitted_arms[reference_index], confidence)
            for index, arm in enumerate(fitted_arms)
            if index != reference_index
        ],
        labels=summarize_labels(fitted_arms, confidence),
    )


def _compare_pair(arm: FittedArm, reference: FittedArm, confidence: float) -> Comparison:
    pair = reference, arm
    mismatch = describe_mismatch(pair)
    has_negative_levels = any((each.levels < 0).any() for each in pair)
    factors_by_fit = {
        name: (arm.compute_interval_factor(name), reference.compute_interval_factor(name))
        for name in (OWN_ESTIMATE, *list_fit_names(pair))
    }

    def compute_contrasts(
        compute: Callable[[Quantity, Quantity, Factors], Quantity], reason: str | None
    ) -> dict[str, Quantity]:
        return {
            name: Quantity(reason=reason)
            if reason
            else compute(
                arm.analysis.get_estimate(name), reference.analysis.get_estimate(name), factors
            )
            for name, factors in factors_by_fit.items()
        }

    ratio_reason = mismatch or (NEGATIVE_LEVELS_REASON if has_negative_levels else None)
    ratios = compute_contrasts(compute_ratio, ratio_reason)
    differences = compute_contrasts(compute_difference, mismatch)
    return Comparison(
        arm=arm.analysis.name,
        reference=reference.analysis.name,
        estimate_ratio=ratios.pop(OWN_ESTIMATE),
        estimate_difference=differences.pop(OWN_ESTIMATE),
        ratio=ratios,
        difference=differences,
        potency=estimate_potency(arm, reference, confidence),
    )
