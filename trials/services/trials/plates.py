"""Plates: the assignment of steps to wells, the map and the worklist."""

import random
from typing import Literal, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import Field

from trials.files import write_csv
from trials.files.wells import PLATE_SHAPES, ROW_LETTERS, Well, parse_well, parse_well_ranges
from trials.models import Plate, Role, Trial
from trials.services.accounts.access import Actor
from trials.services.downloads import build_download_response
from trials.services.errors import InvalidInputError, NotFoundError
from trials.services.trials.assignments import AssignmentRequest, create_assignments
from trials.services.trials.history import get_assignments, get_effective_history
from trials.services.trials.queries import get_trial, get_trial_for_update
from trials.services.trials.representations import Representation
from trials.services.trials.values import StepNumber
from trials.services.validation import Label, RequestModel

WORKLIST_COLUMNS = ("plate", "well", "row", "column", "step", "level", "unit")


class PlateRequest(RequestModel):
    step: StepNumber
    """The trial's `next_step`, which the first well gets. It makes the request idempotent."""
    size: Literal[96, 384] = 96
    name: Label = ""
    """A label or barcode, unique in the trial. Defaults to "Plate" and its number."""
    wells: Label = ""
    """The wells to use, as ranges such as "B2:G11, A12". Defaults to all of them."""
    count: int | None = Field(None, strict=True, ge=1, le=max(PLATE_SHAPES))
    """Use only so many of `wells`."""
    order: Literal["columns", "rows", "random"] = "columns"
    """The order in which the steps fill the wells."""


class PlateSummary(Representation):
    number: int
    name: str
    size: int
    first_step: int
    last_step: int


class WellRecord(Representation):
    well: str
    step: int
    level: float
    """The assigned level."""
    status: Literal["pending", "recorded", "void"]
    response: float | None
    """With corrections applied."""


class PlateRecord(PlateSummary):
    wells: list[WellRecord]
    """In step order."""


class PlateResult(NamedTuple):
    trial: Trial
    plate: Plate
    is_new: bool


@transaction.atomic
def create_plate(*, actor: Actor, trial_id: UUID, request: PlateRequest) -> PlateResult:
    trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.OPERATOR)
    earlier = dict(trial.plates.filter(first_step__lt=request.step).values_list("number", "name"))
    number = len(earlier) + 1
    name = request.name or f"Plate {number}"
    if name.casefold() in map(str.casefold, earlier.values()):
        raise InvalidInputError.for_field(
            "name", "duplicate_plate_name", f"The trial already has a plate named {name}"
        )
    wells = list(map(str, _arrange_wells(request, seed=f"{trial.seed}:{request.step}")))
    data = [{"plate": name, "well": well} for well in wells]
    trial, _, is_new = create_assignments(
        actor=actor,
        trial_id=trial_id,
        request=AssignmentRequest(step=request.step, count=len(wells), data=data),
    )
    plate, _ = trial.plates.get_or_create(
        first_step=request.step,
        defaults={"number": number, "name": name, "size": request.size, "wells": wells},
    )
    return PlateResult(trial, plate, is_new)


def _arrange_wells(request: PlateRequest, seed: str) -> list[Well]:
    try:
        wells = parse_well_ranges(request.wells, request.size)
    except ValueError as error:
        raise InvalidInputError.for_field("wells", "invalid_wells", str(error)) from None
    if (count := request.count or len(wells)) > len(wells):
        raise InvalidInputError.for_field(
            "count", "too_few_wells", f"The count is {count}, but there are {len(wells)} wells"
        )
    if request.order == "columns":
        wells.sort(key=lambda well: well.column)
    elif request.order == "random":
        # Python guarantees the stream of random() alone, and a retry must give the same wells.
        generator = random.Random(seed)
        wells.sort(key=lambda _: generator.random())
    return wells[:count]


def get_plates(trial: Trial) -> QuerySet[Plate]:
    return trial.plates.filter(first_step__lte=trial.last_step).order_by("number")


def get_plate(trial: Trial, number: int) -> Plate:
    if (plate := get_plates(trial).filter(number=number).first()) is None:
        raise NotFoundError.for_resource("plate")
    return plate


def get_assigned_levels(trial: Trial, plate: Plate | None) -> dict[int, float]:
    """Return the levels of `plate`, or else of every assignment, by step."""
    rows = get_assignments(trial).values_list("step", "level")
    return dict(rows.filter(step__range=(plate.first_step, plate.last_step)) if plate else rows)


def serialize_plate(trial: Trial, plate: Plate) -> PlateRecord:
    history = get_effective_history(trial, after_step=plate.first_step - 1)
    responses = {step: response for step, _, response in history}
    levels = get_assigned_levels(trial, plate)

    def get_status(step: int) -> str:
        if step not in responses:
            return "pending"
        return "void" if responses[step] is None else "recorded"

    wells = [
        WellRecord(
            well=well, step=step, level=level, status=get_status(step), response=responses.get(step)
        )
        for well, (step, level) in zip(plate.wells, levels.items(), strict=True)
    ]
    return PlateRecord(**dict(PlateSummary.model_validate(plate)), wells=wells)


def export_worklist(*, actor: Actor, trial_id: UUID, number: int) -> HttpResponse:
    """The rows are in pipetting order, by column."""
    trial = get_trial(actor=actor, trial_id=trial_id)
    plate = get_plate(trial, number)
    steps = zip(
        map(parse_well, plate.wells), get_assigned_levels(trial, plate).items(), strict=True
    )
    rows = [
        (plate.name, str(well), ROW_LETTERS[well.row - 1], well.column, step, level, trial.unit)
        for well, (step, level) in sorted(steps, key=lambda pair: pair[0][::-1])
    ]
    content = "".join(write_csv(WORKLIST_COLUMNS, rows))
    return build_download_response(f"worklist-plate-{number}", "csv", content)
