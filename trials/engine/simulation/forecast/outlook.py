"""The JSON schema of a forecast's result."""

from typing import Any, Self

import numpy as np

from trials.engine.simulation.metrics.results import FiniteOrNone, ResultModel
from trials.engine.types import Array

DECILE_PROBABILITIES = (0.1, 0.5, 0.9)


class Deciles(ResultModel):
    """The 10th, 50th and 90th percentiles over the simulated runs."""

    low: FiniteOrNone
    median: FiniteOrNone
    high: FiniteOrNone

    @classmethod
    def from_values(cls, values: Array) -> Self:
        low, median, high = np.quantile(values, DECILE_PROBABILITIES, method="inverted_cdf")
        return cls(low=low, median=median, high=high)


class LevelOutlook(ResultModel):
    level: float
    selected: float
    """The probability that the trial selects this level as the MTD."""


class EscalationOutlook(ResultModel):
    by_level: list[LevelOutlook]
    no_selection: float
    early_stop: float
    """The probability of a stop with `all_levels_too_toxic`."""
    further_observations: float
    """The mean number of patients still to be assigned."""
    further_deciles: Deciles


class ForecastOutlook(ResultModel):
    observations: int
    """The number of observations in the trial when the forecast started."""
    runs: int
    chance: FiniteOrNone = None
    """The probability of reaching `stop_width` within `max_observations`; null unless the design
    has both."""
    chance_se: FiniteOrNone = None
    needed: Deciles | None = None
    """The number of additional observations until `stop_width` is reached, ignoring
    `max_observations`. A decile is null if it exceeds `horizon`."""
    horizon: int
    """The maximum number of additional observations in a simulated run."""
    final_width: Deciles | None = None
    """For a design with no `stop_width`: the interval's width at `max_observations`.
    A decile is null if there would be no interval."""
    escalation: EscalationOutlook | None = None
    """Only with the objective mtd. `observations` then includes the pending patients."""


def summarize_stop_width(steps_to_stop: Array, remaining_count: int | None) -> dict[str, Any]:
    """Return the fields about `stop_width`. `remaining_count` is up to `max_observations`."""
    probability = np.nan if remaining_count is None else (steps_to_stop <= remaining_count).mean()
    return {
        "chance": probability,
        "chance_se": np.sqrt(probability * (1 - probability) / steps_to_stop.size),
        "needed": Deciles.from_values(steps_to_stop),
    }
