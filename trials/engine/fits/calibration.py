"""The posterior of a probit or logit fit, and the tail probability of its intervals.

A sequential design biases the fitted slope upwards, so that profile-likelihood intervals are too
narrow. The posterior averages over the slope instead of maximizing over it.
"""

import math

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri, stdtrit, xlogy

from trials.engine.fits.sample import Sample
from trials.engine.history.level_counts import LevelCounts
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.posterior import Posterior, compute_posterior
from trials.engine.response_models.prior import CurvePrior, GridShape, Plateaus

# A flat prior on (location, log spread) gives an improper posterior, so it is bounded, in units of
# the span of the informative levels. A larger maximum spread widens intervals and raises coverage.
LOCATION_MARGIN = 1.0
MIN_SPREAD, MAX_SPREAD = 1e-4, 2.0  # of a probit curve; other links have the same quartiles
MAX_INFORMATIVE_Z = 30  # A level further from the fitted midpoint, in spreads, is not in the span.
INTERVAL_GRID_SHAPE = GridShape(spread_count=32, location_count=32)
# Between plateaus a step has a positive likelihood, so with MIN_SPREAD steps would dominate.
MIN_SPREAD_BETWEEN_PLATEAUS = 0.02
COMPONENT_GRID_SHAPE = GridShape(spread_count=16, location_count=20)
COMPONENT_COUNT, MAX_COMPONENT_REFINEMENTS, NEGLIGIBLE_MASS = 14, 4, 1e-4


def compute_fit_posterior(model: ResponseModel, sample: Sample) -> Posterior:
    """Return the posterior over curves with the link of `model`, the maximum-likelihood fit."""
    if sample.estimated_plateau:
        return _integrate_over_plateau(model, sample)
    bottom, top = sample.rate_bounds
    min_spread = MIN_SPREAD_BETWEEN_PLATEAUS if sample.has_plateaus else MIN_SPREAD
    plateaus = (Plateaus(bottom, 1 - top),)
    return compute_component_posterior(model, sample, INTERVAL_GRID_SHAPE, plateaus, min_spread)


def compute_component_posterior(
    model: ResponseModel,
    sample: Sample,
    shape: GridShape,
    plateaus: tuple[Plateaus, ...],
    min_spread: float,
) -> Posterior:
    """Return the posterior over curves with one of `plateaus`. It ignores the controls."""
    distances = np.abs(sample.positions - model.midpoint)
    max_distance = max(MAX_INFORMATIVE_Z * model.spread, np.partition(distances, 1)[1])
    low, high = sample.positions[distances <= max_distance][[0, -1]].tolist()
    span = high - low
    spread_unit = span * float(ndtri(0.75) / model.link.quantile(0.75))
    fractions = model.link.cdf((sample.positions - model.midpoint) / model.spread)
    prior = CurvePrior(
        link=model.link,
        location_fraction=float(np.average(fractions, weights=sample.counts)),
        location_range=(low - LOCATION_MARGIN * span, high + LOCATION_MARGIN * span),
        median_spread=spread_unit / 4,
        log_spread_sd=math.inf,
        spread_range=(
            min(min_spread * spread_unit, float(model.spread) / 2),
            MAX_SPREAD * spread_unit,
        ),
        plateaus=plateaus,
    )
    columns = np.array([sample.positions, sample.counts, sample.response_sums])[..., np.newaxis]
    return compute_posterior(prior, LevelCounts(*columns), shape)


def compute_tail_probability(sample: Sample, confidence: float) -> float:
    """Return the posterior probability beyond each end of an interval.

    With few occurrences of the rarer outcome the result depends on the prior's bounds, so the
    normal critical value is replaced by Student's, with that count as its degrees of freedom.
    """
    responder_count = float(sample.responses.sum())
    rarer_count = min(responder_count, sample.responses.size - responder_count)
    return float(ndtr(stdtrit(rarer_count, (1 - confidence) / 2)))


def _integrate_over_plateau(model: ResponseModel, sample: Sample) -> Posterior:
    """The controls' plateau has Jeffreys' prior, which is uniform in the angle asin(√rate).

    The angle's range starts as what the controls allow, and narrows to where the posterior is.
    """
    bottom, top = sample.rate_bounds
    is_bottom = sample.estimated_plateau == "bottom"
    # A rate is a guess rate or a lapse rate, and an event is a control's guess or lapse.
    events = sample.control_responses if is_bottom else 1 - sample.control_responses
    event_count, other_count = events.sum(), (1 - events).sum()
    rate_range = betaincinv(
        event_count + 0.5, other_count + 0.5, [NEGLIGIBLE_MASS, 1 - NEGLIGIBLE_MASS]
    )
    fitted_rate = model.bottom if is_bottom else 1 - model.top
    angles = np.arcsin(np.sqrt(np.append(rate_range, fitted_rate).clip(max=top - bottom)))
    low, high = angles.min(), angles.max()
    for _ in range(MAX_COMPONENT_REFINEMENTS):
        edges = np.linspace(low, high, COMPONENT_COUNT + 1)
        rates = np.sin((edges[:-1] + edges[1:]) / 2) ** 2
        log_weights = xlogy(event_count, rates) + xlogy(other_count, 1 - rates)
        weights = np.exp((log_weights - log_weights.max()).clip(-600))
        plateaus = tuple(
            Plateaus(rate, 1 - top, weight) if is_bottom else Plateaus(bottom, rate, weight)
            for rate, weight in zip(rates, weights, strict=True)
        )
        posterior = compute_component_posterior(
            model, sample, COMPONENT_GRID_SHAPE, plateaus, MIN_SPREAD_BETWEEN_PLATEAUS
        )
        masses = posterior.weights.reshape(COMPONENT_COUNT, -1).sum(axis=1)
        first, last = np.flatnonzero(masses > NEGLIGIBLE_MASS)[[0, -1]]
        if last - first >= COMPONENT_COUNT / 2:
            break
        low, high = edges[max(first - 1, 0)], edges[min(last + 2, COMPONENT_COUNT)]
    return posterior
