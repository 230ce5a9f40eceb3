"""The adaptive method on continuous responses at its own advised levels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.engine.support import (
    compute_coverage,
    compute_coverage_at_stop,
    create_design,
    replay_history,
    simulate_runs,
)
from trials.engine import Experiment

RUN_COUNT = 2000
ROOTS = np.linspace(1.5, 8.5, RUN_COUNT)
NOISE_SDS = stats.loguniform(0.05, 1).rvs(RUN_COUNT, np.random.default_rng(7))


def create_continuous_design(**fields):
    return create_design(**{"response": "continuous", "target": 0} | fields)


def create_curve_responder(curve, root=ROOTS, noise=NOISE_SDS):
    rng = np.random.default_rng(0)
    return lambda x: curve(x - root) + noise * rng.standard_normal(x.size)


def evaluate_line(distance):
    return distance


def evaluate_sigmoid(distance):
    return 2 * np.tanh(distance / 2)


def evaluate_exponential(distance):
    return 2 * np.expm1(distance / 2)


@pytest.mark.parametrize(
    ("curve", "step_count", "fields", "max_error_ratio"),
    [
        (evaluate_line, 10, {}, 1.13),
        (evaluate_line, 40, {}, 1.08),
        (evaluate_sigmoid, 20, {}, 1.12),
        (evaluate_exponential, 40, {}, 1.1),
        (evaluate_exponential, 400, {}, 1.08),
        (evaluate_sigmoid, 40, {"start": 0, "max_increase": 1}, 1.15),
        (evaluate_sigmoid, 36, {"cohort_size": 3}, 1.15),
        (evaluate_exponential, 40, {"resolution": 0.5}, 1.35),
    ],
)
def test_adaptive_error_is_near_cramer_rao_bound_and_interval_covers(
    curve, step_count, fields, max_error_ratio
):
    estimate = simulate_runs(
        create_continuous_design(**fields), create_curve_responder(curve), step_count, RUN_COUNT
    ).estimate()
    assert (
        np.sqrt(step_count * np.mean(((estimate.value - ROOTS) / NOISE_SDS) ** 2)) < max_error_ratio
    )
    assert 0.87 < compute_coverage(estimate, ROOTS) < 0.98


def test_adaptive_interval_covers_with_curvature_between_coarse_levels():
    estimate = simulate_runs(
        create_continuous_design(resolution=1),
        create_curve_responder(evaluate_exponential),
        200,
        RUN_COUNT,
    ).estimate()
    assert compute_coverage(estimate, ROOTS) > 0.87


@pytest.mark.parametrize("width", [0.5, 1])
def test_adaptive_interval_covers_under_stop_width(width):
    experiment, draw_responses = (
        Experiment(create_continuous_design(stop_width=width), RUN_COUNT // 5),
        create_curve_responder(evaluate_sigmoid, ROOTS[::5], noise=0.6),
    )
    assert 0.87 < compute_coverage_at_stop(experiment, draw_responses, ROOTS[::5]) < 0.98


@pytest.mark.parametrize("start", [0, 5, 10])
@pytest.mark.parametrize(
    ("curve", "noise", "tolerance"),
    [
        (evaluate_line, 0, 1e-6),
        (evaluate_exponential, 0, 1e-6),
        (np.sign, 0, 0.02),
        (np.sign, 0.1, 0.02),
        (np.cbrt, 0.1, 0.02),
        (lambda distance: np.expm1(3 * distance), 0.1, 0.02),
        (lambda distance: np.maximum(distance, -0.2), 0, 1e-6),
        (lambda distance: np.maximum(distance, -0.2), 0.1, 0.05),
    ],
)
@pytest.mark.slow
def test_adaptive_converges_on_irregular_curves_from_any_start(curve, noise, tolerance, start):
    root = np.linspace(0.02, 9.98, 100)
    experiment = simulate_runs(
        create_continuous_design(start=start), create_curve_responder(curve, root, noise), 200, 100
    )
    assert_allclose(experiment.estimate().value, root, atol=tolerance)


def test_adaptive_crosses_plateau_under_move_limit():
    draw_responses = create_curve_responder(
        lambda distance: np.tanh(3 * distance), root=8, noise=0.3
    )
    experiment = simulate_runs(
        create_continuous_design(start=0, max_increase=0.2), draw_responses, 36, 200
    )
    assert np.quantile(experiment.ask(), 0.05) > 6.5


@pytest.mark.slow
def test_adaptive_converges_over_100000_steps_with_bounded_state():
    root, noise = np.array([0.05, 3, 7, 9.9]), np.array([0.02, 0.2, 1, 0.5])
    draw_responses = create_curve_responder(np.expm1, root, noise)
    experiment = simulate_runs(create_continuous_design(), draw_responses, 100_000, 4)
    assert np.all(abs(experiment.estimate().value - root) < 4 * noise / np.sqrt(100_000))
    assert len(experiment.dump()) < 2 * len(
        simulate_runs(create_continuous_design(), draw_responses, 1000, 4).dump()
    )


@pytest.mark.parametrize(("factor", "offset"), [(1.8, 32), (1e-90, 0), (1e90, 0), (1e-3, 1e3)])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_adaptive_is_invariant_to_response_unit(factor, offset, noise):
    root = np.linspace(0.7, 9.1, 20)
    reference = simulate_runs(
        create_continuous_design(), create_curve_responder(evaluate_sigmoid, root, noise), 40, 20
    )
    draw_responses = create_curve_responder(evaluate_sigmoid, root, noise)
    converted = simulate_runs(
        create_continuous_design(target=offset),
        lambda x: offset + factor * draw_responses(x),
        40,
        20,
    )
    assert_allclose(converted.ask(), reference.ask(), atol=1e-7)
    assert_allclose(converted.estimate(), reference.estimate(), atol=1e-7)


def test_adaptive_locates_root_from_rounded_responses():
    draw_responses = create_curve_responder(lambda distance: 3 * distance, noise=0.5)
    estimate = simulate_runs(
        create_continuous_design(), lambda x: draw_responses(x).round(), 40, RUN_COUNT
    ).estimate()
    assert abs(estimate.value - ROOTS).max() < 0.2
    assert compute_coverage(estimate, ROOTS) > 0.87


@pytest.mark.parametrize("root", [-1, 11])
def test_adaptive_gives_no_estimate_for_root_outside_range(root):
    assert np.isnan(
        simulate_runs(
            create_continuous_design(), create_curve_responder(evaluate_line, root, 0.3), 30, 200
        ).estimate()
    ).all()


@pytest.mark.parametrize(
    ("levels", "responses"),
    [([4, 6], [-1, 1]), ([5, 5, 5, 5], [-1, 1, 0.5, -0.2]), ([2, 4, 6, 8], [0, 0, 0, 0])],
    ids=["two points", "one level", "no slope"],
)
def test_adaptive_gives_no_estimate_from_degenerate_history(levels, responses):
    assert np.isnan(replay_history(create_continuous_design(), levels, responses).estimate()).all()


def test_adaptive_gives_no_interval_until_responses_bracket_target():
    experiment = replay_history(create_continuous_design(), [9, 8, 7, 6], [5.1, 3.9, 3.0, 2.1])
    assert np.isnan(experiment.estimate()[1:]).all()
    experiment.tell(-1.0, 3)
    assert compute_coverage(experiment.estimate(), 4) == 1


def test_adaptive_gain_approaches_inverse_of_count_times_slope():
    experiment = simulate_runs(
        create_continuous_design(),
        create_curve_responder(lambda distance: 3 * distance, 4, 0.5),
        1000,
    )
    assert experiment.explain()["gain"] == pytest.approx(1 / 3000, rel=0.3)
