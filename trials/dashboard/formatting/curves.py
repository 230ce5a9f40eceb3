"""The wording of what a trial with the objective curve has estimated."""

from typing import NamedTuple

from trials.dashboard.formatting.numbers import (
    append_unit,
    format_estimate,
    format_percent,
    format_range,
    format_rounded,
)
from trials.models import Trial


class ParameterRow(NamedTuple):
    label: str
    value: str
    interval: str
    is_shape: bool
    """Whether it is the one parameter that a summary shows beside the estimate."""


def format_target_name(trial: Trial) -> str:
    """Name the level that `trial.estimate` is."""
    if trial.design.target == 0.5:
        return _format_midpoint_name(trial)
    return f"{format_percent(trial.design.target, 8)} level"


def format_one_sided_bound(trial: Trial) -> str:
    """Return the interval's limit that is farther from the midpoint, or "" if there is none."""
    design = trial.design
    if design.objective != "curve" or design.target is None or design.target == 0.5:
        return ""
    is_upper = (design.target > 0.5) == (design.direction == "increasing")
    if (limit := trial.upper if is_upper else trial.lower) is None:
        return ""
    confidence = format_percent((1 + design.confidence) / 2, 8)
    level = append_unit(format_estimate(design, limit), trial.unit)
    return f"One-sided {confidence} {'upper' if is_upper else 'lower'} bound: {level}"


def format_curve_parameters(trial: Trial) -> list[ParameterRow]:
    """Return the parameters that have an estimate."""
    is_log, unit = trial.design.scale == "log", trial.unit
    labels = {"midpoint": (_format_midpoint_name(trial), unit)}
    if trial.design.response == "binary":
        labels["spread"] = ("Spread σ of ln level", "") if is_log else ("Spread σ", unit)
    else:
        labels["slope"] = ("Hill slope", "") if is_log else ("Slope", f"per {unit or 'unit'}")
        labels |= {"bottom": ("Lower plateau", ""), "top": ("Upper plateau", "")}
    rows = []
    for name, (label, suffix) in labels.items():
        estimate = (trial.parameters or {}).get(name, {})
        numbers = [estimate.get(key) for key in ("value", "lower", "upper")]
        value, lower, upper = (_format_number(trial, name, number) for number in numbers)
        interval = append_unit(format_range(lower, upper), suffix) if lower and upper else ""
        if value:
            is_shape = name in ("spread", "slope")
            rows.append(ParameterRow(label, append_unit(value, suffix), interval, is_shape))
    return rows


def _format_midpoint_name(trial: Trial) -> str:
    if trial.design.response == "binary":
        return "50% level" if trial.design.rate_bounds == (0, 1) else "Midpoint"
    return "IC50" if trial.design.direction == "decreasing" else "EC50"


def _format_number(trial: Trial, name: str, number: float | None) -> str:
    if number is None:
        return ""
    if name == "midpoint":
        return format_estimate(trial.design, number)
    return format_rounded(number, 4 if name in ("bottom", "top") else 3)
