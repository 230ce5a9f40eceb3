import numpy as np
import pytest

from tests.engine.support import (
    compute_coverage,
    create_design,
    get_advised_levels,
    get_method_options,
    replay_history,
    simulate_runs,
)


def create_line_design(**options):
    method_options = get_method_options("classic", **{"gain": 1} | options)
    return create_design(
        response="continuous",
        target=0,
        min_level=-100,
        max_level=100,
        start=0.5,
        method=method_options,
    )


def simulate_line_runs(step_count, run_count, **options):
    rng = np.random.default_rng(1)
    return simulate_runs(
        create_line_design(**options),
        lambda x: 2 * x - 6 + rng.normal(0, 1.5, run_count),
        step_count,
        run_count,
    )


@pytest.mark.parametrize(("gain", "decay", "offset"), [(1, 1, 0), (0.7, 0.6, 3)])
def test_classic_levels_equal_formula(gain, decay, offset):
    responses, expected = np.random.default_rng(1).normal(size=100), [0.5]
    for step, response in enumerate(responses, 1):
        expected.append(expected[-1] - gain / (step + offset) ** decay * response)
    design = create_line_design(gain=gain, decay=decay, offset=offset)
    assert get_advised_levels(design, responses) == pytest.approx(expected, abs=1e-9)  # rounded
    experiment = replay_history(design, expected[:-1], responses)
    assert experiment.estimate().value == pytest.approx(expected[-1], rel=1e-14)
    assert experiment.explain()["gain"] == gain / (100 + offset) ** decay


@pytest.mark.parametrize(
    ("options", "expected_rmse"),
    [({}, 0.086821), ({"decay": 2}, 0.679119), ({"gain": 0.3, "decay": 0}, 0.490990)],
)
def test_classic_rmse_after_100_steps_matches_exact_value(options, expected_rmse):
    error = simulate_line_runs(100, 50_000, **options).estimate().value - 3
    assert np.sqrt(np.mean(error**2)) == pytest.approx(expected_rmse, rel=0.01)


def test_classic_average_estimates_mean_of_given_levels():
    experiment = replay_history(create_line_design(average=True), [1, 2, 6], [-1, -1, 1])
    assert experiment.estimate().value == 3


@pytest.mark.parametrize(
    ("options", "variance"),
    [({}, 1.5**2 / (2 * 2 - 1)), ({"decay": 0.7, "average": True}, 1.5**2 / 2**2)],
)
def test_classic_interval_width_matches_asymptotic_normal(options, variance):
    estimate = simulate_line_runs(1000, 2000, **options).estimate()
    width = 2 * 1.645 * np.sqrt(variance / 1000)
    assert np.median(estimate.upper - estimate.lower) == pytest.approx(width, rel=0.15)
    assert 0.87 < compute_coverage(estimate, 3) < 0.95


@pytest.mark.parametrize("gain", [0.001, 0.1])
def test_classic_small_gain_gives_warning_and_no_interval(gain):
    experiment = simulate_line_runs(100, 500, gain=gain)
    assert experiment.flags()["gain_too_small"].mean() > 0.98
    assert np.isnan(experiment.estimate().upper).all()
    assert np.isfinite(experiment.estimate().value).all()
