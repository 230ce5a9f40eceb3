"""The probit and logit fits: maximum-likelihood estimates with calibrated intervals."""

import math
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from trials.engine.estimators.likelihood import compute_binomial_deviance
from trials.engine.fits.binary_regression import BinaryRegression
from trials.engine.fits.calibration import compute_fit_posterior, compute_tail_probability
from trials.engine.fits.goodness_of_fit import (
    compute_deviance_test,
    describe_lack_of_fit,
    describe_other_plateau,
)
from trials.engine.fits.plateau_regression import PlateauRegression
from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import MIDPOINT, Band, FitError, FittedModel, Interval, Target
from trials.engine.response_models.links import Link
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.posterior import Posterior
from trials.engine.types import Array

MIN_BAND_NODE_WEIGHT = 1e-6  # Lighter nodes are skipped, as a band sorts them at every position.


class BinaryFit(FittedModel):
    def __init__(self, link: Link, sample: Sample) -> None:
        super().__init__(sample)
        _require_increasing_overlap(sample)
        self._regression: BinaryRegression | PlateauRegression = (
            PlateauRegression(link, sample)
            if sample.has_plateaus
            else BinaryRegression(link, sample)
        )
        self.model = self._regression.model
        self.goodness_of_fit = test = compute_deviance_test(self.model, sample)
        self.misfit = describe_other_plateau(self.model, sample, test) or describe_lack_of_fit(test)
        self._roots: dict[tuple[Target, float], Interval] = {}

    @cached_property
    def posterior(self) -> Posterior:
        return compute_fit_posterior(self.model, self.sample)

    def estimate_root(self, target: Target, confidence: float) -> Interval:
        if not self.sample.has_plateaus:  # A rate is then a fraction, so they share a cache entry.
            target = target._replace(is_fraction=True)
        if (target, confidence) not in self._roots:
            self._roots[target, confidence] = self._compute_root(target, confidence)
        return self._roots[target, confidence]

    def estimate_means(self, positions: Array, confidence: float) -> Band:
        means = self.model.compute_mean(positions)
        if self.misfit:
            return Band(means, reason=self.misfit)
        is_tested = all(map(self.sample.contains_position, positions[[0, -1]]))
        if not is_tested and self._trend_z <= _compute_critical_value(confidence):
            reason = (
                "The data show no clear trend, so there is no interval beyond the tested levels."
            )
            return Band(means, reason=reason)
        (link, *parameters), weights = self.posterior
        is_kept = weights[:, 0] > MIN_BAND_NODE_WEIGHT
        curves = ResponseModel(link, *np.array(parameters)[:, is_kept])
        tail = compute_tail_probability(self.sample, confidence)
        lower, upper = np.quantile(
            curves.compute_mean(positions),
            [tail, 1 - tail],
            axis=0,
            weights=weights[is_kept, 0],
            method="inverted_cdf",
        )
        return Band(means, (np.minimum(lower, means), np.maximum(upper, means)))

    def estimate_parameters(self, confidence: float) -> dict[str, Interval]:
        spread = self._estimate_parameter("spread", confidence)
        # The prior limits the spread, so its upper bound is at least the test-based one, from the
        # likelihood ratio against a flat curve. It is open if that curve is not rejected.
        min_relative_slope = 1 - _compute_critical_value(confidence) / self._trend_z
        max_spread = spread.value / min_relative_slope if min_relative_slope > 0 else math.nan
        parameters = {
            "midpoint": self.estimate_root(MIDPOINT, confidence),
            "spread": spread._replace(upper=np.maximum(spread.upper, max_spread)),
        }
        for name, rate in zip(("bottom", "top"), self.sample.rate_bounds, strict=True):
            if name == self.sample.estimated_plateau:
                parameters[name] = self._estimate_parameter(name, confidence)
            else:
                parameters[name] = Interval(rate, reason="Fixed by the design, not estimated.")
        return parameters

    def _compute_root(self, target: Target, confidence: float) -> Interval:
        root = float(target.find_roots(self.model))
        if not math.isfinite(root):
            return Interval(
                reason=f"The fitted curve runs from {self.model.bottom:.3g} to "
                f"{self.model.top:.3g}, so it does not reach the target."
            )
        lower, upper = self._regression.find_profile_bounds(
            target, _compute_critical_value(confidence)
        )
        profile = np.minimum(lower, root), np.maximum(upper, root)  # despite rounding error
        if self.misfit:
            return Interval(root, math.nan, math.nan, self.misfit, *profile)
        lower, upper = self._compute_bounds(target.find_roots(self.posterior.curves), confidence)
        # Where the likelihood sets no bound, only the prior would, so NaN propagates.
        lower, upper = np.minimum(lower, profile[0]), np.maximum(upper, profile[1])
        return Interval(root, lower, upper, None, *profile)

    def _estimate_parameter(self, name: str, confidence: float) -> Interval:
        value = float(getattr(self.model, name))
        if self.misfit:
            return Interval(value, reason=self.misfit)
        lower, upper = self._compute_bounds(getattr(self.posterior.curves, name), confidence)
        return Interval(value, min(lower, value), max(upper, value))

    def _compute_bounds(self, values: Array, confidence: float) -> tuple[float, float]:
        tail = compute_tail_probability(self.sample, confidence)
        lower, upper = self.posterior.compute_quantiles(values, [tail, 1 - tail])[:, 0].tolist()
        return lower, upper

    @cached_property
    def _trend_z(self) -> float:
        """The root of the likelihood-ratio statistic against one rate at every tested level."""
        sample = self.sample
        positions, counts, responder_counts = sample.include_controls()
        fitted_rates = self.model.compute_mean(positions)
        flat_rates = np.where(
            positions == sample.control_position,
            responder_counts / counts if sample.estimated_plateau else fitted_rates,
            sample.responses.mean().clip(*sample.rate_bounds),
        )
        rates = np.clip([flat_rates, fitted_rates], 1e-15, 1 - 1e-15)
        flat, fitted = compute_binomial_deviance(counts, responder_counts, rates).sum(axis=1)
        return math.sqrt(max(flat - fitted, 1e-15))


def _compute_critical_value(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def _require_increasing_overlap(sample: Sample) -> None:
    """Raise FitError unless the maximum-likelihood slope is finite and positive."""
    positions, counts, responder_counts = sample.positions, sample.counts, sample.response_sums
    first_responder_index = np.flatnonzero(responder_counts)[0]
    last_nonresponder_index = np.flatnonzero(responder_counts < counts)[-1]
    if positions[last_nonresponder_index] <= positions[first_responder_index]:
        low, high = sorted(sample.levels[[last_nonresponder_index, first_responder_index]])
        gap = f"in the gap from {low:.10g} to {high:.10g}" if low < high else f"at {low:.10g} alone"
        raise FitError(
            "Responders and non-responders do not overlap, so there is no maximum-likelihood fit. "
            f"The response changes {gap}."
        )
    # The fitted slope has the sign of the score at slope 0.
    residuals = responder_counts - counts * responder_counts.sum() / counts.sum()
    if residuals @ positions <= 1e-9 * (np.abs(residuals) @ np.abs(positions)):
        raise FitError.from_wrong_direction(sample)
