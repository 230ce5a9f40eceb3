"""Scenarios that give one true toxicity rate for each level of a design."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import expit, logit

from trials.engine.design.schema import Design
from trials.engine.simulation.scenarios.sampling import MAX_MTD_EXCESS, get_reported_levels
from trials.engine.simulation.scenarios.table import TableScenario

LOG_ODDS_STEP = 0.8  # between adjacent levels: at a target of 0.3, they have 0.16 and 0.49
# How many such steps lie between the target and the nearest level, if no level is the MTD.
ALL_TOXIC_STEPS = 1.5
ALL_SAFE_STEPS = 1.0
MAX_MTD_SCENARIOS = 10
RATE_DIGITS = 2


def create_rate_scenario(design: Design, rates: Sequence[float]) -> TableScenario:
    levels = _get_levels(design)
    if len(rates) != len(levels):
        raise ValueError(f"rates must have {len(levels)} values, one per level; got {len(rates)}.")
    return TableScenario(curve="table", levels=list(levels), means=list(rates))


def create_standard_scenarios(design: Design) -> dict[str, TableScenario]:
    """Return logistic curves by label: the MTD at each level, all levels toxic, and all safe.

    With more than `MAX_MTD_SCENARIOS` levels, the MTD is at that many, evenly spaced.
    """
    levels, target = _get_levels(design), cast(float, design.target)
    last_index = len(levels) - 1
    mtd_indexes = (
        np.linspace(0, last_index, min(len(levels), MAX_MTD_SCENARIOS)).round().astype(int)
    )
    # At a low target, a step in log odds is too small a difference in rate to leave no MTD.
    toxic_steps = (
        logit(min(target + 2 * MAX_MTD_EXCESS, (1 + target) / 2)) - logit(target)
    ) / LOG_ODDS_STEP
    roots = {f"MTD at {levels[index]:.12g}": float(index) for index in mtd_indexes}
    roots |= {
        "All toxic": -max(ALL_TOXIC_STEPS, toxic_steps),
        "All safe": last_index + ALL_SAFE_STEPS,
    }
    scenarios = {}
    for label, root in roots.items():
        steps = np.arange(len(levels)) - root
        rates = expit(logit(target) + LOG_ODDS_STEP * steps)
        rounded = [float(f"{rate:.{RATE_DIGITS}g}") for rate in rates]
        scenarios[label] = create_rate_scenario(
            design, np.where(steps == 0, target, rounded).tolist()
        )
    return scenarios


def _get_levels(design: Design) -> tuple[float, ...]:
    if design.response != "binary" or not (levels := get_reported_levels(design)):
        raise ValueError("The design must have a binary response, and levels or the objective mtd.")
    return levels
