"""Readings in a canonical order and unit, with their running medians."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from trials.engine.design.objectives import get_objective
from trials.engine.design.scale import Scale
from trials.engine.types import Array, Indexes

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

CONTROL_POSITION = -1e8  # below the position of any level, so it is on the first plateau
MAX_MEDIAN_COUNT = 32
ROWS_PER_TOLERATED_OUTLIER = (
    24  # The 3 rows of a median are one row further apart for each multiple.
)
# A reading this many ranges beyond the others is an error, and not the start of the curve.
GROSS_ERROR_RANGES = 12.0
MAX_SORTED_POSITION, SORT_RESOLUTION = 2.0**12, 2.0**-30  # leave 20 bits of a key for the row
MAX_VALUE = 1e6  # keeps squares finite


class Rows(NamedTuple):
    """Arrays of runs × rows. A row is one reading, or a group of readings at a similar position."""

    positions: Array
    values: Array
    counts: Array
    scatter: Array  # a group's sum of squared deviations from its fitted curve, about their mean

    @classmethod
    def from_readings(cls, positions: Array, responses: Array) -> Self:
        return cls(positions, responses, np.ones(positions.shape), np.zeros(positions.shape))

    @classmethod
    def from_history(cls, design: Design, levels: Array, responses: Array) -> Self:
        """Return one run, whose values increase with the position in either direction."""
        is_log = design.scale == "log"
        is_control = is_log & (levels == 0)
        scale = Scale.create_normalized(is_log, *design.bounds)
        positions = scale.to_position(np.where(is_control, 1, levels))
        positions[is_control] = CONTROL_POSITION
        values = get_objective(design).compute_residuals(responses)
        return cls.from_readings(positions[None], values[None])

    def drop_empty_rows(self) -> Self:
        """Return as few rows as the fullest run needs. The others are padded with empty ones."""
        is_empty = self.counts == 0
        row_count = is_empty.shape[1] - is_empty.sum(axis=1).min()
        order = is_empty.argsort(axis=1, kind="stable")[:, :row_count]
        return type(self)(*(array.take(_flatten_indexes(order, array)) for array in self))

    def select_runs(self, runs: Indexes) -> Self:
        return type(self)(*(array[runs] for array in self))


class Sample(NamedTuple):
    """Rows sorted by position, then by value. response = origin + unit × value."""

    rows: Rows
    order: Indexes  # the original index of each row
    origin: Array
    unit: Array
    median_positions: Array
    medians: Array  # from 0 to 1, unless they are all equal

    @classmethod
    def from_rows(cls, rows: Rows) -> Self:
        order, positions, responses = sort_readings(rows.positions, rows.values)
        median_positions, medians, origin, unit = compute_running_medians(positions, responses)
        counts, scatter = (array.take(order) for array in rows[2:])
        values = ((responses - origin[:, None]) / unit[:, None]).clip(-MAX_VALUE, MAX_VALUE)
        sorted_rows = Rows(positions, values, counts, scatter / unit[:, None] / unit[:, None])
        return cls(sorted_rows, order % order.shape[1], origin, unit, median_positions, medians)


def sort_readings(positions: Array, responses: Array) -> tuple[Indexes, Array, Array]:
    """Return the flat indexes that sort by position and then response, and both arrays sorted."""
    # Two unstable sorts are vectorized, and three times as fast as `lexsort`.
    by_response = _flatten_indexes(responses.argsort(), responses)
    rank_bits = by_response.shape[1].bit_length()
    keys = positions.take(by_response).clip(-MAX_SORTED_POSITION, MAX_SORTED_POSITION)
    keys = (keys / SORT_RESOLUTION).astype(np.int64) << rank_bits | np.arange(keys.shape[1])
    keys.sort()
    flat_order = by_response.take(_flatten_indexes(keys & (1 << rank_bits) - 1, positions))
    return flat_order, positions.take(flat_order), responses.take(flat_order)


def compute_running_medians(positions: Array, responses: Array) -> tuple[Array, ...]:
    """Return the positions and standardized running medians of 3 or more sorted readings.

    Also return the origin and unit of the standardization. Medians preserve a monotone sequence.
    """
    centers, windows = _build_windows(positions.shape[1])
    first, second, third = (responses[:, indexes] for indexes in windows)
    smaller, larger = np.minimum(first, second), np.maximum(first, second)
    capped: Array = np.minimum(larger, third)
    medians: Array = np.maximum(smaller, capped)
    limit = GROSS_ERROR_RANGES * np.ptp(medians, axis=1)
    # An end without a replicate is kept if it continues an increasing curve.
    for end, inner, sign in ((0, 1, -1), (-1, -2, 1)):
        excess = sign * (responses[:, end] - medians[:, end])
        is_kept = (positions[:, end] != positions[:, inner]) & (excess > 0) & (excess < limit)
        medians[is_kept, end] = responses[is_kept, end]
    origin = medians.min(axis=1)
    unit = medians.max(axis=1) - origin
    if not unit.all():
        unit = np.where(unit > 0, unit, np.ptp(responses, axis=1))
        unit[unit == 0] = 1
    return positions[:, centers], (medians - origin[:, None]) / unit[:, None], origin, unit


def _flatten_indexes(rows: Indexes, array: Array) -> Indexes:
    """`take` with flat indexes is several times as fast as `take_along_axis`."""
    return rows + np.arange(0, array.size, array.shape[1])[:, None]


@lru_cache(maxsize=256)
def _build_windows(row_count: int) -> tuple[Indexes, Indexes]:
    """Return the row of each median, and 3 × medians: the rows that it is the median of."""
    radius = max(row_count // ROWS_PER_TOLERATED_OUTLIER, 1)
    centers = np.linspace(0, row_count - 1, min(row_count, MAX_MEDIAN_COUNT)).round().astype(int)
    offsets = np.array([[-radius], [0], [radius]])
    return centers, centers.clip(radius, row_count - 1 - radius) + offsets
