"""Read one file as the histories of several arms, in a single pass over its rows."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

from pydantic import Field

from trials.engine import Design
from trials.files.errors import quote_text
from trials.files.export import unescape_formulas
from trials.files.groups import find_dividing_columns, get_group_name
from trials.files.header import Header, find_header
from trials.files.headings import find_named_columns
from trials.files.history import ImportedHistory, parse_selection
from trials.files.limits import MAX_ROWS, MAX_STORED_CHARACTERS, validate_size
from trials.files.options import MAX_HEADING_LENGTH, ImportOptions
from trials.files.rows import SourceRow
from trials.files.selection import Selection, SkippedRow, read_data_rows, sort_by_step

MAX_ARMS = 500
MAX_LABELS = 10
ARM_COLUMN, LABEL_PREFIX = "arm", "label."
"""The headings that a group's export adds."""


class ArmImportOptions(ImportOptions):
    group: Literal[""] = ""
    """Not available: every arm is read."""
    label_column: str = Field("", max_length=MAX_HEADING_LENGTH)
    """The heading of a second column, such as the condition, that labels and divides the arms."""


class ImportedArm(NamedTuple):
    name: str
    labels: dict[str, str]
    history: ImportedHistory


def read_arms(
    content: bytes, get_design: Callable[[str], Design], *, unit: str, options: ArmImportOptions
) -> tuple[list[ImportedArm], list[SkippedRow]]:
    """Return the arms in order of appearance, and the rows that are not observations.

    `get_design` is called with each arm's name.
    """
    header = find_header(content, options)
    rows, skipped_rows, level_unit = read_data_rows(header)
    _select_columns(header, rows, options)
    rows_by_name = _split_rows(header, rows)
    label_indices = _find_label_columns(header, list(rows_by_name.values()))
    arms, step_count, character_count = [], 0, 0
    for name, arm_rows in rows_by_name.items():
        if not options.pool_groups:
            _require_one_series(header, name, arm_rows)
        # The file may number its rows across arms.
        arm_rows, renumbered_from = sort_by_step(arm_rows, allow_gaps=True)
        selection = Selection(arm_rows, [], level_unit, renumbered_from)
        history = parse_selection(header, selection, get_design(name), unit=unit, options=options)
        step_count += len(history.rows)
        validate_size(step_count, MAX_ROWS, "steps", "too_many_rows")
        character_count += sum(len(str(step)) for step in history.rows)
        validate_size(character_count, MAX_STORED_CHARACTERS, "characters in its steps")
        labels = {label: _get_text(arm_rows[0], index) for label, index in label_indices.items()}
        arms.append(ImportedArm(name, {key: text for key, text in labels.items() if text}, history))
        skipped_rows += history.skipped_rows
    return arms, sorted(skipped_rows)


def _select_columns(header: Header, rows: list[SourceRow], options: ArmImportOptions) -> None:
    if name := options.label_column:
        header.select_column("label", find_named_columns(header.headings, name), name)
    if "group" not in header.column_indices:
        indices = find_dividing_columns(header, rows) or header.find_unused_columns("group")
        if header.is_export:
            indices = find_named_columns(header.headings, ARM_COLUMN)
        header.select_column("group", indices)
    # Under a second field name, the column is not also copied to each step's `data`.
    header.column_indices[ARM_COLUMN] = header.column_indices["group"]


def _split_rows(header: Header, rows: list[SourceRow]) -> dict[str, list[SourceRow]]:
    """Return the rows by arm name, which includes the label only if that divides a group."""
    indices = [header.column_indices[f] for f in ("group", "label") if f in header.column_indices]
    rows_by_key = defaultdict(list)
    for row in rows:
        row.parse_required("group", get_group_name)
        rows_by_key[tuple(_get_text(row, index).casefold() for index in indices)].append(row)
    validate_size(len(rows_by_key), MAX_ARMS, "arms", "too_many_arms")
    if len({key[0] for key in rows_by_key}) == len(rows_by_key):
        indices = indices[:1]
    rows_by_name: dict[str, list[SourceRow]] = {}
    for arm_rows in rows_by_key.values():
        parts = (_get_text(arm_rows[0], index) for index in indices)
        name = ", ".join(filter(None, parts))[:MAX_HEADING_LENGTH].strip()
        if name.casefold() in map(str.casefold, rows_by_name):
            message = f"Two arms would have the name {quote_text(name)}."
            raise arm_rows[0].create_error("duplicate_name", message)
        rows_by_name[name] = arm_rows
    return rows_by_name


def _find_label_columns(header: Header, arms: list[list[SourceRow]]) -> dict[str, int]:
    """Return, by label, `label_column` and the columns like it that are constant in each arm."""
    indices = [header.column_indices["label"]] if "label" in header.column_indices else []
    candidates = header.find_unused_columns("group")
    if header.is_export:
        candidates = [i for i, text in enumerate(header.headings) if text.startswith(LABEL_PREFIX)]
    indices += [
        index
        for index in candidates
        if all(len({_get_text(row, index).casefold() for row in rows}) == 1 for rows in arms)
    ]
    labels = {header.headings[i].removeprefix(LABEL_PREFIX): i for i in indices[:MAX_LABELS]}
    header.column_indices.update({LABEL_PREFIX + label: index for label, index in labels.items()})
    return labels


def _require_one_series(header: Header, name: str, rows: list[SourceRow]) -> None:
    if indices := find_dividing_columns(header, rows):
        heading = quote_text(header.headings[indices[0]])
        raise header.create_error(
            "multiple_groups",
            f"The column {heading} divides the rows of {quote_text(name)} into several series.",
            option="pool_groups" if "label" in header.column_indices else "label_column",
            choices=header.column_names,
            remedy="Set label_column to it to make an arm of each, or pool_groups to read them "
            "together.",
        )


def _get_text(row: SourceRow, index: int) -> str:
    cell = row.get_cell_at(index)
    return get_group_name(unescape_formulas(cell) if row.header.is_export else cell)
