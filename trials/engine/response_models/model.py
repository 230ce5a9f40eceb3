"""The sigmoid dose-response curve, for binary and continuous responses."""

from typing import NamedTuple

import numpy as np

from trials.engine.response_models.links import Link
from trials.engine.types import Array

MIN_PROBABILITY = 1e-300  # keeps a log-likelihood finite


class ResponseModel(NamedTuple):
    """mean = bottom + (top − bottom) · link.cdf((position − midpoint) / spread).

    The parameters broadcast against each other and against the arguments, so one instance can hold
    many curves. A negative `spread` gives a decreasing curve. For a binary response the mean is the
    response probability: `bottom` is the guess rate, and `top` is 1 − the lapse rate.
    """

    link: Link
    midpoint: Array | float
    spread: Array | float
    bottom: Array | float = 0.0
    top: Array | float = 1.0

    def compute_mean(self, positions: Array | float) -> Array:
        fractions = self.link.cdf((positions - self.midpoint) / self.spread)
        return self.bottom + (self.top - self.bottom) * fractions

    def find_root(self, target: Array | float) -> Array:
        """Return the position whose mean is `target`.

        Beyond a plateau, it is infinite on that plateau's side.
        """
        fractions = np.clip((target - self.bottom) / (self.top - self.bottom), 0, 1)
        return self.midpoint + self.spread * self.link.quantile(fractions)

    def compute_log_probability(self, positions: Array, signs: Array | float) -> Array:
        """Return the log probability of a binary response (sign 1) or non-response (sign −1)."""
        probabilities = self.link.cdf((positions - self.midpoint) * (signs / self.spread))
        floors = np.where(signs > 0, self.bottom, 1 - self.top).clip(MIN_PROBABILITY)
        log_probabilities: Array = np.log(floors + (self.top - self.bottom) * probabilities)
        return log_probabilities
