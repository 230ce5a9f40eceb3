"""The centred isotonic fit."""

import math

import numpy as np
from scipy.special import betaincinv

from trials.engine.estimators.isotonic import compute_centered_points, estimate_isotonic_root
from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import FitError, Interval, PiecewiseLinearModel, Target

MIN_RATE = 1e-6  # keeps a target that depends on the controls strictly between 0 and 1


class IsotonicFit(PiecewiseLinearModel):
    def __init__(self, sample: Sample, target: Target) -> None:
        super().__init__(sample)
        # The estimator takes one column per run.
        columns = np.array([sample.positions, sample.counts, sample.response_sums], float)
        positions, counts, responder_counts = columns[..., np.newaxis]
        self._columns = positions, counts, responder_counts
        _, knots, rates = compute_centered_points(*self._columns, self._to_rate(target))
        if rates.size < 2:
            raise FitError.from_wrong_direction(sample)
        self.knots = np.concatenate([sample.positions[:1], knots, sample.positions[-1:]])
        self.means = np.pad(rates, 1, mode="edge")

    def estimate_root(self, target: Target, confidence: float) -> Interval:
        rate = self._to_rate(target)
        root, lower, upper = self._estimate_rate_root(rate, confidence)
        if math.isnan(root):
            rates = compute_centered_points(*self._columns, rate).rate
            return Interval(
                reason=f"The fitted rate ranges from {rates[0]:.3g} to {rates[-1]:.3g}, so it does "
                "not reach the target within the tested levels."
            )
        if math.isnan(lower):
            return Interval(
                root, reason="There are too few observations for an interval at this target."
            )
        if target.is_fraction and self.sample.estimated_plateau:
            # The rate is uncertain, so the interval also covers those at the ends of its own.
            low, high = (self._to_rate(target, (1 + sign * confidence) / 2) for sign in (-1, 1))
            lower = np.minimum(lower, self._estimate_rate_root(low, confidence)[1])
            upper = np.maximum(upper, self._estimate_rate_root(high, confidence)[2])
        return Interval(root, self._limit_extrapolation(lower), self._limit_extrapolation(upper))

    def _estimate_rate_root(self, rate: float, confidence: float) -> list[float]:
        return [array.item() for array in estimate_isotonic_root(*self._columns, rate, confidence)]

    def _to_rate(self, target: Target, probability: float | None = None) -> float:
        """Apply Abbott's correction, at the controls' rate or that quantile of its posterior."""
        plateaus = dict(zip(("bottom", "top"), self.sample.rate_bounds, strict=True))
        if not target.is_fraction or not (name := self.sample.estimated_plateau):
            return target.to_response(**plateaus)
        controls = self.sample.control_responses
        plateaus[name] = (
            controls.mean()
            if probability is None
            else betaincinv(controls.sum() + 0.5, (1 - controls).sum() + 0.5, probability)
        )
        return min(max(target.to_response(**plateaus), MIN_RATE), 1 - MIN_RATE)

    def _limit_extrapolation(self, bound: float) -> float:
        """Return NaN for a bound beyond both the tested levels and the design's range.

        No tested level is excluded on that side, so the target may never be reached.
        """
        min_level, max_level = self.sample.level_bounds
        is_in_range = min_level <= self.sample.to_levels(np.array(bound)) <= max_level
        return bound if is_in_range or self.sample.contains_position(bound) else math.nan
