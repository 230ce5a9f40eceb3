"""The charts of a group: forest plots, overlaid curves and small sequence plots."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trials.dashboard.charts import figures
from trials.dashboard.charts.figures import COLOURS, TEAL, Figure, Trace
from trials.dashboard.charts.trials import build_level_axis
from trials.dashboard.formatting.trials import format_response_title
from trials.engine.comparison import ArmAnalysis, ArmData
from trials.engine.design.scale import Scale
from trials.engine.fits import Quantity
from trials.engine.response_models.links import LOGIT, PROBIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array
from trials.models import Trial

FOREST_ROW_PIXELS, FOREST_MARGIN_PIXELS = 18, 110
MAX_DETAILED_ARMS = 6  # With more, charts omit the legend and the observations.
CURVE_POINT_COUNT = 40
MAX_PLOTTED_LEVELS = 100
MAX_SPARKLINE_POINTS = 200


class Sparkline(NamedTuple):
    name: str
    points: str
    """For an SVG polyline in a square of side 100."""


def build_forest_plot(
    rows: Sequence[tuple[str, Quantity]], title: str, *, log: bool, null_value: float | None = None
) -> Figure | None:
    """Plot an interval in each row. One without a bound runs off the chart, dotted."""
    numbers = np.array([[each.value, each.lower, each.upper] for _, each in rows], float)
    if np.isnan(numbers).all():
        return None
    visible = [*numbers[np.isfinite(numbers)].tolist(), *filter(None, [null_value])]
    low, high = min(visible), max(visible)
    margin = high - low or abs(high) or 1
    low_edge, high_edge = (
        (low * low / high / 2, high * high / low * 2) if log else (low - margin, high + margin)
    )
    traces = []
    for dash in ("solid", "dot"):
        x: list[float | None] = []
        y: list[float | None] = []
        for index, (_, each) in enumerate(rows):
            is_open = each.lower is None or each.upper is None
            if each.value is not None and is_open == (dash == "dot"):
                x += [low_edge if each.lower is None else each.lower]
                x += [high_edge if each.upper is None else each.upper, None]
                y += [index, index, None]
        traces.append(figures.build_line("", x, y, TEAL, dash))
    indices, span = list(range(len(rows))), [len(rows) - 0.5, -0.5]
    names = [figures.escape_label(name) for name, _ in rows]
    markers = figures.build_markers(
        "", [each.value for _, each in rows], indices, TEAL, "square", 7
    )
    traces.append(markers | {"text": names, "hoverinfo": "x+text"})
    if null_value is not None:
        traces.append(figures.build_reference_line("", [null_value] * 2, span))
    figure = figures.build_figure(
        traces,
        figures.build_axis(title, log=log, range=figures.compute_padded_range(visible, log=log)),
        figures.build_axis("", range=span, tickvals=indices, ticktext=names),
    )
    height = FOREST_MARGIN_PIXELS + FOREST_ROW_PIXELS * len(rows)
    figure["layout"] |= {"height": height, "showlegend": False}
    return figure


def build_overlay_chart(
    trial: Trial, arms: Sequence[ArmData], results: Sequence[ArmAnalysis]
) -> Figure | None:
    """Overlay the arms that have the response type of `trial`, whose axes the chart has."""
    traces, is_detailed = [], len(arms) <= MAX_DETAILED_ARMS
    for index, (arm, result) in enumerate(zip(arms, results, strict=True)):
        if arm.design.response != trial.design.response:
            continue
        levels, means = _compute_curve(arm, result)
        if is_detailed:
            curve = figures.build_series(index, arm.name, levels, means)
            traces += [curve, _build_observed_trace(arm, index) | {"showlegend": not levels}]
        else:
            traces.append(figures.build_line(arm.name, levels, means, TEAL, width=0.6))
    name = format_response_title(trial)
    y = figures.build_axis(name)
    if trial.design.response == "binary":
        y = figures.build_axis(f"{name} rate", range=[-0.06, 1.06], tickformat=".0%")
    is_log = all(arm.design.scale == "log" for arm in arms)
    x = build_level_axis(trial, type="log" if is_log else "linear")
    figure = figures.build_figure(traces, x, y)
    figure["layout"]["showlegend"] = is_detailed
    return figure if figure["data"] else None


def share_level_range(charts: Sequence[Figure]) -> None:
    """Give sequence plots one range of levels, if they have one type of axis."""
    axes = [chart["layout"]["yaxis"] for chart in charts]
    limits = [limit for axis in axes for limit in axis.get("range") or ()]
    if limits and len({axis["type"] for axis in axes}) == 1:
        for axis in axes:
            axis["range"] = [min(limits), max(limits)]


def build_sparklines(arms: Sequence[ArmData]) -> list[Sparkline]:
    """Plot each arm's levels in order, on shared axes. Plotly is too slow for hundreds of plots."""
    scale = Scale(log=all(arm.design.scale == "log" for arm in arms))
    paths = [scale.to_position(_select_treated(arm)[0]) for arm in arms]
    positions = np.concatenate(paths)
    if not positions.size:
        return []
    top, span, max_count = positions.max(), np.ptp(positions) or 1, max(map(len, paths))
    stride = math.ceil(max_count / MAX_SPARKLINE_POINTS)

    def format_points(path: Array) -> str:
        points = list(enumerate((100 * (top - path) / span).tolist()))[::stride]
        return " ".join(f"{100 * index / max_count:.1f},{y:.0f}" for index, y in points)

    return [Sparkline(arm.name, format_points(path)) for arm, path in zip(arms, paths, strict=True)]


def _select_treated(arm: ArmData) -> Array:
    """Return the levels and the responses, without the controls."""
    columns = np.array([arm.levels, arm.responses], float)
    return columns[:, columns[0] > 0] if arm.design.scale == "log" else columns


def _compute_curve(arm: ArmData, result: ArmAnalysis) -> tuple[list[float], list[float]]:
    """Return points on the probit or four-parameter curve; none if it does not exist."""
    is_binary = arm.design.response == "binary"
    parameters = result.fits["probit" if is_binary else "logistic4"].parameters
    names = "midpoint", "spread" if is_binary else "slope", "bottom", "top"
    values = np.array([parameters.get(name, Quantity()).value for name in names], float)
    if np.isnan(values).any():
        return [], []
    midpoint, shape, bottom, top = values
    scale, sign = (
        Scale(log=arm.design.scale == "log"),
        1 if arm.design.direction == "increasing" else -1,
    )
    link, spread = (PROBIT, shape) if is_binary else (LOGIT, 1 / shape)
    model = ResponseModel(link, scale.to_position(midpoint), sign * spread, bottom, top)
    tested = scale.to_position(_select_treated(arm)[0])
    positions = np.linspace(tested.min(), tested.max(), CURVE_POINT_COUNT)
    return scale.to_level(positions).tolist(), model.compute_mean(positions).round(6).tolist()


def _build_observed_trace(arm: ArmData, index: int) -> Trace:
    """Plot the mean response by level, thinned to MAX_PLOTTED_LEVELS."""
    all_levels, responses = _select_treated(arm)
    levels, indices, counts = np.unique(all_levels, return_inverse=True, return_counts=True)
    columns = np.array([levels, np.bincount(indices, responses) / counts, counts])
    x, y, counts = columns[:, :: math.ceil(levels.size / MAX_PLOTTED_LEVELS) or 1]
    sizes = (4 + 2 * np.sqrt(counts)).clip(max=14).tolist()
    symbol = ("circle", "square", "diamond")[index % 3] + "-open"
    return figures.build_markers(arm.name, x.tolist(), y.tolist(), COLOURS[index], symbol, sizes)
