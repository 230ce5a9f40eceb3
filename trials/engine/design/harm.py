"""Defaults for a design in which a high level is harmful."""

from typing import Any

import numpy as np

from trials.engine.design.schema import Design

INCREASE_FACTOR = 2.0  # on a log scale
INCREASE_FRACTION = 0.1  # of the range, on a linear scale


def get_harmful_defaults(design: Design, objective: str | None = None) -> dict[str, Any]:
    """Return the fields that make `design` start at its lowest level and escalate gradually.

    Unless `objective` is given, a binary response that increases to a target under 0.5 is taken
    to be a toxicity, so the objective is mtd.
    """
    is_toxicity = (
        design.response == "binary"
        and design.direction == "increasing"
        and (design.target or 1) < 0.5
    )
    objective = objective or ("mtd" if is_toxicity else design.objective)
    if objective == "mtd" and design.levels:  # The safety rules already forbid skipping a level.
        return {"objective": objective}
    low, high = design.bounds
    is_log_scale = design.scale == "log"
    max_increase = INCREASE_FACTOR if is_log_scale else INCREASE_FRACTION * (high - low)
    if level_set := design.get_level_set():  # Every allowed level must remain reachable.
        below, above = level_set.get_widest_gap()
        low = level_set.round_up(np.array([low])).item()
        max_increase = max(max_increase, above / below if is_log_scale else above - below)
    return {
        "objective": objective,
        "start": low,
        "max_increase": float(f"{max_increase:.12g}"),
        "skip_levels": design.levels is None,
    }
