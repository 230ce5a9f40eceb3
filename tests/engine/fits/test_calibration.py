import numpy as np
import pytest
from scipy.special import ndtri

from benchmarks.coverage import Case, build_staircase, simulate_case
from trials.engine import Design
from trials.engine.fits import analyse

DESIGN = Design(response="binary", target=0.5, min_level=0, max_level=10, confidence=0.9)


def get_bounds(fits, *names):
    """Return one array per name, for the runs in which every bound exists."""
    bounds = np.array([[getattr(fit, name) for name in names] for fit in fits], float)
    is_bounded = ~np.isnan(bounds).any(axis=1)
    assert is_bounded.mean() > 0.75
    return *bounds[is_bounded].T, is_bounded


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        Case("adaptive", "probit", 0.9, 40),
        Case("staircase", "probit", 0.5, 20, build_staircase(0.5)),
    ],
    ids=lambda case: case.name,
)
def test_regression_interval_has_stated_coverage_after_sequential_design(case):
    runs = simulate_case(case, 200)
    analyses = runs.fit_runs(case.target)
    for name in ("probit", "logit"):
        lower, upper, is_bounded = get_bounds([fits[name] for fits in analyses], "lower", "upper")
        roots = runs.roots[is_bounded]
        assert np.mean((lower <= roots) & (roots <= upper)) >= 0.87


def test_probit_upper_bound_covers_extreme_level_after_30_sequential_observations():
    runs = simulate_case(Case("adaptive", "probit", 0.5, 30), 60)
    fits = [fits["probit"] for fits in runs.fit_runs(0.999)]
    upper, profile_upper, is_bounded = get_bounds(fits, "upper", "profile_upper")
    levels = (runs.roots + ndtri(0.999) * runs.spreads)[is_bounded]
    assert np.mean(upper >= levels) >= 0.93
    assert np.mean(profile_upper >= levels) < 0.87


@pytest.mark.parametrize("spread", [1, 0.02])
def test_probit_interval_approaches_profile_interval_in_large_sample(spread):
    rng = np.random.default_rng(0)
    levels = rng.uniform(3, 7, 4000)
    fit = analyse(DESIGN, levels, levels > rng.normal(5, spread, 4000), target=0.9).fits["probit"]
    tolerance = 0.1 * (fit.profile_upper - fit.profile_lower)
    assert fit.profile_lower - tolerance < fit.lower <= fit.profile_lower
    assert fit.profile_upper <= fit.upper < fit.profile_upper + tolerance
