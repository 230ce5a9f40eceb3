"""Detect a file with several arms or participants, and select the rows of one."""

from collections import defaultdict

from trials.files.errors import UnreadableFileError, quote_text, quote_values
from trials.files.header import Header
from trials.files.options import MAX_HEADING_LENGTH, ImportOptions
from trials.files.rows import SourceRow

MIN_ROWS_PER_PARTICIPANT = 2  # On average. With fewer, a repeated subject is an exception.
MAX_UNNAMED_GROUPS = 12
MIN_ROWS_PER_UNNAMED_GROUP = 3


def split_by_group(
    header: Header, rows: list[SourceRow], options: ImportOptions
) -> tuple[list[SourceRow], list[SourceRow]]:
    """Return the rows of `options.group` and the other rows. Raise rather than pool groups."""
    selected = rows
    others: list[SourceRow] = []
    if options.group:
        if "group" not in header.column_indices:
            indices = find_dividing_columns(header, rows) or header.find_unused_columns("group")
            header.select_column("group", indices[:1])
        selected, expected = [], options.group.casefold()
        for row in rows:
            is_selected = row.parse_required("group", get_group_name).casefold() == expected
            (selected if is_selected else others).append(row)
        if not selected:
            cause = f"No row has the group {quote_text(options.group)}. "
            raise _create_error(header, rows, header.column_indices["group"], cause)
    if not options.pool_groups and (indices := find_dividing_columns(header, selected)):
        raise _create_error(header, selected, indices[0])
    return selected, others


def find_dividing_columns(header: Header, rows: list[SourceRow]) -> list[int]:
    """Return the columns whose values divide `rows` into separate series of observations."""
    named, subject = map(header.column_indices.get, ("group", "subject"))
    if named is not None and len(_get_groups(rows, named)) > 1:
        return [named]
    subject_indices = header.find_unused_columns("participant")
    if subject is not None and not header.is_export:
        subject_indices.append(subject)
    repeated = [index for index in subject_indices if _has_repeated_values(rows, index)]
    candidates = [*header.find_unused_columns("group"), *repeated]
    return [index for index in candidates if _divides_rows(rows, index)] or [
        index for index in header.find_unknown_columns() if _has_separate_series(rows, index)
    ]


def _has_separate_series(rows: list[SourceRow], index: int) -> bool:
    """Whether every row has one of a few values, each of which has rows at several levels."""
    series: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        name = row.get_cell_at(index).strip().casefold()
        series[name].append(row.get_cell("level"))
        if not name or len(series) > MAX_UNNAMED_GROUPS:
            return False
    return len(series) > 1 and all(
        len(levels) >= MIN_ROWS_PER_UNNAMED_GROUP and len(set(levels)) > 1
        for levels in series.values()
    )


def _has_repeated_values(rows: list[SourceRow], index: int) -> bool:
    value_count = sum(bool(row.get_cell_at(index).strip()) for row in rows)
    return value_count >= MIN_ROWS_PER_PARTICIPANT * len(_get_groups(rows, index))


def _divides_rows(rows: list[SourceRow], index: int) -> bool:
    """A column that has one value, or that only names the levels, does not divide the rows."""
    pairs = {(row.get_cell_at(index).strip().casefold(), row.get_cell("level")) for row in rows}
    names_levels = len(pairs) == len(dict(pairs)) == len({level for _, level in pairs})
    return not names_levels and len(_get_groups(rows, index)) > 1


def _get_groups(rows: list[SourceRow], index: int) -> list[str]:
    """Return the column's distinct values, ignoring case and blanks, in order of appearance."""
    names = dict.fromkeys(get_group_name(row.get_cell_at(index)) for row in rows)
    groups: dict[str, str] = {}
    for name in filter(None, names):
        groups.setdefault(name.casefold(), name)
    return list(groups.values())


def get_group_name(cell: str) -> str:
    return cell.replace("\0", "").strip()[:MAX_HEADING_LENGTH]


def _create_error(
    header: Header, rows: list[SourceRow], index: int, cause: str = ""
) -> UnreadableFileError:
    heading, groups = quote_text(header.headings[index]), _get_groups(rows, index)
    values = f"The column {heading} has the values {quote_values(groups)}"
    if cause:
        return header.create_error(
            "group_not_found", f"{cause}{values}.", option="group", choices=groups
        )
    # Only one column can be selected by, so the groups of a second one can only be pooled.
    is_second_column = header.column_indices.get("group", index) != index
    return header.create_error(
        "multiple_groups",
        f"{values}, which may be separate arms or participants.",
        option="pool_groups" if is_second_column else "group",
        choices=[] if is_second_column else groups,
        remedy="Set pool_groups to read them together, or save each as a separate file."
        if is_second_column
        else "Set group to the one to read, or pool_groups to read them together.",
    )
