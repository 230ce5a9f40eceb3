"""Probit and logit regression by maximum likelihood, with profile-likelihood intervals."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import FitError, Target, find_confidence_bound
from trials.engine.response_models.links import Link
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.outcomes import Outcomes
from trials.engine.types import Array

MAX_EVALUATIONS = 400
MAX_RELATIVE_STEP = 4  # of a Newton step, relative to the largest coefficient
# Tolerances on the squared Newton decrement: twice the predicted gain in log-likelihood.
FIT_TOLERANCE = 1e-14
PROFILE_TOLERANCE = 1e-5  # sufficient because the predicted gain is added to the result


class LikelihoodMaximum(NamedTuple):
    coefficients: Array
    log_likelihood: float
    information: Array


@dataclass(frozen=True)
class BinaryLikelihood:
    """The likelihood of outcomes `signs` (1 for a responder, else -1) with frequencies `counts`."""

    link: Link
    signs: Array
    counts: Array

    def find_maximum(
        self, covariates: Array, offset: float, initial_coefficients: Array, tolerance: float
    ) -> LikelihoodMaximum:
        """Fit the predictor offset + coefficients @ covariates by Newton's method with halving.

        Raises LinAlgError if the information is singular or the iteration does not converge.
        """
        covariates, offsets = covariates * self.signs, offset * self.signs
        coefficients, step = initial_coefficients, np.zeros_like(initial_coefficients)
        max_log_likelihood = -math.inf
        for _ in range(MAX_EVALUATIONS):
            predictors = offsets + (coefficients + step) @ covariates
            log_cdf, score, curvature = self.link.log_cdf_derivatives(predictors)
            log_likelihood = float(self.counts @ log_cdf)
            if not log_likelihood >= max_log_likelihood * (1 + 1e-12):
                step /= 2
                continue
            coefficients, max_log_likelihood = coefficients + step, log_likelihood
            gradient = covariates @ (self.counts * score)
            information = (covariates * (self.counts * curvature)) @ covariates.T
            step[:] = np.linalg.solve(information, gradient)
            decrement = float(gradient @ step)
            # With an extreme level, a small decrement can accompany a large change of slope.
            if abs(decrement) < tolerance and abs(step[-1]) <= 0.01 * abs(coefficients[-1]):
                predicted_maximum = log_likelihood + decrement / 2
                return LikelihoodMaximum(coefficients + step, predicted_maximum, information)
            step *= min(1, MAX_RELATIVE_STEP * np.abs(coefficients).max() / np.abs(step).max())
        raise np.linalg.LinAlgError(f"No convergence in {MAX_EVALUATIONS} evaluations.")

    def evaluate_constant_rate(self, rate: float) -> float:
        """Return the log-likelihood if the response probability is `rate` at every level."""
        responder_count = self.counts[self.signs > 0].sum()
        nonresponder_count = self.counts[self.signs < 0].sum()
        return float(responder_count * math.log(rate) + nonresponder_count * math.log1p(-rate))


class BinaryRegression:
    """The curve from 0 to 1. Responders must overlap with non-responders, at a higher mean."""

    def __init__(self, link: Link, sample: Sample) -> None:
        outcomes = Outcomes.from_counts(*sample.include_controls())
        # The first row is the lowest responder, and the last row is the highest non-responder.
        overlap_start, overlap_end = outcomes.positions[[0, -1]]
        # In units of the overlap's width, 1 is a good initial slope even with extreme levels.
        self._origin, self._unit = (overlap_start + overlap_end) / 2, overlap_end - overlap_start
        self._x = (outcomes.positions - self._origin) / self._unit
        self._likelihood = BinaryLikelihood(link, outcomes.signs, outcomes.counts)
        covariates = np.stack([np.ones_like(self._x), self._x])
        with _convert_convergence_error():
            self._maximum = self._likelihood.find_maximum(
                covariates, 0, np.array([0, 1.0]), FIT_TOLERANCE
            )
        intercept, slope = self._maximum.coefficients
        spread = self._unit / slope
        self.model = ResponseModel(link, self._origin - spread * intercept, spread)

    def find_profile_bounds(self, target: Target, critical_value: float) -> tuple[float, float]:
        with _convert_convergence_error():
            lower, upper = _compute_profile_interval(
                self._likelihood, self._x, self._maximum, target.value, critical_value
            )
        return self._origin + self._unit * lower, self._origin + self._unit * upper


@contextmanager
def _convert_convergence_error() -> Iterator[None]:
    try:
        yield
    except np.linalg.LinAlgError:
        raise FitError(
            "The maximum-likelihood fit did not converge: the levels differ too much in magnitude."
        ) from None


def _compute_profile_interval(
    likelihood: BinaryLikelihood,
    x: Array,
    maximum: LikelihoodMaximum,
    target: float,
    critical_value: float,
) -> tuple[float, float]:
    """Return the bounds of the root, by inverting the likelihood ratio test for slopes > 0."""
    target_quantile = float(likelihood.link.quantile(target))
    intercept, slope = coefficients = maximum.coefficients - [target_quantile, 0]
    root = float(-intercept / slope)

    def to_z_statistic(log_likelihood: float) -> float:
        return math.sqrt(2 * max(maximum.log_likelihood - log_likelihood, 0))

    def compute_profile_z(candidate_root: float) -> float:
        # The initial slope maximizes the quadratic approximation, subject to `candidate_root`.
        direction = np.array([-candidate_root, 1])
        weighted_direction = maximum.information @ direction
        initial_slope = weighted_direction @ coefficients / (weighted_direction @ direction)
        min_initial_slope = 0.1 / (1 / slope + abs(candidate_root - root))
        profile = likelihood.find_maximum(
            (x - candidate_root)[np.newaxis],
            target_quantile,
            np.array([np.fmax(initial_slope, min_initial_slope)]),
            PROFILE_TOLERANCE,
        )
        if profile.coefficients[0] > 0:
            return to_z_statistic(profile.log_likelihood)
        return to_z_statistic(likelihood.evaluate_constant_rate(target))

    def find_bound(step: float, limiting_rate: float) -> float:
        """As the root tends to infinity, the curve tends to the constant `limiting_rate`."""
        if to_z_statistic(likelihood.evaluate_constant_rate(limiting_rate)) > critical_value:
            return find_confidence_bound(compute_profile_z, root, step, critical_value)
        return math.nan

    root_covariates = np.array([1, root])
    variance = abs(root_covariates @ np.linalg.solve(maximum.information, root_covariates))
    wald_half_width = float(critical_value * math.sqrt(variance) / slope)
    pooled_rate = float(np.average(likelihood.signs > 0, weights=likelihood.counts))
    lower = find_bound(-wald_half_width, max(pooled_rate, target))
    upper = find_bound(wald_half_width, min(pooled_rate, target))
    return lower, upper
