"""Comparison of independent arms: ratios, differences, relative potency and summaries by label."""

from trials.engine.comparison.analysis import compare_arms
from trials.engine.comparison.arms import ArmData
from trials.engine.comparison.results import (
    OWN_ESTIMATE,
    ArmAnalysis,
    Comparison,
    GroupAnalysis,
    LabelSummary,
    Potency,
)

__all__ = [
    "OWN_ESTIMATE",
    "ArmAnalysis",
    "ArmData",
    "Comparison",
    "GroupAnalysis",
    "LabelSummary",
    "Potency",
    "compare_arms",
]
