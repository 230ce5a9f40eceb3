"""Quantiles, one-sided bounds, the response at a level, and the band."""

import numpy as np
import pytest
from scipy.special import ndtri

from tests.engine.fits.test_analysis import generate_observations, make_design
from trials.engine.fits import analyse

PARAMETRIC_FITS = [("binary", "probit"), ("binary", "logit"), ("continuous", "logistic4")]


def run_analysis(response, direction="increasing", objective="root", **options):
    levels, responses = generate_observations(response, size=80)
    design = make_design(response, direction=direction, objective=objective)
    return analyse(
        design, levels if direction == "increasing" else 10 - levels, responses, **options
    )


@pytest.mark.parametrize(("response", "name"), PARAMETRIC_FITS)
def test_quantile_equals_fit_with_that_curve_target(response, name):
    (quantile,) = run_analysis(response, quantiles=[0.8]).fits[name].quantiles
    fit = run_analysis(response, objective="curve", target=0.8).fits[name]
    assert quantile.fraction == 0.8
    assert [quantile.lower, quantile.value, quantile.upper] == [fit.lower, fit.value, fit.upper]
    parameters = {name: parameter.value for name, parameter in fit.parameters.items()}
    spread = parameters.get("spread") or 1 / parameters["slope"]
    z = ndtri(0.8) if name == "probit" else np.log(4)
    assert fit.value == pytest.approx(parameters["midpoint"] + z * spread)


@pytest.mark.parametrize(("response", "name"), PARAMETRIC_FITS)
@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
@pytest.mark.parametrize(("side", "omitted_side"), [("lower", "upper"), ("upper", "lower")])
def test_one_sided_bound_is_end_of_wider_interval(response, name, direction, side, omitted_side):
    def list_quantities(**options):
        fit = run_analysis(response, direction, quantiles=[0.9], level=5, **options).fits[name]
        return [fit, *list(fit.parameters.values())[:2], *fit.quantiles, fit.response]

    one_sided = list_quantities(sided=side, confidence=0.95)
    for actual, expected in zip(one_sided, list_quantities(confidence=0.9), strict=True):
        assert getattr(actual, side) == pytest.approx(getattr(expected, side))
        assert (getattr(actual, omitted_side), actual.reason) == (None, None)


@pytest.mark.parametrize(("response", "name"), PARAMETRIC_FITS)
def test_response_interval_and_band_meet_target_at_bounds_of_root(response, name):
    analysis = run_analysis(response)
    fit, curve = analysis.fits[name], analysis.curves[name]
    assert run_analysis(response, level=fit.value).fits[name].response.value == pytest.approx(0.4)
    for level, side in ((fit.lower, "upper"), (fit.upper, "lower")):
        at_level = run_analysis(response, level=level).fits[name].response
        assert getattr(at_level, side) == pytest.approx(0.4, abs=0.015)
        assert np.interp(level, curve.levels, getattr(curve, side)) == pytest.approx(0.4, abs=0.015)


def test_isotonic_response_is_interpolated_but_not_extrapolated():
    assert 0 < run_analysis("binary", level=5).fits["isotonic"].response.value < 1
    assert "extrapolate" in run_analysis("binary", level=20).fits["isotonic"].response.reason
