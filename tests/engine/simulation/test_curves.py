"""Studies and forecasts of whole curves, stated plateaus and stops on reversals."""

import numpy as np
import pytest
from scipy.special import ndtri

from tests.engine.simulation.examples import (
    BINARY,
    PROBIT,
    make_spec,
    parse_scenario,
    simulate_pair,
)
from tests.engine.simulation.test_forecast import simulate_trial
from trials.engine import Design
from trials.engine.simulation import ForecastRun, SampledScenario, StudySpec
from trials.engine.simulation.forecast.curves import PosteriorCurves

CURVE = BINARY | {"objective": "curve", "confidence": 0.9}
GUESSING = BINARY | {"target": 0.75, "guess_rate": 0.5, "lapse_rate": 0.02}
STAIRCASE = BINARY | {"method": {"name": "up_and_down", "step": 1}, "max_reversals": 12}
LOG_SCALE = {"scale": "log", "min_level": 0.1}
HILL = {"curve": "hill", "midpoint": 2, "coefficient": 4, "bottom": 10, "top": 30, "noise_sd": 1}


@pytest.mark.parametrize(
    ("fields", "scenario", "root", "spread"),
    [
        ({"target": 0.999}, PROBIT, 4 + ndtri(0.999), 1),
        ({"target": 0.9, "direction": "decreasing"}, PROBIT, 4 - ndtri(0.9), 1),
        ({}, PROBIT | {"bottom": 0.5, "lapse": 0.1}, 4, 1),
        (LOG_SCALE, PROBIT | {"scale": "log", "spread": 0.3}, 4, 0.3),
        ({}, {"curve": "table", "levels": [0, 10], "means": [0.1, 0.9]}, 5, 4.26681),
        (LOG_SCALE | {"response": "continuous"}, HILL, 2, 0.25),
    ],
)
def test_scenario_gives_true_level_and_spread_of_curve(fields, scenario, root, spread):
    design, rng = Design(**CURVE | fields), np.random.default_rng(0)
    sampled = SampledScenario.sample(parse_scenario(scenario), design, 1, rng)
    assert (sampled.root.item(), sampled.spread.item()) == pytest.approx((root, spread), rel=1e-5)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [({}, (0.5, 0.98)), ({"bottom": 0}, (0, 0.98)), ({"top": 0.4}, (0, 0.4))],
)
def test_study_scenario_defaults_to_plateaus_of_design(fields, expected):
    [scenario] = StudySpec(**make_spec([BINARY, GUESSING], [PROBIT | fields])).scenarios
    assert (scenario.bottom, scenario.top) == expected


@pytest.mark.parametrize("fields", [{}, {"method": {"name": "langlie"}, "max_reversals": 12}])
def test_curve_study_reports_error_and_coverage_of_spread(fields):
    result = simulate_pair(CURVE | fields, PROBIT, steps=30, replicates=400)
    assert abs(result.spread_bias) < result.spread_rmse < 0.9
    assert 0.85 < result.spread_coverage < 0.99
    assert 0.85 < result.coverage < 0.99


def test_root_study_has_no_spread_metrics_and_stops_on_reversals():
    result = simulate_pair(STAIRCASE, PROBIT, steps=60, replicates=200)
    assert result.spread_rmse is result.spread_coverage is None
    assert 13 < result.observations < 25


def test_forecast_curves_have_stated_plateaus():
    _, levels, responses, _ = simulate_trial(GUESSING, PROBIT | {"bottom": 0.5})
    rng = np.random.default_rng(0)
    *_, bottom, top = PosteriorCurves.sample(
        Design(**GUESSING), levels, responses, 200, rng
    ).parameters
    assert bottom.min() >= 0.5
    assert top.max() <= 0.98


def test_curve_forecast_with_controls_predicts_narrower_interval():
    design = CURVE | LOG_SCALE | {"max_observations": 60}
    trial, levels, responses, _ = simulate_trial(design, PROBIT)
    trial.tell(0, levels=0)
    run = ForecastRun.start(trial, [*levels, 0], [*responses, 0])
    run.advance()
    _, lower, upper = trial.estimate()
    assert 0 < run.build_outlook().final_width.median < (upper - lower).item()


def test_forecast_width_is_that_at_stop_on_reversals():
    widths = []
    for max_reversals in (12, None):
        design = STAIRCASE | {"max_reversals": max_reversals, "max_observations": 100}
        run = ForecastRun.start(*simulate_trial(design, PROBIT, steps=10)[:3], run_count=100)
        run.advance()
        widths.append(run.build_outlook().final_width.median)
    assert widths[0] > 1.5 * widths[1]
