"""Downsampling and binning of a trial's history for charts and the report."""

import math
from itertools import groupby
from typing import NamedTuple

from django.db.models import Q

from trials.dashboard.formatting.numbers import format_level
from trials.engine import Design
from trials.engine.fits import Analysis, LevelSummary
from trials.models import Trial
from trials.services.trials.history import get_corrections, get_observations

MAX_PLOTTED_STEPS = 400
MAX_UNBINNED_LEVELS = 100
BIN_COUNT = 25


class PathPoint(NamedTuple):
    step: int
    level: float
    response: float | None
    advised_level: float | None
    estimate: float | None
    lower: float | None
    upper: float | None


class LevelBin(NamedTuple):
    """Statistics of one level, or of adjacent levels merged for display."""

    lowest: float
    highest: float
    level: float
    observations: int
    mean: float
    responders: int
    sd: float | None


def get_plot_stride(trial: Trial) -> int:
    return max(1, math.ceil(trial.last_step / MAX_PLOTTED_STEPS))


def sample_path(trial: Trial) -> list[PathPoint]:
    """Return evenly spaced steps, corrected, each with the estimate stored at that step."""
    steps = {1, *range(trial.last_step, 0, -get_plot_stride(trial))}
    step_filter = Q(step__in=steps) if get_plot_stride(trial) > 1 else Q()
    rows = get_observations(trial).filter(step_filter).values_list(*PathPoint._fields)
    path = {row[0]: PathPoint(*row) for row in rows}
    for correction in get_corrections(trial).filter(step_filter):
        path[correction.step] = path[correction.step]._replace(
            level=correction.level, response=correction.response
        )
    if path:
        current = path[max(path)]._replace(estimate=trial.estimate)
        path[current.step] = current._replace(lower=trial.lower, upper=trial.upper)
    return list(path.values())


def get_estimate_points(trial: Trial, path: list[PathPoint]) -> list[PathPoint]:
    """Return the points of the estimate line. A long import stores estimates at some steps only."""
    imported = get_observations(trial).filter(advised_level=None, estimate__isnull=False)
    points = {row[0]: PathPoint(*row) for row in imported.values_list(*PathPoint._fields)}
    points |= {
        point.step: point
        for point in path
        if point.advised_level is not None or point.estimate is not None
    }
    return sorted(points.values())


def bin_levels(design: Design, analysis: Analysis) -> list[LevelBin]:
    """Return the bins by increasing level. Controls have a bin of their own."""
    controls = [_merge_levels([row]) for row in analysis.levels[:1] if design.is_control(row.level)]
    levels = analysis.levels[len(controls) :]
    if len(levels) <= MAX_UNBINNED_LEVELS:
        groups = groupby(levels, key=lambda summary: format_level(design, summary.level))
        return controls + [_merge_levels(list(group)) for _, group in groups]
    indexed_groups = groupby(enumerate(levels), key=lambda pair: pair[0] * BIN_COUNT // len(levels))
    return controls + [_merge_levels([row for _, row in group]) for _, group in indexed_groups]


def _merge_levels(levels: list[LevelSummary]) -> LevelBin:
    count = sum(level.count for level in levels)
    return LevelBin(
        lowest=levels[0].level,
        highest=levels[-1].level,
        level=sum(level.level * level.count for level in levels) / count,
        observations=count,
        mean=sum(level.mean * level.count for level in levels) / count,
        responders=sum(level.responders or 0 for level in levels),
        sd=levels[0].sd if len(levels) == 1 else None,
    )
