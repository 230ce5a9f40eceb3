from dataclasses import replace

import numpy as np
import pytest

from tests.engine.simulation.examples import (
    BINARY,
    CLASSIC,
    LINE,
    PROBIT,
    SAVED_BY_0_1_0,
    parse_scenario,
)
from trials.engine import Design, Experiment, IncompatibleStateError
from trials.engine.simulation import ForecastRun, SampledScenario, get_forecast_error
from trials.engine.simulation.forecast.curves import PosteriorCurves

STOPPING_DESIGN = BINARY | {"stop_width": 1.5, "max_observations": 40}
RUN_MODULE = "trials.engine.simulation.forecast.run"


@pytest.fixture(autouse=True)
def _reduce_forecast_size(monkeypatch):
    monkeypatch.setattr(f"{RUN_MODULE}.RUN_COUNT", 100)
    monkeypatch.setattr(f"{RUN_MODULE}.MIN_HORIZON", 50)


def simulate_trial(design, scenario, steps=15, seed=3):
    design, rng = Design(**design), np.random.default_rng(seed)
    sampled = SampledScenario.sample(parse_scenario(scenario), design, 1, rng)
    trial, levels, responses = Experiment(design, seed=1), [], []
    for _ in range(steps):
        levels.append(trial.ask().item())
        responses.append(sampled.draw_responses(trial.ask(), rng).item())
        trial.tell(responses[-1])
    return trial, np.array(levels), np.array(responses), sampled


def run_forecast(design, scenario=PROBIT):
    run = ForecastRun.start(*simulate_trial(design, scenario)[:3])
    run.advance()
    return run.build_outlook()


def simulate_steps_to_stop(trial, sampled, step_count, seed):
    """Continue `trial` under its true curve. Runs that do not stop within `step_count` get inf."""
    experiment, rng = trial.repeat(100), np.random.default_rng([seed, 1])
    sampled, steps_to_stop = replace(sampled, size=100), np.full(100, np.inf)
    for step in range(1, step_count + 1):
        experiment.tell(sampled.draw_responses(experiment.ask(), rng))
        is_precise = experiment.decide().stop_masks["stop_width"]
        steps_to_stop[is_precise & np.isinf(steps_to_stop)] = step
        if np.isfinite(steps_to_stop).all():
            break
    return steps_to_stop


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "scenario", "step_count"),
    [
        (
            {"stop_width": 0.9, "max_observations": 50},
            PROBIT | {"midpoint": [2, 8], "spread": [0.2, 1.6]},
            15,
        ),
        (
            {"response": "continuous", "stop_width": 0.3, "max_observations": 40},
            LINE | {"slope": [0.1, 0.2], "intercept": -0.2, "noise_sd": [0.03, 0.12]},
            10,
        ),
    ],
    ids=["binary", "continuous"],
)
def test_forecast_probability_and_median_are_calibrated(design, scenario, step_count):
    design = BINARY | {"confidence": 0.9} | design
    remaining_count = design["max_observations"] - step_count
    predicted, actual, fractions_below_median = [], [], []
    for seed in range(48):
        trial, levels, responses, sampled = simulate_trial(design, scenario, step_count, seed)
        if trial.stopped():
            continue
        run = ForecastRun.start(trial, levels, responses)
        run.advance()
        outlook = run.build_outlook()
        median = int(outlook.needed.median or 0)
        steps = simulate_steps_to_stop(trial, sampled, max(remaining_count, median), seed)
        predicted.append(outlook.chance)
        actual.append(np.mean(steps <= remaining_count))
        if median:
            fractions_below_median.append(np.mean([steps < median, steps <= median]))
    assert np.mean(predicted) == pytest.approx(np.mean(actual), abs=0.12)
    assert np.mean(fractions_below_median) == pytest.approx(0.5, abs=0.15)
    assert np.corrcoef(predicted, actual)[0, 1] > 0.4


def test_forecast_resumed_after_every_step_has_identical_outlook():
    trial, levels, responses, _ = simulate_trial(STOPPING_DESIGN, PROBIT | {"spread": 0.5})
    uninterrupted, run = (ForecastRun.start(trial, levels, responses) for _ in range(2))
    uninterrupted.advance()
    while not run.advance(lambda: False):
        run = ForecastRun.load(trial.design, trial.seed, run.dump())
    assert run.build_outlook() == uninterrupted.build_outlook()
    assert trial.observations == 15


def test_larger_max_observations_changes_probability_but_not_deciles():
    short, long = (
        run_forecast(STOPPING_DESIGN | {"max_observations": count}) for count in (20, 60)
    )
    assert short.chance < long.chance
    assert short.needed == long.needed


def test_unreachable_stop_width_gives_zero_probability_and_null_deciles():
    outlook = run_forecast(CLASSIC | {"stop_width": 1e-3, "max_observations": 30}, LINE)
    assert (outlook.chance, outlook.needed.low, outlook.horizon) == (0, None, 50)


def test_forecast_without_max_observations_has_deciles_but_no_probability():
    outlook = run_forecast(BINARY | {"stop_width": 1.5})
    assert outlook.chance is None
    assert 1 <= outlook.needed.low <= outlook.needed.median


def test_forecast_without_stop_width_reports_final_width():
    widths = run_forecast(CLASSIC | {"max_observations": 100}, LINE).final_width
    assert widths.low < 2 * 1.96 * (0.75 / 100) ** 0.5 < widths.high


def test_forecast_curves_ignore_reading_typed_100_times_too_large():
    design, rng = Design(**CLASSIC), np.random.default_rng(0)
    levels = np.linspace(1, 9, 20)
    responses = rng.normal(levels, 0.1)
    responses[10] *= 100
    curves = PosteriorCurves.sample(design, levels, responses, 1000, rng)
    assert curves.draw_responses(np.full(1000, 5.0), rng).std() < 0.2


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
@pytest.mark.parametrize("noise", [{}, {"noise_sd": 0.05}], ids=["binary", "continuous"])
def test_posterior_curves_concentrate_at_true_root_on_log_scale(direction, noise):
    design = BINARY | {"scale": "log", "min_level": 1, "max_level": 1000, "target": 0.7}
    design |= {"direction": direction, "response": "continuous" if noise else "binary"}
    scenario = PROBIT | {"scale": "log", "midpoint": 50} | noise
    trial, levels, responses, _ = simulate_trial(design, scenario, steps=200)
    rng = np.random.default_rng(0)
    curves = PosteriorCurves.sample(trial.design, levels, responses, 20_000, rng)
    root = SampledScenario.sample(parse_scenario(scenario), trial.design, 20_000, rng).root
    assert curves.draw_responses(root, rng).mean() == pytest.approx(0.7, abs=0.06)
    increase = curves.draw_responses(2 * root, rng).mean() - 0.7
    assert increase * (1 if direction == "increasing" else -1) > 0.1


@pytest.mark.parametrize(
    ("design", "levels", "responses"),
    [
        (STOPPING_DESIGN, [5] * 8, [1] * 8),
        (STOPPING_DESIGN, [1, 2, 3, 7, 8, 1e9], [1, 1, 1, 0, 0, 0]),
        (CLASSIC, [5] * 8, [0] * 8),
        (CLASSIC, [5] * 8, [1, 2] * 4),
        (CLASSIC, range(8), range(8)),
        (CLASSIC, range(8), range(0, -8, -1)),
        (CLASSIC, range(8), [1e100, -1e100] * 4),
    ],
)
def test_forecast_gives_probability_for_degenerate_history(design, levels, responses):
    trial = Experiment(Design(**design | {"stop_width": 20, "max_observations": 12}), seed=1)
    for level, response in zip(levels, responses, strict=True):
        trial.tell(response, levels=level)
    run = ForecastRun.start(trial, list(levels), list(responses))
    run.advance()
    assert 0 <= run.build_outlook().chance <= 1


def test_get_forecast_error_names_missing_requirement():
    assert get_forecast_error(Design(**STOPPING_DESIGN), 6) is None
    assert "6 observations" in get_forecast_error(Design(**STOPPING_DESIGN), 5)
    assert "stop_width or max_observations" in get_forecast_error(Design(**BINARY), 20)


def test_forecast_load_rejects_state_from_0_1_0():
    state = (SAVED_BY_0_1_0 / "forecast.npz").read_bytes()
    with pytest.raises(IncompatibleStateError):
        ForecastRun.load(Design(**CLASSIC, max_observations=20), 1, state)
