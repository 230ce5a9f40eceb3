"""Joseph (2004): the optimal Robbins–Monro rule for binary responses on a probit curve.

With k = √(1 + τₙ²/σ²), u = Φ⁻¹(α)/k and bₙ = Φ(u):

    aₙ = τₙ² φ(u) / (σ k bₙ(1 − bₙ));   xₙ₊₁ = xₙ − aₙ(Yₙ − bₙ);   τₙ₊₁² = τₙ² − bₙ(1 − bₙ)aₙ²

The root's posterior is approximately N(xₙ, τₙ²). Limits, cohorts and the operator can move the
level away from xₙ, so the estimate runs a second recursion on the levels that were given. After
an import, both restart from the posterior mode, which does not depend on the order of the rows.
"""

from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import erfcx, ndtr, ndtri

from trials.engine.design.compiled import CompiledDesign
from trials.engine.history.context import StepContext
from trials.engine.methods.base import (
    SCALAR_STATE_COST,
    BatchObservation,
    Method,
    MethodCost,
    StepDiagnostics,
)
from trials.engine.methods.deviations import Deviations
from trials.engine.types import Array, Estimate
from trials.engine.validation import Positive

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

# τ gives the nominal coverage on average over the prior; a fixed root needs a wider interval.
INTERVAL_WIDENING = 1.1
_MAX_ABS_U = 6.0
MAX_NEWTON_ITERATIONS = 50
MAX_ABS_Z = 1e6  # Beyond it, z + φ(z) / Φ(z) loses its precision.
CONVERGED_STEP = 1e-6  # in posterior standard deviations


class JosephState(NamedTuple):
    iterate: Array  # xₙ of the recursion that proposes levels
    iterate_variance: Array
    gain: Array
    posterior_mean: Array  # xₙ of the recursion on the levels given
    posterior_variance: Array
    deviations: Deviations


class Joseph(Method[JosephState]):
    """Robbins–Monro for binary responses, when the curve's spread is approximately known."""

    title: ClassVar[str] = "Joseph"
    citation: ClassVar[str] = "the efficient Robbins–Monro procedure of Joseph (2004)"
    rule_summary: ClassVar[str] = (
        "For an increasing response, xₙ₊₁ = xₙ − aₙ(Yₙ − bₙ), where bₙ converges to α."
    )
    response_types: ClassVar[tuple[str, ...]] = ("binary",)
    accumulates_unrounded_level: ClassVar[bool] = True
    approximates_slope: ClassVar[bool] = True

    name: Literal["joseph"] = "joseph"
    spread: Positive = Field(description="σ: the standard deviation of the subjects' thresholds.")
    start_sd: Positive = Field(description="τ₁: the prior standard deviation of the target level.")

    def init(self, design: CompiledDesign, size: int) -> JosephState:
        start, variance = np.full(size, design.start_position), np.full(size, self.start_sd**2)
        return JosephState(
            start, variance, np.zeros(size), start, variance, Deviations.create_empty(size)
        )

    def update(
        self, state: JosephState, context: StepContext, observation: BatchObservation
    ) -> JosephState:
        deviations = state.deviations.add_observation(context, observation)
        state = self._advance_recursions(state, context, observation)._replace(
            deviations=deviations
        )
        if not np.count_nonzero(is_imported := deviations.is_imported):
            return state
        mode, variance = self._find_posterior_mode(context, state.posterior_mean)
        return state._replace(
            iterate=np.where(is_imported, mode, state.iterate),
            posterior_mean=np.where(is_imported, mode, state.posterior_mean),
            posterior_variance=np.where(is_imported, variance, state.posterior_variance),
        )

    def propose(self, state: JosephState, context: StepContext) -> Array:
        return state.iterate

    def estimate(self, state: JosephState, context: StepContext) -> Estimate:
        critical_z, mean = ndtri((1 + context.design.confidence) / 2), state.posterior_mean
        half_width = INTERVAL_WIDENING * critical_z * np.sqrt(state.posterior_variance)
        return Estimate(mean, mean - half_width, mean + half_width)

    def explain(self, state: JosephState, context: StepContext) -> StepDiagnostics:
        return {"gain": state.gain}

    def get_cost(self, design: Design) -> MethodCost:
        return SCALAR_STATE_COST

    def _advance_recursions(
        self, state: JosephState, context: StepContext, observation: BatchObservation
    ) -> JosephState:
        target, offset = context.design.target_rate, observation.position - state.posterior_mean
        gain, probability, variance = self._compute_step(target, state.posterior_variance, offset)
        mean = state.posterior_mean - gain * (observation.residual + target - probability)
        state = state._replace(posterior_mean=mean, posterior_variance=variance)
        if context.is_mid_cohort:
            return state._replace(iterate=observation.origin)
        # These gains do not depend on the responses, so they are computed for one run only.
        gain, probability, variance = self._compute_step(target, state.iterate_variance[:1], 0.0)
        move = gain * (context.cohort_mean_residual + (target - probability))
        return state._replace(
            iterate=observation.origin - move,
            iterate_variance=variance.repeat(mean.size),
            gain=gain.repeat(mean.size),
        )

    def _find_posterior_mode(self, context: StepContext, root: Array) -> tuple[Array, Array]:
        """Return the mode and the Laplace variance, by Newton's method from `root`."""
        design, log = context.design, context.outcomes
        counts = np.array([log.response_counts, log.counts - log.response_counts])
        signs, prior_precision = np.array([1.0, -1.0])[:, None, None], self.start_sd**-2
        low, high = design.position_bounds
        bounds = 2 * low - high, 2 * high - low
        root = root.clip(*bounds)
        for _ in range(MAX_NEWTON_ITERATIONS):
            z = signs * (ndtri(design.target_rate) + (log.positions - root) / self.spread)
            z = z.clip(-MAX_ABS_Z, MAX_ABS_Z)
            ratio = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))  # φ(z) / Φ(z)
            score = (design.start_position - root) * prior_precision
            score -= (counts * signs * ratio).sum(axis=(0, 1)) / self.spread
            curvatures = ratio * (z + ratio)
            precision = prior_precision + (counts * curvatures).sum(axis=(0, 1)) / self.spread**2
            next_root = (root + score / precision).clip(*bounds)
            is_moving = abs(next_root - root) > CONVERGED_STEP / np.sqrt(precision)
            if not is_moving.any():
                break
            root = np.where(is_moving, next_root, root)
        return root, 1 / precision

    def _compute_step(
        self, target: float, variance: Array, offset: Array | float
    ) -> tuple[Array, Array, Array]:
        """Return aₙ, bₙ and τₙ₊₁² for a level that is `offset` above the posterior mean."""
        total_sd = np.sqrt(self.spread**2 + variance)
        u = ((ndtri(target) * self.spread + offset) / total_sd).clip(-_MAX_ABS_U, _MAX_ABS_U)
        probability = ndtr(u)
        response_variance = probability * (1 - probability)
        gain = variance / total_sd * np.exp(-0.5 * u * u) / (np.sqrt(2 * np.pi) * response_variance)
        return gain, probability, variance - response_variance * gain * gain
