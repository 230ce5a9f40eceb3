"""Probit and logit regression between stated plateaus, or one that controls estimate.

Unlike that of `binary_regression`, this likelihood is not concave, so the search starts on a grid.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize

from trials.engine.fits.sample import Sample
from trials.engine.fits.solution import MIDPOINT, FitError, Target, find_confidence_bound
from trials.engine.response_models.links import Link
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.outcomes import Outcomes
from trials.engine.types import Array

DIFFERENCE_STEP = 1e-5
FIT_TOLERANCE, PROFILE_TOLERANCE = 1e-7, 1e-2  # on the gradient of the log-likelihood
LOG_SPREAD_BOUNDS = (-20.0, 7.0)
MIN_FRACTION = 1e-4  # A level closer than this to a plateau is not on the curve's slope.
MAX_BOUND_DISTANCE = 10  # from the root, in spans of the tested levels
RATE_DECIMALS = 9  # An estimate at a boundary only converges to it, so it is rounded.


class Search(NamedTuple):
    """The state of a maximization. Its curves meet `target` at `root`.

    An estimated plateau is sin²(`angle`) of the way from 0 or 1 to the nearest rate that it must
    not cross, so the angle needs no bounds.
    """

    target: Target
    root: float
    log_spread: float
    angle: float


class PlateauRegression:
    def __init__(self, link: Link, sample: Sample) -> None:
        self._link, self._sample = link, sample
        exact = Outcomes.from_counts(*sample.include_controls())
        # Pooling bounds the cost of the searches. The estimate itself uses every level.
        is_control = exact.positions == sample.control_position
        treated, controls = (
            Outcomes(*(column[mask] for column in exact)) for mask in (~is_control, is_control)
        )
        self._pooled = Outcomes(*np.hstack([treated.pool_neighbors(), controls]))
        search, self._max_log_likelihood = self._maximize(self._pooled, self._search_grid())
        self._optimum, _ = self._maximize(exact, search)

        _, midpoint, spread, *plateaus = self._build_curves(MIDPOINT, np.array(self._optimum[1:]))
        bottom, top = np.array(plateaus).round(RATE_DECIMALS).tolist()
        self.model = ResponseModel(link, float(midpoint), float(spread), bottom, top)
        distances = np.abs(sample.positions - midpoint) / spread
        if np.count_nonzero(link.cdf(-distances) > MIN_FRACTION) < 2 or top - bottom < MIN_FRACTION:
            raise FitError(
                "Fewer than 2 levels lie between the plateaus of the best curve, so there is no "
                "maximum-likelihood fit."
            )

    def find_profile_bounds(self, target: Target, critical_value: float) -> tuple[float, float]:
        """`target` must be between the fitted plateaus."""
        root, spread = float(target.find_roots(self.model)), float(self.model.spread)

        def compute_profile_z(candidate_root: float) -> float:
            # A curve with a distant root must be flat to fit the data.
            log_spread = math.log(math.hypot(spread, (candidate_root - root) / 2))
            start = Search(target, candidate_root, log_spread, self._get_initial_angle())
            _, log_likelihood = self._maximize(self._pooled, start, is_root_fixed=True)
            return math.sqrt(2 * max(self._max_log_likelihood - log_likelihood, 0))

        distance = 4 * critical_value * spread / math.sqrt(self._sample.responses.size)
        lower, upper = (
            find_confidence_bound(compute_profile_z, root, step, critical_value, MAX_BOUND_DISTANCE)
            for step in (-distance, distance)
        )
        return lower, upper

    def _get_initial_angle(self) -> float:
        """Return the angle of the controls' rate, away from the stationary points 0 and π/2."""
        controls = self._sample.control_responses
        rate = (controls.sum() + 0.5) / (controls.size + 1)
        return math.asin(math.sqrt(rate if self._sample.sign > 0 else 1 - rate))

    def _search_grid(self) -> Search:
        low, high = self._sample.positions[[0, -1]]
        grid = np.meshgrid(np.linspace(low, high, 21), np.linspace(-3, 0, 7))
        parameters = np.reshape(np.broadcast_arrays(*grid, self._get_initial_angle()), (3, -1))
        curves = self._build_curves(MIDPOINT, parameters)
        return Search(
            MIDPOINT, *parameters[:, self._pooled.compute_log_likelihood(curves).argmax()]
        )

    def _build_curves(self, target: Target, parameters: Array) -> ResponseModel:
        root, log_spread, angle = parameters
        (bottom, top), spread = self._sample.rate_bounds, np.exp(log_spread)
        match self._sample.estimated_plateau:
            case "bottom":
                bottom = (top if target.is_fraction else target.value) * np.sin(angle) ** 2
            case "top":
                top = (
                    1 - (1 - (bottom if target.is_fraction else target.value)) * np.sin(angle) ** 2
                )
        offset = target.find_roots(ResponseModel(self._link, 0.0, spread, bottom, top))
        return ResponseModel(self._link, root - offset, spread, bottom, top)

    def _maximize(
        self, outcomes: Outcomes, start: Search, *, is_root_fixed: bool = False
    ) -> tuple[Search, float]:
        """Return the local maximum and its log-likelihood."""
        origin, units = np.array(start[1:]), np.array([math.exp(start.log_spread), 1, 0.3])
        is_free = np.array([not is_root_fixed, True, self._sample.estimated_plateau is not None])
        basis, identity = np.diag(units)[:, is_free], np.eye(is_free.sum())
        stencil = DIFFERENCE_STEP * np.hstack([identity[:, :1] * 0, identity, -identity])

        def compute_loss_and_gradient(offset: Array) -> tuple[float, Array]:
            parameters = origin[:, np.newaxis] + basis @ (offset[:, np.newaxis] + stencil)
            losses = -outcomes.compute_log_likelihood(self._build_curves(start.target, parameters))
            forward, backward = losses[1:].reshape(2, -1)
            return losses[0], (forward - backward) / (2 * DIFFERENCE_STEP)

        limits = np.array([(-np.inf, np.inf), LOG_SPREAD_BOUNDS - origin[1], (-np.inf, np.inf)])
        result = minimize(
            compute_loss_and_gradient,
            np.zeros(len(identity)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(low, high) for low, high in limits[is_free].tolist()],
            options={"gtol": PROFILE_TOLERANCE if is_root_fixed else FIT_TOLERANCE, "ftol": 1e-15},
        )
        return Search(start.target, *(origin + basis @ result.x)), -float(result.fun)
