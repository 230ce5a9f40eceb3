"""Select and order the rows that are observations, and list every other non-blank row."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from trials.files.cells import BOOLEAN_LITERALS, parse_integer
from trials.files.errors import quote_text
from trials.files.groups import split_by_group
from trials.files.header import Header
from trials.files.headings import is_unit, normalize_heading
from trials.files.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROW_NUMBER, MAX_ROWS, validate_size
from trials.files.options import MAX_HEADING_LENGTH, ImportOptions
from trials.files.rows import SourceRow
from trials.files.tables import has_text

MAX_SKIPPED_TEXT_LENGTH = 100
MAX_ANNOTATION_ROWS = 100  # A file at the row limit may also have units and summary rows.
DASHES = {"-", "–", "—"}

_SUMMARY_PATTERN = re.compile(
    r"(?:grand |overall |sub ?)?(?:totals?|sum|mean|average|avg|median|st(?:andar)?d? ?dev\w*)"
    r"(?: (?:dose|level|response|value|± ?\w+))?"
)
# These may be a subject's name or initials, so they are labels only next to a summary row.
_STATISTIC_PATTERN = re.compile(r"s ?d|s ?e ?m?|std|cv|n|count|min(?:imum)?|max(?:imum)?|variance")

type SkipReason = Literal["title", "units", "summary", "no_observation", "other_group", "repeated"]


@dataclass(frozen=True, slots=True, order=True)
class SkippedRow:
    row: int
    reason: SkipReason
    text: str


class Selection(NamedTuple):
    rows: list[SourceRow]
    """In step order."""
    skipped_rows: list[SkippedRow]
    level_unit: str
    """From the units row; empty if there is none."""
    renumbered_from: int | None
    """The file's first step number, if its steps are not 1, 2, 3 and so on."""


def select_rows(header: Header, options: ImportOptions) -> Selection:
    rows, skipped_rows, level_unit = read_data_rows(header)
    rows, others = split_by_group(header, rows, options)
    allow_gaps = header.is_export or bool(others)  # An export omits pending steps.
    rows, renumbered_from = sort_by_step(rows, allow_gaps=allow_gaps)
    skipped_rows += [describe_skipped_row(row, "other_group") for row in others]
    return Selection(rows, skipped_rows, level_unit, renumbered_from)


def read_data_rows(header: Header) -> tuple[list[SourceRow], list[SkippedRow], str]:
    """Return the observations of every group, the other rows, and the units row's level unit."""
    rows = _read_rows(header)
    skipped: dict[SkipReason, list[SourceRow]] = {
        "title": [SourceRow(header, *row) for row in header.title_rows if has_text(row[1])],
        "units": [rows.pop(0)] if rows and _is_units_row(rows[0]) else [],
        "no_observation": [],
    }
    rows, skipped["summary"] = (rows, []) if header.is_export else _split_summary_rows(rows)
    while rows and _is_footnote(rows[-1]):
        skipped["no_observation"].append(rows.pop())
    if not rows:
        raise header.create_error(
            "no_observations", "The file has no observations under its header."
        )
    for row in rows:
        validate_cell_count(row)

    unit = "".join(row.get_cell("level").strip("()[] ") for row in skipped["units"])
    listed = [describe_skipped_row(row, reason) for reason in skipped for row in skipped[reason]]
    return rows, listed, "" if unit in DASHES else unit


def _read_rows(header: Header) -> list[SourceRow]:
    rows, cell_count = [], 0
    for row_number, cells in header.table.rows:
        if has_text(cells):
            rows.append(SourceRow(header, row_number, cells))
        cell_count += len(cells)
        validate_size(cell_count, MAX_CELLS, "cells")
        if len(rows) > MAX_ROWS + MAX_ANNOTATION_ROWS or row_number > MAX_ROW_NUMBER:
            validate_size(row_number, MAX_ROWS, "rows", "too_many_rows")
    return rows


def _is_units_row(row: SourceRow) -> bool:
    response = row.get_cell("response").strip().casefold()
    if response in BOOLEAN_LITERALS or re.fullmatch(r"[-+]?[\d.,]+", response):
        return False
    if row.get_cell("level").strip("()[] ") in DASHES:
        # In a void step or next to a numeric response, a dash denotes a missing level.
        is_void = BOOLEAN_LITERALS.get(row.get_cell("void").strip().casefold())
        return not is_void and not re.fullmatch(r"\W*\d[^/=]*", response)
    level = row.get_cell("level").strip()
    return is_unit(level) or bool(re.fullmatch(r"[(\[]\D+[)\]]", level))


def _is_footnote(row: SourceRow) -> bool:
    """Detect a row with no response, no void flag and no number for a level."""
    has_level = re.match(r"\W*\d", row.get_cell("level"))
    return not has_level and not has_text([row.get_cell("response"), row.get_cell("void")])


def _split_summary_rows(rows: list[SourceRow]) -> tuple[list[SourceRow], list[SourceRow]]:
    def is_labelled(row: SourceRow) -> bool:
        label = _get_label(row)
        return bool(_SUMMARY_PATTERN.fullmatch(label) or _STATISTIC_PATTERN.fullmatch(label))

    data_rows: list[SourceRow] = []
    summary_rows: list[SourceRow] = []
    for has_labels, group in groupby(rows, is_labelled):
        run = list(group)
        is_summary = has_labels and any(_SUMMARY_PATTERN.fullmatch(_get_label(r)) for r in run)
        (summary_rows if is_summary else data_rows).extend(run)
    return data_rows, summary_rows


def _get_label(row: SourceRow) -> str:
    """Return the first cell with text, normalized. A response, such as N, is not a label."""
    label = next(filter(str.strip, row.cells)).strip()
    if not label[0].isalpha() or (
        label.casefold() == "n" == row.get_cell("response").strip().casefold()
    ):
        return ""
    return normalize_heading(label[:MAX_HEADING_LENGTH])


def validate_cell_count(row: SourceRow) -> None:
    if has_text(row.cells[MAX_COLUMNS:]):
        validate_size(len(row.cells), MAX_COLUMNS, "columns")
    delimiter = row.header.table.delimiter
    if delimiter and has_text(row.cells[len(row.header.headings) :]):
        raise row.create_error(
            "too_many_cells",
            "The row has more cells than the header. Put quotation marks around any number or "
            f"text that contains {quote_text(delimiter)}.",
        )


def sort_by_step(rows: list[SourceRow], *, allow_gaps: bool) -> tuple[list[SourceRow], int | None]:
    """Sort by the step column, if there is one: the sheet may be sorted by another column."""
    if not any(row.get_cell("step").strip() for row in rows):
        return rows, None
    numbered_rows = [(row.parse_required("step", parse_integer), row) for row in rows]
    numbered_rows.sort(key=lambda pair: pair[0])
    for (previous_step, previous_row), (step, row) in pairwise(numbered_rows):
        if step == previous_step or (step > previous_step + 1 and not allow_gaps):
            code, cause = (
                ("duplicate_step", f"is also in row {previous_row.number}")
                if step == previous_step
                else ("step_gap", f"follows step {previous_step}")
            )
            raise row.create_error(
                code,
                f"Step {step} {cause}. Number the steps consecutively, or remove the step column "
                "to import the rows in file order.",
            )
    first_step, last_step = numbered_rows[0][0], numbered_rows[-1][0]
    is_renumbered = (first_step, last_step) != (1, len(rows))
    return [row for _, row in numbered_rows], first_step if is_renumbered else None


def describe_skipped_row(row: SourceRow, reason: SkipReason) -> SkippedRow:
    return SkippedRow(row.number, reason, join_cells(row.cells))


def join_cells(cells: list[str]) -> str:
    texts = (cell[:MAX_SKIPPED_TEXT_LENGTH].strip() for cell in cells)
    return ", ".join(filter(None, texts)).replace("\0", "")[:MAX_SKIPPED_TEXT_LENGTH]
