"""Link functions: the shape of a curve, as a function of z = (position − midpoint) / spread."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, logit, ndtr, ndtri

from trials.engine.types import Array


class Link(NamedTuple):
    """A distribution that is symmetric about 0, so that 1 − cdf(z) = cdf(−z)."""

    cdf: Callable[[Any], Array]
    quantile: Callable[[Any], Array]
    log_cdf_derivatives: Callable[[Array], tuple[Array, Array, Array]]
    """Returns log(cdf), its first derivative, and its negated second derivative."""


def _compute_probit_derivatives(z: Array) -> tuple[Array, Array, Array]:
    log_cdf = log_ndtr(z)
    score = np.exp(-0.5 * z * z - log_cdf) / math.sqrt(2 * math.pi)
    return log_cdf, score, score * (score + z)


def _compute_logit_derivatives(z: Array) -> tuple[Array, Array, Array]:
    log_cdf = np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))
    score = np.exp(log_cdf - z)
    return log_cdf, score, score * (1 - score + 1e-12)  # 1e-12 keeps the information invertible


PROBIT = Link(ndtr, ndtri, _compute_probit_derivatives)
LOGIT = Link(expit, logit, _compute_logit_derivatives)
