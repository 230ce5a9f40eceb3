"""Coverage of the analysis intervals, on sequential and fixed designs.

Each run has its own root and spread.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.fits import Fit, Quantity, analyse
from trials.engine.fits.solution import Target
from trials.engine.response_models.links import LOGIT, PROBIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array

CONFIDENCE = 0.9
DEFAULT_RUN_COUNT = 400
EXTREME_TARGET = 0.999
MIN_BOUNDED_RUN_COUNT = 50  # coverage and width are omitted for fewer runs

# The mean response as a function of z = (level - root) / spread and the target.
BINARY_CURVES: dict[str, Callable[[Array, float], Array]] = {
    "probit": lambda z, target: ndtr(z + ndtri(target)),
    "logistic": lambda z, target: expit(1.7 * z + logit(target)),
    "floor at 30%": lambda z, target: 0.3 + 0.7 * ndtr(z + ndtri((target - 0.3) / 0.7)),
    "plateau at 80%": lambda z, target: 0.8 * ndtr(z + ndtri(target / 0.8)),
    "cloglog": lambda z, target: 1 - (1 - target) ** np.exp(np.minimum(1.28 * z, 30)),
}
CONTINUOUS_CURVES: dict[str, Callable[[Array, float], Array]] = {
    "line": lambda z, target: target + z,
    "sigmoid": lambda z, target: target + 4 * (expit(z) - 0.5),
    "sigmoid at 90%": lambda z, target: target + (expit(z + np.log(9)) - 0.9) / 0.09,
    "exponential": lambda z, target: target + 2 * np.expm1(z / 2),
}
NOISE_SD = 0.4


@dataclass(frozen=True)
class Case:
    """A fixed design of `fixed_level_count` evenly spaced levels or, if that is 0, `method`."""

    name: str
    curve: str
    target: float
    observation_count: int
    method: dict[str, Any] = field(default_factory=lambda: {"name": "adaptive"})
    fixed_level_count: int = 0


def build_staircase(step: float) -> dict[str, Any]:
    return {"name": "up_and_down", "step": step}


CLASSIC = {"name": "classic", "gain": 4}
JOSEPH = {"name": "joseph", "spread": 1, "start_sd": 2}
BINARY_CASES = [
    Case("Staircase, step 0.5", "probit", 0.5, 20, build_staircase(0.5)),
    Case("Staircase, step 0.5", "probit", 0.5, 40, build_staircase(0.5)),
    Case("Staircase, step 1", "cloglog", 0.5, 100, build_staircase(1)),
    Case("Biased coin, step 0.25", "probit", 0.9, 40, build_staircase(0.25)),
    Case("Biased coin, step 0.5", "probit", 0.9, 40, build_staircase(0.5)),
    Case("Biased coin, step 1", "cloglog", 0.9, 100, build_staircase(1)),
    Case("`adaptive`", "probit", 0.5, 40),
    Case("`adaptive`", "probit", 0.9, 40),
    Case("`adaptive`", "cloglog", 0.5, 200),
    Case("`adaptive`", "logistic", 0.9, 60),
    Case("`classic`, gain 4", "probit", 0.5, 40, CLASSIC),
    Case("`kesten`, gain 4", "probit", 0.5, 40, {"name": "kesten", "gain": 4}),
    Case("`adam`, gain 1", "probit", 0.5, 40, {"name": "adam", "gain": 1}),
    Case("`joseph`", "probit", 0.5, 40, JOSEPH),
    Case("`joseph`", "probit", 0.9, 40, JOSEPH),
    Case("8 fixed levels", "probit", 0.5, 80, fixed_level_count=8),
    Case("8 fixed levels", "probit", 0.9, 400, fixed_level_count=8),
    Case("8 fixed levels", "cloglog", 0.5, 400, fixed_level_count=8),
    Case("8 fixed levels", "floor at 30%", 0.5, 160, fixed_level_count=8),
    Case("8 fixed levels", "plateau at 80%", 0.5, 160, fixed_level_count=8),
]
EXTREME_CASES = [
    Case("Staircase, step 1", "probit", 0.5, 30, build_staircase(1)),
    Case("`adaptive`", "probit", 0.5, 30),
    Case("`adaptive`", "probit", 0.9, 40),
    Case("`joseph`", "probit", 0.5, 30, JOSEPH),
]
CONTINUOUS_CASES = [
    *(Case("`adaptive`", curve, 0, 40) for curve in CONTINUOUS_CURVES),
    Case("`adaptive`", "sigmoid at 90%", 0, 200),
    Case("`classic`, gain 1.5", "sigmoid", 0, 40, {"name": "classic", "gain": 1.5}),
    Case("`kesten`, gain 1.5", "sigmoid", 0, 40, {"name": "kesten", "gain": 1.5}),
    Case("`adam`, gain 1", "sigmoid", 0, 40, {"name": "adam", "gain": 1}),
    *(Case("8 fixed levels", curve, 0, 40, fixed_level_count=8) for curve in CONTINUOUS_CURVES),
    Case("40 fixed levels", "sigmoid at 90%", 0, 200, fixed_level_count=40),
]


class ParameterCase(NamedTuple):
    """A curve from `bottom` to `top` on a log scale. `design` overrides the default fields."""

    name: str
    observation_count: int
    design: dict[str, Any]
    fit: str = "probit"
    fixed_level_count: int = 0
    control_count: int = 0
    bottom: float = 0
    top: float = 1
    noise_sds: tuple[float, float] = (0.05, 0.05)  # at the bottom and at the top


GUESS, HILL = {"guess_rate": 0.5, "lapse_rate": 0}, {"response": "continuous"}
SIMPLE_STAIRCASE = {"objective": "root", "method": build_staircase(1)}
PARAMETER_CASES = [
    ParameterCase("`curve`", 30, {}),
    ParameterCase("Staircase", 30, SIMPLE_STAIRCASE, "dixon_mood"),
    ParameterCase("8 fixed levels", 160, {}, fixed_level_count=8),
    ParameterCase("`curve`, guess rate 0.5", 100, GUESS, bottom=0.5),
    ParameterCase("8 fixed levels, guess rate 0.5", 320, GUESS, "probit", 8, bottom=0.5),
    ParameterCase("8 fixed levels, 20 controls at 20%", 160, {}, "probit", 8, 20, bottom=0.2),
    ParameterCase("`curve`", 24, HILL, "logistic4"),
    ParameterCase("8 fixed levels, 3 controls", 24, HILL, "logistic4", 8, 3),
    ParameterCase("As above, noise 2% to 10%", 24, HILL, "logistic4", 8, 3, noise_sds=(0.02, 0.1)),
]
QUANTILE, RESPONSE_POSITION = 0.9, 5.5


class SimulatedRuns(NamedTuple):
    design: Design
    levels: Array  # runs × observations
    responses: Array
    roots: Array
    spreads: Array

    def fit_runs(self, target: float) -> list[dict[str, Fit]]:
        runs = zip(self.levels, self.responses, strict=True)
        return [analyse(self.design, *run, target=target).fits for run in runs]


def draw_curves(rng: np.random.Generator, run_count: int) -> tuple[Array, Array]:
    """Return each run's root and spread."""
    roots = rng.uniform(3.5, 6.5, run_count)
    return roots, np.exp(rng.uniform(np.log(0.6), np.log(1.6), run_count))


def get_fixed_level(step: int, level_count: int) -> float:
    return 1 + 8 * (step % level_count) / (level_count - 1)


def simulate_case(case: Case, run_count: int) -> SimulatedRuns:
    rng = np.random.default_rng(1)
    root, spread = draw_curves(rng, run_count)
    is_binary = case.curve in BINARY_CURVES
    design = Design(
        response="binary" if is_binary else "continuous",
        target=case.target,
        min_level=0,
        max_level=10,
        confidence=CONFIDENCE,
        method=case.method,
    )
    experiment = Experiment(design, size=run_count, seed=1)
    levels, responses = np.empty((2, case.observation_count, run_count))
    for step in range(case.observation_count):
        if case.fixed_level_count:
            levels[step] = get_fixed_level(step, case.fixed_level_count)
        else:
            levels[step] = experiment.ask()
        mean = (BINARY_CURVES | CONTINUOUS_CURVES)[case.curve](
            (levels[step] - root) / spread, case.target
        )
        responses[step] = rng.random(run_count) < mean if is_binary else rng.normal(mean, NOISE_SD)
        if not case.fixed_level_count:
            experiment.tell(responses[step])
    return SimulatedRuns(design, levels.T, responses.T, root, spread)


def summarize_intervals(fits: Sequence[Quantity], roots: Array) -> list[str]:
    """Return the coverage and median width of the bounded intervals, and their percentage."""
    lower, upper = np.array([(fit.lower, fit.upper) for fit in fits], dtype=float).T
    is_bounded = ~np.isnan(upper - lower)
    percentage = f"{is_bounded.mean():.0%}"
    if is_bounded.sum() < MIN_BOUNDED_RUN_COUNT:
        return ["–", "–", percentage]
    coverage = ((lower <= roots) & (roots <= upper))[is_bounded].mean()
    return [f"{coverage:.2f}", f"{np.median((upper - lower)[is_bounded]):.2f}", percentage]


def evaluate_case(case: Case, run_count: int, fit_names: list[str]) -> list[object]:
    runs = simulate_case(case, run_count)
    analyses = runs.fit_runs(case.target)
    row = [case.name, case.curve, case.target, case.observation_count]
    for name in fit_names:
        row += summarize_intervals([fits[name] for fits in analyses], runs.roots)
    return row


def evaluate_extreme_bound(case: Case, run_count: int) -> list[object]:
    """Return how often the probit upper bounds, where given, exceed the `EXTREME_TARGET` level."""
    runs = simulate_case(case, run_count)
    levels = runs.roots + runs.spreads * (ndtri(EXTREME_TARGET) - ndtri(case.target))
    fits = [fits["probit"] for fits in runs.fit_runs(EXTREME_TARGET)]
    row: list[object] = [case.name, case.target, case.observation_count]
    for bounds in np.array([(fit.upper, fit.profile_upper) for fit in fits], dtype=float).T:
        is_bounded = ~np.isnan(bounds)
        row += [f"{(bounds >= levels)[is_bounded].mean():.2f}", f"{is_bounded.mean():.0%}"]
    return row


def evaluate_parameters(case: ParameterCase, run_count: int) -> list[object]:
    """Return the coverage of each quantity, with the percentage of runs in which it is bounded."""
    rng = np.random.default_rng(1)
    midpoint, spread = draw_curves(rng, run_count)
    fields = {"response": "binary", "objective": "curve", "target": 0.5, "confidence": CONFIDENCE}
    design = Design(**fields | case.design, scale="log", min_level=1, max_level=np.exp(10))
    is_binary = design.response == "binary"
    curves = (
        ResponseModel(PROBIT, midpoint, spread, case.bottom, case.top)
        if is_binary
        else ResponseModel(LOGIT, midpoint, spread / 1.7, case.bottom, case.top)
    )
    experiment, rows = Experiment(design, size=run_count, seed=1), []
    for step in range(-case.control_count, case.observation_count):
        if step < 0:
            positions = np.full(run_count, -np.inf)
        elif case.fixed_level_count:
            positions = np.full(run_count, get_fixed_level(step, case.fixed_level_count))
        else:
            positions = np.log(experiment.ask())
        mean = curves.compute_mean(positions)
        noise_sd = np.interp(mean, (case.bottom, case.top), case.noise_sds)
        responses = rng.random(run_count) < mean if is_binary else rng.normal(mean, noise_sd)
        if not case.fixed_level_count:
            experiment.tell(responses)
        rows.append((np.exp(positions), responses))

    options: dict[str, Any] = {"quantiles": [QUANTILE], "level": np.exp(RESPONSE_POSITION)}
    fits = [
        analyse(design, *run, **options).fits[case.fit] for run in np.transpose(rows, (2, 1, 0))
    ]
    shape_name, shape = ("spread", curves.spread) if is_binary else ("slope", 1 / curves.spread)
    truths = {
        "midpoint": np.exp(midpoint),
        shape_name: shape,
        "bottom": case.bottom,
        "top": case.top,
    }
    columns = [
        ([fit.parameters.get(name, Quantity()) for fit in fits], truth)
        for name, truth in truths.items()
    ]
    quantiles = np.exp(Target(QUANTILE, is_fraction=True).find_roots(curves))
    columns.append(([next(iter(fit.quantiles), Quantity()) for fit in fits], quantiles))
    columns.append(
        ([fit.response or Quantity() for fit in fits], curves.compute_mean(RESPONSE_POSITION))
    )
    row: list[object] = [case.name, f"`{case.fit}`", case.observation_count]
    for quantities, truth in columns:
        coverage, _, percentage = summarize_intervals(quantities, np.asarray(truth))
        row.append(coverage if coverage == "–" else f"{coverage} ({percentage})")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_count", type=int, nargs="?", default=DEFAULT_RUN_COUNT)
    run_count = parser.parse_args().run_count
    print(f"{CONFIDENCE:.0%} intervals, {run_count} runs a row.\n")
    for cases, fit_names in (
        (BINARY_CASES, ["isotonic", "probit", "logit"]),
        (CONTINUOUS_CASES, ["local_line", "logistic4"]),
    ):
        columns = [
            f"{name} {metric}" for name in fit_names for metric in ("coverage", "width", "bounded")
        ]
        print_table(
            ["Design", "True curve", "Target", "n", *columns],
            (evaluate_case(case, run_count, fit_names) for case in cases),
            label_column_count=2,
        )
    columns = [
        f"`{name}` {metric}"
        for name in ("upper", "profile_upper")
        for metric in ("coverage", "bounded")
    ]
    print_table(
        ["Design", "Target", "n", *columns],
        (evaluate_extreme_bound(case, run_count) for case in EXTREME_CASES),
    )
    columns = ["Midpoint", "Spread or slope", "Bottom", "Top", "90% quantile", "Response"]
    print_table(
        ["Design", "Fit", "n", *columns],
        (evaluate_parameters(case, run_count) for case in PARAMETER_CASES),
        label_column_count=2,
    )


if __name__ == "__main__":
    main()
