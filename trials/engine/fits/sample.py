"""Observations in the form that the fits use: sorted, grouped by level and normalized."""

from typing import Literal

import numpy as np

from trials.engine.design.scale import Scale
from trials.engine.design.schema import Design
from trials.engine.fits.results import LevelSummary
from trials.engine.types import Array

CONTROL_DISTANCE = 1e9  # The controls' position is this far out, so it is on every curve's plateau.


class Sample:
    """Observations, at least one of them not a control, sorted so that the response increases.

    Equal levels are sorted by response, so that no sum depends on the order of the input.
    `levels`, `positions`, `counts` and `response_sums` have one value per distinct level, and like
    `responses` they exclude the controls. `positions` are dimensionless and increasing, and span a
    range of 1.
    """

    def __init__(self, design: Design, levels: Array, responses: Array) -> None:
        self.sign = 1 if design.direction == "increasing" else -1
        self.rate_bounds, self.level_bounds = design.rate_bounds, design.bounds
        self._scale = Scale(log=design.scale == "log")
        is_control = (levels == 0) & self._scale.log
        self.control_responses = np.sort(responses[is_control])
        self.control_position = -self.sign * CONTROL_DISTANCE

        levels, responses = levels[~is_control], responses[~is_control]
        order = np.lexsort((responses, self.sign * levels))
        levels, self.responses = levels[order], responses[order]
        group_starts = np.flatnonzero(np.diff(levels, prepend=np.nan))
        self.levels = levels[group_starts]
        self.counts = np.diff(group_starts, append=levels.size)
        self.response_sums = np.add.reduceat(self.responses, group_starts)

        scaled_levels = self._scale.to_position(self.levels)
        # With the median as origin, close levels stay distinct beside an extreme one.
        self._origin = float(scaled_levels[scaled_levels.size // 2])
        self._unit = float(scaled_levels[-1] - scaled_levels[0]) or 1.0
        self.positions = (scaled_levels - self._origin) / self._unit

    @property
    def estimated_plateau(self) -> Literal["bottom", "top"] | None:
        """The plateau of a binary curve that has controls, unless the design states its rate."""
        bottom, top = self.rate_bounds
        if not self.control_responses.size or (bottom > 0 if self.sign > 0 else top < 1):
            return None
        return "bottom" if self.sign > 0 else "top"

    @property
    def has_plateaus(self) -> bool:
        """Whether a binary curve may run between other rates than 0 and 1."""
        return self.rate_bounds != (0, 1) or self.estimated_plateau is not None

    @property
    def span(self) -> float:
        """The distance on the design's scale that corresponds to a distance of 1 in position."""
        return abs(self._unit)

    def to_levels(self, positions: Array) -> Array:
        return self._scale.to_level(self._origin + self._unit * positions)

    def to_positions(self, levels: Array) -> Array:
        positions = (self._scale.to_position(levels) - self._origin) / self._unit
        return np.where((levels == 0) & self._scale.log, self.control_position, positions)

    def contains_position(self, position: float, tolerance: float = 0) -> bool:
        return bool(self.positions[0] - tolerance <= position <= self.positions[-1] + tolerance)

    def include_controls(self) -> Array:
        """Return the positions, counts and response sums, with a sorted column for any controls."""
        columns = np.array([self.positions, self.counts, self.response_sums])
        if not (controls := self.control_responses).size:
            return columns
        column = self.control_position, controls.size, controls.sum()
        return np.insert(columns, 0 if self.sign > 0 else self.positions.size, column, axis=1)


def summarize_levels(levels: Array, responses: Array, *, is_binary: bool) -> list[LevelSummary]:
    """Return one row per distinct level, by increasing level."""
    order = responses.argsort()  # so that no sum depends on the order of the input
    responses = responses[order]
    levels, indices, counts = np.unique(levels[order], return_inverse=True, return_counts=True)
    sums = np.bincount(indices, responses)
    means, nulls = sums / counts, np.full(counts.size, None)
    if is_binary:
        responder_counts, sds = sums.astype(int), nulls
    else:
        variances = np.bincount(indices, (responses - means[indices]) ** 2) / (counts - 1).clip(1)
        responder_counts, sds = nulls, np.where(counts > 1, np.sqrt(variances), nulls)
    columns = (levels, counts, means, responder_counts, sds)
    return list(map(LevelSummary, *(column.tolist() for column in columns), strict=True))
