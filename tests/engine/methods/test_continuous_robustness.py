"""Continuous responses with outliers, imported rows, and curves that are far from a line."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.engine.support import compute_coverage, replay_history, simulate_runs
from trials.engine import Design, Experiment
from trials.engine.history.groups import MAX_GROUP_COUNT, create_groups, merge_groups

RUN_COUNT = 200
ROOTS = np.linspace(2, 8, RUN_COUNT)
METHODS = {
    "adaptive": {"name": "adaptive"},
    "classic": {"name": "classic", "gain": 0.1},
    "kesten": {"name": "kesten", "gain": 0.1},
}
CONCENTRATIONS = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100])
INHIBITION = {"min_level": 0.001, "max_level": 100, "scale": "log", "direction": "decreasing"}


def create_design(method_name="adaptive", **fields):
    defaults = {"response": "continuous", "target": 50, "min_level": 0, "max_level": 10}
    return Design(**defaults | fields, method=METHODS[method_name])


def create_responder(get_mean, noise_sd=3, outlier_step=None):
    rng, steps = np.random.default_rng(0), iter(range(1, 10_000))

    def draw_responses(levels):
        step = next(steps)
        responses = rng.normal(get_mean(levels, step), noise_sd)
        return responses * 100 if step == outlier_step else responses

    return draw_responses


def evaluate_line(levels, step):
    return 50 + 10 * (levels - ROOTS)


def compute_misled_fraction(experiment, roots):
    _, lower, upper = experiment.estimate()
    has_warning = np.any(list(experiment.flags().values()), axis=0)
    return np.mean(~has_warning & ((roots < lower) | (roots > upper)))


def create_inhibition_data(replicate_count, bottom=4):
    levels = CONCENTRATIONS.repeat(replicate_count)
    means = bottom + (100 - bottom) / (1 + levels / 0.4)
    return levels, np.random.default_rng(0).normal(means, 3)


@pytest.mark.parametrize("method_name", METHODS)
@pytest.mark.parametrize(("outlier_step", "step_count"), [(1, 30), (2, 30), (30, 30), (9, 40)])
def test_outlier_is_named_and_does_not_move_estimate(method_name, outlier_step, step_count):
    draw_responses = create_responder(evaluate_line, outlier_step=outlier_step)
    experiment = simulate_runs(create_design(method_name), draw_responses, step_count, RUN_COUNT)
    named = [experiment.get_outlier_steps(run) == [outlier_step] for run in range(RUN_COUNT)]
    assert np.mean(named) > 0.97
    assert np.nanmedian(abs(experiment.estimate().value - ROOTS)) < 0.1
    _, lower, upper = experiment.estimate()
    assert np.mean((lower > ROOTS) | (upper < ROOTS)) < 0.1


def test_outlier_does_not_move_next_level_of_default_method():
    draw_responses = create_responder(evaluate_line, outlier_step=12)
    experiment = simulate_runs(create_design(), draw_responses, 12, RUN_COUNT)
    assert np.quantile(abs(experiment.ask() - ROOTS), 0.95) < 0.4


def test_outlier_warning_counts_void_steps_after_reload():
    design, (levels, responses) = create_design(**INHIBITION), create_inhibition_data(2)
    responses[6] *= 100
    experiment = Experiment(design, seed=0)
    steps = [index + 1 + 2 * (index >= 3) + (index >= 9) for index in range(len(levels))]
    experiment.tell_history(responses, levels, steps)
    [warning] = Experiment.load(design, 0, experiment.dump()).warnings()
    assert warning.code == "outlier"
    assert "step 9 " in warning.message


@pytest.mark.parametrize("method_name", METHODS)
def test_import_gives_same_estimate_and_next_level_in_any_order(method_name):
    design, (levels, responses) = (
        create_design(method_name, **INHIBITION),
        create_inhibition_data(3),
    )
    orders = np.arange(30), np.arange(30)[::-1], np.random.default_rng(0).permutation(30)
    first, *others = (replay_history(design, levels[order], responses[order]) for order in orders)
    assert compute_coverage(first.estimate(), 0.435) == 1
    assert abs(np.log(first.ask() / first.estimate().value)) < 0.2
    for other in others:
        assert_allclose(other.estimate(), first.estimate(), rtol=1e-6)
        assert_allclose(other.ask(), first.ask(), rtol=1e-6)


def test_import_longer_than_window_gives_same_estimate_in_any_order():
    design, (levels, responses) = create_design(**INHIBITION), create_inhibition_data(60)
    responses[5] *= 100
    order = np.random.default_rng(0).permutation(600)
    in_order = replay_history(design, levels, responses)
    shuffled = replay_history(design, levels[order], responses[order])
    assert_allclose(shuffled.estimate(), in_order.estimate(), rtol=1e-6)
    assert in_order.get_outlier_steps() == [6]


@pytest.mark.parametrize("method_name", METHODS)
def test_partial_inhibitor_gives_root_above_range_and_no_estimate(method_name):
    levels, responses = create_inhibition_data(8, bottom=59)
    responses[-8:] = [55.77, 59.41, 64.03, 62.08, 54.46, 54.7, 57.73, 60.71]
    design = create_design(method_name, **INHIBITION)
    experiment = replay_history(design, levels[::-1], responses[::-1])
    assert [warning.code for warning in experiment.warnings()] == ["root_above_range"]
    assert np.isnan(experiment.estimate()).all()


def test_interval_holds_ec50_within_hundredth_of_range_under_alternating_noise():
    experiment = Experiment(create_design(max_level=1000))
    for step in range(30):
        level = experiment.ask()
        experiment.tell(100 * level / (level + 3) + 5 * (-1) ** step)
    _, lower, upper = experiment.estimate()
    assert 1 < lower < 3 < upper < 6


@pytest.mark.parametrize(
    "get_mean",
    [
        lambda x, step: 100 * x / (x + ROOTS / 100),
        lambda x, step: 50 + 50 * np.tanh((x - ROOTS / 100) * 200),
        lambda x, step: np.where(x > ROOTS / 100, 100, 40),
    ],
    ids=["hill", "sharp sigmoid", "uneven jump"],
)
def test_adaptive_rarely_misleads_on_sharp_curves(get_mean):
    experiment = simulate_runs(create_design(), create_responder(get_mean, 5), 30, RUN_COUNT)
    assert compute_misled_fraction(experiment, ROOTS / 100) < 0.08


def test_adaptive_warns_or_covers_when_root_drifts():
    draw_responses = create_responder(lambda x, step: evaluate_line(x + 1 - step / 40, step))
    experiment = simulate_runs(create_design(), draw_responses, 40, RUN_COUNT)
    assert compute_misled_fraction(experiment, ROOTS) < 0.06
    assert experiment.flags()["root_drifting"].mean() > 0.1


@pytest.mark.parametrize("method_name", METHODS)
def test_constant_response_warns_and_rarely_stops_as_precise(method_name):
    experiment = Experiment(create_design(method_name, stop_width=2), RUN_COUNT)
    draw_responses = create_responder(lambda x, step: 50 + 0 * x)
    has_stopped = np.zeros(RUN_COUNT, bool)
    for _ in range(60):
        experiment.tell(draw_responses(experiment.ask()))
        has_stopped |= experiment.stopped()
    assert has_stopped.mean() <= 0.1
    assert experiment.flags()["no_effect_shown"].mean() > 0.5


def test_merge_groups_preserves_moments_in_bounded_number_of_groups():
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 500, 1))
    counts, mean_x, mean_y, _, sum_xy, _ = merge_groups(create_groups(x, y), 1e-9)[..., 0]
    assert len(counts) == MAX_GROUP_COUNT
    assert_allclose([counts.sum(), counts @ mean_x], [500, x.sum()])
    assert_allclose(np.sum(sum_xy + counts * mean_x * mean_y), np.sum(x * y))


@pytest.mark.parametrize("method_name", METHODS)
@pytest.mark.parametrize("sign", [1, -1], ids=["ceiling", "floor"])
def test_plateau_within_noise_of_target_rarely_gives_closed_interval(method_name, sign):
    def evaluate_plateau(levels, step):
        return 50 - sign * (50 - 49 / (1 + np.exp(-2 - 2 * sign * (levels - (ROOTS + 5) / 2))))

    design = create_design(method_name)
    experiment = simulate_runs(design, create_responder(evaluate_plateau), 40, RUN_COUNT)
    _, lower, upper = experiment.estimate()
    is_warned = np.any(list(experiment.flags().values()), axis=0)
    assert np.mean(~is_warned & (lower > 0) & (upper < 10)) < 0.15
