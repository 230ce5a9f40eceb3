"""Summaries of a parsed file, for its preview."""

import math
from collections import defaultdict
from itertools import batched, groupby
from typing import NamedTuple

from trials.files import ImportedRow, SkippedRow

SKIP_REASON_LABELS = {
    "title": "Above the header",
    "units": "Units",
    "summary": "A summary of other rows",
    "no_observation": "No level or response",
    "other_group": "Another group",
    "repeated": "Already on record",
}
RANGE_REASONS = ("other_group", "repeated")


class LevelCount(NamedTuple):
    min_level: float
    max_level: float
    observation_count: int
    response_sum: float

    @property
    def mean_response(self) -> float:
        return self.response_sum / self.observation_count


class SkippedRange(NamedTuple):
    row_numbers: str
    reason: str
    text: str


def count_by_level(rows: list[ImportedRow], max_count: int) -> list[LevelCount]:
    """Count the observations at each level, merging adjacent levels to at most `max_count`."""
    responses = defaultdict(list)
    for row in rows:
        if row.level is not None and row.response is not None:
            responses[row.level].append(row.response)
    batch_size = max(math.ceil(len(responses) / max_count), 1)
    counts = []
    for levels in batched(sorted(responses), batch_size, strict=False):
        values = [response for level in levels for response in responses[level]]
        counts.append(LevelCount(levels[0], levels[-1], len(values), math.fsum(values)))
    return counts


def group_skipped_rows(rows: list[SkippedRow]) -> list[SkippedRange]:
    """Return an entry for each row with its text, then one for each reason that has many rows."""
    entries = [
        SkippedRange(str(row.row), SKIP_REASON_LABELS[row.reason], row.text)
        for row in rows
        if row.reason not in RANGE_REASONS
    ]
    for reason in RANGE_REASONS:
        if numbers := [row.row for row in rows if row.reason == reason]:
            entries.append(SkippedRange(_format_ranges(numbers), SKIP_REASON_LABELS[reason], ""))
    return entries


def _format_ranges(numbers: list[int]) -> str:
    """Format ascending integers: '2–4, 7' for [2, 3, 4, 7]."""
    runs = (
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    )
    return ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
