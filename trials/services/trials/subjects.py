"""Detection of a subject id that is entered twice."""

from collections import defaultdict
from collections.abc import Mapping, Set

from trials.models import Observation, Trial
from trials.services.trials.history import get_corrections, get_observations
from trials.services.trials.representations import get_observation_values

MAX_STEPS_READ = 10  # for each subject
MAX_SUBJECT_WARNINGS = 10


def get_subject_warnings(trial: Trial, new_subjects: Mapping[int, str]) -> list[dict[str, str]]:
    """Return a warning for each subject whose second valid step is in `new_subjects`.

    `new_subjects` has the subject of each valid step that is about to be stored. A subject with
    more steps than two is measured repeatedly on purpose.
    """
    if not (subjects := set(new_subjects.values()) - {""}):
        return []
    steps_by_subject, warnings = _get_valid_steps(trial, subjects), []
    for step, subject in new_subjects.items():
        steps = steps_by_subject[subject]
        if subject and len(steps) == 1:
            message = f"Subject {subject} is also recorded at step {steps[0]}."
            warnings.append({"code": "duplicate_subject", "message": message})
        steps.append(step)
    return warnings[:MAX_SUBJECT_WARNINGS]


def _get_valid_steps(trial: Trial, subjects: Set[str]) -> defaultdict[str, list[int]]:
    """Return the stored steps of each of `subjects`, with corrections applied."""
    rows = _get_reported_observations(trial, subjects)
    if trial.correction_count:
        corrections = get_corrections(trial).filter(metadata__has_key="subject")
        steps = {row.step for row in corrections if row.metadata["subject"] in subjects}
        rows += get_observations(trial).filter(step__in=steps - {row.step for row in rows})
    steps_by_subject = defaultdict(list)
    for values in get_observation_values(trial, rows):
        if not values["void"]:
            steps_by_subject[values["subject"]].append(values["step"])
    return steps_by_subject


def _get_reported_observations(trial: Trial, subjects: Set[str]) -> list[Observation]:
    # The redundant `exclude` is the condition of the partial index.
    reported = get_observations(trial).exclude(subject="").order_by()
    limit = MAX_STEPS_READ * len(subjects)
    rows = list(reported.filter(subject__in=subjects)[:limit])
    if len(rows) < limit or len(subjects) == 1:
        return rows
    # One subject's many steps may have displaced those of another.
    return [row for name in subjects for row in reported.filter(subject=name)[:MAX_STEPS_READ]]
