"""The cells of a plate's map."""

from bisect import bisect_left
from typing import NamedTuple

from trials.dashboard.formatting.numbers import format_level, format_number
from trials.dashboard.formatting.trials import format_level_with_unit, format_outcome
from trials.files.wells import PLATE_SHAPES, ROW_LETTERS
from trials.models import Trial
from trials.services.trials.plates import PlateRecord, WellRecord
from trials.services.trials.uploads import UploadedStep

SHADE_COUNT = 5


class MapCell(NamedTuple):
    step: int
    level: str
    result: str
    """Empty if the step is pending."""
    description: str
    shade: int
    is_preview: bool


class PlateMap(NamedTuple):
    columns: range
    rows: list[tuple[str, list[MapCell | None]]]


def build_plate_map(trial: Trial, plate: PlateRecord, uploaded: list[UploadedStep]) -> PlateMap:
    """`uploaded` are the rows of a preview, whose results are shown in their wells."""
    previews = {row.step: row for row in uploaded if row.is_new}
    levels = sorted({well.level for well in plate.wells})

    def build_cell(well: WellRecord) -> MapCell:
        source = previews.get(well.step, well)
        description = (
            f"{well.well}, step {well.step}: {format_level_with_unit(trial, source.level)}"
        )
        result = ""
        if well.status != "pending" or well.step in previews:
            result = "Void" if source.response is None else format_number(source.response, 6)
            description += f", {format_outcome(trial, source.response)}"
        return MapCell(
            step=well.step,
            level=format_level(trial.design, source.level),
            result=result,
            description=description,
            shade=bisect_left(levels, well.level) * SHADE_COUNT // len(levels),
            is_preview=well.step in previews,
        )

    cells = {well.well: build_cell(well) for well in plate.wells}
    row_count, column_count = PLATE_SHAPES[plate.size]
    columns = range(1, column_count + 1)
    rows = [
        (letter, [cells.get(f"{letter}{column}") for column in columns])
        for letter in ROW_LETTERS[:row_count]
    ]
    return PlateMap(columns, rows)
