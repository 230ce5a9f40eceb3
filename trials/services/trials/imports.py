"""Import of an existing history into a trial, as its first steps or after them."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from trials.engine import Experiment
from trials.files import (
    AppendOptions,
    FileTooLargeError,
    ImportedHistory,
    ImportedRow,
    ImportOptions,
    SkippedRow,
    UnreadableFileError,
    read_history,
)
from trials.models import Observation, Role, Trial, statements
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import FieldError, InvalidInputError, TooLargeError
from trials.services.trials.advice import PROGRESS_FIELDS, apply_advice, get_estimate_values
from trials.services.trials.appending import select_appended_rows
from trials.services.trials.capacity import require_next_steps
from trials.services.trials.history import HistoryStep, tell_steps
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    get_trial_for_update,
    require_no_scenario,
)
from trials.services.trials.representations import TrialRecord, serialize_trial
from trials.services.trials.states import load_experiment
from trials.services.webhooks import outbox

MAX_STORED_ESTIMATES = 200  # sufficient to plot the interval by step
COPIED_FIELDS = ("response", "reason", "subject", "note", "observed_at", "data")
INSERTED_FIELDS = ("step", "level", "estimate", "lower", "upper", *COPIED_FIELDS)


class ImportResponse(TrialRecord):
    """The trial after an import, and what the import did not use."""

    imported: int
    """The number of steps stored. A grouped row gives one step for each subject."""
    ignored_columns: list[str]
    """The columns with no effect on the result. Their cells are kept in each step's `data`."""
    skipped_rows: list[SkippedRow]
    """Every non-blank row that is not the header or an imported observation."""
    renumbered_from: int | None
    """The file's first step number, if its steps were renumbered to follow the trial's."""


class PreparedImport(NamedTuple):
    history: ImportedHistory
    experiment: Experiment
    steps: list[tuple[Any, ...]]
    """The values of INSERTED_FIELDS."""
    source: dict[str, Any]
    """The file's digest and how it was read, for the audit trail."""
    event_count: int
    """The trial's, when the rows were replayed."""


@contextmanager
def translate_file_errors() -> Iterator[None]:
    try:
        yield
    except FileTooLargeError as error:
        raise TooLargeError(error.code, error.message) from None
    except UnreadableFileError as error:
        context = {name: getattr(error, name) for name in ("row", "columns", "option", "choices")}
        field_error = FieldError(
            "file", error.code, error.message, context | {"cause": error.cause}
        )
        raise InvalidInputError(field_error, **context) from None


def parse_import_file(*, trial: Trial, content: bytes, options: ImportOptions) -> ImportedHistory:
    """Parse and validate the rows that would be added to `trial`, which may be unsaved."""
    with translate_file_errors():
        history = read_history(content, trial.design, unit=trial.unit, options=options)
        if trial.last_step and isinstance(options, AppendOptions):
            return select_appended_rows(trial, history, options)
        return history


def import_history(
    *, actor: Actor, trial_id: UUID, content: bytes, options: AppendOptions
) -> ImportResponse:
    """Store all rows atomically. Parsing and replay run before the lock is acquired."""
    snapshot = get_trial(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
    require_importable(snapshot, options.first_step or 1)
    prepared = prepare_import(trial=snapshot, content=content, options=options)
    return store_import(actor=actor, trial_id=trial_id, prepared=prepared)


def prepare_import(*, trial: Trial, content: bytes, options: ImportOptions) -> PreparedImport:
    """Parse and replay the file. For a trial with no steps, the database is not used."""
    history = parse_import_file(trial=trial, content=content, options=options)
    source = {
        **options.model_dump(exclude_defaults=True),
        "level_column": history.level_column,
        "response_column": history.response_column,
        "file_sha256": hashlib.sha256(content).hexdigest(),
    }
    return replay_import(trial, history, source)


def replay_import(
    trial: Trial,
    history: ImportedHistory,
    source: dict[str, Any],
    max_estimates: int = MAX_STORED_ESTIMATES,
) -> PreparedImport:
    if trial.last_step:
        experiment = load_experiment(trial)
    else:
        # An rmserver export includes its seed, so that randomized methods continue identically.
        seed = trial.seed if history.seed is None else history.seed
        experiment = Experiment(trial.design, seed=seed)
    steps = _replay_rows(history.rows, experiment, trial.last_step, max_estimates)
    return PreparedImport(history, experiment, steps, source, trial.event_count)


def store_import(*, actor: Actor, trial_id: UUID, prepared: PreparedImport) -> ImportResponse:
    """Store an import that was prepared for a trial with this one's design, unit and steps."""
    with transaction.atomic():
        trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
        require_importable(trial, first_step=prepared.steps[0][0])
        if trial.event_count != prepared.event_count:  # amended or corrected during the replay
            prepared = replay_import(trial, prepared.history, prepared.source)
        history, experiment, steps, source, _ = prepared
        before = {"next_level": trial.next_level, "simulated": trial.simulated}
        if not trial.last_step:
            trial.seed, trial.simulated = experiment.seed, history.simulated
        trial.last_step, trial.last_step_at = trial.last_step + len(steps), timezone.now()
        trial.event_count += 1
        with outbox.record_trial_events(trial):
            apply_advice(trial, experiment)
        trial.save(update_fields=[*PROGRESS_FIELDS, "seed", "simulated"])
        template = Observation(
            trial=trial,
            event=trial.event_count,
            recorded_at=trial.last_step_at,
            recorded_by=actor.name,
        )
        statements.insert_all(template, INSERTED_FIELDS, steps)
        after = {
            "next_level": trial.next_level,
            "simulated": trial.simulated,
            "status": trial.status,
            "steps": len(steps),
            **source,
        }
        audit.record_entry(
            actor=actor, action="trial.import", trial=trial, before=before, after=after
        )
    return ImportResponse(
        **vars(serialize_trial(trial)),
        imported=len(steps),
        ignored_columns=history.ignored_columns,
        skipped_rows=history.skipped_rows,
        renumbered_from=history.renumbered_from,
    )


def require_importable(trial: Trial, first_step: int) -> None:
    require_no_scenario(trial)
    if trial.last_step and first_step == 1:
        raise build_conflict_error(
            trial,
            "trial_not_empty",
            "The trial already has steps. To append the file, set first_step to next_step.",
        )
    if trial.pending_count:  # The rows could be their results, which would then count twice.
        raise build_conflict_error(
            trial,
            "steps_pending",
            "The trial has pending steps. Record or void them before appending a file.",
        )
    require_next_steps(trial, first_step)


def _replay_rows(
    rows: list[ImportedRow], experiment: Experiment, after_step: int, max_estimates: int
) -> list[tuple[Any, ...]]:
    """Tell `rows` to `experiment`, and return each step's values of INSERTED_FIELDS."""
    steps, stride = [], math.ceil(len(rows) / max_estimates)
    untold: list[HistoryStep] = []

    def tell_rows() -> Experiment:
        tell_steps(experiment, untold)
        untold.clear()
        return experiment

    for step, row in enumerate(rows, start=after_step + 1):
        level = tell_rows().ask().item() if row.level is None else row.level
        untold.append(HistoryStep(step, level, row.response))
        has_estimate = (after_step + len(rows) - step) % stride == 0  # true of the last row
        estimate = get_estimate_values(tell_rows()) if has_estimate else (None, None, None)
        steps.append((step, level, *estimate, *(getattr(row, name) for name in COPIED_FIELDS)))
    return steps
