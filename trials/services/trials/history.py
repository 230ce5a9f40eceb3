"""A trial's effective history: its observations with corrections applied, and its pending steps.

The tables are append-only, so reading up to a `Trial` instance's `event_count` gives a consistent
snapshot without a lock.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Case, Exists, OuterRef, QuerySet, Value, When

from trials.engine import Experiment
from trials.models import Amendment, Assignment, Correction, Observation, Trial

CORRECTABLE_METADATA_FIELDS = ("subject", "note", "data")
RECENT_STEP_COUNT = 50


class HistoryStep(NamedTuple):
    step: int
    level: float
    response: float | None
    """None if the step is void."""


class PendingStep(NamedTuple):
    step: int
    level: float
    assigned_at: datetime


def format_step_range(first_step: int, last_step: int) -> str:
    return f"step {first_step}" if first_step == last_step else f"steps {first_step} to {last_step}"


def get_observations(trial: Trial) -> QuerySet[Observation]:
    """In step order. The pending steps are missing."""
    return Observation.objects.filter(trial=trial, event__lte=trial.event_count).order_by("step")


def get_assignments(trial: Trial) -> QuerySet[Assignment]:
    return Assignment.objects.filter(trial=trial, event__lte=trial.event_count).order_by("step")


def get_pending_assignments(trial: Trial) -> QuerySet[Assignment]:
    if (first_step := trial.first_pending_step) is None:
        return Assignment.objects.none()
    recorded_steps = get_observations(trial).filter(step__gt=first_step).values("step")
    return get_assignments(trial).filter(step__gte=first_step).exclude(step__in=recorded_steps)


def get_pending_steps(trial: Trial) -> list[PendingStep]:
    if not trial.pending_count:
        return []
    rows = get_pending_assignments(trial).values_list(*PendingStep._fields)
    return [PendingStep(*row) for row in rows]


def annotate_status(trial: Trial, assignments: QuerySet[Assignment]) -> QuerySet[Any]:
    """Add each assignment's `status`: "pending" or "recorded"."""
    is_recorded = Exists(get_observations(trial).filter(step=OuterRef("step")))
    status = Case(When(is_recorded, then=Value("recorded")), default=Value("pending"))
    return assignments.annotate(status=status)


def get_amendments(trial: Trial) -> QuerySet[Amendment]:
    return Amendment.objects.filter(trial=trial, event__lte=trial.event_count).order_by("event")


def get_corrections(trial: Trial) -> QuerySet[Correction]:
    corrections = Correction.objects.filter(trial=trial, number__lte=trial.correction_count)
    return corrections.order_by("number")


def group_corrections_by_step(
    trial: Trial, first_step: int, last_step: int
) -> dict[int, list[Correction]]:
    by_step = defaultdict(list)
    for correction in get_corrections(trial).filter(step__range=(first_step, last_step)):
        by_step[correction.step].append(correction)
    return by_step


def get_effective_metadata(
    observation: Observation, corrections: Iterable[Correction]
) -> dict[str, Any]:
    """Return the step's subject, note and data after `corrections`, which are oldest first."""
    metadata = {field: getattr(observation, field) for field in CORRECTABLE_METADATA_FIELDS}
    for correction in corrections:
        metadata |= correction.metadata
    return metadata


def get_effective_history(trial: Trial, *, after_step: int = 0) -> list[HistoryStep]:
    corrections = get_corrections(trial).filter(step__gt=after_step)
    corrected = {row[0]: row for row in corrections.values_list(*HistoryStep._fields)}
    reported = get_observations(trial).filter(step__gt=after_step).values_list(*HistoryStep._fields)
    return [HistoryStep(*corrected.get(row[0], row)) for row in reported]


def get_last_valid_step(trial: Trial) -> HistoryStep | None:
    """Return the latest non-void step with corrections applied, or None."""
    if not trial.observation_count:
        return None
    for after_step in (trial.last_step - RECENT_STEP_COUNT, 0):
        for step in reversed(get_effective_history(trial, after_step=after_step)):
            if step.response is not None:
                return step
    return None


def get_levels_and_responses(trial: Trial) -> tuple[list[float], list[float]]:
    """Return the effective history without void steps, as input to a fit."""
    pairs = [(x, y) for _, x, y in get_effective_history(trial) if y is not None]
    return [level for level, _ in pairs], [response for _, response in pairs]


def tell_steps(experiment: Experiment, steps: Iterable[HistoryStep]) -> Experiment:
    if valid_steps := [step for step in steps if step.response is not None]:
        numbers, levels, responses = zip(*valid_steps, strict=True)
        experiment.tell_history(responses, levels, numbers)
    return experiment


def replay_history(trial: Trial, steps: Iterable[HistoryStep]) -> Experiment:
    return tell_steps(Experiment(trial.design, seed=trial.seed), steps)
