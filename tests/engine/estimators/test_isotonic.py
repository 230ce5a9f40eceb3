import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from trials.engine import Design, Experiment
from trials.engine.estimators.isotonic import compute_centered_points, estimate_isotonic_root


def estimate_root(levels, counts, responders, target=0.5):
    columns = (np.array(column)[:, np.newaxis] for column in (levels, counts, responders))
    return [value.item() for value in estimate_isotonic_root(*columns, target, 0.9)]


def test_isotonic_root_interpolates_shrunk_rates():
    # The rates become 1.5/5 and 4.5/5.
    assert estimate_root([10, 20], [4, 4], [1, 4])[0] == pytest.approx(10 + 10 * 0.2 / 0.6)


def test_isotonic_root_pools_violators_at_weighted_mean_level():
    # Rates 1 and 0.5/4 pool to 11/32 at level 2.75. The rate at level 4 is 3.5/4.
    value = estimate_root([1, 2, 3, 4], [1, 1, 3, 3], [0, 1, 0, 3])[0]
    assert value == pytest.approx(2.75 + 1.25 * (0.5 - 11 / 32) / (3.5 / 4 - 11 / 32))


def test_isotonic_root_does_not_pool_ties_at_zero_or_one():
    assert estimate_root([1, 2, 3, 10, 50], [1] * 5, [0, 0, 0, 1, 1])[0] == 6.5


def test_isotonic_root_is_nan_outside_observed_rates():
    assert np.isnan(estimate_root([1, 2], [10, 10], [1, 3])).all()


def test_isotonic_root_has_no_interval_with_few_observations():
    value, *interval = estimate_root([1, 2], [3, 3], [0, 3])
    assert value == 1.5
    assert np.isnan(interval).all()


def test_centered_points_match_scipy_on_100000_levels():
    rng = np.random.default_rng(1)
    levels = np.linspace(-3, 3, 100_000)[:, np.newaxis]
    responses = (rng.random(levels.shape) < ndtr(levels)).astype(float)
    points = compute_centered_points(levels, np.ones_like(levels), responses, 0.5)
    expected = np.unique(isotonic_regression(responses[:, 0]).x.round(12))
    assert points.rate == pytest.approx(expected)


def test_isotonic_batch_with_unobserved_levels_matches_single_runs():
    rng = np.random.default_rng(2)
    levels = np.linspace(-2, 2, 9)
    counts = rng.integers(0, 5, (9, 200))
    responders = rng.binomial(counts, ndtr(levels)[:, np.newaxis])
    batch = np.array(estimate_isotonic_root(levels[:, np.newaxis], counts, responders, 0.3, 0.9))
    for run_index, is_observed in enumerate(counts.T > 0):
        single_run_estimate = estimate_root(
            levels[is_observed],
            counts[is_observed, run_index],
            responders[is_observed, run_index],
            0.3,
        )
        np.testing.assert_array_equal(batch[:, run_index], single_run_estimate)


def test_isotonic_root_is_nan_without_observations():
    assert np.isnan(estimate_isotonic_root(*np.zeros((3, 1, 4)), 0.5, 0.9)).all()


@pytest.mark.parametrize("target", [0.5, 0.9])
@pytest.mark.parametrize(
    "method",
    [{"name": "adaptive"}, *({"name": "up_and_down", "step": step} for step in (0.5, 1, 2.5))],
)
def test_isotonic_interval_covers_root_of_sequential_trials(method, target):
    rng, run_count = np.random.default_rng(3), 1000
    design = Design(response="binary", target=target, min_level=-10, max_level=10, method=method)
    experiment, true_roots = (
        Experiment(design, size=run_count, seed=3),
        rng.uniform(-2, 2, run_count),
    )
    levels, responses = np.empty((2, 40, run_count))
    for step in range(40):
        levels[step] = experiment.ask()
        responses[step] = rng.random(run_count) < ndtr(levels[step] - true_roots + ndtri(target))
        experiment.tell(responses[step])
    order = levels.argsort(axis=0)
    levels, responses = (np.take_along_axis(array, order, 0) for array in (levels, responses))
    is_same_level = levels[:, np.newaxis] == levels
    is_first_at_level = np.diff(levels, axis=0, prepend=-np.inf) > 0
    counts, responders = (
        is_same_level.sum(axis=1) * is_first_at_level,
        (is_same_level * responses).sum(axis=1) * is_first_at_level,
    )
    value, lower, upper = estimate_isotonic_root(levels, counts, responders, target, 0.9)
    has_estimate = ~np.isnan(value)
    assert has_estimate.mean() > 0.8
    assert not np.isnan(lower + upper)[has_estimate].any()
    assert np.mean((lower <= true_roots) & (true_roots <= upper), where=has_estimate) >= 0.85
