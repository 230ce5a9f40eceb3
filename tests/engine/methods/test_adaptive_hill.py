"""`adaptive` with the objective curve and a continuous response."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import curve_fit
from scipy.special import expit

from benchmarks.ec50 import (
    CLEAN,
    DESIGN,
    PLATES,
    compute_coverages,
    compute_errors,
    simulate_plates,
)
from benchmarks.studies import HILL_SCENARIO
from tests.engine.simulation.examples import make_spec, simulate_study
from tests.engine.support import (
    compute_coverage,
    compute_coverage_at_stop,
    get_warning_codes,
    replay_history,
    simulate_runs,
)
from trials.engine import Design, Experiment
from trials.engine.estimators.outliers import find_outlier_mask
from trials.engine.methods.adaptive.hill import CAPACITY
from trials.engine.simulation import ForecastRun

PARTIAL_INHIBITOR_PATH = Path(__file__).parents[1] / "fits/inputs/partial_inhibitor.csv"
SERIES = np.geomspace(0.001, 100, 12).repeat(2)


def create_design(**fields):
    return Design(**DESIGN.model_dump(exclude_unset=True) | fields)


def create_responder(ec50=0.3, slope=1.5, first=10, second=110, noise_sd=4, seed=0):
    rng = np.random.default_rng(seed)

    def draw_responses(levels):
        means = first + (second - first) * levels**slope / (levels**slope + ec50**slope)
        return rng.normal(means, noise_sd)

    return draw_responses


def run_batches(design, draw_responses, round_count, batch_size, run_count=1):
    experiment = Experiment(design, run_count, seed=1)
    for _ in range(round_count):
        for levels in experiment.ask(count=batch_size):
            experiment.tell(draw_responses(levels), levels)
    return experiment


def get_parameters(experiment):
    return {name: np.ravel(rows) for name, rows in experiment.estimate_parameters().items()}


@pytest.mark.parametrize(("round_count", "batch_size"), [(3, 8), (2, 24), (24, 1)])
def test_ec50_error_is_under_three_quarters_of_fixed_series(round_count, batch_size):
    adaptive, fixed = (
        compute_errors(simulate_plates(CLEAN, round_count, batch_size, 500, is_fixed))
        for is_fixed in (False, True)
    )
    assert adaptive[0] < 0.75 * fixed[0]
    assert adaptive[1] < 1.15 * fixed[1]


@pytest.mark.parametrize("plate", PLATES[:5], ids=lambda plate: plate.label)
def test_intervals_of_all_parameters_have_stated_coverage(plate):
    result = simulate_plates(plate, 3, 8, 800)
    assert all(0.87 <= coverage <= 0.98 for coverage in compute_coverages(result))
    assert np.isnan(list(result.experiment.estimate_parameters().values())).mean() < 0.01
    assert abs(result.experiment.flags()["outlier"].mean() - bool(plate.outlier_error)) < 0.04


@pytest.mark.parametrize(
    ("ec50", "code"), [(100, "plateau_above_range"), (0.001, "plateau_below_range")]
)
def test_plateau_outside_range_gives_warning_and_open_interval(ec50, code):
    experiment = run_batches(DESIGN, create_responder(ec50, slope=1, noise_sd=2), 2, 24, 200)
    is_warned, parameters = experiment.flags()[code], experiment.estimate_parameters()
    missing, shown = ("top", "bottom") if ec50 > 1 else ("bottom", "top")
    _, lower, upper = parameters["midpoint"]
    assert is_warned.mean() > 0.95
    assert np.all((upper > 9e6 if ec50 > 1 else lower < 2e-8)[is_warned])
    assert np.isnan([parameters[missing][1:], parameters["slope"][1:]])[..., is_warned].all()
    assert np.isfinite(parameters[shown]).all()
    assert compute_coverage(parameters["midpoint"], ec50) > 0.87


def test_midpoint_near_highest_level_rarely_misses_without_warning():
    experiment = run_batches(DESIGN, create_responder(50, slope=1, noise_sd=5), 3, 8, 200)
    _, lower, upper = experiment.estimate()
    is_missed = (lower > 50) | (upper < 50)
    assert np.mean(is_missed & ~experiment.flags()["plateau_above_range"]) < 0.03


@pytest.mark.parametrize("noise_sd", [4, 0])
def test_constant_response_gives_warning_and_never_meets_stop_width(noise_sd):
    experiment = Experiment(create_design(stop_width=1), 100, seed=1)
    draw_responses = create_responder(second=10, noise_sd=noise_sd)
    for _ in range(30):
        experiment.tell(draw_responses(experiment.ask()))
        assert not experiment.stopped().any()
    assert experiment.flags()["no_effect_shown"].mean() > 0.95


def test_reversed_response_gives_direction_warning_and_no_estimate():
    experiment = run_batches(DESIGN, create_responder(first=110, second=10), 2, 8)
    assert get_warning_codes(experiment) == {"direction_doubtful"}
    assert np.isnan(list(experiment.estimate_parameters().values())).all()


def test_live_partial_inhibitor_gives_midpoint_and_plateaus():
    draw_responses = create_responder(0.5, slope=1.2, first=100, second=60, noise_sd=3)
    experiment = simulate_runs(create_design(direction="decreasing"), draw_responses, 48)
    truths = {
        "midpoint": (0.5, 0.25),
        "slope": (1.2, 0.3),
        "bottom": (60, 0.04),
        "top": (100, 0.03),
    }
    for name, (expected, tolerance) in truths.items():
        value, lower, upper = get_parameters(experiment)[name]
        assert value == pytest.approx(expected, rel=tolerance)
        assert lower < value < upper
    assert not experiment.warnings()


def test_partial_inhibitor_file_matches_least_squares():
    levels, responses = np.loadtxt(PARTIAL_INHIBITOR_PATH, delimiter=",", skiprows=1).T
    experiment = replay_history(create_design(direction="decreasing"), levels, responses)
    expected, _ = curve_fit(
        lambda x, midpoint, slope, bottom, top: (
            bottom + (top - bottom) / (1 + (x / midpoint) ** slope)
        ),
        levels,
        responses,
        [1, 1, 60, 100],
    )
    actual = [
        get_parameters(experiment)[name][0] for name in ("midpoint", "slope", "bottom", "top")
    ]
    assert_allclose(actual, expected, rtol=0.02)


def test_noise_free_curve_is_recovered():
    parameters = get_parameters(run_batches(DESIGN, create_responder(noise_sd=0), 2, 8))
    actual = [parameters[name][0] for name in ("midpoint", "slope", "bottom", "top")]
    assert_allclose(actual, [0.3, 1.5, 10, 110], rtol=2e-3)


@pytest.mark.parametrize(("direction", "ec90"), [("increasing", 2.7), ("decreasing", 0.3 / 9)])
def test_target_is_fraction_from_lower_plateau(direction, ec90):
    plateaus = (10, 110) if direction == "increasing" else (110, 10)
    design = create_design(direction=direction, target=0.9)
    experiment = run_batches(design, create_responder(0.3, 1, *plateaus), 3, 16, 300)
    assert 0.87 <= compute_coverage(experiment.estimate(), ec90) <= 0.98


@pytest.mark.parametrize("spread", [0.6, 0.01])
def test_linear_scale_resolves_shallow_and_steep_curves(spread):
    design, rng = create_design(scale="linear", min_level=0, max_level=10), np.random.default_rng(0)
    midpoints = rng.uniform(3, 7, 300)
    experiment = run_batches(
        design, lambda levels: rng.normal(expit((levels - midpoints) / spread), 0.05), 6, 8, 300
    )
    assert 0.87 <= compute_coverage(experiment.estimate(), midpoints) <= 0.98
    assert np.median(abs(experiment.estimate().value - midpoints)) < 0.1 * spread


@pytest.mark.parametrize(
    ("fields", "round_count", "batch_size"),
    [
        ({"start": 0.001, "max_increase": 4, "max_decrease": 4}, 40, 1),
        ({"max_increase": 10, "max_decrease": 10}, 8, 6),
        ({"levels": tuple(np.geomspace(0.001, 100, 11))}, 3, 8),
        ({"cohort_size": 3}, 12, 3),
    ],
)
def test_limited_design_reaches_both_plateaus(fields, round_count, batch_size):
    design = create_design(**fields)
    experiment = run_batches(design, create_responder(), round_count, batch_size, 200)
    assert 0.87 <= compute_coverage(experiment.estimate(), 0.3) <= 0.98
    assert np.median(experiment.estimate().upper / experiment.estimate().lower) < 1.4


def test_move_limits_do_not_keep_trial_on_first_plateau():
    design = create_design(start=0.001, max_increase=3, max_decrease=3)
    experiment = simulate_runs(design, create_responder(ec50=10, slope=3, noise_sd=8), 20, 200)
    assert np.all(abs(np.log(experiment.estimate().value / 10)) < 1.5)


def test_only_reading_on_steep_rise_is_not_outlier():
    design = create_design(scale="linear", min_level=0, max_level=10)
    levels = np.concatenate([np.linspace(0, 10, 8), np.linspace(3.4, 4.17, 13), [0, 10, 10]])
    responses = np.random.default_rng(0).normal(expit((levels - 4.21) * 27), 0.035)
    experiment = replay_history(design, levels, responses)
    assert not experiment.warnings()
    assert experiment.estimate().value == pytest.approx(4.21, abs=0.04)


def test_interval_at_stop_width_has_stated_coverage():
    experiment = Experiment(create_design(stop_width=0.07, max_observations=60), 150, seed=1)
    assert 0.87 <= compute_coverage_at_stop(experiment, create_responder(), 0.3) <= 0.98


def test_first_batch_is_dilution_series_over_range():
    assert_allclose(Experiment(DESIGN).ask(count=6)[:, 0], [0.001, 0.01, 0.1, 1, 10, 100])


def test_pending_wells_on_plateaus_send_batch_to_slope():
    experiment = run_batches(DESIGN, create_responder(), 3, 8)
    assert np.isin([0.001, 100], experiment.ask(count=8)).all()
    levels = experiment.ask(count=8, pending=[0.001, 100] * 6)
    assert np.all((levels > 0.1) & (levels < 1))


def test_controls_give_plateau_below_range():
    design, draw_responses = create_design(min_level=0.2), create_responder(noise_sd=2)
    experiment = run_batches(design, draw_responses, 3, 8)
    assert get_warning_codes(experiment) == {"plateau_below_range"}
    for response in draw_responses(np.zeros(6)):
        experiment.tell(response, 0)
    assert not experiment.warnings()
    assert get_parameters(experiment)["bottom"] == pytest.approx([10] * 3, abs=3)
    assert get_parameters(experiment)["midpoint"] == pytest.approx([0.3] * 3, rel=0.1)


@pytest.mark.parametrize("index", [0, 3, 14, 26])
@pytest.mark.parametrize("error", [-70, 70, 1e4, 1e90])
def test_outlier_is_named_by_step_and_left_out(index, error):
    levels = np.concatenate([np.zeros(3), SERIES])
    responses = create_responder(noise_sd=2)(levels)
    expected = replay_history(DESIGN, np.delete(levels, index), np.delete(responses, index))
    responses[index] += error
    experiment = replay_history(DESIGN, levels, responses)
    [warning] = experiment.warnings()
    assert f"at step {index + 1} " in warning.message
    assert_allclose(experiment.estimate(), expected.estimate(), rtol=0.015)
    assert np.flatnonzero(find_outlier_mask(DESIGN, levels, responses)).tolist() == [index]


def test_outlier_step_counts_void_steps_and_controls():
    levels, experiment = np.concatenate([np.zeros(3), SERIES]), Experiment(DESIGN)
    responses = create_responder()(levels) * np.where(np.arange(27) == 20, 100, 1)
    experiment.tell_history(responses, levels, range(1, 55, 2))
    assert experiment.get_outlier_steps() == [41]


@pytest.mark.parametrize("replicate_count", [1, 64])
def test_result_is_independent_of_row_order(replicate_count):
    levels = np.concatenate([np.zeros(3), np.tile(SERIES, replicate_count)])
    responses, rng = create_responder()(levels), np.random.default_rng(0)
    responses[9] *= 100
    first, second = (
        replay_history(DESIGN, levels[order], responses[order])
        for order in (np.arange(levels.size), rng.permutation(levels.size))
    )
    assert_array_equal(list(get_parameters(first).values()), list(get_parameters(second).values()))
    assert_array_equal(first.ask(count=8), second.ask(count=8))


def test_long_trial_keeps_bounded_state_and_every_reading_in_estimate():
    levels = np.resize(np.concatenate([[0], SERIES]), 3 * CAPACITY)
    responses = create_responder()(levels)
    responses[[5, 5000]] += 500
    short, long = (replay_history(DESIGN, levels[:n], responses[:n]) for n in (1536, levels.size))
    widths = [np.ptp(experiment.estimate()) for experiment in (short, long)]
    assert len(long.dump()) < 45_000
    assert long.get_outlier_steps() == [6, 5001]
    assert widths[1] == pytest.approx(widths[0] / 2, rel=0.1)
    assert long.estimate().value == pytest.approx(0.3, rel=0.01)


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_forecast_predicts_final_width(direction):
    plateaus = {"first": 110, "second": 10} if direction == "decreasing" else {}
    design = create_design(direction=direction, max_observations=151)
    draw_responses, levels = create_responder(**plateaus), np.tile(SERIES, 4)
    responses = draw_responses(levels)
    trial = replay_history(design, levels, responses)
    forecast = ForecastRun.start(trial, levels, responses, run_count=60)
    forecast.advance()
    continued = trial.repeat(60)
    for _ in range(55):
        continued.tell(draw_responses(continued.ask()))
    widths, expected = (
        forecast.build_outlook().final_width,
        np.median(np.ptp(continued.estimate(), 0)),
    )
    assert forecast.experiment.observations == 151
    assert widths.median == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("batch_size", [None, 8])
def test_study_measures_level_at_target_fraction(batch_size):
    design = create_design(target=0.9, direction="decreasing")
    scenario = HILL_SCENARIO | {"midpoint": 0.9, "coefficient": 1}
    [result] = simulate_study(make_spec([design], [scenario], 32, 300) | {"batch_size": batch_size})
    assert 0.87 <= result.coverage <= 0.98
    assert result.median_error < 0.03  # The true level is 0.1.
