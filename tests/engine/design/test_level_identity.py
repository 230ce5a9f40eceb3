import math

import numpy as np
import pytest

from trials.engine import Design, Experiment
from trials.engine.design.level_identity import LevelIdentity

STAIRCASE = {"name": "up_and_down", "step": 0.4}
REVISITING_DESIGNS = [
    {"method": STAIRCASE},
    {"method": {"name": "up_and_down", "step": math.log(2)}, "start": 1 / 3},
    {"method": {"name": "up_and_down", "step": 1 / 3}, "max_level": 20 / 3},
    {"method": {"name": "classic", "gain": 0.7, "decay": 0}},
    {"method": {"name": "kesten", "gain": 0.7}},
    {"method": {"name": "classic", "gain": 90}, "max_increase": 1.3, "max_decrease": 1.3},
    {"max_increase": 1.1, "max_decrease": 1.1},
]


def create_design(**fields):
    defaults = {"response": "binary", "target": 0.5, "min_level": 0.01, "max_level": 100}
    return Design(**{**defaults, "start": 3, **fields})


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("fields", REVISITING_DESIGNS)
def test_experiment_never_advises_two_levels_that_differ_by_rounding(fields, scale):
    design, rng = create_design(scale=scale, **fields), np.random.default_rng(0)
    experiment, history = Experiment(design, 50, seed=0), []
    for _ in range(40):
        history.append(experiment.ask())
        experiment.tell(rng.random(50) < 0.5)
    for levels in np.transpose(history):
        np.testing.assert_array_equal(design.get_level_identity().merge_levels(levels), levels)


def test_log_staircase_returns_to_its_start_level_exactly():
    experiment, levels = Experiment(create_design(scale="log", method=STAIRCASE)), []
    for response in [1, 0, 1, 1, 0, 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 1]:
        levels.append(experiment.ask().item())
        experiment.tell([response])
    assert len(set(levels)) == 4
    assert levels.count(3.0) == 6
    assert experiment.estimate().value.item() == pytest.approx(3)


@pytest.mark.parametrize(
    ("log", "levels", "expected"),
    [
        (False, [0.1 + 0.2, 0.3, 0.1 + 0.2 - 0.3, 0, 0.3000001], [0.3, 0.3, 0, 0, 0.3000001]),
        (True, [2.9999999999999996, 1e-12, 3, 2e-12], [3, 1e-12, 3, 2e-12]),
    ],
)
def test_merge_levels_keeps_shortest_decimal_of_equal_levels(log, levels, expected):
    identity = LevelIdentity.from_bounds(log, 1e-12, 10)
    assert identity.merge_levels(np.array(levels)).tolist() == expected


def test_level_set_merges_listed_levels_that_differ_by_rounding():
    design = Design(response="binary", target=0.5, levels=[0.1, 0.3, 0.1 + 0.2, 0.5])
    assert design.get_level_set().get_next_above(np.array([0.3])).item() == 0.5
