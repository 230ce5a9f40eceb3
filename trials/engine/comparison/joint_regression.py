"""Regression of several sigmoid curves that share parameters, by Fisher scoring."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trials.engine.estimators.likelihood import compute_binomial_deviance
from trials.engine.response_models.links import LOGIT, PROBIT
from trials.engine.types import Array

MAX_EVALUATIONS = 80
MAX_STEP = 3.0  # of any coefficient, all of which are of order 1
RELATIVE_TOLERANCE = 1e-9  # of the predicted reduction in the deviance
MIN_DEVIANCE = 1e-12  # Less is rounding error.
MIN_RATE = 1e-12
MAX_PREDICTOR = 30.0
MAX_LEVERAGE = 0.9


class JointFit(NamedTuple):
    """`jacobian` (rows × coefficients) and `residuals` are weighted by the information."""

    coefficients: Array
    deviance: float
    """For a continuous response, the sum of squares."""
    jacobian: Array
    residuals: Array
    is_converged: bool = False

    def compute_covariance(self) -> Array:
        """Return the covariance for a dispersion of 1. Raises LinAlgError if it is singular."""
        covariance: Array = np.linalg.inv(self.jacobian.T @ self.jacobian)
        return covariance

    def compute_sandwich_covariance(self) -> Array:
        """Return the HC3 estimate, which allows the variance to differ between rows."""
        influences = self.jacobian @ self.compute_covariance()
        leverages = (influences * self.jacobian).sum(axis=1).clip(max=MAX_LEVERAGE)
        scaled = influences.T * self.residuals / (1 - leverages)
        covariance: Array = scaled @ scaled.T
        return covariance


@dataclass(frozen=True)
class JointRegression:
    """mean = bottom + (top − bottom) · cdf(predictor): probit if binary, and else logistic.

    For each row, (predictor, bottom, top) = offsets + covariates @ coefficients.
    """

    is_binary: bool
    counts: Array
    means: Array
    offsets: Array
    covariates: Array

    def fit(self, initial_coefficients: Array) -> JointFit:
        """Without convergence, return the coefficients with the least deviance so far."""
        best, step = self._evaluate(initial_coefficients), None
        for _ in range(MAX_EVALUATIONS):
            if step is None:
                gradient = best.residuals @ best.jacobian
                step = np.linalg.lstsq(best.jacobian.T @ best.jacobian, gradient)[0]
                if gradient @ step <= RELATIVE_TOLERANCE * best.deviance + MIN_DEVIANCE:
                    return best._replace(is_converged=True)
                step *= min(1, MAX_STEP / np.abs(step).max())
            candidate = self._evaluate(best.coefficients + step)
            best, step = (
                (candidate, None) if candidate.deviance < best.deviance else (best, step / 2)
            )
        return best

    def _evaluate(self, coefficients: Array) -> JointFit:
        predictors, bottoms, tops = self.offsets + self.covariates @ coefficients
        link = PROBIT if self.is_binary else LOGIT
        log_cdf, score, _ = link.log_cdf_derivatives(predictors.clip(-MAX_PREDICTOR, MAX_PREDICTOR))
        fractions = np.exp(log_cdf)
        fitted = bottoms + (tops - bottoms) * fractions
        derivatives = np.array([(tops - bottoms) * fractions * score, 1 - fractions, fractions])
        if self.is_binary:
            fitted = fitted.clip(MIN_RATE, 1 - MIN_RATE)
            sqrt_weights = np.sqrt(self.counts / (fitted * (1 - fitted)))
            deviances = compute_binomial_deviance(self.counts, self.counts * self.means, fitted)
        else:
            sqrt_weights = np.sqrt(self.counts)
            deviances = self.counts * (self.means - fitted) ** 2
        jacobian = np.einsum("kr,krc->rc", derivatives * sqrt_weights, self.covariates)
        residuals = (self.means - fitted) * sqrt_weights
        return JointFit(coefficients, float(deviances.sum()), jacobian, residuals)
