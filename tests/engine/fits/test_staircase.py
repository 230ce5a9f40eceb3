from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr

from trials.engine import Design
from trials.engine.fits import analyse

DESIGN = Design(response="binary", target=0.5, min_level=-20, max_level=20)
STAIRCASE = Design(**DESIGN.model_dump() | {"method": {"name": "up_and_down", "step": 1}})
RESPONSES = [0, 0, 1, 1, 0, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1, 0]


def build_levels(responses):
    return np.append(0, np.cumsum(1 - 2 * np.array(responses[:-1])))


def test_dixon_estimates_all_128_tabulated_series():
    for first, run_length, rest in product([0, 1], range(1, 5), product([0, 1], repeat=4)):
        responses = [*[first] * run_length, 1 - first, *rest]
        levels, signs = build_levels(responses), 2 * np.array(responses) - 1
        expected = minimize_scalar(lambda mean, x=levels, s=signs: -log_ndtr(s * (x - mean)).sum())
        fit = analyse(DESIGN, levels, responses).fits["dixon"]
        assert fit.value == pytest.approx(expected.x, abs=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_dixon_mood_uses_moments_of_rarer_outcome(sign):
    direction = "increasing" if sign > 0 else "decreasing"
    design = DESIGN.model_copy(update={"direction": direction})
    fits = analyse(design, sign * 2 * build_levels(RESPONSES), RESPONSES).fits
    indices = np.array([2, 1, 3, 2, 1, 1, 2])  # of the 7 responses
    midpoint, spread = fits["dixon_mood"].parameters.values()
    assert midpoint.value == pytest.approx(sign * 2 * (indices.mean() - 0.5))
    assert spread.value == pytest.approx(1.62 * 2 * (indices.var() + 0.029))
    assert (midpoint.lower, midpoint.upper) == (fits["probit"].lower, fits["probit"].upper)


def test_dixon_mood_has_no_spread_for_alternating_responses():
    responses = [0, 1] * 5
    fit = analyse(DESIGN, build_levels(responses), responses, quantiles=[0.9]).fits["dixon_mood"]
    assert fit.value == pytest.approx(0.5)
    assert fit.parameters["spread"].value is None
    assert "step is too large" in fit.quantiles[0].reason


def test_unequal_steps_give_dixon_estimate_only():
    levels = np.array([0, 1, 2.5, 3.5])[build_levels(RESPONSES)]
    fits = analyse(DESIGN, levels, RESPONSES).fits
    assert "equally spaced" in fits["dixon_mood"].reason
    assert fits["dixon"].parameters["spread"].value == pytest.approx(3.5 / 3)


def test_fixed_levels_give_no_staircase_estimate():
    levels, responses = np.arange(4).repeat(5), [0] * 9 + [1, 0] + [1] * 9
    assert "dixon" not in analyse(DESIGN, levels, responses).fits
    assert "do not follow a staircase" in analyse(STAIRCASE, levels, responses).fits["dixon"].reason
