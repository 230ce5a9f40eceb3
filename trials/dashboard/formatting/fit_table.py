"""The table of the fits' parameters, quantiles, responses and tests of fit: one column per fit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from trials.dashboard.formatting.numbers import (
    MISSING_VALUE,
    format_estimate,
    format_percent,
    format_rounded,
)
from trials.dashboard.formatting.trials import FIT_TITLES, format_level_with_unit, get_level_noun
from trials.engine.fits import Analysis, Fit, Quantity
from trials.engine.fits.results import GoodnessOfFit
from trials.models import Trial

type NumberFormatter = Callable[[float, float | None], str]
"""Takes a number, and the width of its interval if that is closed."""

MIN_P_VALUE = 0.001  # A smaller one is shown as an inequality.


class Cell(NamedTuple):
    value: str = ""
    detail: str = ""
    note_number: int | None = None


class FitTable(NamedTuple):
    titles: list[str]
    rows: list[tuple[str, list[Cell]]]
    notes: list[str]


def build_fit_table(trial: Trial, analysis: Analysis) -> FitTable | None:
    """Return None if no fit has a result for the table."""
    fits = {
        name: fit
        for name, fit in analysis.fits.items()
        if any(quantity.value is not None for _, quantity, _ in _list_rows(trial, analysis, fit))
    }
    notes: dict[str, int] = {}
    rows: dict[str, list[Cell]] = {}
    # Labels are in the order of the fit that has the most.
    for index, fit in sorted(enumerate(fits.values()), key=lambda pair: -len(pair[1].parameters)):
        for label, quantity, format_value in _list_rows(trial, analysis, fit):
            number = notes.setdefault(quantity.reason, len(notes) + 1) if quantity.reason else None
            cell = format_quantity(quantity, format_value)._replace(note_number=number)
            rows.setdefault(label, [Cell()] * len(fits))[index] = cell
    if any(fit.goodness_of_fit for fit in fits.values()):
        rows["Test of fit"] = [format_test(fit.goodness_of_fit) for fit in fits.values()]
    titles = [FIT_TITLES[name] for name in fits]
    return FitTable(titles, list(rows.items()), list(notes)) if fits else None


def _list_rows(
    trial: Trial, analysis: Analysis, fit: Fit
) -> Iterator[tuple[str, Quantity, NumberFormatter]]:
    design, noun = trial.design, get_level_noun(trial.design)
    unit = f" ({trial.unit})" if trial.unit else ""
    is_log, format_level = design.scale == "log", partial(_format_level, trial)
    format_response = _format_rate if design.response == "binary" else format_plain_number
    parameters: dict[str, tuple[str, NumberFormatter]] = {
        "midpoint": (f"Midpoint{unit}", format_level),
        "spread": (f"Spread of ln {noun}" if is_log else f"Spread{unit}", format_plain_number),
        "slope": (
            "Hill slope" if is_log else f"Slope, per {trial.unit or 'unit'}",
            format_plain_number,
        ),
        "bottom": ("Lower plateau", format_response),
        "top": ("Upper plateau", format_response),
    }
    for name, quantity in fit.parameters.items():
        # A binary curve runs from 0 to 1 by default, which needs no row.
        is_default = (name, quantity.value) in (("bottom", 0), ("top", 1))
        if not (is_default and quantity.lower is None and quantity.upper is None):
            yield parameters[name][0], quantity, parameters[name][1]
    for quantile in fit.quantiles:
        percent = format_percent(quantile.fraction, 12)
        is_increasing = design.direction == "increasing"
        label = f"{percent} {noun}" if is_increasing else f"{noun.title()} with {percent} remaining"
        yield label + unit, quantile, format_level
    if fit.response and analysis.level is not None:
        label = f"Response at {format_level_with_unit(trial, analysis.level)}"
        yield label, fit.response, format_response


def format_quantity(quantity: Quantity, format_value: NumberFormatter) -> Cell:
    if quantity.value is None:
        return Cell(MISSING_VALUE)
    lower, upper = quantity.lower, quantity.upper
    width = None if lower is None or upper is None else upper - lower
    low, high = (None if limit is None else format_value(limit, width) for limit in (lower, upper))
    detail = f"{low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"
    return Cell(format_value(quantity.value, width), detail if low or high else "")


def format_test(test: GoodnessOfFit | None) -> Cell:
    if not test:
        return Cell()
    p_value = f"< {MIN_P_VALUE}" if test.p_value < MIN_P_VALUE else f"= {test.p_value:.2g}"
    name, degrees = test.test.capitalize(), " and ".join(map(str, test.degrees_of_freedom))
    return Cell(f"p {p_value}", f"{name} {format_rounded(test.statistic)} on {degrees} df")


def _format_level(trial: Trial, level: float, width: float | None) -> str:
    """An extrapolated level is shown, unless it is negative and the design's levels are not."""
    if level < 0 <= trial.design.bounds[0]:
        return "below 0"
    return format_estimate(trial.design, level, width)


def _format_rate(rate: float, width: float | None) -> str:
    """Never round a rate to 100%: its distance from that is what a reliability test measures."""
    digits = next((count for count in range(3, 9) if float(f"{rate:.{count - 1}g}") < 1), 8)
    return format_percent(round(rate, 8), digits)


def format_plain_number(value: float, width: float | None) -> str:
    is_narrow = width is not None and width < 0.1 * abs(value)
    return format_rounded(value, 5 if is_narrow else 3)
