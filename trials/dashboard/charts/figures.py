"""Builders of Plotly figure JSON. They avoid the plotly package, which is slow to import."""

import html
import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

type Figure = dict[str, Any]
type Trace = dict[str, Any]
type Values = Sequence[float | None]

TEXT_COLOUR, GREY, GRID_COLOUR = "#1c2b33", "#5b6b75", "#e7ecef"
TEAL, ORANGE, PURPLE = "#0f6b72", "#c2570c", "#6b4fa0"
BAND_COLOUR = "rgba(15, 107, 114, 0.13)"
# Adjacent series differ in both colour and dash pattern, so colour is never the only cue.
COLOURS = (TEAL, ORANGE, PURPLE, "#2b6cb0", "#a8326e", "#5f7a12", "#7a5230")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
MAX_LABEL_LENGTH = 48
LEGEND = {
    "orientation": "h",
    "traceorder": "grouped",
    "tracegroupgap": 0,
    "font": {"size": 11},
    "x": 0,
    "y": 1.02,
    "yanchor": "bottom",
}


def escape_label(text: str) -> str:
    """Truncate and HTML-escape `text`, because Plotly interprets tags and links in labels."""
    truncated = text if len(text) <= MAX_LABEL_LENGTH else f"{text[: MAX_LABEL_LENGTH - 1]}…"
    return html.escape(truncated, quote=False)


def build_axis(title: str, *, log: bool = False, **kwargs: Any) -> dict[str, Any]:
    return {
        "title": {"text": escape_label(title), "standoff": 10},
        "type": "log" if log else "linear",
        "gridcolor": GRID_COLOUR,
        "zeroline": False,
        "automargin": True,
        "hoverformat": ".4~g",
        "ticklabelstandoff": 4,
        "exponentformat": "power",
        "minexponent": 6,
        **kwargs,
    }


def compute_padded_range(values: Iterable[float], *, log: bool = False) -> list[float] | None:
    """Return an axis range that contains `values`, in log10 units if `log` is true."""
    positions = [math.log10(value) if log else value for value in values]
    margin = 0.07 * (max(positions) - min(positions))
    return [min(positions) - margin, max(positions) + margin] if margin else None


def build_figure(traces: Iterable[Trace], x: dict[str, Any], y: dict[str, Any]) -> Figure:
    visible_traces = [trace for trace in traces if any(value is not None for value in trace["y"])]
    return {
        # Without one legend group per trace, Plotly pads every entry to the widest one.
        "data": [
            {"legendgroup": f"trace {index}"} | trace for index, trace in enumerate(visible_traces)
        ],
        "layout": {
            "xaxis": _set_log_ticks(x, (value for trace in visible_traces for value in trace["x"])),
            "yaxis": _set_log_ticks(y, (value for trace in visible_traces for value in trace["y"])),
            "font": {"color": GREY, "size": 12},
            "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
            "showlegend": True,
            "legend": LEGEND,
            "hovermode": "closest",
            "hoverlabel": {"namelength": -1},
            "dragmode": False,  # On a touch screen, dragging must scroll the page.
        },
    }


def build_line(
    name: str, x: Values, y: Values, colour: str, dash: str = "solid", **style: Any
) -> Trace:
    """Build a line trace. An empty `name` omits it from the legend."""
    line_style = {"color": colour, "dash": dash, "width": 2, **style}
    legend_options = (
        {"name": escape_label(name)} if name else {"showlegend": False, "hoverinfo": "skip"}
    )
    return {"mode": "lines", "x": x, "y": y, "line": line_style, **legend_options}


def build_series(index: int, name: str, x: Values, y: Values, **style: Any) -> Trace:
    return build_line(
        name, x, y, COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)], **style
    )


def build_reference_line(name: str, x: Values, y: Values) -> Trace:
    return build_line(name, x, y, TEXT_COLOUR, "dot", width=1.2)


def build_markers(
    name: str, x: Values, y: Values, colour: str, symbol: str, size: Any = 9
) -> Trace:
    border = {"color": colour, "width": 1.5 if symbol.endswith(("-open", "-thin")) else 0}
    marker = {"color": colour, "symbol": symbol, "size": size, "line": border, "opacity": 1}
    return {"mode": "markers", "name": escape_label(name), "x": x, "y": y, "marker": marker}


def build_band(name: str, x: Values, lower: Values, upper: Values) -> Trace:
    """Build a filled band, with a gap wherever `lower` or `upper` is None."""
    outline: list[tuple[float | None, float | None]] = []
    rows = zip(x, lower, upper, strict=True)
    for is_defined, group in groupby(rows, key=lambda row: None not in row):
        if is_defined:
            segment = list(group)
            outline += [(position, low) for position, low, _ in segment]
            outline += [(position, high) for position, _, high in reversed(segment)]
            outline.append((None, None))
    outline_x, outline_y = [point[0] for point in outline], [point[1] for point in outline]
    trace = build_line(name, outline_x, outline_y, BAND_COLOUR, width=0)
    return trace | {"fill": "toself", "fillcolor": BAND_COLOUR, "hoverinfo": "skip"}


def _set_log_ticks(axis: dict[str, Any], values: Iterable[float | None]) -> dict[str, Any]:
    """Set the ticks of a log axis. Plotly's defaults are single digits or overlap."""
    if axis["type"] != "log":
        return axis
    exponents = axis.get("range") or [math.log10(value) for value in values if value and value > 0]
    decades = max(exponents, default=0) - min(exponents, default=0)
    spacing = None if decades < 0.7 else "D2" if decades < 3.5 else math.ceil(decades / 6)
    notation = "~r" if all(-3 <= exponent <= 6 for exponent in exponents) else "~e"
    return axis | {"dtick": spacing, "tickformat": notation, "minorloglabels": "complete"}
