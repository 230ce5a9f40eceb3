"""The adaptive method on binary responses at its own advised levels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit, ndtr

from tests.engine.support import (
    compute_coverage,
    compute_coverage_at_stop,
    create_design,
    create_responder,
    get_advised_levels,
    simulate_runs,
)
from trials.engine import Design, Experiment
from trials.engine.methods.adaptive.filter_bank import FilterBank
from trials.engine.methods.adaptive.link import compute_centered_cdf, get_link
from trials.engine.methods.adaptive.mixture import compute_central_interval

RUN_COUNT = 4000
ROOTS = np.linspace(1.5, 8.5, RUN_COUNT)


def sample_spreads(low, high):
    return stats.loguniform(low, high).rvs(RUN_COUNT, np.random.default_rng(7))


def create_binary_responder(get_probability):
    rng = np.random.default_rng(0)
    return lambda levels: rng.random(levels.size) < get_probability(levels)


@pytest.mark.parametrize(
    ("distribution", "target", "step_count", "spread_range", "fields", "upper_limit"),
    [
        (stats.norm(), 0.5, 40, (0.1, 2), {}, 1.15),
        (stats.norm(), 0.9, 40, (0.1, 2), {}, 1.23),
        (stats.norm(), 0.5, 10, (0.1, 2), {}, 1.45),
        (stats.norm(), 0.5, 40, (0.01, 0.1), {}, 1.48),
        (stats.norm(), 0.5, 40, (1, 3), {}, 1.1),
        (stats.norm(), 0.99, 60, (0.1, 2), {}, 1.12),
        (stats.logistic(scale=0.55), 0.05, 80, (0.1, 2), {}, 1.18),
        (stats.gumbel_r(scale=0.78), 0.9, 500, (0.1, 2), {}, 1.1),
        (stats.norm(), 0.5, 40, (0.1, 2), {"start": 0, "max_increase": 1}, 1.25),
        (stats.norm(), 0.5, 40, (0.1, 2), {"cohort_size": 4}, 1.28),
        (stats.norm(), 0.5, 200, (0.5, 2), {"resolution": 1}, 1.18),
    ],
)
def test_adaptive_error_is_near_cramer_rao_bound_and_interval_covers(
    distribution, target, step_count, spread_range, fields, upper_limit
):
    spread, quantile = sample_spreads(*spread_range), distribution.ppf(target)
    draw_responses = create_binary_responder(
        lambda x: distribution.cdf(quantile + (x - ROOTS) / spread)
    )
    estimate = simulate_runs(
        create_design(target=target, **fields), draw_responses, step_count, RUN_COUNT
    ).estimate()
    cramer_rao_bound = (
        spread * np.sqrt(target * (1 - target) / step_count) / distribution.pdf(quantile)
    )
    assert np.sqrt(np.mean(((estimate.value - ROOTS) / cramer_rao_bound) ** 2)) < upper_limit
    assert 0.87 < compute_coverage(estimate, ROOTS) < 0.98


@pytest.mark.parametrize(
    ("confidence", "lower_limit", "upper_limit"),
    [(0.5, 0.47, 0.6), (0.8, 0.78, 0.88), (0.99, 0.985, 0.999)],
)
def test_adaptive_coverage_tracks_confidence(confidence, lower_limit, upper_limit):
    design = create_design(confidence=confidence)
    estimate = simulate_runs(
        design, create_responder(design, ROOTS, spread=sample_spreads(0.1, 2)), 40, RUN_COUNT
    ).estimate()
    assert lower_limit < compute_coverage(estimate, ROOTS) < upper_limit


@pytest.mark.parametrize(("spread_range", "width"), [((0.1, 2), 1), ((1, 2), 2)])
@pytest.mark.slow
def test_adaptive_interval_covers_under_stop_width(spread_range, width):
    design = create_design(stop_width=width)
    experiment, draw_responses = (
        Experiment(design, RUN_COUNT),
        create_responder(design, ROOTS, spread=sample_spreads(*spread_range)),
    )
    assert 0.87 < compute_coverage_at_stop(experiment, draw_responses, ROOTS) < 0.98


@pytest.mark.parametrize("target", [0.1, 0.5, 0.99])
@pytest.mark.parametrize(("direction", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_adaptive_move_direction_matches_robbins_monro(target, direction, sign):
    experiment = Experiment(create_design(target=target, direction=direction), 200)
    rng = np.random.default_rng(0)
    for _ in range(100):
        level, responded = experiment.ask(), rng.random(200) < 0.5
        experiment.tell(responded)
        assert np.all(sign * (experiment.ask() - level) * (responded - target) <= 0)


@pytest.mark.parametrize("target", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("start", [0, 5])
def test_adaptive_locates_step_function_across_range(target, start):
    step = np.linspace(0.01, 9.99, 200)
    experiment = simulate_runs(
        create_design(target=target, start=start), lambda x: x > step, 100, 200
    )
    assert_allclose(experiment.estimate().value, step, atol=0.01)


@pytest.mark.parametrize("levels", [[1, 2, 3], [1, 2, 3, 4, 5], [175, 230, 310, 410, 550, 2000]])
@pytest.mark.parametrize(
    ("target", "response", "upper_limit"), [(0.5, 0, 3), (0.5, 1, 3), (0.25, 1, 2)]
)
def test_adaptive_limits_repeats_at_inner_level_under_constant_responses(
    levels, target, response, upper_limit
):
    experiment = Experiment(Design(response="binary", target=target, levels=levels))
    advised_levels = []
    for _ in range(15):
        advised_levels.append(experiment.ask()[0])
        experiment.tell(response)
    assert advised_levels[-1] == levels[response - 1]
    assert max(advised_levels.count(level) for level in levels[1:-1]) <= upper_limit


def test_adaptive_crosses_plateau_below_target():
    draw_responses = create_binary_responder(lambda x: 0.3 + 0.7 * ndtr((x - 9) / 0.2))
    value = simulate_runs(create_design(start=0), draw_responses, 1000, 200).estimate().value
    assert np.quantile(abs(value - 8.887), 0.95) < 0.15


@pytest.mark.slow
def test_adaptive_converges_on_misspecified_curve_with_bounded_state():
    root, spread = np.array([0.05, 3, 7, 9.9]), np.array([0.02, 0.2, 1, 2])
    draw_responses = create_binary_responder(
        lambda x: 0.4 * expit((x - root) / spread) + 0.6 * (x > root - 3 * spread)
    )
    experiment = simulate_runs(create_design(target=0.8), draw_responses, 100_000, 4)
    cramer_rao_bound = spread * 0.4 / 0.1 / np.sqrt(100_000)
    assert np.all(abs(experiment.estimate().value - root) < 4 * cramer_rao_bound)
    assert len(experiment.dump()) < 2 * len(
        simulate_runs(create_design(), draw_responses, 100, 4).dump()
    )


@pytest.mark.parametrize("root", [-2, 12])
def test_adaptive_gives_no_estimate_for_root_outside_range(root):
    experiment = simulate_runs(create_design(), create_responder(create_design(), root), 60, 200)
    assert np.isnan(experiment.estimate()).all()


def test_adaptive_clamps_estimate_but_not_interval_to_bounds():
    value, lower, upper = simulate_runs(
        create_design(), create_responder(create_design(), 0.1), 20, 200
    ).estimate()
    assert np.all((lower <= value) & (value <= upper) & (value >= 0))
    assert np.mean(lower < 0) > 0.5


@pytest.mark.parametrize("target", [1e-6, 1 - 1e-6])
@pytest.mark.parametrize("confidence", [1e-9, 1 - 1e-16])
def test_adaptive_is_finite_at_extreme_target_and_confidence(target, confidence):
    design = create_design(target=target, confidence=confidence)
    assert np.isfinite(get_advised_levels(design, [1, 0, 0, 1, 1, 1, 0] * 20)).all()
    assert np.isfinite(simulate_runs(design, create_responder(design, 5), 8).estimate()).all()


def test_adaptive_gain_approaches_inverse_of_count_times_slope():
    experiment = simulate_runs(create_design(), create_responder(create_design(), 4), 2000, 30)
    gains = [experiment.explain(index)["gain"] for index in range(30)]
    assert np.median(gains) == pytest.approx(1 / (2000 * stats.norm.pdf(0)), rel=0.3)


@pytest.mark.parametrize("target", [1e-6, 0.2, 0.5, 0.99])
def test_link_equals_target_at_its_quantile(target):
    link = get_link(target)
    assert link.compute_probability(
        compute_centered_cdf(np.array([link.target_z]))
    ).item() == pytest.approx(target)


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_update_matches_exact_posterior_moments(sign):
    link, prior = get_link(0.5), FilterBank.create_prior(1)
    bank = prior.add_observation(link, np.array([5.2]), np.array([sign]))
    roots = np.linspace(-10, 20, 30_001)
    density = link.compute_probability(
        compute_centered_cdf(sign * (link.target_z + (5.2 - roots) / prior.spread)), sign
    )
    density *= stats.norm.pdf(roots, prior.mean, np.sqrt(prior.variance))
    density /= density.sum(1, keepdims=True)
    assert_allclose(bank.mean[:, 0], density @ roots, atol=0.06)
    assert_allclose(bank.variance[:, 0], density @ roots**2 - (density @ roots) ** 2, rtol=0.05)


@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.99])
def test_central_interval_matches_mixture_quantiles(confidence):
    mean, sd, weight = np.array([[4, 4.2, 5], [0.1, 0.3, 1], [0.3, 0.5, 0.2]])

    def solve_quantile(centered_probability):
        return brentq(
            lambda x: weight @ compute_centered_cdf((x - mean) / sd) - centered_probability, -10, 20
        )

    interval = compute_central_interval(mean[:, None], sd[:, None], weight[:, None], confidence)
    lower, upper = solve_quantile(-confidence), solve_quantile(confidence)
    assert_allclose(interval[:, 0], [lower, upper], atol=0.03 * (upper - lower))
