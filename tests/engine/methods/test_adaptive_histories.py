"""The adaptive method on imported and overridden levels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr, ndtri

from tests.engine.support import (
    compute_coverage,
    create_design,
    create_responder,
    get_warning_codes,
    replay_history,
    simulate_runs,
)
from trials.engine import Experiment
from trials.engine.methods.adaptive import refit


def get_reordered_histories(levels, responses):
    """Return the history unchanged, shuffled, and in all 4 sort orders by (level, response)."""
    orders = [np.arange(len(levels)), np.random.default_rng(0).permutation(len(levels))]
    orders += [
        np.lexsort((response_sign * responses, level_sign * levels))
        for response_sign in (1, -1)
        for level_sign in (1, -1)
    ]
    return [(levels[order], responses[order]) for order in orders]


def estimate_histories(design, histories):
    """Replay equal-length histories as one batch and return (value, lower, upper) for each."""
    experiment = Experiment(design, len(histories), seed=1)
    for levels, responses in np.transpose(histories, (2, 1, 0)):
        experiment.tell(responses, levels)
    return np.transpose(experiment.estimate())


@pytest.mark.parametrize(
    ("dataset", "target", "low", "high", "probit_estimate"),
    [
        ("benhamou2003_ropivacaine", 0.5, 0.01, 0.2, 0.09109),
        ("benhamou2003_levobupivacaine", 0.5, 0.01, 0.2, 0.07994),
        ("george2010_phenylephrine", 0.9, 50, 250, 149.8),
        ("gorla2017_751", 0.5, 30, 50, 40.81),
        ("neuenschwander2008_phase1", 0.5, 0, 50, 20.47),
        ("ardec_hotwire_3pod", 0.5, 0, 30, 10.93),
        ("neyer1994_table1", 0.5, 0, 10, 5.392),
        ("gonogo_3pod_scalefree", 0.9, 0, 22, 11.37),
        ("bliss1935_beetles", 0.5, 1.6, 2, 1.7709),
        ("bliss1935_beetles", 0.5, 0, 10, 1.7709),
    ],
)
def test_adaptive_matches_probit_fit_of_published_data_in_any_order(
    shared_data, dataset, target, low, high, probit_estimate
):
    columns = np.loadtxt(shared_data / f"{dataset}.csv", delimiter=",", skiprows=1, unpack=True)
    design = create_design(target=target, min_level=low, max_level=high)
    for value, lower, upper in estimate_histories(design, get_reordered_histories(*columns)):
        assert lower < probit_estimate < upper
        assert abs(value - probit_estimate) < (upper - lower) / 4


def test_adaptive_follows_concave_published_curve_in_any_order(shared_data):
    columns = np.loadtxt(shared_data / "finney1971_insecticide.csv", delimiter=",", skiprows=1).T
    isotonic_estimate, probit_estimate = 4.950, 5.434
    histories = get_reordered_histories(*columns)
    for value, lower, upper in estimate_histories(create_design(max_level=12), histories):
        assert lower < isotonic_estimate < value < probit_estimate < upper


def test_adaptive_estimates_root_in_gap_of_separated_data(shared_data):
    columns = np.loadtxt(shared_data / "gonogo_no_overlap_n17.csv", delimiter=",", skiprows=1).T
    assert (
        12.4 < replay_history(create_design(max_level=30), *columns).estimate().value.item() < 12.5
    )


@pytest.mark.parametrize("target", [0.5, 0.9])
@pytest.mark.parametrize("fields", [{}, {"resolution": 0.5}])
def test_adaptive_interval_is_narrow_and_covers_for_large_sorted_groups(target, fields):
    doses = np.array([2.5, 3.5, 4, 4.5, 5.5])
    responder_counts = np.rint(300 * ndtr((doses - 4.1) / 0.75))
    responses = (np.arange(300) < responder_counts[:, None]).ravel() * 1.0
    histories = get_reordered_histories(doses.repeat(300), responses)
    for _, lower, upper in estimate_histories(create_design(target=target, **fields), histories):
        assert lower < 4.1 + 0.75 * ndtri(target) < upper < lower + 0.3


def test_adaptive_resolves_steep_curve_from_2000_distinct_levels():
    rng = np.random.default_rng(0)
    levels = rng.uniform(0, 10, 2000)
    histories = get_reordered_histories(levels, 1.0 * (levels > rng.normal(6.3, 0.05, 2000)))[1:4]
    for _, lower, upper in estimate_histories(create_design(confidence=0.99), histories):
        assert lower < 6.3 < upper < lower + 0.15


def test_adaptive_interval_covers_on_imported_staircase():
    root = np.linspace(3, 7, 150)
    experiment, draw_responses = (
        Experiment(create_design(), 150),
        create_responder(create_design(), root),
    )
    level = np.full(150, 2.0)
    for _ in range(30):
        responded = draw_responses(level)
        experiment.tell(responded, level)
        level = level + np.where(responded, -0.7, 0.7)
    assert 0.85 < compute_coverage(experiment.estimate(), root) < 0.99


def test_adaptive_stays_efficient_after_imported_history():
    design = create_design()
    experiment = replay_history(
        design, [1, 1, 1, 3, 3, 3, 9, 9, 9], [0, 0, 0, 0, 0, 0, 1, 1, 1]
    ).repeat(1000)
    root = np.linspace(4, 8, 1000)
    draw_responses = create_responder(design, root, spread=0.5)
    for _ in range(60):
        experiment.tell(draw_responses(experiment.ask()))
    estimate = experiment.estimate()
    assert np.std(estimate.value - root) < 1.25 * 0.5 * 1.2533 / np.sqrt(60)
    assert 0.87 < compute_coverage(estimate, root) < 0.98


def test_adaptive_state_size_is_unaffected_by_rounded_levels():
    rounded, draw_responses = Experiment(create_design()), create_responder(create_design(), 4)
    for _ in range(40):
        level = rounded.ask().round(2)
        rounded.tell(draw_responses(level), level)
    assert len(rounded.dump()) == len(simulate_runs(create_design(), draw_responses, 40).dump())


def test_adaptive_continuous_estimate_is_accurate_in_any_order():
    levels = np.arange(1.0, 10).repeat(6)
    responses = np.tanh((levels - 4.3) / 2) + np.random.default_rng(0).normal(0, 0.1, levels.size)
    design = create_design(response="continuous", target=0)
    for history in get_reordered_histories(levels, responses):
        value, lower, upper = replay_history(design, *history).estimate()
        assert abs(value - 4.3) < 0.15
        assert lower < 4.3 < upper < lower + 0.7


def build_counted_history(levels, rates, count):
    responses = np.arange(count) < np.rint(count * rates)[:, None]
    return levels.repeat(count), responses.ravel() * 1.0


@pytest.mark.parametrize("count", [4, 9, 40])  # 36, 81 and 360 rows
@pytest.mark.parametrize("fields", [{}, {"resolution": 1}])
def test_adaptive_estimate_is_identical_for_any_order_of_unadvised_rows(count, fields):
    levels = np.arange(1.0, 10)
    history = build_counted_history(levels, ndtr((levels - 4.4) / 1.5), count)
    estimates = estimate_histories(create_design(**fields), get_reordered_histories(*history))
    assert_allclose(estimates, np.broadcast_to(estimates[0], estimates.shape), rtol=1e-9)


@pytest.mark.parametrize(
    ("bottom", "top", "direction", "codes"),
    [
        (0.5, 1, "increasing", {"curve_has_floor"}),
        (0, 0.7, "increasing", {"curve_has_ceiling"}),
        (1, 0.25, "decreasing", {"curve_has_floor"}),
        (0, 1, "increasing", set()),
    ],
)
def test_adaptive_reports_and_allows_for_plateau_in_whole_curve(bottom, top, direction, codes):
    levels = np.arange(1.0, 10)
    history = build_counted_history(levels, bottom + (top - bottom) * ndtr(levels - 5.5), 60)
    design = create_design(target=(bottom + top) / 2, direction=direction)
    experiment = replay_history(design, *history)
    assert get_warning_codes(experiment) == codes
    assert experiment.estimate().value.item() == pytest.approx(5.5, abs=0.15)


def test_adaptive_resumes_recursion_after_advised_levels(monkeypatch):
    design = create_design()
    experiment = replay_history(design, [1, 1, 3, 3, 9, 9], [0, 0, 0, 0, 1, 1])
    assert_allclose(experiment.repeat(1).estimate(), experiment.estimate())
    draw_responses = create_responder(design, 6)
    for _ in range(14):  # The check at observation 16, after 8 coherent moves, is the first of 4.
        experiment.tell(draw_responses(experiment.ask()))
    monkeypatch.delattr(refit, "compute_posterior")
    experiment.tell(1)
    assert 3 < experiment.estimate().value.item() < 9


@pytest.mark.parametrize(("level", "response"), [(9, 0), (1, 1)])
def test_adaptive_advises_estimate_after_import_that_ends_far_from_it(level, response):
    doses = np.arange(1.0, 10)
    levels, responses = build_counted_history(doses, ndtr(doses - 4.4), 10)
    experiment = replay_history(create_design(), [*levels, level], [*responses, response])
    assert experiment.ask().item() == pytest.approx(4.4, abs=0.5)
