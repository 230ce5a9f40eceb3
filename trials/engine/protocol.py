"""What a protocol states in advance: a design's decision table, and a trial's dose pathways."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trials.engine.decision.safety import compute_elimination_thresholds
from trials.engine.decision.stopping import StopReason
from trials.engine.design.schema import Design
from trials.engine.experiment import Experiment
from trials.engine.methods.escalation.base import IntervalRule
from trials.engine.methods.escalation.rules import compile_escalation
from trials.engine.validation import parse_integer

DEFAULT_TABLE_COUNT = 30
MAX_PATHWAYS = 2000


class DecisionRow(NamedTuple):
    """The response counts that decide a move after `count` observations at the current level."""

    count: int  # type: ignore[assignment]  # shadows tuple.count
    escalate_max: int | None
    deescalate_min: int | None
    eliminate_min: int | None


class CohortOutcome(NamedTuple):
    level: float
    observations: int
    responses: int


class Pathway(NamedTuple):
    """What follows `cohorts`. `next_level` is None if the trial stops."""

    cohorts: tuple[CohortOutcome, ...]
    next_level: float | None
    stop_reason: StopReason | None
    selected_level: float | None


def has_decision_table(design: Design) -> bool:
    """Whether the design's moves depend only on the counts at the current level."""
    return design.objective == "mtd" and isinstance(compile_escalation(design)[1], IntervalRule)


def compute_decision_table(design: Design) -> list[DecisionRow]:
    """Return one row for each number of complete cohorts that a level can have."""
    if not has_decision_table(design):
        raise ValueError(f"Method '{design.method.name}' has no decision table.")
    ladder, rule = compile_escalation(design)
    assert isinstance(rule, IntervalRule)
    max_count = rule.max_level_count or design.max_observations or DEFAULT_TABLE_COUNT
    counts = np.arange(design.cohort_size, max_count + design.cohort_size, design.cohort_size)
    counts = counts.clip(max=max_count)
    eliminate_min = np.minimum(
        compute_elimination_thresholds(ladder.target, max_count)[counts],
        rule.compute_elimination_thresholds(counts),
    )
    escalate_max, deescalate_min = rule.compute_thresholds(counts)
    deescalate_min = np.minimum(deescalate_min, eliminate_min)
    escalate_max = np.minimum(escalate_max, deescalate_min - 1)
    rows = np.array([counts, escalate_max, deescalate_min, eliminate_min], int).T.tolist()
    return [
        DecisionRow(count, *(value if 0 <= value <= count else None for value in thresholds))
        for count, *thresholds in rows
    ]


def compute_pathways(experiment: Experiment, cohort_count: int) -> list[Pathway]:
    """Return the decision after each outcome of the next 1 to `cohort_count` cohorts, depth first.

    The first cohort is the remainder of the open one. `experiment` is not changed.
    """
    design, cohort_count = experiment.design, parse_integer(cohort_count, 1, "cohort_count")
    if design.response != "binary" or experiment.size != 1:
        raise ValueError("Pathways require a binary response and an experiment of size 1.")
    pathway_count = 0
    for depth in range(1, cohort_count + 1):
        if (pathway_count := pathway_count + (design.cohort_size + 1) ** depth) > MAX_PATHWAYS:
            raise ValueError(
                f"{cohort_count} cohorts of {design.cohort_size} have more than {MAX_PATHWAYS} "
                "pathways."
            )
    return list(_generate_pathways(experiment, (), cohort_count))


def _generate_pathways(
    experiment: Experiment, cohorts: tuple[CohortOutcome, ...], cohort_count: int
) -> Iterator[Pathway]:
    design, level = experiment.design, experiment.ask().item()
    size = design.cohort_size - experiment.get_cohort_position()
    if experiment.stop_reason() == "all_levels_too_toxic":
        size = 1  # Lifting the stop admits one patient.
    if design.max_observations is not None:
        size = min(size, design.max_observations - experiment.observations)
    for response_count in range(size + 1 if size > 0 else 0):
        branch = experiment.repeat(1, experiment.seed)
        for index in range(size):
            branch.tell(index < response_count, level)
        outcomes = (*cohorts, CohortOutcome(level, size, response_count))
        stop_reason, selected = branch.stop_reason(), branch.select_level().item()
        next_level = None if stop_reason else branch.ask().item()
        yield Pathway(outcomes, next_level, stop_reason, None if math.isnan(selected) else selected)
        if not stop_reason and len(outcomes) < cohort_count:
            yield from _generate_pathways(branch, outcomes, cohort_count)
