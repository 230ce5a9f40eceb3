"""A bank of Joseph (2004) recursions: one Gaussian filter for each candidate spread."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.design.scale import NORMALIZED_SPAN
from trials.engine.methods.adaptive.link import (
    CUBIC_COEFFICIENT,
    LAPSE_RATE,
    TargetLink,
    compute_centered_cdf,
    compute_log_odds_slope,
)
from trials.engine.types import Array

# From nearly a step function to nearly flat over the range; sparser for the rarer, steep curves.
SPREADS = np.array([0.003, 0.013, 0.044, 0.12, 0.28, 0.56, 1.0, 1.7, 2.8, 4.5])
ROOT_PRIOR_SD = 2.3  # around the midpoint of the range
# Intervals use a prior that is flat in log spread, so that they cover on steep and shallow curves.
# Levels and point estimates use this log-normal prior. Error.
SPREAD_PRIOR_MEDIAN = 0.4
SPREAD_PRIOR_LOG_SD = 1.2
MIN_WEIGHT = 1e-20  # lets a component recover after the data have excluded it
# When v ≫ s², a probable outcome truncates one tail of the posterior. Moment matching would shrink
# the other tail too, and a sequence of such outcomes would converge short of the root. The decrease
# of v is therefore scaled by 1 − VARIANCE_DAMPING (p − ½) v/d². Error.
VARIANCE_DAMPING = 0.55
MIN_VARIANCE_RATIO = 0.1  # after one observation, relative to before it


class FilterBank(NamedTuple):
    """Arrays of components × runs. Each component is the root's normal posterior for one spread."""

    spread: Array
    mean: Array
    variance: Array
    weight: Array  # the component's posterior probability, under the flat prior
    spread_prior_weight: Array

    @classmethod
    def create_prior(cls, size: int) -> Self:
        weight = np.gradient(np.log(SPREADS))
        mean = np.full_like(weight, NORMALIZED_SPAN / 2)
        bank = cls.from_components(SPREADS, mean, np.full_like(weight, ROOT_PRIOR_SD**2), weight)
        return cls(*(array[:, None].repeat(size, axis=1) for array in bank))

    @classmethod
    def from_components(cls, spread: Array, mean: Array, variance: Array, weight: Array) -> Self:
        z = np.log(spread / SPREAD_PRIOR_MEDIAN) / SPREAD_PRIOR_LOG_SD
        return cls(spread, mean, variance, weight / weight.sum(0), np.exp(-0.5 * z**2))

    def add_observation(self, link: TargetLink, position: Array, sign: Array) -> Self:
        """Update by moment matching, for a response (sign g = 1) or none (g = −1) at x.

        In a component with spread s and posterior N(m, v), the outcome has probability p(z), where
        z = g(qs + x − m)/d, d² = s² + v and q is `link.target_z`. With ℓ = log p,

            m ← m − g ℓ′ v/d;    v ← v (1 + ℓ″ v/d²);    w ← w p.

        The first is a Robbins–Monro step, whose gain v/d decreases as 1/n.
        """
        # This dominates the time of a study, so temporary arrays are updated in place.
        inverse_sd = self.spread * self.spread
        inverse_sd += self.variance
        np.divide(sign, np.sqrt(inverse_sd, out=inverse_sd), out=inverse_sd)  # g/d
        z = link.target_z * self.spread
        z -= self.mean
        z += position
        z *= inverse_sd
        centered_cdf, slope = compute_centered_cdf(z), compute_log_odds_slope(z)
        probability = link.compute_probability(centered_cdf, sign)

        score = 1 - centered_cdf * centered_cdf
        score *= slope
        score /= probability
        score *= (1 - LAPSE_RATE) / 4  # ℓ′
        ratio = 6 * CUBIC_COEFFICIENT * z
        ratio /= slope
        ratio -= centered_cdf * slope
        ratio -= score  # ℓ″/ℓ′

        step = score * self.variance
        step *= inverse_sd
        ratio *= step
        ratio *= inverse_sd
        damping = self.variance * inverse_sd * inverse_sd * VARIANCE_DAMPING
        ratio *= 1 - (probability - 0.5) * damping
        ratio += 1  # the new variance over the old
        variance = self.variance * ratio.clip(MIN_VARIANCE_RATIO, np.inf, out=ratio)
        weight = np.multiply(probability, self.weight, out=probability)
        weight += MIN_WEIGHT
        weight /= np.add.reduce(weight)
        return type(self)(self.spread, self.mean - step, variance, weight, self.spread_prior_weight)
