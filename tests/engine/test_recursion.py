import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.engine.support import create_design, get_advised_levels, get_method_options
from trials.engine import robbins_monro

EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "least_squares.py"


def test_robbins_monro_defaults_to_1951_recursion():
    noise = np.random.default_rng(1).normal(0, 1.5, 100)
    draws = iter(noise)
    root, path = robbins_monro(lambda x: 2 * x - 5 + next(draws), alpha=1, x0=0.5, n_steps=100)
    expected = [0.5]
    for step, error in enumerate(noise, 1):
        expected.append(expected[-1] - 1 / step * (2 * expected[-1] - 5 + error - 1))
    assert path.tolist() == expected
    assert type(root) is float
    assert root == expected[-1]


def test_robbins_monro_finds_each_root_of_vector():
    root, path = robbins_monro(lambda x: 2 * x, alpha=[2, 4, 6], x0=[0, 0, 0], n_steps=50)
    assert_allclose(root, [1, 2, 3])
    assert path.shape == (51, 3)


@pytest.mark.parametrize("method_name", ["classic", "kesten", "adam"])
def test_robbins_monro_path_matches_experiment(method_name):
    responses = [1, 0, 0, 1, 1, 0]
    draws = iter(responses)
    _, path = robbins_monro(
        lambda _: next(draws), 0.5, 5, 6, method=get_method_options(method_name)
    )
    # An experiment rounds its advice, to remove floating-point error.
    advised_levels = get_advised_levels(create_design(method_name), responses)
    assert path.tolist() == pytest.approx(advised_levels, abs=1e-11)


def test_robbins_monro_average_returns_mean_of_measured_points():
    method_options = get_method_options("classic", gain=1, average=True)
    assert (
        robbins_monro(lambda x: 2 * x - 6, 0, 0.5, 2, method=method_options)[0] == (0.5 + 5.5) / 2
    )


def test_robbins_monro_path_is_unaffected_by_mutating_callback():
    def measure_in_place(x):
        x -= 3
        return x

    assert robbins_monro(measure_in_place, 0, [0.0], 1)[1].tolist() == [[0], [3]]


@pytest.mark.parametrize("measurement", [float("nan"), [1, 2], None])
def test_robbins_monro_rejects_invalid_measurement_with_step_number(measurement):
    with pytest.raises(ValueError, match="measurement at step 1"):
        robbins_monro(lambda _: measurement, 0, 0.5, 10)


def test_least_squares_example_converges_with_sgd_and_adam():
    fits = runpy.run_path(str(EXAMPLE_PATH))["fit_weights"]()
    assert_allclose(fits["SGD"], fits["exact"], atol=0.01)
    assert_allclose(fits["Adam"], fits["exact"], atol=0.01)
