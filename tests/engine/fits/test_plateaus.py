"""Binary fits with a guess rate, a lapse rate or controls."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri, xlogy

from tests.engine.fits.support import read_input
from trials.engine import Design
from trials.engine.fits import analyse

LEVELS, RESPONSES = read_input("control_mortality.csv")


def make_design(**fields):
    defaults = {"response": "binary", "target": 0.5, "min_level": 0.5, "max_level": 40}
    return Design(**defaults | {"scale": "log"} | fields)


def get_interval(quantity):
    return np.array([quantity.lower, quantity.value, quantity.upper], float)


@pytest.mark.parametrize("objective", ["root", "curve"])
def test_profile_bounds_invert_likelihood_ratio_test_with_controls(objective):
    fit = analyse(make_design(objective=objective), LEVELS, RESPONSES).fits["probit"]

    def compute_profile_deviance(root):
        def compute_deviance(parameters):
            slope, bottom = parameters
            offset = 0 if objective == "curve" else ndtri((0.5 - bottom) / (1 - bottom))
            z = offset + slope * np.log(LEVELS.clip(1e-99) / root)
            rates = bottom + (1 - bottom) * ndtr(z)
            return -2 * np.sum(xlogy(RESPONSES, rates) + xlogy(1 - RESPONSES, 1 - rates))

        return minimize(compute_deviance, [1.5, 0.25], bounds=[(0.5, 3), (0.01, 0.49)]).fun

    for bound in (fit.profile_lower, fit.profile_upper):
        ratio = compute_profile_deviance(bound) - compute_profile_deviance(fit.value)
        assert ratio == pytest.approx(ndtri(0.975) ** 2, abs=1e-3)


def test_curve_target_is_fraction_between_plateaus():
    curve = analyse(make_design(objective="curve"), LEVELS, RESPONSES).fits["probit"]
    rate = (1 + curve.parameters["bottom"].value) / 2
    root = analyse(make_design(target=rate), LEVELS, RESPONSES).fits["probit"]
    assert curve.value == curve.parameters["midpoint"].value == pytest.approx(root.value)


def test_isotonic_applies_abbott_correction_and_covers_its_uncertainty():
    corrected = analyse(make_design(objective="curve"), LEVELS, RESPONSES).fits["isotonic"]
    rate = (1 + RESPONSES[LEVELS == 0].mean()) / 2
    fixed = analyse(make_design(target=rate), LEVELS, RESPONSES).fits["isotonic"]
    assert corrected.value == pytest.approx(fixed.value)
    assert corrected.lower < fixed.lower < fixed.upper < corrected.upper


def test_controls_estimate_top_of_decreasing_curve():
    mortality = analyse(make_design(), LEVELS, RESPONSES).fits["logit"].parameters
    analysis = analyse(make_design(direction="decreasing"), LEVELS, 1 - RESPONSES, level=0)
    survival = analysis.fits["logit"].parameters
    expected_top = 1 - get_interval(mortality["bottom"])[::-1]
    assert get_interval(survival["top"]) == pytest.approx(expected_top, abs=1e-3)
    assert get_interval(analysis.fits["logit"].response) == pytest.approx(expected_top, abs=0.03)
    for name in ("midpoint", "spread"):
        assert get_interval(survival[name]) == pytest.approx(get_interval(mortality[name]), 0.03)


def test_stated_rates_are_fixed_plateaus():
    levels = np.arange(1.0, 10).repeat(200)
    responses = (np.arange(levels.size) % 200 + 0.5) / 200 < 0.25 + 0.65 * ndtr((levels - 5) / 1.5)
    design = make_design(scale="linear", objective="curve", guess_rate=0.25, lapse_rate=0.1)
    parameters = analyse(design, levels, responses).fits["probit"].parameters
    assert [p.value for p in parameters.values()] == pytest.approx([5, 1.5, 0.25, 0.9], abs=0.02)
    assert "Fixed" in parameters["top"].reason


def test_target_below_natural_response_rate_has_reason():
    fit = analyse(make_design(target=0.1), LEVELS, RESPONSES).fits["probit"]
    assert fit.value is None
    assert "runs from 0.265 to 1" in fit.reason
    assert fit.parameters["midpoint"].lower is not None


def test_step_above_guess_rate_has_no_fit():
    levels, responses = np.arange(1, 7).repeat(2), [0, 1] * 3 + [1] * 6
    fit = analyse(make_design(target=0.75, guess_rate=0.5), levels, responses).fits["probit"]
    assert "Fewer than 2 levels" in fit.reason


def test_controls_alone_have_level_summary_but_no_fit():
    analysis = analyse(make_design(), [0, 0], [0, 1])
    assert all("only controls" in fit.reason for fit in analysis.fits.values())
    assert [(row.level, row.count) for row in analysis.levels] == [(0, 2)]
