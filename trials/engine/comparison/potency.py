"""Relative potency from two curves that are parallel in the logarithm of the level.

Binary curves are probits with one slope, each between its own plateaus. Continuous curves are
four-parameter logistic, with one slope and one pair of plateaus. Level 0 is a control.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtrit

from trials.engine.comparison.arms import FittedArm, describe_unit_mismatch
from trials.engine.comparison.calibration import PARALLEL_PROBIT_FACTOR, scale_interval
from trials.engine.comparison.contrasts import build_quantity
from trials.engine.comparison.joint_regression import (
    MAX_PREDICTOR,
    MIN_DEVIANCE,
    JointFit,
    JointRegression,
)
from trials.engine.comparison.results import Potency
from trials.engine.fits.goodness_of_fit import describe_lack_of_fit
from trials.engine.fits.results import GoodnessOfFit
from trials.engine.fits.solution import FitError
from trials.engine.types import Array

NEGATIVE_LEVELS_REASON = "A ratio needs positive levels, and a negative level was tested."
UNDETERMINED_REASON = "The data do not determine a common slope in the design's direction."
MIN_PARALLELISM_P_VALUE = 0.01
SEPARATE_LOGISTIC4_PARAMETER_COUNT = 8
PREDICTOR, BOTTOM, TOP = range(3)


def estimate_potency(arm: FittedArm, reference: FittedArm, confidence: float) -> Potency:
    try:
        _require_comparable_curves((reference, arm))
        with np.errstate(all="ignore"):
            return ParallelCurves((reference, arm)).estimate_potency(confidence)
    except FitError as error:
        return Potency(reason=str(error))
    except np.linalg.LinAlgError:
        return Potency(reason=UNDETERMINED_REASON)


class ParallelCurves:
    """The first 3 coefficients are the reference's intercept, the arm's, and the common slope.

    Each arm's log levels are centred on their mean and divided by the pooled SD. The constructor
    raises FitError if the fit does not exist.
    """

    def __init__(self, pair: Sequence[FittedArm]) -> None:
        self._pair, design = pair, pair[0].design
        self._is_binary = design.response == "binary"
        self._sign = 1 if design.direction == "increasing" else -1
        tables = [self._tabulate_arm(arm) for arm in pair]
        levels, counts, means = np.hstack(tables)
        self._is_member = np.repeat(np.eye(2), [table.shape[1] for table in tables], axis=1)
        self._is_control = levels == 0
        is_treated = self._is_member * ~self._is_control
        log_levels = np.log(np.where(self._is_control, 1, levels))
        centers = (is_treated * counts) @ log_levels / (is_treated @ counts)
        deviations = (log_levels - centers @ is_treated) * self._sign
        self._center_distance = centers[1] - centers[0]
        self._unit = math.sqrt(np.average(deviations**2, weights=counts * ~self._is_control))

        offsets = np.zeros((3, levels.size))
        offsets[PREDICTOR] = -self._sign * MAX_PREDICTOR * self._is_control
        # Each term is a parameter, its covariate and its initial coefficient.
        terms = [(PREDICTOR, row, 0.0) for row in is_treated]
        terms.append((PREDICTOR, deviations / self._unit, 1.0))
        if self._is_binary:
            offsets[BOTTOM:] = np.transpose([a.design.rate_bounds for a in pair]) @ self._is_member
            terms += self._generate_control_terms(offsets, means)
        else:
            means = (means - means.min()) / np.ptp(means)
            terms += [(BOTTOM, np.ones_like(means), 0.0), (TOP, np.ones_like(means), 1.0)]
        covariates = np.zeros((3, levels.size, len(terms)))
        for index, (parameter, covariate, _) in enumerate(terms):
            covariates[parameter, :, index] = covariate
        self._regression = JointRegression(self._is_binary, counts, means, offsets, covariates)
        self._fit = self._regression.fit(np.array([initial for *_, initial in terms]))
        is_inverted = not self._is_binary and self._fit.coefficients[3] >= self._fit.coefficients[4]
        if not self._fit.is_converged or is_inverted:
            raise FitError(UNDETERMINED_REASON)

    def estimate_potency(self, confidence: float) -> Potency:
        log_potencies = self._compute_fieller_interval(confidence)
        if self._is_binary and any(arm.is_sequential for arm in self._pair):
            log_potencies = scale_interval(log_potencies, PARALLEL_PROBIT_FACTOR)
        parallelism = self._test_parallelism()
        fit_name = "probit" if self._is_binary else "logistic4"
        tests = (arm.analysis.fits[fit_name].goodness_of_fit for arm in self._pair)
        reason = next(filter(None, map(describe_lack_of_fit, tests)), None)
        if parallelism.p_value < MIN_PARALLELISM_P_VALUE:
            reason = (
                f"The curves are not parallel (p < {MIN_PARALLELISM_P_VALUE}), so the potency "
                "depends on the response. Use the ratio at the target."
            )
        if reason:
            log_potencies[1:] = np.nan
        quantity = build_quantity(np.exp(log_potencies), reason or UNDETERMINED_REASON)
        return Potency(**dict(quantity), parallelism=parallelism)

    def _tabulate_arm(self, arm: FittedArm) -> Array:
        """Return levels, counts and mean responses. Only binary responses are pooled by level."""
        if not self._is_binary:
            return np.array([arm.levels, np.ones_like(arm.levels), arm.responses])
        levels, indices, counts = np.unique(arm.levels, return_inverse=True, return_counts=True)
        return np.array([levels, counts, np.bincount(indices, arm.responses) / counts])

    def _generate_control_terms(
        self, offsets: Array, rates: Array
    ) -> Iterator[tuple[int, Array, float]]:
        """Estimate the plateau of controls with both outcomes, unless the design states it."""
        parameter, default_rate = (BOTTOM, 0) if self._sign > 0 else (TOP, 1)
        for is_member in self._is_member:
            for row in np.flatnonzero(is_member * self._is_control):
                if offsets[parameter, row] == default_rate and 0 < rates[row] < 1:
                    yield parameter, is_member, rates[row] - default_rate

    def _compute_fieller_interval(self, confidence: float) -> Array:
        """Return the log potency and its bounds. Raise FitError if the interval is unbounded."""
        contrasts = np.zeros((2, self._fit.coefficients.size))
        contrasts[0, :2], contrasts[1, 2] = (-1, 1), 1
        difference, slope = contrasts @ self._fit.coefficients
        shift = difference / slope
        covariance = max(
            (contrasts @ each @ contrasts.T for each in self._generate_covariances()),
            key=lambda matrix: float(np.dot([1, -shift], matrix @ [1, -shift])),
        )
        critical_value = stdtrit(self._count_degrees_of_freedom(), (1 + confidence) / 2)
        estimates = np.array([difference, slope])
        (constant, linear), (_, leading) = (
            np.outer(estimates, estimates) - critical_value**2 * covariance
        )
        if not (slope > 0 and leading > 0):
            raise FitError(UNDETERMINED_REASON)
        half_width = math.sqrt(max(linear**2 - leading * constant, 0))
        shifts = np.array([shift, *(linear + np.array([-half_width, half_width])) / leading])
        log_potencies: Array = self._sign * self._unit * shifts - self._center_distance
        log_potencies[1:].sort()
        return log_potencies

    def _generate_covariances(self) -> Iterator[Array]:
        """Yield the candidates, of which the interval uses the widest."""
        if self._is_binary:
            yield self._fit.compute_covariance()
            return
        yield self._fit.compute_covariance() * self._fit.deviance / self._count_degrees_of_freedom()
        yield self._fit.compute_sandwich_covariance()

    def _count_degrees_of_freedom(self) -> float:
        """For a binary response it is the count of the rarer outcome, as for a single probit."""
        counts, means = self._regression.counts, self._regression.means
        if self._is_binary:
            return float(min(counts @ means, counts @ (1 - means)))
        return counts.size - self._fit.coefficients.size

    def _test_parallelism(self) -> GoodnessOfFit:
        separate = self._fit_separate_curves()
        reduction = self._fit.deviance - separate.deviance
        if self._is_binary:
            p_value = chdtrc(1, reduction)
            return GoodnessOfFit(
                test="deviance", statistic=reduction, degrees_of_freedom=[1], p_value=p_value
            )
        degrees = [3, separate.residuals.size - SEPARATE_LOGISTIC4_PARAMETER_COUNT]
        statistic = reduction / degrees[0] / (max(separate.deviance, MIN_DEVIANCE) / degrees[1])
        p_value = fdtrc(degrees[0], degrees[1], statistic)
        return GoodnessOfFit(
            test="f", statistic=statistic, degrees_of_freedom=degrees, p_value=p_value
        )

    def _fit_separate_curves(self) -> JointFit:
        """Add a term, in the second arm alone, for each coefficient that the arms share."""
        covariates = self._regression.covariates
        shared = covariates[..., 2:3] if self._is_binary else covariates[..., 2:]
        extended = np.dstack([covariates, shared * self._is_member[1, :, np.newaxis]])
        initial_coefficients = np.append(self._fit.coefficients, np.zeros(shared.shape[-1]))
        return replace(self._regression, covariates=extended).fit(initial_coefficients)


def _require_comparable_curves(pair: Sequence[FittedArm]) -> None:
    if reason := describe_unit_mismatch(pair):
        raise FitError(reason)
    if any(arm.analysis.target is None for arm in pair):
        raise FitError("The objective is a maximum or a minimum, so the curve is not S-shaped.")
    if len({(arm.design.response, arm.design.direction) for arm in pair}) > 1:
        raise FitError("Parallel curves need one type of response and one direction.")
    for arm in pair:
        if (arm.levels < 0).any():
            raise FitError(NEGATIVE_LEVELS_REASON)
        is_treated = arm.levels > 0
        if not is_treated.any() or not all(
            np.ptp(values[is_treated]) for values in (arm.levels, arm.responses)
        ):
            raise FitError("Each arm needs 2 different positive levels and 2 different responses.")
    count, min_count = sum(arm.levels.size for arm in pair), SEPARATE_LOGISTIC4_PARAMETER_COUNT + 1
    if pair[0].design.response == "continuous" and count < min_count:
        raise FitError(f"Parallel curves need at least {min_count} observations; got {count}.")
