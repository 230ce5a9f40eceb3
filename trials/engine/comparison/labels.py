"""Means of the arms' estimates by label. Each arm counts once, whatever its precision."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from trials.engine.comparison.arms import FittedArm, describe_mismatch, list_fit_names
from trials.engine.comparison.contrasts import build_quantity
from trials.engine.comparison.results import OWN_ESTIMATE, LabelSummary, MeanLevel


def summarize_labels(arms: Sequence[FittedArm], confidence: float) -> list[LabelSummary]:
    """Return a summary for each value of each label, in order of first appearance."""
    members: dict[str, dict[str, list[FittedArm]]] = {}
    for arm in arms:
        for label, value in arm.analysis.labels.items():
            members.setdefault(label, {}).setdefault(value, []).append(arm)
    return [
        _summarize_arms(label, value, labelled_arms, confidence)
        for label, by_value in members.items()
        for value, labelled_arms in by_value.items()
    ]


def _summarize_arms(
    label: str, value: str, arms: Sequence[FittedArm], confidence: float
) -> LabelSummary:
    is_geometric = all(arm.design.scale == "log" for arm in arms)
    mismatch = describe_mismatch(arms)

    def compute_mean(fit_name: str) -> MeanLevel:
        estimates = (arm.analysis.get_estimate(fit_name).value for arm in arms)
        levels = [level for level in estimates if level is not None]
        if mismatch or not levels:
            return MeanLevel(arm_count=len(levels), reason=mismatch or "No arm has an estimate.")
        if len(levels) == 1:
            reason = "An interval needs estimates from at least 2 arms."
            return MeanLevel(arm_count=1, value=levels[0], reason=reason)
        positions = np.log(levels) if is_geometric else np.array(levels)
        standard_error = positions.std(ddof=1) / math.sqrt(len(levels))
        half_width = stdtrit(len(levels) - 1, (1 + confidence) / 2) * standard_error
        numbers = positions.mean() + half_width * np.array([0, -1, 1])
        with np.errstate(over="ignore"):
            numbers = np.exp(numbers) if is_geometric else numbers
        quantity = build_quantity(numbers, "The estimates scatter too widely for a bound.")
        return MeanLevel(arm_count=len(levels), **dict(quantity))

    return LabelSummary(
        label=label,
        value=value,
        arm_count=len(arms),
        mean="geometric" if is_geometric else "arithmetic",
        estimate=compute_mean(OWN_ESTIMATE),
        fits={name: compute_mean(name) for name in list_fit_names(arms)},
    )
