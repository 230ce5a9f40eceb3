"""The checks on a file that is appended to a trial, so that no step is stored twice."""

import math
from dataclasses import replace

from django.db.models import Max, Min

from trials.files import (
    AppendOptions,
    ImportedHistory,
    ImportedRow,
    SkippedRow,
    UnreadableFileError,
)
from trials.files.limits import validate_size
from trials.files.results import MAX_LEVEL_ROUNDING
from trials.models import Trial
from trials.services.trials.advice import MAX_STEPS
from trials.services.trials.history import (
    HistoryStep,
    format_step_range,
    get_effective_history,
    get_observations,
)

MIN_EQUAL_FRACTION = 0.75  # A repeated row may have been edited, or its step corrected.
MAX_IMPORTS_COMPARED = 100


def select_appended_rows(
    trial: Trial, history: ImportedHistory, options: AppendOptions
) -> ImportedHistory:
    """Return `history` with the rows to append to `trial`, which has no pending step."""
    if history.simulated and not trial.simulated:
        raise UnreadableFileError(
            "simulated_file", "The file is of a simulated trial, and this trial is real."
        )
    if options.repeated_rows != "import" and (steps := _find_repeated_steps(trial, history)):
        history = _skip_repeated_rows(history, steps, options)
    validate_size(len(history.rows), MAX_STEPS - trial.last_step, "more steps", "too_many_rows")
    if history.renumbered_from == trial.next_step:
        return replace(history, renumbered_from=None)
    return history


def _find_repeated_steps(trial: Trial, history: ImportedHistory) -> range:
    """Return the longest run of steps that the file's leading rows repeat.

    The candidates are the whole trial, its last steps, the steps that the file's own numbers name,
    and the latest imports. They cover a file that is sent twice, saved again, or has grown since.
    """
    rows, end = history.rows, trial.last_step + 1
    imports = (
        get_observations(trial)
        .filter(advised_level=None)
        .values_list("event")
        .annotate(first=Min("step"), last=Max("step"))
        .order_by("-event")[:MAX_IMPORTS_COMPARED]
    )
    spans = {range(first, stop) for _, first, last in imports for stop in (last + 1, end)}
    spans |= {range(max(first, 1), end) for first in (1, end - len(rows))}
    spans.add(range(history.renumbered_from or 1, end))
    recorded = get_effective_history(trial)
    best, best_key = range(0), (0, 0)
    for span in {span[: len(rows)] for span in spans}:
        steps = recorded[span.start - 1 : span.stop - 1]
        equal_count = sum(map(_is_same_step, rows, steps, strict=False))
        key = equal_count, -len(span)
        if equal_count >= MIN_EQUAL_FRACTION * len(span) and key > best_key:
            best, best_key = span, key
    return best


def _is_same_step(row: ImportedRow, step: HistoryStep) -> bool:
    return row.response == step.response and (
        row.level is None or math.isclose(row.level, step.level, rel_tol=MAX_LEVEL_ROUNDING)
    )


def _skip_repeated_rows(
    history: ImportedHistory, steps: range, options: AppendOptions
) -> ImportedHistory:
    repeated, rows = history.rows[: len(steps)], history.rows[len(steps) :]
    if options.repeated_rows is None or not rows:
        subject = f"first {len(steps):,} of the file's steps" if rows else "file's steps"
        raise UnreadableFileError(
            "repeated_rows",
            f"The {subject} repeat {format_step_range(steps[0], steps[-1])}, on record.",
            option="repeated_rows",
            choices=["skip", "import"] if rows else ["import"],
            remedy="Set repeated_rows to import if they are new observations, or else to skip.",
        )
    skipped = {SkippedRow(row.line, "repeated", "") for row in repeated}
    return replace(
        history,
        rows=rows,
        skipped_rows=sorted([*history.skipped_rows, *skipped]),
        renumbered_from=history.renumbered_from and history.renumbered_from + len(steps),
    )
