import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, log_ndtr, logit, ndtri

from trials.engine import Design
from trials.engine.fits import analyse

DESIGN = Design(response="binary", target=0.5, min_level=0, max_level=100, confidence=0.9)
LINKS = {"probit": (log_ndtr, ndtri), "logit": (log_expit, logit)}


def compute_profile_likelihood(name, levels, responses, target, root):
    """Maximize the log-likelihood over increasing curves with this `root`, using SciPy."""
    log_cdf, quantile = LINKS[name]

    def compute_loss(slope):
        return -log_cdf((2 * responses - 1) * (quantile(target) + slope * (levels - root))).sum()

    return -minimize_scalar(compute_loss, bounds=(0, 50), options={"xatol": 1e-10}).fun


@pytest.mark.parametrize("name", LINKS)
@pytest.mark.parametrize("target", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("seed", range(5))
def test_profile_bounds_invert_likelihood_ratio_test(name, target, seed):
    rng = np.random.default_rng(seed)
    levels = rng.uniform(0, 10, 40)
    responses = rng.random(40) < expit(0.7 * (levels - 5))
    fit = analyse(DESIGN, levels, responses, target=target).fits[name]
    maximum = compute_profile_likelihood(name, levels, responses, target, fit.value)
    for bound in (fit.profile_lower, fit.profile_upper):
        ratio = 2 * (maximum - compute_profile_likelihood(name, levels, responses, target, bound))
        assert ratio == pytest.approx(ndtri(0.95) ** 2, abs=1e-4)


@pytest.mark.parametrize("name", LINKS)
def test_regression_is_exact_at_two_levels(name):
    responses = [1, 0, 0, 0, 1, 1, 1, 0]
    fit = analyse(DESIGN, [10] * 4 + [20] * 4, responses, target=0.75).fits[name]
    assert fit.value == pytest.approx(20)


@pytest.mark.parametrize("name", LINKS)
def test_unbounded_side_is_null_with_reason(name):
    fit = analyse(DESIGN, [1, 2, 3, 4, 5, 6], [0, 1, 0, 1, 0, 1], target=0.95).fits[name]
    assert fit.lower < fit.value
    assert fit.upper is None
    assert "no upper bound" in fit.reason


@pytest.mark.parametrize("name", LINKS)
@pytest.mark.parametrize("extreme_level", [1e3, 1e9, 1e18, 1e90])
def test_consistent_extreme_level_does_not_change_fit(name, extreme_level):
    levels, responses = [1, 2, 3, 4, 5, 6, 7] * 2, [0, 0, 1, 0, 1, 1, 1] * 2
    expected = analyse(DESIGN, levels, responses).fits[name]
    fit = analyse(DESIGN, [*levels, extreme_level], [*responses, 1]).fits[name]
    assert (fit.value, fit.profile_lower, fit.profile_upper) == pytest.approx(
        (expected.value, expected.profile_lower, expected.profile_upper), rel=1e-4
    )
    assert (fit.lower, fit.upper) == pytest.approx((expected.lower, expected.upper), abs=0.05)


@pytest.mark.parametrize("name", LINKS)
def test_regression_fits_minimal_overlap(name):
    fit = analyse(DESIGN, [1, 2, 3, 3 + 1e-7, 4, 5], [0, 0, 1, 0, 1, 1]).fits[name]
    assert fit.value == pytest.approx(3, abs=1e-4)
    assert 1 < fit.profile_lower < 3 < fit.profile_upper < 5
