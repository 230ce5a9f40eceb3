"""The procedures that protocols name: Neyer, Langlie and transformed staircases."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.engine.support import create_design, create_responder, get_advised_levels, simulate_runs
from trials.engine import Experiment

NEYER = {"name": "neyer", "mean_min": 0.6, "mean_max": 1.4, "sigma_guess": 0.1}


def create_staircase(target, fields=None, **options):
    method = {"name": "up_and_down", "step": 1, **options}
    return create_design(target=target, method=method, **fields or {})


def test_neyer_reproduces_published_table(shared_data, check_reference):
    table = np.loadtxt(shared_data / "neyer1994_table1.csv", delimiter=",", skiprows=1)
    experiment = Experiment(create_design(method=NEYER))
    for step, (level, response) in enumerate(table, 1):
        advised = experiment.ask().item()
        check_reference("Neyer (1994), Table 1", f"Level {step}", advised, level, abs=0.005)
        experiment.tell(response, level)


@pytest.mark.parametrize(
    ("responses", "expected"),
    [([0, 0, 0, 0, 1, 0], [1, 1.2, 1.4, 1.8, 2.6, 2.2, 2.4]), ([1, 1, 0], [1, 0.8, 0.6, 0.7])],
)
def test_neyer_searches_outward_and_then_bisects(responses, expected):
    assert_allclose(get_advised_levels(create_design(method=NEYER), responses), expected)


def test_neyer_levels_approach_d_optimal_pair():
    design = create_design("neyer")
    experiment = simulate_runs(design, create_responder(design, 4.0), 200, 40)
    assert np.median(abs(experiment.ask() - 4)) == pytest.approx(1.138, rel=0.1)


def test_langlie_averages_with_balancing_level_or_bound():
    levels = get_advised_levels(create_design("langlie", max_level=16), [1, 1, 0, 1, 0, 0, 0])
    assert_allclose(levels, [8, 4, 2, 3, 2.5, 2.75, 5.375, 10.6875])


@pytest.mark.parametrize(
    ("design", "responses", "expected"),
    [
        (create_staircase(0.794, down_after=3), "1101111111", [5, 5, 5, 6, 6, 6, 5, 5, 5, 4, 4]),
        (create_staircase(0.293, up_after=2), "01000", [5, 5, 4, 4, 5, 5]),
        (create_staircase(0.293, {"direction": "decreasing"}, down_after=2), "001", [5, 5, 4, 5]),
    ],
)
def test_transformed_staircase_moves_after_streak(design, responses, expected):
    assert get_advised_levels(design, map(int, responses)) == expected


@pytest.mark.parametrize(
    ("down_after", "up_after", "target"),
    [(2, 1, 0.7071), (3, 1, 0.7937), (1, 4, 0.1591), (2, 2, 0.5)],
)
def test_staircase_rule_implies_target(down_after, up_after, target):
    method = create_staircase(target, down_after=down_after, up_after=up_after).method
    assert method.compute_rule_target() == pytest.approx(target, abs=1e-4)
    with pytest.raises(ValueError, match=f"converges to a rate of {target:.3f}"):
        create_staircase(target + 0.02, down_after=down_after, up_after=up_after)


@pytest.mark.parametrize(
    ("design", "named", "unnamed"),
    [
        (create_staircase(0.5), "Dixon", "coin"),
        (create_staircase(0.9), "biased coin", "Dixon"),
        (create_staircase(0.794, down_after=3), "3-down-1-up", "coin"),
        (create_design(objective="curve"), "Bayesian", "Robbins"),
        (create_design(target=0.75, guess_rate=0.5), "Bayesian", "Robbins"),
    ],
)
def test_citation_names_procedure_used(design, named, unnamed):
    citation = design.method.get_citation(design)
    assert named in citation
    assert unnamed not in citation
