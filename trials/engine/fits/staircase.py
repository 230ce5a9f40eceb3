"""The classical estimates for a staircase that moves one step after every observation.

Both assume a probit curve. Their own standard errors are too small in short series, or if the step
differs from the spread, so their intervals are the probit fit's, extended to contain the estimate.
"""

import math
from abc import abstractmethod
from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import brentq

from trials.engine.design.schema import Design
from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import MIDPOINT, Band, FitError, FittedModel, Interval, Target
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.outcomes import Outcomes
from trials.engine.types import Array

MIN_DETECTED_LENGTH = 5  # A shorter series from another design often follows the rule by chance.
MAX_STEP_RATIO = 4  # of the largest step to the smallest; von Frey filaments are unevenly spaced
STEP_TOLERANCE = 0.05  # relative; allows for rounded levels on a log scale
MAX_CROSSING_IMBALANCE = 2  # 1 in an exact staircase, plus 1 for a deviation
MIN_RARER_COUNT = 3  # With fewer, Dixon and Mood's mean mostly reflects the starting level.
MIN_INDEX_VARIANCE = 0.3  # Dixon and Mood's formula for the spread is invalid up to this value.


def is_staircase(design: Design, levels: Array, responses: Array) -> bool:
    """Whether the design is the simple staircase, or the observations in their order follow it."""
    if design.response != "binary":
        return False
    if design.method.name == "up_and_down" and design.target == 0.5:
        return True
    if levels.size < MIN_DETECTED_LENGTH or not np.ptp(responses):
        return False
    _, indices = np.unique(levels, return_inverse=True)
    moves = np.where(responses[:-1] == (design.direction == "increasing"), -1, 1)
    # At either end of the range the level repeats.
    return np.array_equal(indices[1:], (indices[:-1] + moves).clip(0, indices.max()))


class StaircaseFit(FittedModel):
    spread_reason: str | None = None  # why the spread has no interval, or no value

    def __init__(self, sample: Sample, get_probit: Callable[[], FittedModel]) -> None:
        super().__init__(sample)
        if sample.has_plateaus:
            raise FitError("This estimate cannot use controls, a guess rate or a lapse rate.")
        steps = np.diff(sample.positions)
        # A staircase crosses each gap between levels upwards and downwards alternately.
        imbalances = sample.response_sums[1:] - (sample.counts - sample.response_sums)[:-1]
        is_balanced = np.abs(imbalances).max() <= MAX_CROSSING_IMBALANCE
        if not is_balanced or steps.max() > MAX_STEP_RATIO * steps.min():
            raise FitError("The levels do not follow a staircase of one step up or down.")
        self._get_probit = get_probit
        self.model = ResponseModel(PROBIT, *self._estimate_shape(float(steps.mean())))

    @abstractmethod
    def _estimate_shape(self, step: float) -> tuple[float, float]:
        """Return the midpoint and the spread, which is NaN if it has no estimate."""

    def estimate_root(self, target: Target, confidence: float) -> Interval:
        root = self.model.midpoint if target.value == 0.5 else target.find_roots(self.model)
        if math.isnan(root):
            return Interval(reason=self.spread_reason)
        return self._add_interval(float(root), lambda fit: fit.estimate_root(target, confidence))

    def estimate_means(self, positions: Array, confidence: float) -> Band:
        reason = self.spread_reason or "Use the probit fit's interval."
        return Band(self.model.compute_mean(positions), reason=reason)

    def estimate_parameters(self, confidence: float) -> dict[str, Interval]:
        spread = Interval(float(self.model.spread), reason=self.spread_reason)
        if not self.spread_reason:
            spread = self._add_interval(
                spread.value, lambda fit: fit.estimate_parameters(confidence)["spread"]
            )
        return {"midpoint": self.estimate_root(MIDPOINT, confidence), "spread": spread}

    def _add_interval(self, value: float, estimate: Callable[[FittedModel], Interval]) -> Interval:
        try:
            _, lower, upper, reason, *_ = estimate(self._get_probit())
        except FitError:
            return Interval(value, reason="Its interval is the probit fit's, which does not exist.")
        return Interval(value, np.minimum(lower, value), np.maximum(upper, value), reason)


class DixonMoodFit(StaircaseFit):
    """Dixon & Mood (1948): the moments of the rarer outcome's levels."""

    def _estimate_shape(self, step: float) -> tuple[float, float]:
        positions, responder_counts = self.sample.positions, self.sample.response_sums
        if np.abs(np.diff(positions) / step - 1).max() > STEP_TOLERANCE:
            raise FitError("This estimate needs levels that are equally spaced on the scale.")
        nonresponder_counts = self.sample.counts - responder_counts
        is_response_rarer = responder_counts.sum() <= nonresponder_counts.sum()
        counts = responder_counts if is_response_rarer else nonresponder_counts
        if counts.sum() < MIN_RARER_COUNT:
            raise FitError(f"This estimate needs at least {MIN_RARER_COUNT} of each outcome.")
        mean = float(np.average(positions, weights=counts))
        midpoint = mean + (-step if is_response_rarer else step) / 2
        index_variance = float(np.average(((positions - mean) / step) ** 2, weights=counts))
        if index_variance <= MIN_INDEX_VARIANCE:
            self.spread_reason = "The step is too large for this estimate of the spread."
            return midpoint, math.nan
        return midpoint, 1.62 * step * (index_variance + 0.029)


class DixonFit(StaircaseFit):
    """Dixon's small-sample estimate: maximum likelihood with the spread fixed at one step."""

    spread_reason = "The spread is assumed to be one step, not estimated."

    def _estimate_shape(self, step: float) -> tuple[float, float]:
        sample = self.sample
        positions, signs, counts = Outcomes.from_counts(*sample.include_controls())

        def compute_score(midpoint: float) -> float:
            _, scores, _ = PROBIT.log_cdf_derivatives(signs * (positions - midpoint) / step)
            return float(counts @ (signs * scores))

        low, high = sample.positions[[0, -1]]
        return float(brentq(compute_score, low - 10 * step, high + 10 * step)), step
