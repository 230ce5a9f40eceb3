"""Read the results of assigned steps from a list or a plate reader's grid."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from trials.engine import Design
from trials.files.blocks import Block, find_block, has_key
from trials.files.cells import NumberParser, is_number, parse_boolean, parse_integer
from trials.files.errors import UnreadableFileError, quote_text, quote_values
from trials.files.extra_columns import find_extra_columns, parse_data
from trials.files.header import Header
from trials.files.headings import find_named_columns
from trials.files.options import ResultOptions
from trials.files.outcomes import create_outcome_parser
from trials.files.rows import SourceRow
from trials.files.selection import SkippedRow, describe_skipped_row, validate_cell_count
from trials.files.units import extract_level_unit, remove_response_unit, validate_unit
from trials.files.wells import ROW_LETTERS, Well, parse_well

OPTIONAL_FIELDS = ("plate", "level", "unit", "void", "flag", "reason", "subject", "note")
MAX_LEVEL_ROUNDING = 0.005  # relative: three significant digits


class PlateLayout(NamedTuple):
    name: str
    size: int
    steps: Mapping[Well, int]
    other_names: Sequence[str]
    """The names of the trial's other plates."""


@dataclass(frozen=True, slots=True)
class FileResult:
    """A void result has no `response`. `level` is set only if it is not the assigned one."""

    step: int
    response: float | None
    level: float | None = None
    reason: str = ""
    subject: str = ""
    note: str = ""
    data: dict[str, str] = field(default_factory=dict)


class ResultFile(NamedTuple):
    results: list[FileResult]
    """In step order."""
    block: str
    response_column: str
    """Empty for a grid."""
    ignored_columns: list[str]
    skipped_rows: list[SkippedRow]
    unused_wells: list[str]
    """Wells with a reading and no step, such as controls."""


def read_results(
    content: bytes,
    design: Design,
    levels: Mapping[int, float],
    *,
    plate: PlateLayout | None,
    unit: str,
    options: ResultOptions,
) -> ResultFile:
    """Read a whole file, or raise UnreadableFileError. `levels` has the assigned ones, by step."""
    block = find_block(content, options.block)
    header = block.rows[0].header
    rows, skipped_rows = (block.rows, []) if block.is_grid else _select_list_rows(block, options)
    if plate:
        rows, other_rows = _split_by_plate(rows, plate, options)
        skipped_rows += [describe_skipped_row(row, "other_group") for row in other_rows]
    rows_by_step, unused_wells = _match_steps(rows, levels, plate)
    if block.is_grid and plate:  # A grid stands for the whole plate.
        for well, step in plate.steps.items():
            rows_by_step.setdefault(step, SourceRow(header, rows[0].number, [str(well), ""]))
    extra_columns = find_extra_columns(header, rows)
    results = _parse_results(rows_by_step, design, levels, unit, options, extra_columns)
    return ResultFile(
        results=sorted(results, key=lambda result: result.step),
        block=block.title,
        response_column="" if block.is_grid else header.get_heading("response"),
        ignored_columns=list(extra_columns.values()),
        skipped_rows=sorted(skipped_rows),
        unused_wells=list(map(str, sorted(unused_wells))),
    )


def _select_list_rows(
    block: Block, options: ResultOptions
) -> tuple[list[SourceRow], list[SkippedRow]]:
    """Map the columns, and separate the rows of results from summaries and footers."""
    header, rows = block.rows[0].header, list(filter(has_key, block.rows))
    if name := options.response_column:
        header.select_column("response", find_named_columns(header.headings, name), name)
    for optional_field in OPTIONAL_FIELDS:
        if indices := header.find_unused_columns(optional_field):
            header.column_indices[optional_field] = indices[0]
    if not name:
        header.select_column("response", _find_response_columns(header, rows))
    skipped_rows = []
    for row in block.rows:
        if has_key(row):
            validate_cell_count(row)
        elif rows[0].number < row.number < rows[-1].number or re.search(
            r"\d", row.get_cell("well")
        ):
            _get_well(row) or row.parse_required("step", parse_integer)  # raises: no valid key
        else:
            skipped_rows.append(describe_skipped_row(row, "no_observation"))
    return rows, skipped_rows


def _find_response_columns(header: Header, rows: list[SourceRow]) -> list[int]:
    """Return the columns named as a response, or else the unused ones with numbers, or text."""
    used = {*header.column_indices.values(), *header.find_unused_columns("instrument")}
    unused = [index for index in range(len(header.headings)) if index not in used]
    return (
        header.find_unused_columns("response")
        or [index for index in unused if any(is_number(row.get_cell_at(index)) for row in rows)]
        or [index for index in unused if any(row.get_cell_at(index).strip() for row in rows)]
    )


def _split_by_plate(
    rows: list[SourceRow], plate: PlateLayout, options: ResultOptions
) -> tuple[list[SourceRow], list[SourceRow]]:
    """Return the rows of `plate` and the others. Raise if the file names only another plate."""
    header = rows[0].header
    names = [row.parse_text("plate").casefold() for row in rows]
    if plate.name.casefold() in names:
        is_own = [name in (plate.name.casefold(), "") for name in names]
        pairs = list(zip(rows, is_own, strict=True))
        return [row for row, own in pairs if own], [row for row, own in pairs if not own]
    texts = [*set(names), *(cell.casefold() for _, cells in header.title_rows for cell in cells)]
    text = "\n".join(texts)

    def is_named(name: str) -> bool:
        return bool(re.search(rf"(?<![\w.]){re.escape(name.casefold())}(?![\w.])", text))

    other = next(filter(is_named, plate.other_names), "")
    if other and not is_named(plate.name) and not options.confirm_plate:
        cause = f"The file names {quote_text(other)}, and not {quote_text(plate.name)}."
        raise header.create_error("plate_in_doubt", cause, option="confirm_plate")
    return rows, []


def _match_steps(
    rows: list[SourceRow], levels: Mapping[int, float], plate: PlateLayout | None
) -> tuple[dict[int, SourceRow], list[Well]]:
    """Return the rows by step, and the wells that have a reading but no step."""
    rows_by_step: dict[int, SourceRow] = {}
    unused_wells = []
    for row in rows:
        step = row.parse_optional("step", parse_integer)
        if plate and (well := _get_well(row)):
            has_reading = bool(row.get_cell("response").strip())
            if has_reading and not well.is_on_plate(plate.size):
                message = f"The well {well} is not on a {plate.size}-well plate."
                raise row.create_error("well_not_on_plate", message)
            if step not in (None, plate.steps.get(well)):
                message = f"The well {well} of {quote_text(plate.name)} is not step {step}."
                raise row.create_error("step_well_mismatch", message)
            if (step := plate.steps.get(well)) is None:
                unused_wells += [well] * has_reading
                continue
        if step is None:
            message = "The row has no step. Upload results by well to their plate."
            raise row.create_error("plate_required", message)
        if step not in levels:
            scope = f"on {quote_text(plate.name)}" if plate else "an assigned step"
            raise row.create_error("step_not_assigned", f"Step {step} is not {scope}.")
        if (first := rows_by_step.setdefault(step, row)) is not row:
            message = f"{_get_name(step, row)} is also in row {first.number}. Keep one reading."
            raise row.create_error("duplicate_step", message)
    return rows_by_step, unused_wells


def _get_well(row: SourceRow) -> Well | None:
    if "well" in row.header.column_indices and row.get_cell("well").strip():
        return row.parse_required("well", parse_well)
    if "plate_row" not in row.header.column_indices:
        return None

    def parse_coordinates(cell: str) -> Well:
        letter = cell.strip()
        if letter.isdecimal() and 1 <= parse_integer(letter) <= len(ROW_LETTERS):
            letter = ROW_LETTERS[int(letter) - 1]
        return parse_well(letter + row.get_cell("plate_column").strip())

    return row.parse_required("plate_row", parse_coordinates)


def _get_name(step: int, row: SourceRow) -> str:
    return row.get_cell("well").strip() or f"Step {step}"


def _parse_results(
    rows_by_step: dict[int, SourceRow],
    design: Design,
    levels: Mapping[int, float],
    unit: str,
    options: ResultOptions,
    extra_columns: dict[int, str],
) -> list[FileResult]:
    rows = list(rows_by_step.values())
    if not rows:
        raise UnreadableFileError("no_observations", "The file has no result of an assigned step.")
    is_binary = design.response == "binary"
    if not is_binary:
        remove_response_unit(rows)
    file_unit = extract_level_unit(rows, "", unit) if rows[0].header.get_heading("level") else ""
    cells = [row.get_cell(name) for row in rows for name in ("level", "response")]
    parser = NumberParser(cells, rows[0].header.table.delimiter)

    void_reasons = {step: _get_void_reason(row) for step, row in rows_by_step.items()}
    unread = {
        step: row
        for step, row in rows_by_step.items()
        if not void_reasons[step]
        and not (str.strip if is_binary else is_number)(row.get_cell("response"))
    }
    if len(unread) == len(rows):
        raise UnreadableFileError("no_observations", "No assigned step has a reading in the file.")
    if unread and options.unread is None:
        raise _create_unread_error(unread)
    for step, row in unread.items():
        cell = row.get_cell("response").strip()
        void_reasons[step] = f"The reading was {quote_text(cell)}" if cell else "No reading"
    read_rows = [row for step, row in rows_by_step.items() if not void_reasons[step]]
    parse_response: Callable[[str], float] = (
        create_outcome_parser(read_rows, options.positive_label) if is_binary else parser.read
    )

    results = []
    for step, row in rows_by_step.items():
        if step in unread and options.unread == "pending":
            continue
        level = _parse_given_level(row, levels[step], parser, design, options)
        is_void = bool(void_reasons[step])
        results.append(
            FileResult(
                step=step,
                response=None if is_void else float(row.parse_required("response", parse_response)),
                level=level,
                reason=row.parse_text("reason") or void_reasons[step],
                subject=row.parse_text("subject"),
                note=row.parse_text("note"),
                data=parse_data(row, extra_columns),
            )
        )
    if options.levels == "file":
        try:
            validate_unit(rows, file_unit, unit)
        except UnreadableFileError as error:  # Its option, level_factor, does not apply here.
            raise UnreadableFileError(error.code, f"{error.cause} Convert the levels.") from None
    return results


def _get_void_reason(row: SourceRow) -> str:
    for name in ("void", "flag"):
        if row.parse_optional(name, parse_boolean):
            return f"Marked in the column {quote_text(row.header.get_heading(name))}"
    return ""


def _create_unread_error(unread: dict[int, SourceRow]) -> UnreadableFileError:
    names = [
        f"{_get_name(step, row)}: {row.get_cell('response').strip() or 'empty'}"
        for step, row in unread.items()
    ]
    return UnreadableFileError(
        "unread_steps",
        f"There is no usable reading for {quote_values(names)}.",
        option="unread",
        choices=["pending", "void"],
        remedy="Set unread to void, or to pending to record them later.",
    )


def _parse_given_level(
    row: SourceRow, assigned: float, parser: NumberParser, design: Design, options: ResultOptions
) -> float | None:
    """Return the row's level if it replaces `assigned`, from which it differs beyond rounding."""
    if options.levels == "assigned":
        return None
    level = row.parse_optional("level", lambda cell: parser.read(cell, design.bounds))
    if level is None or math.isclose(level, assigned, rel_tol=MAX_LEVEL_ROUNDING):
        return None
    if options.levels == "file":
        return level
    error = row.create_error("", f"The level is {level:g}, but {assigned:g} was assigned.")
    raise UnreadableFileError(
        "level_mismatch",
        error.cause,
        row.number,
        option="levels",
        choices=["assigned", "file"],
        remedy="Set levels to assigned or file, whichever were given.",
    )
