"""The chart of a trial's response curve: observations, controls, fits and a confidence band."""

import math

import numpy as np

from trials.dashboard.charts import figures
from trials.dashboard.charts.figures import GREY, TEXT_COLOUR, Figure, Trace
from trials.dashboard.charts.trials import build_level_axis
from trials.dashboard.formatting.numbers import format_percent
from trials.dashboard.formatting.trials import FIT_TITLES, format_response_title
from trials.dashboard.summaries import LevelBin
from trials.engine import Design
from trials.engine.fits import Analysis
from trials.engine.simulation import SampledScenario
from trials.models import Trial

# A log axis has no 0, so the controls have a narrow axis of their own. Fractions of the width:
CONTROL_AXIS_DOMAIN, LEVEL_AXIS_DOMAIN = (0, 0.07), (0.1, 1)
STAIRCASE_FITS = ("dixon_mood", "dixon")  # They nearly coincide with the probit curve.


def build_curve_chart(
    trial: Trial, analysis: Analysis, level_bins: list[LevelBin], scenario: SampledScenario | None
) -> Figure:
    design, max_count = trial.design, max(level_bin.observations for level_bin in level_bins)

    def build_observed_trace(name: str, symbol: str, bins: list[LevelBin]) -> Trace:
        sizes = [
            7 + min(max_count - 1, 8) * math.sqrt((level_bin.observations - 1) / max_count)
            for level_bin in bins
        ]
        levels, means = [each.level for each in bins], [each.mean for each in bins]
        return figures.build_markers(name, levels, means, GREY, symbol, sizes)

    control_count = int(design.is_control(level_bins[0].level))
    controls, treated = level_bins[:control_count], level_bins[control_count:]
    traces = [
        *_build_fit_traces(analysis),
        build_observed_trace("Observed", "circle", treated),
        build_observed_trace("Controls", "diamond", controls) | {"xaxis": "x2"},
    ]
    low, high = (treated[0].lowest, treated[-1].highest) if treated else design.bounds
    if scenario:
        low, high = design.bounds if low == high else (low, high)
        is_log = design.scale == "log"
        grid = np.geomspace(low, high, 100) if is_log else np.linspace(low, high, 100)
        means = scenario.mean(grid).tolist()
        traces.append(figures.build_line("True curve", grid.tolist(), means, TEXT_COLOUR, width=1))
    target = _get_target_response(design, analysis)
    traces.append(figures.build_reference_line("Target", [low, high], [target, target]))

    name = format_response_title(trial)
    if design.response == "binary":
        y = figures.build_axis(
            f"{name} rate", range=[-0.06, 1.06], tickformat=".0%", hoverformat=".0%"
        )
    else:
        y = figures.build_axis(name)
    figure = figures.build_figure(traces, build_level_axis(trial), y)
    if controls:
        layout = figure["layout"]
        layout["xaxis"]["domain"], layout["yaxis"]["anchor"] = LEVEL_AXIS_DOMAIN, "x2"
        layout["xaxis2"] = figures.build_axis(
            "", domain=CONTROL_AXIS_DOMAIN, range=[-1, 1], tickvals=[0], anchor="y"
        )
    return figure


def _build_fit_traces(analysis: Analysis) -> list[Trace]:
    """Draw one band, for the first fit that has one. That fit gets the band's colour."""
    hidden_names = STAIRCASE_FITS if "probit" in analysis.curves else ()
    curves = [(name, curve) for name, curve in analysis.curves.items() if name not in hidden_names]
    curves.sort(key=lambda item: item[1].lower is None)
    traces = [
        figures.build_series(index, FIT_TITLES[name], curve.levels, curve.means)
        for index, (name, curve) in enumerate(curves)
    ]
    if curves and (curve := curves[0][1]).lower and curve.upper:
        label = f"Its {format_percent(analysis.confidence, 8)} confidence band"
        traces.insert(1, figures.build_band(label, curve.levels, curve.lower, curve.upper))
    return traces


def _get_target_response(design: Design, analysis: Analysis) -> float | None:
    """With the objective curve it depends on the fitted plateaus, and is None without them."""
    if design.objective != "curve" or analysis.target is None:
        return analysis.target
    bottom, top = design.rate_bounds if design.response == "binary" else (None, None)
    parameters = analysis.fits["probit" if design.response == "binary" else "logistic4"].parameters
    if parameters:
        bottom, top = parameters["bottom"].value, parameters["top"].value
    return None if bottom is None or top is None else bottom + analysis.target * (top - bottom)
