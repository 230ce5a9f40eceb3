import numpy as np
import pytest
from scipy.special import expit, ndtr

from tests.engine.fits.support import read_input
from trials.engine import Design, Experiment
from trials.engine.fits import analyse

BINARY = Design(response="binary", target=0.5, min_level=0, max_level=12)
CONTINUOUS = Design(response="continuous", target=0.5, min_level=0, max_level=12)


@pytest.mark.parametrize("name", ["probit", "logit"])
def test_regression_gives_reason_instead_of_interval_for_guess_rate(name):
    fits = analyse(BINARY, *read_input("guess_rate.csv"), target=0.75).fits
    assert (fits[name].lower, fits[name].upper) == (None, None)
    assert "floor" in fits[name].reason
    assert fits[name].profile_lower < fits[name].value < fits[name].profile_upper
    assert fits["isotonic"].lower < 6 < fits["isotonic"].upper


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("bottom", "top", "reason"), [(0.2, 1, "floor"), (0, 0.8, "plateau")])
def test_regression_names_floor_or_plateau_in_ungrouped_data(sign, bottom, top, reason):
    rng = np.random.default_rng(0)
    levels = rng.uniform(0, 12, 300)
    responses = rng.random(300) < bottom + (top - bottom) * ndtr(sign * (levels - 6))
    design = BINARY.model_copy(update={"direction": "increasing" if sign > 0 else "decreasing"})
    fit = analyse(design, levels, responses).fits["probit"]
    assert fit.lower is None
    assert reason in fit.reason


def test_regression_reports_lack_of_fit_for_two_populations():
    levels = np.arange(1.0, 9).repeat(50)
    responses = np.concatenate([np.arange(50) < k for k in (0, 2, 22, 25, 25, 28, 48, 50)])
    fit = analyse(BINARY, levels, responses).fits["probit"]
    assert fit.lower is None
    assert "lack of fit" in fit.reason


@pytest.mark.parametrize("levels", [np.linspace(0, 12, 13).repeat(6), np.linspace(0, 12, 80)])
def test_logistic4_reports_lack_of_fit_for_biphasic_curve(levels):
    means = 0.7 * expit(2 * (levels - 3)) + 0.3 * expit(2 * (levels - 9))
    fit = analyse(CONTINUOUS, levels, np.random.default_rng(0).normal(means, 0.02)).fits[
        "logistic4"
    ]
    assert fit.lower is None
    assert "lack of fit" in fit.reason


def test_fits_give_no_level_for_partial_inhibitor():
    design = Design(
        response="continuous",
        target=50,
        min_level=0.001,
        max_level=100,
        scale="log",
        direction="decreasing",
    )
    for fit in analyse(design, *read_input("partial_inhibitor.csv")).fits.values():
        assert (fit.value, fit.lower, fit.upper) == (None, None, None)
        assert "does not reach the target" in fit.reason


@pytest.mark.parametrize("method", [{"name": "adaptive"}, {"name": "up_and_down", "step": 0.5}])
@pytest.mark.parametrize("offset", range(5))
def test_fits_give_no_upper_bound_within_range_for_plateau_below_target(method, offset):
    design = Design(response="binary", target=0.9, min_level=0, max_level=10, method=method)
    experiment, levels, responses = Experiment(design, seed=0), [], []
    for step in range(60):
        levels.append(experiment.ask().item())
        responses.append(levels[-1] > 3 and step % 5 != offset)
        experiment.tell(responses[-1])
    fits = analyse(design, levels, responses).fits
    assert fits["isotonic"].upper is None
    assert all(fit.upper is None or fit.upper > 10 for fit in fits.values())


def test_regression_reports_floor_above_stated_guess_rate():
    design = BINARY.model_copy(update={"guess_rate": 0.2})
    fit = analyse(design, *read_input("guess_rate.csv"), target=0.75).fits["probit"]
    assert fit.lower is None
    assert "floor above 20%" in fit.reason


def test_f_test_matches_analysis_of_variance():
    levels, responses = read_input("zero_control_log.csv")
    design = Design(
        response="continuous",
        objective="curve",
        min_level=0.1,
        max_level=50,
        scale="log",
        direction="decreasing",
    )
    fit = analyse(design, levels, responses).fits["logistic4"]
    midpoint, slope, bottom, top = (parameter.value for parameter in fit.parameters.values())
    total = np.sum((responses - bottom - (top - bottom) / (1 + (levels / midpoint) ** slope)) ** 2)
    pure_error = 3 * responses.reshape(8, 3).var(axis=1).sum()
    assert fit.goodness_of_fit.degrees_of_freedom == [4, 16]
    assert fit.goodness_of_fit.statistic == pytest.approx(4 * (total - pure_error) / pure_error)
