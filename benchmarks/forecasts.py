"""Calibration of forecasts, against continuations of each trial on its true curve.

A short trial says little about its curve's spread, so the calibration depends on the population of
true curves. Each group of cases is another population.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import stats

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.response_models.links import LOGIT, PROBIT, Link
from trials.engine.response_models.model import ResponseModel
from trials.engine.simulation.forecast.curves import LOG_SPREAD_SD, MEDIAN_SPREAD, PosteriorCurves
from trials.engine.types import Array

DEFAULT_TRIAL_COUNT = 400
FORECAST_RUN_COUNT = 100
CONTINUATION_COUNT = 20
PROBABILITY_BIN_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01)


class Case(NamedTuple):
    link: Link
    target: float
    spread_quantile: Callable[[Array], Array]
    stop_width: float
    forecast_step: int
    step_count: int
    noise_sd: float = 0  # of a continuous response, whose noise is skewed

    def build_design(self) -> Design:
        return Design(
            response="continuous" if self.noise_sd else "binary",
            target=self.target,
            min_level=0,
            max_level=10,
            confidence=0.9,
            stop_width=self.stop_width,
        )

    def draw_responses(self, curves: Array, levels: Array, rng: np.random.Generator) -> Array:
        """`curves` has the rows (midpoint, spread). Each serves an equal share of `levels`."""
        midpoints, spreads = curves.repeat(levels.size // curves.shape[1], axis=1)
        means = ResponseModel(self.link, midpoints, spreads).compute_mean(levels)
        if self.noise_sd:
            return means + self.noise_sd * (rng.exponential(size=levels.size) - 1)
        return (rng.random(levels.size) < means).astype(float)


PRIOR_SPREADS = stats.lognorm(LOG_SPREAD_SD, scale=MEDIAN_SPREAD)
CASES_BY_GROUP = {
    "Prior": [
        Case(PROBIT, 0.5, PRIOR_SPREADS.ppf, 0.8, 15, 35),
        Case(PROBIT, 0.25, PRIOR_SPREADS.ppf, 1.0, 20, 40),
    ],
    "Few steep": [
        Case(PROBIT, 0.5, stats.uniform(0.2, 1.4).ppf, 0.8, 15, 35),
        Case(LOGIT, 0.9, stats.uniform(0.1, 0.8).ppf, 1.2, 25, 50),
    ],
    "Many steep": [
        Case(PROBIT, 0.5, stats.loguniform(0.1, 2).ppf, 0.6, 20, 45),
        Case(LOGIT, 0.2, stats.loguniform(0.06, 1.2).ppf, 1.0, 15, 40),
    ],
    "Continuous": [
        Case(LOGIT, 0.5, stats.uniform(0.5, 1.5).ppf, 0.25, 10, 40, noise_sd=0.06),
        Case(PROBIT, 0.7, stats.loguniform(0.5, 4).ppf, 0.2, 15, 40, noise_sd=0.05),
    ],
}


def evaluate_case(case: Case, trial_count: int) -> Array:
    """Return (forecast, observed frequency) × the trials that are active at the forecast."""
    design, rng = case.build_design(), np.random.default_rng(1)
    curves = np.array(
        [rng.uniform(2, 7, trial_count), case.spread_quantile(rng.random(trial_count))]
    )
    trials, is_active = Experiment(design, trial_count, seed=1), np.ones(trial_count, bool)
    levels, responses = np.empty((2, trial_count, case.forecast_step))
    for step in range(case.forecast_step):
        levels[:, step] = trials.ask()
        responses[:, step] = case.draw_responses(curves, levels[:, step], rng)
        trials.tell(responses[:, step])
        is_active &= ~trials.stopped()
    samples = [
        PosteriorCurves.sample(design, *history, FORECAST_RUN_COUNT, rng).parameters
        for history in zip(levels, responses, strict=True)
    ]
    posterior = PosteriorCurves(design, np.hstack(samples))
    forecasts = compute_stop_frequencies(
        case, trials, FORECAST_RUN_COUNT, lambda advised: posterior.draw_responses(advised, rng)
    )
    frequencies = compute_stop_frequencies(
        case, trials, CONTINUATION_COUNT, lambda advised: case.draw_responses(curves, advised, rng)
    )
    return np.array([forecasts, frequencies])[:, is_active]


def compute_stop_frequencies(
    case: Case, trials: Experiment, run_count: int, draw_responses: Callable[[Array], Array]
) -> Array:
    """Return the fraction of each trial's `run_count` continuations that meet `stop_width`."""
    # `Experiment.repeat` accepts only one run.
    indexes = np.arange(trials.size).repeat(run_count)
    runs = trials._from_procedure(trials._procedure.take_runs(indexes, trials.seed))
    has_stopped = np.zeros(runs.size, bool)
    for _ in range(case.step_count - case.forecast_step):
        runs.tell(draw_responses(runs.ask()))
        has_stopped |= runs.stopped()
    frequencies: Array = has_stopped.reshape(-1, run_count).mean(axis=1)
    return frequencies


def format_bins(outcomes: Array) -> Iterator[str]:
    forecasts, frequencies = outcomes
    for low, high in pairwise(PROBABILITY_BIN_EDGES):
        in_bin = (low <= forecasts) & (forecasts < high)
        if in_bin.any():
            means = forecasts[in_bin].mean(), frequencies[in_bin].mean()
            yield f"{means[0]:.2f} → {means[1]:.2f} ({in_bin.sum()})"
        else:
            yield ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "trial_count", type=int, nargs="?", default=DEFAULT_TRIAL_COUNT, help="per case"
    )
    trial_count = parser.parse_args().trial_count
    outcomes = {
        group: np.hstack([evaluate_case(case, trial_count) for case in cases])
        for group, cases in CASES_BY_GROUP.items()
    }
    outcomes["All"] = np.hstack(list(outcomes.values()))
    bins = [f"{low:g} to {min(high, 1):g}" for low, high in pairwise(PROBABILITY_BIN_EDGES)]
    print_table(
        ["Forecast", *outcomes],
        map(list, zip(bins, *map(format_bins, outcomes.values()), strict=True)),
    )


if __name__ == "__main__":
    main()
