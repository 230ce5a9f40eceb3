import json

import numpy as np
import pytest

from tests.engine.simulation.examples import (
    BINARY,
    CLASSIC,
    LINE,
    PROBIT,
    make_spec,
    simulate_pair,
    simulate_study,
)
from trials.engine import Design, Experiment
from trials.engine.simulation import READY_MADE_STUDIES, compute_sample_size

NOISELESS_LINE = LINE | {"noise_sd": 0}


def make_classic_design(**options):
    return CLASSIC | {"method": {"name": "classic", "gain": 1, **options}}


def get_warning_codes(result):
    return [warning.code for warning in result.warnings]


@pytest.mark.slow
def test_step_schedules_preset_matches_exact_rmse():
    results = simulate_study(READY_MADE_STUDIES["step-schedules"].spec)
    exact = [(0.086821, 0.027393), (0.679119, 0.667070), (0.490990, 0.490990)]
    for result, values in zip(results, exact, strict=True):
        points = [point for point in result.by_step if point.step in (100, 1000)]
        assert [point.exact_rmse for point in points] == pytest.approx(values, abs=1e-6)
        assert [point.rmse for point in points] == pytest.approx(values, rel=0.01)
    assert list(map(get_warning_codes, results)) == [
        [],
        ["step_size_condition"],
        ["step_size_condition"],
    ]


def test_five_starts_preset_converges_to_one_root():
    results = simulate_study(READY_MADE_STUDIES["five-starts"].spec)
    assert len({result.paths[0].levels[0] for result in results}) == 5
    assert [result.estimate for result in results] == pytest.approx([3] * 5, abs=0.005)


def test_final_errors_follow_sacks_normal_under_skewed_noise():
    for result in simulate_study(READY_MADE_STUDIES["sacks-normal"].spec | {"replicates": 20_000}):
        spread = result.spread
        assert spread.sacks_sd * 1000**0.5 == pytest.approx(0.75**0.5)
        assert np.cumsum(spread.shares) == pytest.approx(np.cumsum(spread.sacks_shares), abs=0.012)


def test_default_method_has_lowest_limit_ratio_in_all_methods_preset():
    default, *others = simulate_study(READY_MADE_STUDIES["all-methods"].spec | {"replicates": 2000})
    assert 1 < default.limit_ratio < min(other.limit_ratio for other in others)


@pytest.mark.slow
def test_standard_errors_match_variation_between_seeds():
    # A low confidence gives each seed enough misses to estimate the standard error of coverage.
    spec = make_spec(
        [BINARY | {"stop_width": 0.6, "confidence": 0.6}],
        [PROBIT | {"midpoint": [3, 7]}],
        steps=30,
        replicates=200,
    )
    results = [simulate_study(spec, seed)[0] for seed in range(60)]
    metric_names = "bias rmse median_error coverage width observations exposure limit_ratio"
    for name in metric_names.split():
        empirical_se = np.std([getattr(result, name) for result in results], ddof=1)
        reported_se = np.mean([getattr(result, f"{name}_se") for result in results])
        assert reported_se == pytest.approx(empirical_se, rel=0.3), name


def test_noiseless_metrics_match_live_experiment():
    design = make_classic_design(gain=0.8) | {"start": 7}
    live, levels = Experiment(Design(**design)), []
    for _ in range(12):
        levels.append(live.ask().item())
        live.tell(2 * levels[-1] - 6)
    error = live.estimate().value.item() - 3
    result = simulate_pair(design, NOISELESS_LINE, steps=12, replicates=7)
    assert [path.levels for path in result.paths] == [levels] * 5
    assert result.bias == pytest.approx(error)
    assert (result.rmse, result.median_error) == pytest.approx((abs(error), abs(error)))
    assert result.exposure == pytest.approx(np.mean(np.array(levels) > 3))
    assert (result.root, result.replicates, result.observations) == (3, 7, 12)
    assert result.spread.shares == [1]


def test_stopped_run_is_measured_at_its_stop():
    design = BINARY | {"stop_width": 1.5, "max_observations": 300}
    result = simulate_pair(design, PROBIT | {"spread": 0.5}, steps=1000, replicates=5)
    observation_counts = [sum(level is not None for level in path.levels) for path in result.paths]
    assert len(set(observation_counts)) > 1
    assert result.observations == pytest.approx(np.mean(observation_counts))
    # Confirmation levels narrow the interval past `stop_width`, but far less than 300 steps would.
    assert 0.7 < result.width <= 1.5
    assert result.by_step[-1].step == 300
    assert result.by_step[-2].rmse == result.rmse


def test_intermediate_checkpoints_measure_bounded_run_count():
    result = simulate_pair(steps=2, replicates=300_000)
    assert [point.replicates for point in result.by_step] == [262_144, 300_000]


def test_long_sample_path_is_thinned():
    result = simulate_pair(steps=2500, replicates=1)
    assert len(result.paths[0].levels) == len(result.path_steps) <= 1000
    assert result.path_steps[-1] > 2490


def test_missing_root_gives_warning_and_null_errors():
    result = simulate_pair(BINARY, PROBIT | {"top": 0.3})
    assert "no_root" in get_warning_codes(result)
    assert (result.no_root, result.root, result.rmse, result.coverage) == (1, None, None, None)
    assert result.spread is None


def test_root_outside_bounds_gives_warning_and_fraction():
    result = simulate_pair(BINARY, PROBIT | {"midpoint": [5, 25]}, steps=40)
    assert get_warning_codes(result) == ["root_outside_bounds", "no_estimate"]
    assert result.root_outside == pytest.approx(0.75, abs=0.05)


def test_metrics_are_invariant_to_level_unit():
    def compute_normalized_metrics(unit):
        design = BINARY | {"scale": "log", "min_level": unit, "max_level": 100 * unit}
        result = simulate_pair(design, PROBIT | {"scale": "log", "midpoint": 20 * unit})
        return [result.rmse / unit, result.rmse_se / unit, result.limit_ratio, result.coverage]

    assert compute_normalized_metrics(1e-90) == pytest.approx(
        compute_normalized_metrics(1), rel=1e-3
    )
    assert compute_normalized_metrics(1e90) == pytest.approx(
        compute_normalized_metrics(1), rel=1e-3
    )


@pytest.mark.parametrize(
    ("design", "scenario"),
    [
        (make_classic_design(gain=1e100, decay=0), LINE),
        (make_classic_design(decay=10), LINE),
        (CLASSIC, LINE | {"slope": -2}),
        (CLASSIC, LINE | {"slope": 1e-300}),
        (CLASSIC, LINE | {"slope": 1e80, "noise_sd": 1e80}),
        (CLASSIC, LINE | {"noise_sd": 1e-320}),
        (CLASSIC | {"min_level": -1e80, "max_level": 1e80}, LINE | {"slope": 1e5}),
        (CLASSIC | {"scale": "log", "min_level": 0.1}, LINE | {"intercept": 6}),
        (BINARY, PROBIT | {"spread": 1e-100}),
        (BINARY | {"target": 0.9}, PROBIT | {"scale": "log", "spread": 500}),
        (BINARY, {"curve": "quadratic", "peak": 1e100, "height": 1, "curvature": [-1e100, 1e100]}),
    ],
)
@pytest.mark.parametrize("replicates", [1, 50])
def test_extreme_parameters_give_finite_or_null_metrics(design, scenario, replicates):
    result = simulate_pair(design, scenario, steps=60, replicates=replicates)
    assert json.loads(json.dumps(result.model_dump(), allow_nan=False))["observations"] == 60


@pytest.fixture(scope="module")
def long_result():
    return simulate_pair(steps=200, replicates=50_000)


def test_sample_size_interpolates_between_checkpoints(long_result):
    # The exact recursion first falls to 0.08 at step 118.
    assert compute_sample_size(long_result, "rmse", 0.08).observations == pytest.approx(118, abs=2)
    assert compute_sample_size(long_result, "rmse", 100).observations == 1


def test_sample_size_is_extrapolated_when_precision_is_not_reached(long_result):
    size = compute_sample_size(long_result, "rmse", 0.027393)
    assert (size.observations, size.extrapolated) == (None, pytest.approx(1000, rel=0.03))
    assert compute_sample_size(long_result, "rmse", 1e-300).extrapolated is None


def test_sample_size_for_width_requires_intervals_in_most_runs(long_result):
    steps = compute_sample_size(long_result, "width", 1e9).observations
    steps_without_interval = [
        point.step for point in long_result.by_step if point.no_interval > 0.05
    ]
    assert steps > max(steps_without_interval)


def test_sample_size_is_not_extrapolated_for_nonconvergent_design():
    assert (
        compute_sample_size(simulate_pair(make_classic_design(decay=2)), "rmse", 0.5).extrapolated
        is None
    )
