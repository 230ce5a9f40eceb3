"""Default scenarios for simulating a design before any data exist."""

import math
from typing import Any

from trials.engine import Design
from trials.engine.design.objectives import ExtremumObjective, get_objective
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel

SPREADS = {"Steep": 0.05, "Moderate": 0.1, "Shallow": 0.2}  # Fractions of the level range.
QUARTILES = (0.25, 0.75)


def build_default_scenarios(
    design: Design, change: float | None, noise_sd: float | None
) -> list[dict[str, Any]]:
    """Return a scenario per entry of SPREADS, with the true level in the range's central 50%.

    With the objective curve, that level is the midpoint.
    A continuous response requires `change`, its total change over the range, and `noise_sd`.
    """
    objective, magnitude = get_objective(design), abs(change or 1)
    if isinstance(objective, ExtremumObjective):
        build_curve, magnitude = _build_peak_scenario, objective.sign * magnitude
    else:
        build_curve = _build_sigmoid_scenario
    noise = {"noise_sd": noise_sd} if design.response == "continuous" else {}
    return [build_curve(design, fraction, magnitude) | noise for fraction in SPREADS.values()]


def _build_sigmoid_scenario(
    design: Design, spread_fraction: float, change: float
) -> dict[str, Any]:
    is_log_scale, target = design.scale == "log", design.target or 0.0
    low, high = map(math.log, design.bounds) if is_log_scale else design.bounds
    spread, offset, plateaus = spread_fraction * (high - low), 0.0, {}
    signed_spread = spread if design.direction == "increasing" else -spread
    if design.objective == "curve":
        plateaus = {"bottom": 0, "top": change} if design.response == "continuous" else {}
    elif design.response == "binary":
        model = ResponseModel(PROBIT, 0.0, signed_spread, *design.rate_bounds)
        offset = float(model.find_root(target))
    else:
        plateaus = {"bottom": target - change / 2, "top": target + change / 2}
    if design.rate_bounds != (0, 1):
        plateaus = dict(zip(("bottom", "top"), design.rate_bounds, strict=True))
    midpoints = [low + quartile * (high - low) - offset for quartile in QUARTILES]
    return {
        "curve": "probit",
        "scale": design.scale,
        "midpoint": [
            _remove_float_error(math.exp(point) if is_log_scale else point) for point in midpoints
        ],
        "spread": _remove_float_error(spread),
        **plateaus,
    }


def _build_peak_scenario(design: Design, spread_fraction: float, change: float) -> dict[str, Any]:
    """A positive `change` gives a maximum, and a negative one a minimum."""
    low, high = design.bounds
    curvature = change / (high - low) ** 2 * 4 * SPREADS["Moderate"] / spread_fraction
    return {
        "curve": "quadratic",
        "peak": [_remove_float_error(low + quartile * (high - low)) for quartile in QUARTILES],
        "curvature": _remove_float_error(curvature),
    }


def _remove_float_error(value: float) -> float:
    return float(f"{value:.12g}")
