import numpy as np
import pytest
from scipy.optimize import approx_fprime, curve_fit, least_squares
from scipy.special import expit, logit, stdtrit

from trials.engine import Design, Experiment
from trials.engine.fits import analyse

DESIGN = Design(response="continuous", target=30, min_level=0, max_level=10, confidence=0.9)
LEVELS = np.repeat(np.linspace(0, 10, 9), 4)


def compute_sigmoid(x, floor=10, amplitude=80, midpoint=5, steepness=1):
    return floor + amplitude * expit(steepness * (x - midpoint))


def test_noiseless_line_gives_exact_root_and_no_logistic4_fit():
    fits = analyse(DESIGN, LEVELS, 7 * LEVELS + 2).fits
    line = fits["local_line"]
    assert (line.value, line.lower, line.upper) == pytest.approx((4, 4, 4))
    assert fits["logistic4"].value is None
    assert "S-shaped" in fits["logistic4"].reason


def test_local_line_interval_is_fieller_interval_at_two_levels():
    x, y = np.repeat([2.0, 6.0], 4), np.array([20, 24, 19, 23, 41, 37, 44, 40.0])
    fit = analyse(DESIGN, x, y).fits["local_line"]
    line, covariance = np.polyfit(x, y - 30, 1, cov=True)
    for bound in (fit.lower, fit.upper):
        covariates = np.array([bound, 1])
        assert abs(covariates @ line) == pytest.approx(
            stdtrit(6, 0.95) * np.sqrt(covariates @ covariance @ covariates)
        )


def test_local_line_ignores_distant_plateau():
    levels = np.linspace(0, 10, 101)
    fit = analyse(DESIGN, levels, compute_sigmoid(levels)).fits["local_line"]
    assert fit.value == pytest.approx(5 + logit(0.25), abs=0.02)  # a global line gives 3.1


@pytest.mark.parametrize("size", [9, 5000])
def test_logistic4_gives_exact_root_without_noise(size):
    levels = np.linspace(0, 10, size)
    fit = analyse(DESIGN, levels, compute_sigmoid(levels)).fits["logistic4"]
    assert (fit.value, fit.lower, fit.upper) == pytest.approx((5 + logit(0.25),) * 3, abs=1e-3)
    assert fit.value == pytest.approx(5 + logit(0.25))


@pytest.mark.parametrize("seed", range(5))
def test_logistic4_root_and_interval_match_direct_optimization(seed):
    y = np.random.default_rng(seed).normal(compute_sigmoid(LEVELS), 5)
    fit = analyse(DESIGN, LEVELS, y).fits["logistic4"]
    (floor, amplitude, midpoint, steepness), _ = curve_fit(
        compute_sigmoid, LEVELS, y, p0=[10, 80, 5, 1]
    )
    assert fit.value == pytest.approx(
        midpoint + logit((30 - floor) / amplitude) / steepness, abs=1e-4
    )

    def compute_sum_of_squares(root):
        def compute_residuals(shape):
            return y - 30 - compute_sigmoid(LEVELS, 0, *shape) + compute_sigmoid(root, 0, *shape)

        return 2 * least_squares(compute_residuals, [amplitude, midpoint, steepness]).cost

    # The interval is the profile one, times the ratio of the HC3 standard error to the usual one.
    parameters = np.array([floor, amplitude, midpoint, steepness])
    jacobian = approx_fprime(
        parameters, lambda p: compute_sigmoid(np.append(LEVELS, fit.value), *p)
    )
    inverse = np.linalg.pinv(jacobian[:-1])
    errors, leverages = y - compute_sigmoid(LEVELS, *parameters), np.diag(jacobian[:-1] @ inverse)
    variance = np.average((errors / (1 - leverages)) ** 2, weights=(jacobian[-1] @ inverse) ** 2)
    factor = max(np.sqrt(variance / (errors @ errors / 32)), 1)
    for bound in fit.value + (np.array([fit.lower, fit.upper]) - fit.value) / factor:
        t = np.sqrt((compute_sum_of_squares(bound) / compute_sum_of_squares(fit.value) - 1) * 32)
        assert t == pytest.approx(stdtrit(32, 0.95), rel=0.02)


@pytest.mark.parametrize("name", ["local_line", "logistic4"])
def test_fit_has_no_root_for_target_above_asymptote(name):
    fit = analyse(DESIGN, LEVELS, compute_sigmoid(LEVELS), target=95).fits[name]
    assert fit.value is None
    assert "does not reach the target" in fit.reason


@pytest.mark.parametrize("name", ["local_line", "logistic4"])
def test_fit_has_no_root_for_opposite_direction(name):
    fit = analyse(DESIGN, LEVELS, compute_sigmoid(10 - LEVELS)).fits[name]
    assert fit.value is None
    assert "direction" in fit.reason


def test_sequential_data_gives_local_line_coverage_and_no_logistic4_interval():
    rng, run_count = np.random.default_rng(1), 200
    experiment = Experiment(DESIGN, size=run_count, seed=1)
    levels, responses = np.empty((2, 40, run_count))
    for step in range(40):
        levels[step] = experiment.ask()
        responses[step] = rng.normal(compute_sigmoid(levels[step]), 5)
        experiment.tell(responses[step])
    fits = [analyse(DESIGN, *run).fits for run in zip(levels.T, responses.T, strict=True)]
    lines = [fit["local_line"] for fit in fits if fit["local_line"].reason is None]
    assert len(lines) > 0.9 * run_count
    assert np.mean([line.lower <= 5 + logit(0.25) <= line.upper for line in lines]) >= 0.85
    assert np.mean([fit["logistic4"].lower is None for fit in fits]) > 0.9


def test_local_line_gives_no_distant_bound_for_response_without_effect():
    design = Design(response="continuous", target=0, min_level=0, max_level=10)
    experiment, levels, bounds = Experiment(design, 40, seed=1), [], []
    responses = np.random.default_rng(0).normal(size=(60, 40))
    for row in responses:
        levels.append(experiment.ask())
        experiment.tell(row)
    for history in zip(np.transpose(levels), responses.T, strict=True):
        fit = analyse(design, *history, curves=False).fits["local_line"]
        bounds += [bound for bound in (fit.lower, fit.upper) if bound is not None]
    assert 0 < max(map(abs, bounds)) < 1010
