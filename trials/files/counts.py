"""Expand grouped rows into one response for each subject."""

import re
from collections.abc import Callable

from trials.files.cells import is_integer, normalize_label, parse_integer
from trials.files.errors import quote_text
from trials.files.headings import find_columns, normalize_heading
from trials.files.limits import MAX_ROWS, validate_size
from trials.files.options import CountMeaning, ImportOptions
from trials.files.rows import SourceRow

MIN_NUMBERED_ROWS = 8  # In fewer rows, the numbers from 1 up may be counts by coincidence.

_FRACTION_PATTERN = re.compile(r"\s*(\d{1,15})\s*(?:/|of)\s*(\d{1,15})\s*")
_COUNT_FIELDS = ("total", "frequency")

type ResponseParser = Callable[[str], float]


def read_responses(
    rows: list[SourceRow],
    options: ImportOptions,
    create_parser: Callable[[], ResponseParser],
    *,
    is_binary: bool,
) -> tuple[dict[int, list[float]], CountMeaning | None]:
    """Return the responses by row number, and the meaning of the counts if the rows are grouped."""
    if not rows:
        return {}, None
    meaning = _resolve_count_meaning(rows, options, is_binary=is_binary)
    if meaning == "total":
        counts = [_parse_responders_and_total(row) for row in rows]
        validate_size(sum(total for _, total in counts), MAX_ROWS, "subjects", "too_many_rows")
        responses = [_interleave_responses(*pair) for pair in counts]
    else:
        repeats = [row.parse_required("count", parse_integer) if meaning else 1 for row in rows]
        validate_size(sum(repeats), MAX_ROWS, "subjects", "too_many_rows")
        parse = create_parser()
        responses = [
            [float(row.parse_required("response", parse))] * count
            for row, count in zip(rows, repeats, strict=True)
        ]
    return {row.number: values for row, values in zip(rows, responses, strict=True)}, meaning


def _resolve_count_meaning(
    rows: list[SourceRow], options: ImportOptions, *, is_binary: bool
) -> CountMeaning | None:
    header = rows[0].header
    if options.count_meaning == "ignore":
        header.column_indices.pop("count", None)
        return None
    if is_binary and all(_FRACTION_PATTERN.fullmatch(row.get_cell("response")) for row in rows):
        return "total"
    is_guess = False
    if "count" not in header.column_indices:
        indices = _find_count_columns(rows, _COUNT_FIELDS)
        if is_binary and not indices and (others := _find_count_columns(rows, ("non_responders",))):
            header.column_indices["non_responders"] = others[0]
            return "total"
        is_guess = is_binary and not indices and _is_frequency_table(rows)
        if is_guess:
            indices = [i for i in header.find_unknown_columns() if _has_counts(rows, i)]
            indices = [i for i in indices if not _is_numbering([r.get_cell_at(i) for r in rows])]
        if not indices and not options.count_meaning:
            return None
        header.select_column("count", indices)

    possible = ["total", "frequency", "ignore"] if is_binary else ["frequency", "ignore"]
    meaning = options.count_meaning or (
        None if is_guess else _infer_count_meaning(rows, options, is_binary=is_binary)
    )
    if meaning in possible:
        return meaning
    raise header.create_error(
        "ambiguous_count",
        f"The column {quote_text(header.get_heading('count'))} may count subjects, and it is "
        "unclear how many of them had each response.",
        option="count_meaning",
        choices=possible,
        remedy="Set count_meaning: total if a binary response is the number of responders among "
        "them, frequency if all had the row's response, or ignore if each row is one subject.",
    )


def _find_count_columns(rows: list[SourceRow], fields: tuple[str, ...]) -> list[int]:
    indices = [index for field in fields for index in rows[0].header.find_unused_columns(field)]
    return [index for index in indices if _has_counts(rows, index)]


def _has_counts(rows: list[SourceRow], index: int) -> bool:
    """Whether the column has integers, but not row numbers or flags."""
    cells = [row.get_cell_at(index) for row in rows]
    is_numbering = len(rows) >= MIN_NUMBERED_ROWS and _is_numbering(cells)
    is_flag = set(map(normalize_label, cells)) == {"0", "1"}
    return 2 * sum(map(is_integer, cells)) >= len(rows) and not is_numbering and not is_flag


def _is_frequency_table(rows: list[SourceRow]) -> bool:
    """Whether no pair of a level and an outcome repeats, and most levels have both outcomes."""
    pairs = {(row.get_cell("level"), row.get_cell("response")) for row in rows}
    level_count = len(dict(pairs))
    return len(pairs) == len(rows) and level_count > 1 and 2 * len(pairs) > 3 * level_count


def _is_numbering(cells: list[str]) -> bool:
    numbers = sorted(parse_integer(cell) for cell in cells if is_integer(cell))
    return numbers == list(range(1, len(cells) + 1))


def _infer_count_meaning(
    rows: list[SourceRow], options: ImportOptions, *, is_binary: bool
) -> CountMeaning | None:
    """Return the meaning that the cells require, or that the heading and the layout agree on."""
    header, count_cells = rows[0].header, [row.get_cell("count") for row in rows]
    counts = [parse_integer(cell) for cell in count_cells if is_integer(cell)]
    if set(counts) == {1}:
        return "frequency"
    if not is_binary or sum(counts) > MAX_ROWS:  # In a fatigue test, N is the number of cycles.
        return None
    cells = [cell for row in rows if (cell := row.get_cell("response").strip())]
    has_words = bool(options.positive_label) or not any(re.search(r"\d", cell) for cell in cells)
    if not has_words and not set(map(normalize_label, cells)) <= {"0", "1"}:
        return "total"
    if has_words and options.count_column:  # A word cannot be a number of responders.
        return "frequency"
    heading = header.get_heading("count")
    may_be_sums = header.table.is_transposed and normalize_heading(heading) == "total"
    if may_be_sums or _is_numbering(count_cells):
        return None
    # A frequency table has one row for each pair of a level and an outcome.
    pairs = {(row.get_cell("level"), row.get_cell("response")) for row in rows}
    if has_words or len(dict(pairs)) < len(pairs) == len(rows):
        return None if find_columns([heading], "total") else "frequency"
    return None if find_columns([heading], "frequency") else "total"


def _parse_responders_and_total(row: SourceRow) -> tuple[int, int]:
    if match := _FRACTION_PATTERN.fullmatch(row.get_cell("response")):
        responder_count, total = map(int, match.groups())
    else:
        responder_count = row.parse_required("response", parse_integer)
        if "non_responders" in row.header.column_indices:
            total = responder_count + row.parse_required("non_responders", parse_integer)
        else:
            total = row.parse_required("count", parse_integer)
    if responder_count > total:
        message = f"The response, {responder_count}, is greater than the count, {total}."
        raise row.create_error("count_exceeded", message)
    return responder_count, total


def _interleave_responses(responder_count: int, total: int) -> list[float]:
    """The order within a group is unknown, and an even spread does not resemble a drift."""
    return [
        float((index + 1) * responder_count // total - index * responder_count // total)
        for index in range(total)
    ]
