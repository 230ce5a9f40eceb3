"""The chart of the level at each step of a trial."""

import math
from collections.abc import Sequence
from typing import Any

from trials.dashboard.charts import figures
from trials.dashboard.charts.figures import GREY, ORANGE, TEAL, TEXT_COLOUR, Figure, Trace
from trials.dashboard.formatting.numbers import format_percent
from trials.dashboard.formatting.trials import (
    format_outcome,
    get_level_noun,
)
from trials.dashboard.summaries import (
    MAX_PLOTTED_STEPS,
    PathPoint,
    get_estimate_points,
    sample_path,
)
from trials.engine.simulation import SampledScenario
from trials.models import Trial
from trials.services.trials.history import PendingStep, get_pending_steps

MAX_LARGE_MARKERS = 80  # A path with more points than this uses small markers.
MAX_DOSE_TICKS = 12


def build_path_chart(trial: Trial, scenario: SampledScenario | None) -> Figure:
    path = sample_path(trial)
    design = trial.design
    treated = [point for point in path if not design.is_control(point.level)]
    steps = [point.step for point in treated]
    pending = get_pending_steps(trial)
    pending = pending[:: math.ceil(len(pending) / MAX_PLOTTED_STEPS) or 1]
    estimates = get_estimate_points(trial, path)
    estimate_steps = [point.step for point in estimates]
    traces = [
        figures.build_band(
            f"{format_percent(design.confidence, 8)} confidence interval",
            estimate_steps,
            [point.lower for point in estimates],
            [point.upper for point in estimates],
        ),
        figures.build_line("", steps, [point.level for point in treated], "#c3ced4", width=1),
        figures.build_line(
            "Selected dose" if design.objective == "mtd" else "Estimate",
            estimate_steps,
            [point.estimate for point in estimates],
            TEAL,
        ),
        *_build_outcome_traces(trial, path, pending),
    ]
    # Clamp interval limits to the bounds: an early interval can be far wider than the range.
    low, high = design.bounds
    limits = [
        limit for point in estimates for limit in (point.lower, point.upper) if limit is not None
    ]
    visible_levels = [point.level for point in path] + [step.level for step in pending]
    visible_levels += [min(max(limit, low), high) for limit in limits]
    if scenario and math.isfinite(root := scenario.root.item()):
        traces.append(
            figures.build_reference_line("True level", [1, trial.last_step], [root, root])
        )
        visible_levels.append(min(max(root, low), high))
    x = figures.build_axis("Step", dtick=1 if trial.last_step < 8 else None)
    ticks = {}
    if design.ladder and len(design.ladder) <= MAX_DOSE_TICKS:
        visible_levels += design.ladder
        ticks = {"tickmode": "array", "tickvals": design.ladder}
    visible_levels = [level for level in visible_levels if not design.is_control(level)]
    level_range = figures.compute_padded_range(
        visible_levels or design.bounds, log=design.scale == "log"
    )
    return figures.build_figure(traces, x, build_level_axis(trial, range=level_range, **ticks))


def _build_outcome_traces(
    trial: Trial, path: list[PathPoint], pending: list[PendingStep]
) -> list[Trace]:
    marker_size = 5 if len(path) + len(pending) > MAX_LARGE_MARKERS else 9

    def build_trace(
        name: str, colour: str, symbol: str, points: Sequence[PathPoint | PendingStep]
    ) -> Trace:
        steps, levels = [point.step for point in points], [point.level for point in points]
        return figures.build_markers(name, steps, levels, colour, symbol, marker_size)

    voids = build_trace("Void", GREY, "x-thin", [point for point in path if point.response is None])
    others = [voids, build_trace("Pending", GREY, "diamond-open", pending)] if pending else [voids]
    valid_points = [point for point in path if point.response is not None]
    if trial.design.response == "continuous":
        labels = [f"Response {format_outcome(trial, point.response)}" for point in valid_points]
        trace = build_trace("Level given", ORANGE, "circle", valid_points)
        return [trace | {"text": labels}, *others]
    responders = [point for point in valid_points if point.response]
    non_responders = [point for point in valid_points if not point.response]
    return [
        build_trace(format_outcome(trial, 1), ORANGE, "circle", responders),
        build_trace(format_outcome(trial, 0), TEXT_COLOUR, "circle-open", non_responders),
        *others,
    ]


def build_level_axis(trial: Trial, **kwargs: Any) -> dict[str, Any]:
    noun = get_level_noun(trial.design).title()
    title = f"{noun} ({trial.unit})" if trial.unit else noun
    return figures.build_axis(title, log=trial.design.scale == "log", **kwargs)
