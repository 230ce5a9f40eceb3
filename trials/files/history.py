"""Parse a file's rows into observations and validate them against a design."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import partial
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trials.engine import Design
from trials.engine.validation import MAX_MAGNITUDE
from trials.files.cells import NumberParser, parse_boolean, parse_integer, parse_timestamp
from trials.files.counts import ResponseParser, read_responses
from trials.files.errors import quote_text
from trials.files.extra_columns import find_extra_columns, list_ignored_columns, parse_data
from trials.files.header import Header, find_header
from trials.files.limits import MAX_ROWS, MAX_STORED_CHARACTERS, validate_size
from trials.files.options import CountMeaning, ImportOptions
from trials.files.outcomes import create_outcome_parser
from trials.files.rows import SourceRow
from trials.files.selection import Selection, SkippedRow, describe_skipped_row, select_rows
from trials.files.units import extract_level_unit, remove_response_unit, validate_unit

DEFAULT_OPTIONS = ImportOptions()


@dataclass(frozen=True, slots=True)
class ImportedRow:
    """A parsed step. If `void` is true, `response` is None and `level` may be None."""

    line: int
    level: float | None
    response: float | None
    void: bool = False
    reason: str = ""
    subject: str = ""
    note: str = ""
    observed_at: datetime | None = None
    data: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportedHistory:
    """The observations in step order, and how the file was interpreted."""

    rows: list[ImportedRow]
    seed: int | None
    simulated: bool
    level_column: str
    response_column: str
    count_column: str
    count_meaning: CountMeaning | None
    group_column: str
    columns: list[str]
    ignored_columns: list[str]
    skipped_rows: list[SkippedRow]
    renumbered_from: int | None
    is_transposed: bool


def read_history(
    content: bytes, design: Design, *, unit: str = "", options: ImportOptions = DEFAULT_OPTIONS
) -> ImportedHistory:
    """Read an entire CSV, TSV or xlsx file, or raise UnreadableFileError."""
    header = find_header(content, options)
    return parse_selection(header, select_rows(header, options), design, unit=unit, options=options)


def parse_selection(
    header: Header, selection: Selection, design: Design, *, unit: str, options: ImportOptions
) -> ImportedHistory:
    rows, skipped_rows, units_row_unit, renumbered_from = selection
    file_unit = extract_level_unit(rows, units_row_unit, unit)
    if options.level_factor is None:
        validate_unit(rows, file_unit, unit)

    is_binary = design.response == "binary"
    if not is_binary:
        remove_response_unit(rows)
    numeric_fields = ["level"] if is_binary else ["level", "response"]
    parser = NumberParser(
        [row.get_cell(name) for row in rows for name in numeric_fields], header.table.delimiter
    )
    observed_rows = [row for row in rows if not row.parse_optional("void", parse_boolean)]

    def create_response_parser() -> ResponseParser:
        if is_binary:
            return create_outcome_parser(observed_rows, options.positive_label)
        return parser.read

    responses, count_meaning = read_responses(
        observed_rows, options, create_response_parser, is_binary=is_binary
    )
    extra_columns = find_extra_columns(header, rows)
    _validate_stored_size(rows, responses, extra_columns)
    row_parser = _RowParser(
        design, parser, options.level_factor, _get_timezone(header, options), extra_columns
    )
    steps = [step for row in rows for step in row_parser.parse(row, responses.get(row.number))]
    validate_size(len(steps), MAX_ROWS, "steps", "too_many_rows")
    if not steps:
        raise header.create_error("no_observations", "Every count in the file is 0.")
    empty_groups = [row for row in observed_rows if not responses[row.number]]
    empty_rows = [describe_skipped_row(row, "no_observation") for row in empty_groups]
    return ImportedHistory(
        rows=steps,
        seed=_parse_seed(rows),
        simulated=any(row.parse_optional("simulated", parse_boolean) for row in rows),
        level_column=header.get_heading("level"),
        response_column=header.get_heading("response"),
        count_column=header.get_heading("count") or header.get_heading("non_responders"),
        count_meaning=count_meaning,
        group_column=header.get_heading("group"),
        columns=header.column_names,
        ignored_columns=list_ignored_columns(header, extra_columns),
        skipped_rows=sorted(skipped_rows + empty_rows),
        renumbered_from=renumbered_from,
        is_transposed=header.table.is_transposed,
    )


@dataclass(frozen=True)
class _RowParser:
    design: Design
    number_parser: NumberParser
    level_factor: float | None
    timezone: ZoneInfo
    extra_columns: dict[int, str]

    def parse(self, row: SourceRow, responses: list[float] | None) -> Iterator[ImportedRow]:
        """Yield a step for each of `responses`, or one void step if it is None."""
        is_void = responses is None
        # An export's correction_reason may be what explains a void step or a level.
        reasons = row.parse_text("reason"), row.parse_text("correction_reason")
        reason = "; ".join(filter(None, reasons))
        if is_void and not reason.strip():
            message = "A void step requires a value in the 'reason' column."
            raise row.create_error("reason_required", message)
        level = (row.parse_optional if is_void else row.parse_required)("level", self._parse_level)
        if level is not None:
            self._validate_level(row, level, reason)
        metadata = (
            row.parse_text("subject"),
            row.parse_text("note"),
            row.parse_optional("observed_at", partial(parse_timestamp, default_zone=self.timezone)),
            parse_data(row, self.extra_columns),
        )
        for response in [None] if responses is None else responses:
            yield ImportedRow(row.number, level, response, is_void, reason, *metadata)

    def _parse_level(self, cell: str) -> float:
        if self.level_factor is None:
            return self.number_parser.read(cell, self.design.bounds)
        low, high = (bound / self.level_factor for bound in self.design.bounds)
        # In binary floating point, 0.07 × 100 exceeds 7, which could be a bound.
        number = Decimal(repr(self.number_parser.read(cell, (low, high))))
        if abs(level := float(number * Decimal(repr(self.level_factor)))) > MAX_MAGNITUDE:
            raise ValueError(f"is larger than {MAX_MAGNITUDE:g} after conversion.")
        return level

    def _validate_level(self, row: SourceRow, level: float, reason: str) -> None:
        try:
            self.design.check_level(level)
        except ValueError as error:
            raise row.create_error("invalid_level", str(error)) from None
        min_level, max_level = self.design.bounds
        is_exempt = self.design.is_control(level) or reason.strip()
        if not min_level <= level <= max_level and not is_exempt:
            raise row.create_error(
                "level_out_of_bounds",
                f"The level {level:.15g} is outside the bounds, {min_level:.15g} to "
                f"{max_level:.15g}. To import it, add a value in the 'reason' column.",
            )


def _validate_stored_size(
    rows: list[SourceRow], responses: dict[int, list[float]], extra_columns: dict[int, str]
) -> None:
    name_length = sum(map(len, extra_columns.values()))
    character_count = sum(
        (name_length + sum(map(len, row.cells))) * max(len(responses.get(row.number, ())), 1)
        for row in rows
    )
    validate_size(character_count, MAX_STORED_CHARACTERS, "characters in its steps")


def _get_timezone(header: Header, options: ImportOptions) -> ZoneInfo:
    try:
        return ZoneInfo(options.timezone)
    except ZoneInfoNotFoundError, ValueError, OSError:
        cause = f"{quote_text(options.timezone)} is not an IANA time zone, such as Europe/Paris."
        raise header.create_error("unknown_timezone", cause, option="timezone") from None


def _parse_seed(rows: list[SourceRow]) -> int | None:
    seed = None
    for row in rows:
        row_seed = row.parse_optional("seed", parse_integer)
        if seed is None:
            seed = row_seed
        elif row_seed not in (None, seed):
            message = f"The seed must be the same in every row; expected {seed}, got {row_seed}."
            raise row.create_error("seed_mismatch", message)
    return seed
