"""Results of assigned steps, uploaded as a file: for a plate, or by step."""

from dataclasses import asdict
from typing import NamedTuple
from uuid import UUID

from trials.engine.decision.batch import MAX_BATCH_SIZE
from trials.files import ResultOptions, SkippedRow, UnreadableFileError
from trials.files.errors import quote_text
from trials.files.limits import validate_size
from trials.files.results import FileResult, PlateLayout, ResultFile, read_results
from trials.files.wells import parse_well
from trials.models import Plate, Role, Trial
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.history import get_observations
from trials.services.trials.imports import translate_file_errors
from trials.services.trials.observations import submit_observations
from trials.services.trials.plates import get_assigned_levels, get_plate, get_plates
from trials.services.trials.queries import build_conflict_error, get_trial
from trials.services.trials.reports import ObservationRequest
from trials.services.trials.representations import (
    Representation,
    StepValues,
    TrialRecord,
    serialize_trial,
)
from trials.services.trials.values import serialize_step
from trials.services.validation import validate_input

# Below both of these, two plates may agree by coincidence.
MIN_DISTINCT_READINGS, MIN_BINARY_READINGS = 4, 24
MAX_PLATES_COMPARED = 20


class UploadOptions(ResultOptions):
    preview: bool = False
    """Read the file, and store nothing."""


class UploadedStep(StepValues):
    step: int
    well: str | None
    reason: str
    is_new: bool
    """False if the step already has this response, or is void, and so is left as it is."""


class UploadResponse(Representation):
    recorded: int
    """The number of results stored: 0 in a preview or a retry."""
    observations: list[UploadedStep]
    block: str
    """The grid or list that was read."""
    response_column: str
    """Empty for a grid."""
    ignored_columns: list[str]
    """Their cells are kept in each step's `data`."""
    skipped_rows: list[SkippedRow]
    unused_wells: list[str]
    """Wells with a reading and no step, such as controls."""
    trial: TrialRecord


class _Upload(NamedTuple):
    file: ResultFile
    levels: dict[int, float]
    wells: dict[int, str]


def upload_results(
    *,
    actor: Actor,
    trial_id: UUID,
    plate_number: int | None,
    content: bytes,
    options: UploadOptions,
) -> UploadResponse:
    """Record every result in the file, or none. One that is already on record is skipped."""
    trial = get_trial(actor=actor, trial_id=trial_id, role=Role.OPERATOR)
    plate = None if plate_number is None else get_plate(trial, plate_number)
    with translate_file_errors():
        file, levels, wells = _read_upload(trial, plate, content, options)
    new_results = _select_new_results(trial, file.results, wells)
    new_steps, recorded_count = {result.step for result in new_results}, 0
    reports = list(map(_build_report, new_results))
    if reports and not options.preview:
        batch = submit_observations(actor=actor, trial_id=trial_id, reports=reports)
        trial, recorded_count = batch.trial, len(reports) * batch.is_new
    observations = [
        UploadedStep(
            **serialize_step(trial.design, _get_level(result, levels), result.response),
            step=result.step,
            well=wells.get(result.step),
            reason=result.reason,
            is_new=result.step in new_steps,
        )
        for result in file.results
    ]
    return UploadResponse(
        **file._asdict(),
        recorded=recorded_count,
        observations=observations,
        trial=serialize_trial(trial),
    )


def _read_upload(
    trial: Trial, plate: Plate | None, content: bytes, options: ResultOptions
) -> _Upload:
    levels, layout, wells = get_assigned_levels(trial, plate), None, {}
    if plate:
        wells = dict(enumerate(plate.wells, plate.first_step))
        other_names = get_plates(trial).exclude(id=plate.id).values_list("name", flat=True)
        steps = {parse_well(well): step for step, well in wells.items()}
        layout = PlateLayout(plate.name, plate.size, steps, list(other_names))
    file = read_results(
        content, trial.design, levels, plate=layout, unit=trial.unit, options=options
    )
    validate_size(len(file.results), MAX_BATCH_SIZE, "results", "too_many_rows")
    if plate and not options.confirm_plate:
        readings = {wells[row.step]: row.response for row in file.results}
        _require_new_readings(trial, plate, readings)
    return _Upload(file, levels, wells)


def _require_new_readings(trial: Trial, plate: Plate, readings: dict[str, float | None]) -> None:
    """Reject the file of a recent plate, which a grid's cells alone do not identify."""
    others = list(get_plates(trial).exclude(id=plate.id).reverse()[:MAX_PLATES_COMPARED])
    if not others:
        return
    rows = get_observations(trial).filter(step__gte=others[-1].first_step, response__isnull=False)
    responses = dict(rows.values_list("step", "response"))
    for other in others:
        pairs = [
            (responses[step], readings[well])
            for step, well in enumerate(other.wells, other.first_step)
            if step in responses and readings.get(well) is not None
        ]
        is_distinctive = len(set(pairs)) >= MIN_DISTINCT_READINGS or (
            len(set(pairs)) > 1 and len(pairs) >= MIN_BINARY_READINGS
        )
        if is_distinctive and all(recorded == reading for recorded, reading in pairs):
            cause = f"The file repeats the results of {quote_text(other.name)}, well for well."
            raise UnreadableFileError("plate_in_doubt", cause, option="confirm_plate")


def _select_new_results(
    trial: Trial, results: list[FileResult], wells: dict[int, str]
) -> list[FileResult]:
    """Return the results of pending steps. Raise if another differs from the one on record."""
    rows = get_observations(trial).filter(step__range=(results[0].step, results[-1].step))
    recorded = dict(rows.values_list("step", "response"))
    for result in results:
        # A void step stays void, since the reader's file still has its reading.
        if result.response is not None and recorded.get(result.step) not in (None, result.response):
            well = f" (well {wells[result.step]})" if wells else ""
            raise build_conflict_error(
                trial,
                "step_already_recorded",
                f"Step {result.step}{well} is already recorded with a different response, so "
                "nothing was stored. An investigator can correct it.",
            )
    return [result for result in results if result.step not in recorded]


def _get_level(result: FileResult, levels: dict[int, float]) -> float:
    return levels[result.step] if result.level is None else result.level


def _build_report(result: FileResult) -> ObservationRequest:
    values = asdict(result) | {"void": result.response is None}
    try:
        return validate_input(ObservationRequest, values)
    except InvalidInputError as error:
        message = f"Step {result.step}: {error.message}"
        raise InvalidInputError.for_field("file", "invalid_cell", message) from None
