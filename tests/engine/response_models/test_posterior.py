"""The posterior, against brute-force integration on a dense grid."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from trials.engine.history.level_counts import LevelCounts
from trials.engine.response_models.posterior import (
    compute_posterior,
    compute_tabulated_posterior,
    find_first_maximum,
)
from trials.engine.response_models.prior import CurvePrior, GridShape, Plateaus

PROBABILITIES = [0.05, 0.5, 0.95]
PLATEAU_PRIOR = CurvePrior(plateaus=(Plateaus(weight=5), Plateaus(lapse_rate=0.3)))
ALGORITHMS = [compute_posterior, compute_tabulated_posterior]


def draw_counts(midpoint, spread, count, run_count=1, top=1.0):
    positions = midpoint + spread * np.linspace(-2, 2, 8)[:, None].repeat(run_count, axis=1)
    rates = top * ndtr((positions - midpoint) / spread)
    response_counts = np.random.default_rng(1).binomial(count, rates).astype(float)
    return LevelCounts(positions, np.full_like(positions, count), response_counts)


def integrate_densely(prior, counts, midpoints, spreads):
    """Return plateau components × midpoints × spreads. The grids are linear and geometric."""
    positions, totals, response_counts = np.array(counts)[..., 0]
    fractions = ndtr((positions - midpoints[:, None, None]) / spreads[:, None])
    guess, lapse, weight = np.array(prior.plateaus).T[..., None, None, None]
    rates = guess + (1 - guess - lapse) * fractions
    log_likelihoods = binom.logpmf(response_counts, totals, rates).sum(-1)
    masses = weight[..., 0] * np.exp(log_likelihoods - log_likelihoods.max())
    masses *= np.exp(-((np.log(spreads / prior.median_spread) / prior.log_spread_sd) ** 2) / 2)
    return masses / masses.sum()


@pytest.mark.parametrize("target", [0.5, 0.999])
@pytest.mark.parametrize(("spread", "count"), [(1, 5), (0.01, 20), (0.5, 10_000), (0.01, 10_000)])
def test_posterior_quantiles_match_dense_integration(spread, count, target):
    prior, counts = CurvePrior(), draw_counts(3.3, spread, count)
    radius = 5 / np.sqrt(count)
    midpoints = 3.3 + spread * np.linspace(-radius, radius, 150)
    spreads = spread * np.exp(np.linspace(-radius, radius, 151))
    masses = integrate_densely(prior, counts, midpoints, spreads)[0]
    roots = midpoints[:, None] + ndtri(target) * spreads
    expected = np.quantile(roots, PROBABILITIES, weights=masses, method="inverted_cdf")

    posterior = compute_posterior(prior, counts, GridShape(48, 48))
    actual = posterior.compute_quantiles(posterior.curves.find_root(target), PROBABILITIES)

    assert actual[:, 0] == pytest.approx(expected, abs=0.03 * np.ptp(expected))


@pytest.mark.parametrize("compute", ALGORITHMS)
def test_posterior_probability_of_plateau_matches_dense_integration(compute):
    counts = draw_counts(5, 1, 6, top=0.8)
    midpoints, spreads = np.linspace(-2, 12, 280), np.geomspace(0.002, 20, 60)
    expected = integrate_densely(PLATEAU_PRIOR, counts, midpoints, spreads)[1].sum()

    posterior = compute(PLATEAU_PRIOR, counts)

    assert 0.05 < expected < 0.95
    assert posterior.compute_mean(posterior.curves.top < 1) == pytest.approx([expected], abs=0.02)


@pytest.mark.parametrize("compute", ALGORITHMS)
@pytest.mark.parametrize("count", [2, 500])
def test_posterior_is_independent_of_row_order_and_other_runs(compute, count):
    counts = draw_counts(4, 0.7, count, run_count=5)
    reordered = LevelCounts(*np.pad(np.array(counts)[:, ::-1, 2:3], ((0, 0), (0, 3), (0, 0))))

    batch, single = compute(PLATEAU_PRIOR, counts), compute(PLATEAU_PRIOR, reordered)

    assert np.array_equal(batch.weights[:, 2], single.weights[:, 0])


def test_tabulated_posterior_refines_steep_curve():
    posterior = compute_tabulated_posterior(CurvePrior(), draw_counts(3.3, 0.01, 100))

    lower, _, upper = posterior.compute_quantiles(posterior.curves.midpoint, PROBABILITIES)[:, 0]

    assert 3.297 < lower < upper < 3.303


@pytest.mark.parametrize("compute", ALGORITHMS)
def test_posterior_without_observations_equals_prior(compute):
    posterior = compute(PLATEAU_PRIOR, LevelCounts.create_empty(2))

    roots = posterior.compute_quantiles(posterior.curves.find_root(0.9), [0.8, 0.85])
    spreads = np.exp(posterior.compute_mean(np.log(posterior.curves.spread)))

    assert np.isposinf(roots).tolist() == [[False, False], [True, True]]  # 1/6 have no root
    assert spreads == pytest.approx(PLATEAU_PRIOR.median_spread, rel=0.05)


def test_drawn_curves_have_posterior_mean():
    posterior = compute_posterior(CurvePrior(), draw_counts(4, 1, 5))

    curves = posterior.draw_curves(2000, np.random.default_rng(0))

    expected = posterior.compute_mean(posterior.curves.compute_mean(5.0))
    assert [curves.compute_mean(5.0).mean()] == pytest.approx(expected, abs=0.005)


def test_find_first_maximum_ignores_rounding_error():
    scores = np.array([[0.1, -2.0], [0.3, -1.0], [0.1 + 0.2, -0.9]])

    assert find_first_maximum(scores).tolist() == [1, 2]
