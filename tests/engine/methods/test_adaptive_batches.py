"""How `adaptive` spreads a batch for the objective `root`, and its estimate afterwards."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr

from trials.engine import Design, Experiment
from trials.engine.methods.adaptive import refit

for_each_response = pytest.mark.parametrize("response", ["binary", "continuous"])


def create_design(response, **fields):
    defaults = {"target": 0.5, "min_level": 0, "max_level": 10, "confidence": 0.9}
    return Design(response=response, **defaults | fields)


def run_batches(design, roots, batch_sizes, spread=0.5):
    experiment, rng = Experiment(design, np.size(roots), seed=1), np.random.default_rng(2)
    sign = -1 if design.direction == "decreasing" else 1
    for batch_size in batch_sizes:
        for levels in experiment.ask(count=batch_size):
            z = sign * (levels - roots) / spread
            if design.response == "binary":
                experiment.tell(rng.random(z.size) < ndtr(z), levels)
            else:
                experiment.tell(0.5 + z + rng.normal(size=z.size), levels)
    return experiment


@for_each_response
@pytest.mark.parametrize("count", [8, 96, 1536])
def test_first_batch_covers_range_in_any_consecutive_rows(response, count):
    levels = Experiment(create_design(response)).ask(count=count)[:, 0]
    assert np.diff(np.sort([0, *levels, 10])).max() < 10 / count + 0.1
    assert np.ptp(np.lib.stride_tricks.sliding_window_view(levels, 5), axis=1).min() > 5


@for_each_response
@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_later_batch_surrounds_root(response, direction):
    experiment = run_batches(create_design(response, direction=direction), 7.3, [48, 48])
    levels = experiment.ask(count=24)
    assert levels.min() < experiment.estimate().value < levels.max()
    assert abs(levels - 7.3).max() < 1


@for_each_response
def test_batch_gathers_at_bound_when_root_is_beyond_it(response):
    assert run_batches(create_design(response), 15, [24]).ask(count=24).min() > 9


@for_each_response
def test_batch_fills_part_that_pending_levels_leave(response):
    experiment = Experiment(create_design(response))
    levels = np.sort(experiment.ask(count=32)[:, 0])
    assert_allclose(
        np.sort(experiment.ask(count=16, pending=levels[:16])[:, 0]), levels[16:], atol=0.3
    )


def test_batch_ignores_pending_levels_far_from_root():
    experiment = run_batches(create_design("binary"), 7, [48])
    assert_allclose(experiment.ask(count=4, pending=[0, 1, 1]), experiment.ask(count=4))


@for_each_response
def test_batch_of_loaded_run_equals_that_among_other_runs(response):
    design, single = create_design(response), run_batches(create_design(response), 3, [20])
    expected = single.ask(count=9, pending=[2.9])
    assert_array_equal(Experiment.load(design, 1, single.dump()).ask(9, [2.9]), expected)
    assert_allclose(single.repeat(3).ask(9, [[2.9, 3.2, np.nan]])[:, :1], expected, rtol=1e-11)


@for_each_response
def test_batch_on_coarse_levels_uses_both_neighbours_of_root(response):
    design = create_design(response, levels=[0, 2, 4, 6, 8, 10], objective="root")
    assert {4, 6} <= set(run_batches(design, 5, [24, 24], spread=1).ask(count=24)[:, 0])


@pytest.mark.filterwarnings("error")
def test_batch_after_constant_readings_goes_above_them():
    experiment = Experiment(create_design("continuous"))
    for level in range(9):
        experiment.tell(0, level)
    assert experiment.ask(count=4).min() > 8


def test_recording_plate_needs_no_refit(monkeypatch):
    experiment, rng = run_batches(create_design("binary"), 6, [96]), np.random.default_rng(0)
    plate = experiment.ask(count=96)
    monkeypatch.delattr(refit, "compute_posterior")
    for levels in plate:
        experiment.tell(rng.random() < 0.5, levels)
    assert experiment.observations == 192


@pytest.mark.parametrize(("response", "bound"), [("binary", 1.253), ("continuous", 1)])
def test_estimate_after_four_batches_is_efficient_and_covered(response, bound):
    roots = np.linspace(2, 8, 150)
    value, lower, upper = run_batches(create_design(response), roots, [24] * 4).estimate()
    assert np.sqrt(96 * np.mean((value - roots) ** 2)) / (0.5 * bound) < 1.45
    assert ((lower <= roots) & (roots <= upper)).mean() > 0.85
