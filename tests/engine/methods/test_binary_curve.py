"""The estimator of a binary curve, and `adaptive` with the objective curve or stated plateaus."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from tests.engine.support import compute_coverage, create_design, replay_history, simulate_runs
from trials.engine import Experiment
from trials.engine.estimators.binary_curve import estimates
from trials.engine.estimators.binary_curve.tracker import count_nodes
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel

RUN_COUNT = 300
TWO_CHOICES = {"target": 0.75, "guess_rate": 0.5, "lapse_rate": 0.02}


def simulate_curve(curve, step_count, run_count=RUN_COUNT, method_name="adaptive", **fields):
    rng, design = (
        np.random.default_rng(1),
        create_design(method_name, **{"objective": "curve"} | fields),
    )
    return simulate_runs(
        design,
        lambda levels: rng.random(run_count) < curve.compute_mean(levels),
        step_count,
        run_count,
    )


@pytest.mark.parametrize(
    ("method_name", "spread", "fields"),
    [
        ("adaptive", 0.5, {}),
        ("adaptive", 0.02, {}),
        ("adaptive", -0.5, {"direction": "decreasing", "lapse_rate": 0.1}),
        ("neyer", 0.5, {}),
        ("langlie", 0.5, {}),
    ],
    ids=str,
)
def test_intervals_cover_midpoint_spread_and_extreme_level(method_name, spread, fields):
    curve = ResponseModel(PROBIT, 4.3, spread, top=1 - fields.get("lapse_rate", 0))
    experiment = simulate_curve(curve, 40, method_name=method_name, **fields)
    pairs = (
        (experiment.estimate(), 4.3),
        (experiment.estimate_spread(), abs(spread)),
        (experiment.estimate(target=0.999), 4.3 + spread * ndtri(0.999)),
    )
    assert all(0.85 < compute_coverage(*pair) < 0.98 for pair in pairs)
    assert np.std(np.log(experiment.estimate_spread().value)) < 0.5
    assert np.any(list(experiment.flags().values()), axis=0).mean() < 0.06


def test_tracked_posterior_matches_exact_posterior(monkeypatch):
    curve = ResponseModel(PROBIT, 6.1, 0.3)
    tracked = simulate_curve(curve, 50, 10)
    expected = [tracked.estimate(0.9), tracked.estimate_spread()]
    monkeypatch.setattr(estimates, "MIN_TRACKED_NODE_COUNT", np.inf)
    exact = Experiment.load(tracked.design, 1, tracked.dump())
    for actual, (value, lower, upper) in zip(
        [exact.estimate(0.9), exact.estimate_spread()], expected, strict=True
    ):
        assert np.all(abs(np.array(actual) - [value, lower, upper]) < 0.15 * (upper - lower))


def test_tracker_resolves_long_trial():
    experiment = simulate_curve(ResponseModel(PROBIT, 4.0, 0.05), 2100, 3)
    assert (
        count_nodes(experiment._procedure.state.run_weights).min()
        > estimates.MIN_TRACKED_NODE_COUNT
    )
    assert_allclose(experiment.estimate_spread().value, 0.05, rtol=0.1)


def test_imported_tail_gives_same_estimate_in_any_order():
    rng, design = np.random.default_rng(2), create_design(objective="curve")
    levels = np.repeat([2.0, 3.0, 4.0], 100)
    responses = rng.random(300) < PROBIT.cdf(levels - 5)
    first, second = (
        np.ravel(replay_history(design, levels[order], responses[order]).estimate(0.1))
        for order in (np.arange(300), rng.permutation(300))
    )
    assert_allclose(first, second, atol=0.05)


def test_batches_and_pending_levels_spread_over_curve():
    rng, experiment = np.random.default_rng(3), Experiment(create_design(objective="curve"), 100)
    for _ in range(4):
        first = experiment.ask(count=6)
        for levels in (*first, *experiment.ask(count=6, pending=first)):
            experiment.tell(levels > rng.normal(4, 0.5, 100), levels)
    assert np.sqrt(np.mean(np.log(experiment.estimate_spread().value / 0.5) ** 2)) < 0.4


@pytest.mark.parametrize(
    ("curve", "step_count", "code", "min_fraction"),
    [
        (ResponseModel(PROBIT, 14.0, 1.0), 30, "root_above_range", 0.95),
        (ResponseModel(PROBIT, 5.0, 1e6), 40, "no_effect_shown", 0.9),
        (ResponseModel(PROBIT, 4.0, 0.5, top=0.75), 200, "plateau_doubtful", 0.6),
    ],
)
def test_curve_that_violates_model_is_flagged(curve, step_count, code, min_fraction):
    assert simulate_curve(curve, step_count, 60).flags()[code].mean() > min_fraction


def test_responding_controls_correct_midpoint():
    design = create_design(objective="curve", scale="log", min_level=0.1, max_level=100)
    # Of 40 subjects at each level, 25% respond anyway, and the others' midpoint is 4.
    counts = {0: 10, 1: 11, 2: 15, 4: 25, 8: 35, 16: 39}
    levels = np.repeat(list(counts), 40)
    responses = np.concatenate([np.arange(40) < count for count in counts.values()])
    corrected = replay_history(design, levels, responses)
    uncorrected = replay_history(design, levels[40:], responses[40:])
    assert corrected.estimate().value.item() == pytest.approx(4, rel=0.08)
    assert uncorrected.estimate().upper.item() < 3.5
    assert corrected.warnings() == []


@pytest.mark.parametrize("spread", [0.5, -0.5])
def test_stated_guess_rate_gives_precise_root_without_warning(spread):
    curve = ResponseModel(PROBIT, 4.0, spread, 0.5, 0.98)
    fields = TWO_CHOICES | {"direction": "increasing" if spread > 0 else "decreasing"}
    experiment = simulate_curve(curve, 60, objective="root", **fields)
    root = curve.find_root(0.75)
    assert np.sqrt(np.mean((experiment.estimate().value - root) ** 2)) < 0.3
    assert compute_coverage(experiment.estimate(), root) > 0.87
    assert np.any(list(experiment.flags().values()), axis=0).mean() < 0.05


def test_spread_on_log_scale_is_that_of_natural_logarithms():
    design = create_design(objective="curve", scale="log", min_level=1e-3, max_level=1e3)
    rng = np.random.default_rng(4)
    experiment = simulate_runs(design, lambda x: np.log(x) > rng.normal(0, 0.7, 50), 60, 50)
    value, *_ = experiment.estimate_spread()
    assert np.median(value) == pytest.approx(0.7, rel=0.15)
    assert_allclose(
        np.log(experiment.estimate(PROBIT.cdf(1)).value / experiment.estimate().value), value
    )


@pytest.mark.parametrize(
    ("objective", "target", "message"), [("root", 0.9, "requires"), ("curve", 99.9, "fraction")]
)
def test_estimate_rejects_invalid_target(objective, target, message):
    with pytest.raises(ValueError, match=message):
        Experiment(create_design(objective=objective)).estimate(target=target)
