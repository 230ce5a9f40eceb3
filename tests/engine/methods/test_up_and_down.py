import numpy as np
import pytest

from tests.engine.support import (
    create_design,
    get_advised_levels,
    get_method_options,
    replay_history,
)
from trials.engine import Experiment
from trials.engine.history.level_counts import MAX_DISTINCT_LEVELS


def test_up_and_down_decreases_after_response_and_increases_otherwise():
    design = create_design(start=0.2, method=get_method_options("up_and_down", step=0.1))
    assert get_advised_levels(design, [0, 0, 1, 1, 1, 1, 1]) == [0.2, 0.3, 0.4, 0.3, 0.2, 0.1, 0, 0]


@pytest.mark.parametrize("step", [None, 0.1])
def test_up_and_down_moves_at_least_one_allowed_level(step):
    design = create_design(
        levels=[1, 2, 5, 10], start=2, method=get_method_options("up_and_down", step=step)
    )
    assert get_advised_levels(design, [0, 0, 0, 1, 1, 1]) == [2, 5, 10, 10, 5, 2, 1]


@pytest.mark.parametrize(
    ("target", "response", "move_probability"),
    [(0.9, 1, 1 / 9), (0.9, 0, 1), (0.2, 0, 1 / 4), (0.2, 1, 1)],
)
def test_biased_coin_matches_durham_flournoy_probability(target, response, move_probability):
    experiment = Experiment(create_design("up_and_down", target=target), size=20_000, seed=1)
    experiment.tell(np.full(20_000, response))
    assert set(experiment.ask()) <= {5, 4.5 if response else 5.5}
    assert np.mean(experiment.ask() != 5) == pytest.approx(move_probability, abs=0.01)
    assert experiment.explain()["chance_of_moving"] == pytest.approx(move_probability)


def test_biased_coin_draw_is_reproduced_after_load():
    design = create_design("up_and_down", target=0.7)
    experiment = Experiment(design, size=100, seed=7)
    experiment.tell(np.ones(100))
    assert np.array_equal(Experiment.load(design, 7, experiment.dump()).ask(), experiment.ask())
    assert not np.array_equal(Experiment.load(design, 8, experiment.dump()).ask(), experiment.ask())


@pytest.mark.parametrize(
    ("dataset", "target", "expected"),
    [
        ("benhamou2003_ropivacaine", 0.5, 0.09383622),
        ("george2010_phenylephrine", 0.9, 148.565815),
        ("neuenschwander2008_phase1", 0.5, 22.1428572),
    ],
)
def test_up_and_down_estimate_matches_published_isotonic_fit(
    shared_data, dataset, target, expected
):
    levels, responses = np.loadtxt(shared_data / f"{dataset}.csv", delimiter=",", skiprows=1).T
    design = create_design("up_and_down", target=target, max_level=2 * levels.max())
    assert replay_history(design, levels, responses).estimate().value == pytest.approx(
        expected, rel=1e-6
    )


def test_up_and_down_state_is_bounded_for_distinct_levels():
    levels = np.random.default_rng(1).uniform(0, 10, 3 * MAX_DISTINCT_LEVELS)
    experiment = replay_history(create_design("up_and_down"), levels, levels > 4)
    first_levels = levels[:MAX_DISTINCT_LEVELS]
    shorter = replay_history(create_design("up_and_down"), first_levels, first_levels > 4)
    assert len(experiment.dump()) < 1.05 * len(shorter.dump())
    assert experiment.estimate().value == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(("step", "expected"), [(0.25, 0.2), (0.27, 0.3), (0.01, 0.1)])
def test_up_and_down_takes_equal_steps_when_resolution_cannot_give_step(step, expected):
    design = create_design(resolution=0.1, method={"name": "up_and_down", "step": step})
    moves = np.diff(get_advised_levels(design, [0, 0, 1, 0, 1, 1, 1]))
    np.testing.assert_allclose(abs(moves), expected)
