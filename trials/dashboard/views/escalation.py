"""The parts of the trial page, bench and report that are specific to dose escalation."""

from collections import Counter
from typing import Any, NamedTuple

from trials.dashboard.formatting.escalation import explain_next_dose
from trials.models import Trial
from trials.services.trials.advice import load_pending_view
from trials.services.trials.escalation import PathwayQuery, PathwayRecord, get_pathways
from trials.services.trials.history import get_pending_steps

# Larger cohorts have too many outcomes for a table.
MAX_COHORT_SIZE_FOR_TWO, MAX_COHORT_SIZE_FOR_ONE = 6, 20


class PathwayRow(NamedTuple):
    """One outcome of the current cohort, and each outcome of the cohort after it."""

    first: PathwayRecord
    following: list[PathwayRecord]


def get_escalation_context(trial: Trial) -> dict[str, Any] | None:
    """Return None unless the trial's objective is mtd."""
    if trial.by_level is None:
        return None
    pending_counts = Counter(step.level for step in get_pending_steps(trial))
    context: dict[str, Any] = {
        "pending_counts": pending_counts,
        "doses": [row | {"pending": pending_counts[row["level"]]} for row in trial.by_level],
        "eliminated_from": next((row for row in trial.by_level if row["eliminated"]), None),
    }
    if trial.next_level is not None:
        experiment = load_pending_view(trial)
        context["cohort_position"] = experiment.get_cohort_position() + 1
        context["reason"], context["quantities"] = explain_next_dose(experiment, trial.unit)
    return context


def build_pathway_rows(trial: Trial) -> list[PathwayRow]:
    cohort_size = trial.design.cohort_size
    if trial.next_level is None or trial.pending_count or cohort_size > MAX_COHORT_SIZE_FOR_ONE:
        return []
    rows: list[PathwayRow] = []
    query = PathwayQuery(cohorts=2 if cohort_size <= MAX_COHORT_SIZE_FOR_TWO else 1)
    for pathway in get_pathways(trial, query):
        if len(pathway.cohorts) == 1:
            rows.append(PathwayRow(pathway, []))
        else:
            rows[-1].following.append(pathway)
    return rows
