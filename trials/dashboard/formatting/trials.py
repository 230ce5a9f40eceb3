"""Formatting of a trial's responses, objective and last step."""

from typing import NamedTuple

from trials.dashboard.formatting.numbers import (
    append_unit,
    format_estimate,
    format_level,
    format_number,
    format_percent,
    format_rounded,
)
from trials.engine import Design
from trials.engine.design.objectives import ExtremumObjective, get_objective
from trials.models import Trial
from trials.services.trials.history import get_last_valid_step
from trials.services.trials.states import load_experiment

FIT_TITLES = {
    "dixon_mood": "Dixon–Mood",
    "dixon": "Dixon",
    "isotonic": "Centred isotonic",
    "probit": "Probit",
    "logit": "Logit",
    "local_line": "Local line",
    "logistic4": "Four-parameter logistic",
}
WARNING_TITLES = {
    "root_below_range": "Below the range",
    "root_above_range": "Above the range",
    "direction_doubtful": "Direction in doubt",
    "gain_too_small": "Steps too small",
    "stalled": "Stalled",
    "estimate_at_bound": "At a bound",
    "one_outcome": "One outcome only",
    "outlier": "Outlier",
    "root_drifting": "Drifting",
    "interval_impossible": "No interval possible",
    "no_effect_shown": "No effect shown",
    "target_may_be_unreachable": "Target may be unreachable",
    "plateau_below_range": "No plateau at the lowest level",
    "plateau_above_range": "No plateau at the highest level",
    "plateau_doubtful": "Response levels off",
    "curve_has_floor": "Curve has a floor",
    "curve_has_ceiling": "Curve has a ceiling",
}
INFO_WARNING_CODE = "no_interval"  # The only warning code that requires no action.
LIMIT_EXPLANATIONS = {
    "min_level": "That is the lowest level allowed.",
    "max_level": "That is the highest level allowed.",
    "max_increase": "The maximum increase limited the move.",
    "max_decrease": "The maximum decrease limited the move.",
    "resolution": "It was rounded to a level that can be given.",
    "levels": "It was rounded to a listed level.",
    "stop_width": (
        "The interval is narrow enough, so a level further from the estimate is advised instead, "
        "to confirm that the response rate crosses the target."
    ),
    "cohort_size": "The cohort is not yet complete.",
    "direction": "It may not move against the last outcome.",
}


class StepExplanation(NamedTuple):
    step: int
    sentence: str
    quantities: list[tuple[str, str, str]]
    """Tuples of name, symbol and formatted value."""


def get_level_noun(design: Design) -> str:
    return "dose" if design.objective == "mtd" else "level"


def get_observation_noun(design: Design) -> str:
    return "patient" if design.objective == "mtd" else "observation"


def format_response_noun(trial: Trial) -> str:
    return _lowercase_name(_get_response_name(trial))


def format_response_title(trial: Trial) -> str:
    return _capitalize_name(_get_response_name(trial))


def format_outcome(trial: Trial, response: float | None) -> str:
    return format_named_outcome(_get_response_name(trial), trial.design.response, response)


def format_named_outcome(name: str, response_type: str, response: float | None) -> str:
    if response is None:
        return "Void"
    if response_type == "continuous":
        return format_number(response, 8)
    return _capitalize_name(name) if response else f"No {_lowercase_name(name)}"


def format_level_with_unit(trial: Trial, level: float) -> str:
    return append_unit(format_level(trial.design, level), trial.unit)


def format_observation(trial: Trial, level: float, response: float | None) -> str:
    return f"{format_outcome(trial, response)} at {format_level_with_unit(trial, level)}"


def format_objective(trial: Trial) -> str:
    """Return the clause that completes "The level …"."""
    design, noun = trial.design, format_response_noun(trial)
    objective = get_objective(design)
    if isinstance(objective, ExtremumObjective):
        return (
            f"at which the mean {noun} is at its {'maximum' if objective.sign > 0 else 'minimum'}"
        )
    if design.objective == "mtd":
        return f"whose {noun} rate is nearest {format_percent(design.target, 8)} (the MTD)"
    # A binary curve on a linear scale has no controls, so by default a fraction of it is a rate.
    is_rate = (design.response, design.scale, design.rate_bounds) == ("binary", "linear", (0, 1))
    if design.objective == "curve" and not is_rate:
        measure = f"{noun} rate" if design.response == "binary" else f"mean {noun}"
        fraction = format_percent(design.target, 8)
        return (
            f"at which the {measure} is {fraction} of the way from its lower plateau to its upper"
        )
    if design.response == "binary":
        return f"that gives {noun} in {format_percent(design.target, 8)} of cases"
    return f"at which the mean {noun} is {format_rounded(design.target, 15)}"


def explain_last_step(trial: Trial, next_level: float | None) -> StepExplanation | None:
    last_step = get_last_valid_step(trial)
    if last_step is None or last_step.response is None:
        return None
    design, diagnostics = trial.design, load_experiment(trial).explain()
    level_text = format_level_with_unit(trial, last_step.level)
    sentence = f"{level_text} gave: {format_outcome(trial, last_step.response)}."
    quantities = [
        ("Level given", "xₙ", level_text),
        ("Response", "Yₙ", format_rounded(last_step.response, 8)),
    ]
    if design.objective != "curve":  # A curve's target is a fraction, not a response.
        quantities.append(("Target", "α", format_rounded(design.target, 8)))
    if isinstance(gain := diagnostics["gain"], float):
        name = "Gain, on the log scale" if design.scale == "log" else "Gain"
        quantities.append((name, "aₙ", format_rounded(gain)))
    quantities += [
        (name.replace("_", " ").capitalize(), "", format_rounded(value))
        for name, value in diagnostics.items()
        if name not in ("gain", "proposed") and isinstance(value, float)
    ]
    if next_level is not None:
        sentence += f" {_format_move(trial, last_step.level, next_level)}"
        if isinstance(limit := diagnostics["limit"], str):
            sentence += f" {LIMIT_EXPLANATIONS[limit]}"
            if isinstance(proposed := diagnostics["proposed"], float) and limit != "cohort_size":
                proposed_text = append_unit(format_estimate(design, proposed), trial.unit)
                quantities.append(("Proposed, before limits", "", proposed_text))
        quantities.append(("Next level", "xₙ₊₁", format_level_with_unit(trial, next_level)))
    return StepExplanation(last_step.step, sentence, quantities)


def _lowercase_name(name: str) -> str:
    """Return `name` for use within a sentence, preserving abbreviations."""
    return name[0].lower() + name[1:] if name[1:2].islower() else name


def _capitalize_name(name: str) -> str:
    """Return `name` for the start of a label, preserving mixed case such as "pH"."""
    return name.capitalize() if name.islower() else name


def _get_response_name(trial: Trial) -> str:
    return trial.response_name or ("toxicity" if trial.design.objective == "mtd" else "response")


def _format_move(trial: Trial, before: float, after: float) -> str:
    if after == before:
        return "The level is unchanged."
    direction = "rises" if after > before else "falls"
    return f"The level {direction} to {format_level_with_unit(trial, after)}."
