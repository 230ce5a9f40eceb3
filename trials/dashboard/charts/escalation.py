"""Charts by dose: a trial's toxicity rates, and a study's operating characteristics."""

from collections.abc import Mapping, Sequence
from typing import Any

from trials.dashboard.charts import figures
from trials.dashboard.charts.figures import COLOURS, ORANGE, TEAL, Figure
from trials.dashboard.formatting.escalation import format_dose
from trials.dashboard.formatting.numbers import format_percent
from trials.engine.simulation import PairResult
from trials.models import Trial

BAR_PATTERNS = ("", "/", ".", "x", "-")  # so that colour is never the only cue


def build_toxicity_chart(trial: Trial, pending_counts: Mapping[float, int]) -> Figure:
    """Plot the observed rate and its interval at each dose, with the doses evenly spaced."""
    rows = trial.by_level or []
    traces = []
    for name, colour, symbol, is_eliminated in (
        ("Observed rate", TEAL, "circle", False),
        ("Eliminated dose", ORANGE, "x", True),
    ):
        points = {
            index: row
            for index, row in enumerate(rows)
            if row["observations"] and row["eliminated"] == is_eliminated
        }
        rates = [row["rate"] for row in points.values()]
        error_bars = {
            "array": [row["upper"] - row["rate"] for row in points.values()],
            "arrayminus": [row["rate"] - row["lower"] for row in points.values()],
            "color": colour,
            "thickness": 1.5,
        }
        markers = figures.build_markers(name, list(points), rates, colour, symbol)
        traces.append(markers | {"error_y": error_bars})
    target = trial.design.target
    traces.append(figures.build_reference_line("Target", [-0.5, len(rows) - 0.5], [target, target]))
    x = _build_dose_axis(
        f"Dose ({trial.unit})" if trial.unit else "Dose",
        [
            format_dose(level)
            + (f"<br>{count} pending" if (count := pending_counts.get(level)) else "")
            for level in (row["level"] for row in rows)
        ],
    )
    y = figures.build_axis(
        "Toxicity rate", range=[-0.06, 1.06], tickformat=".0%", hoverformat=".0%"
    )
    return figures.build_figure(traces, x, y)


def build_dose_bar_chart(results: Sequence[tuple[str, PairResult]], metric_name: str) -> Figure:
    """Plot "selected" or "observations" by dose. All `results` must have the same doses."""
    traces = []
    for index, (name, result) in enumerate(results):
        rows = result.by_level or []
        traces.append(
            {
                "type": "bar",
                "name": figures.escape_label(name),
                "x": list(range(len(rows))),
                "y": [getattr(row, metric_name) for row in rows],
                "error_y": {
                    "array": [getattr(row, f"{metric_name}_se") for row in rows],
                    "thickness": 1,
                },
                "marker": {
                    "color": COLOURS[index % len(COLOURS)],
                    "pattern": {"shape": BAR_PATTERNS[index % len(BAR_PATTERNS)], "solidity": 0.6},
                },
            }
        )
    x = _build_dose_axis(
        "Dose, and its true toxicity rate",
        [f"{format_dose(row.level)}<br>{format_percent(row.true_rate, 2)}" for row in rows],
    )
    if metric_name == "selected":
        y = figures.build_axis("Trials that select it", tickformat=".0%", hoverformat=".1%")
    else:
        y = figures.build_axis("Mean number of patients")
    return figures.build_figure(traces, x, y)


def _build_dose_axis(title: str, labels: list[str]) -> dict[str, Any]:
    return figures.build_axis(
        title,
        tickvals=list(range(len(labels))),
        ticktext=labels,
        range=[-0.5, len(labels) - 0.5],
        showgrid=False,
    )
