"""The comparison of a group's arms, and the counts of its subjects. Blinded actors get neither."""

from collections import Counter
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count

from trials.engine.comparison import ArmData, GroupAnalysis, compare_arms
from trials.engine.fits import Quantity
from trials.models import Arm, Trial, TrialGroup
from trials.services.accounts.access import Actor
from trials.services.groups.queries import get_arms, get_group
from trials.services.trials.analysis import Fraction, Number, translate_option_errors
from trials.services.trials.history import (
    get_corrections,
    get_levels_and_responses,
    get_observations,
)
from trials.services.validation import Name, RequestModel


class GroupAnalysisQuery(RequestModel):
    reference: Name | None = None
    """The name of the arm with which the others are compared. Defaults to the first."""
    target: Number | None = None
    """The target at which every arm is analysed. Defaults to each arm's own."""
    confidence: Fraction | None = None
    """The confidence level of the intervals. Defaults to the reference's."""


class SubjectCounts(NamedTuple):
    """One arm's branch of a CONSORT diagram. enrolled + unenrolled = void + pending + analysed."""

    enrolled: int
    unenrolled: int
    """Steps that were imported or recorded on the arm's trial, and so were not randomized."""
    void_by_reason: dict[str, int]
    pending: int
    analysed: int

    @property
    def void(self) -> int:
        return sum(self.void_by_reason.values())


def analyse_group(*, actor: Actor, group_id: UUID, query: GroupAnalysisQuery) -> GroupAnalysis:
    arms = get_arms(actor=actor, group=get_group(actor=actor, group_id=group_id))
    return compare_arm_data(list(map(load_arm_data, arms)), query)


def load_arm_data(arm: Arm) -> ArmData:
    """`arm` must come from `get_arms`, which enforces blinding."""
    trial = arm.trial
    estimate = Quantity(value=trial.estimate, lower=trial.lower, upper=trial.upper)
    levels, responses = get_levels_and_responses(trial)
    return ArmData(arm.name, trial.design, levels, responses, trial.unit, arm.labels, estimate)


def compare_arm_data(arms: list[ArmData], query: GroupAnalysisQuery) -> GroupAnalysis:
    with translate_option_errors():
        return compare_arms(arms, **query.model_dump())


def count_subjects(group: TrialGroup, arms: list[Arm]) -> list[SubjectCounts]:
    """`arms` must come from `get_arms`. Enrollments after they were read are not counted."""
    enrollments = group.enrollments.filter(number__lte=group.enrollment_count).order_by()
    enrolled_by_arm = dict(enrollments.values_list("arm").annotate(Count("id")))
    return [
        SubjectCounts(
            enrolled=(enrolled_count := enrolled_by_arm.get(arm.id, 0)),
            unenrolled=arm.trial.last_step - enrolled_count,
            void_by_reason=_count_void_steps(arm.trial),
            pending=arm.trial.pending_count,
            analysed=arm.trial.observation_count,
        )
        for arm in arms
    ]


def _count_void_steps(trial: Trial) -> dict[str, int]:
    """Count by the reason that made each step void, most frequent first."""
    if trial.last_step == trial.observation_count + trial.pending_count:
        return {}
    reasons = dict(get_observations(trial).filter(response=None).values_list("step", "reason"))
    for step, response, reason in get_corrections(trial).values_list("step", "response", "reason"):
        if response is None:
            reasons.setdefault(step, reason)
        else:
            reasons.pop(step, None)
    return dict(Counter(reasons.values()).most_common())
