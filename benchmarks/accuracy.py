"""Relative RMSE and 90% interval coverage of each method.

Levels range from 0 to 10, and each run has its own true curve. The relative RMSE is the root mean
square of (estimate − root) / Cramér–Rao bound. A run without an estimate is scored by its next
level, and a run without an interval counts as not covered.
"""

import argparse
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from questplus import QuestPlus
from scipy import stats
from scipy.special import expit

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.types import Array

RUN_COUNT = 4000
CONFIDENCE = 0.9
CHECKPOINTS = (10, 20, 30, 40)  # observation counts
# The QUEST+ parameter grid, which covers the true range of spreads.
QUEST_MEANS, QUEST_SPREADS = np.linspace(0, 10, 201), np.geomspace(0.1, 2, 8)

# Latent threshold distributions for binary responses, with standard deviations of about 1.
THRESHOLD_DISTRIBUTIONS = {
    "probit": stats.norm(),
    "logit": stats.logistic(scale=0.55),
    "cloglog": stats.gumbel_l(scale=0.78),
    "log-log": stats.gumbel_r(scale=0.78),
    "heavy-tailed": stats.t(3, scale=0.8),
}
# The mean response as a function of offset = level - root. Each has a slope of 1 at the root.
MEAN_CURVES: dict[str, Callable[[Array], Array]] = {
    "line": lambda offset: offset,
    "sigmoid": lambda offset: 2 * np.tanh(offset / 2),
    "sigmoid, near its top": lambda offset: (expit(offset + np.log(4)) - 0.8) / 0.16,
    "sharp sigmoid": lambda offset: np.tanh(3 * offset) / 3,
    "exponential": np.expm1,
    "flat, then rising": lambda offset: np.maximum(offset, -0.7),
}
NOISE_DISTRIBUTIONS = {
    "normal": stats.norm(),
    "skewed": stats.expon(-1),
    "heavy": stats.t(4, scale=0.5**0.5),
}
# Options of the other methods, chosen for a spread of 0.5, near the median of the sampled spreads.
METHOD_OPTIONS: dict[str, dict[str, Any]] = {
    "joseph": {"spread": 0.5, "start_sd": 2},
    "up_and_down": {"step": 0.5},
    "kesten": {"gain": 2},
    "classic": {"gain": 4},
}


class Population(NamedTuple):
    """The true curves and the subjects of a batch of runs."""

    root: Array
    cramer_rao_bound: Array  # for 1 observation
    get_responses: Callable[[int, Array], Any]  # of (step index, levels)


class Score(NamedTuple):
    relative_rmse: float
    coverage: float
    mean_observation_count: float

    def format_cells(self) -> list[str]:
        return [f"{self.relative_rmse:.2f}", f"{self.coverage:.2f}"]


@dataclass(frozen=True)
class Case:
    curve: str
    step_count: int
    target: float = 0.5
    spread_range: tuple[float, float] = (0.1, 2)  # threshold scale, or noise sd / slope
    midpoint_range: tuple[float, float] = (2, 7)
    noise: str = "normal"
    design_fields: dict[str, Any] = field(default_factory=dict)
    note: str = ""

    def build_design(self, method_name: str = "adaptive") -> Design:
        return Design(
            response="binary" if self.curve in THRESHOLD_DISTRIBUTIONS else "continuous",
            target=self.target,
            min_level=0,
            max_level=10,
            confidence=CONFIDENCE,
            method={"name": method_name, **METHOD_OPTIONS.get(method_name, {})},
            **self.design_fields,
        )

    def sample_population(self, run_count: int) -> Population:
        """Use common random numbers: the subjects do not depend on the method or the target."""
        rng = np.random.default_rng(1)
        midpoint = rng.uniform(*self.midpoint_range, run_count)
        spread = stats.loguniform(*self.spread_range).rvs(run_count, rng)
        shape = (self.step_count, run_count)
        if self.curve in MEAN_CURVES:
            compute_mean = MEAN_CURVES[self.curve]
            noise = spread * NOISE_DISTRIBUTIONS[self.noise].rvs(shape, rng) + self.target
            return Population(
                midpoint, spread, lambda step, levels: compute_mean(levels - midpoint) + noise[step]
            )
        distribution = THRESHOLD_DISTRIBUTIONS[self.curve]
        thresholds = midpoint + spread * distribution.rvs(shape, rng)
        quantile = distribution.ppf(self.target)
        bound = spread * np.sqrt(self.target * (1 - self.target)) / distribution.pdf(quantile)
        return Population(
            midpoint + spread * quantile, bound, lambda step, levels: levels > thresholds[step]
        )


LOW_NOISE_RANGE = (0.05, 1)
CASES = [
    *(Case("probit", step_count) for step_count in (10, 20, 40, 1000)),
    Case("probit", 40, spread_range=(0.01, 0.1), note="steep"),
    Case("probit", 40, spread_range=(1, 4), note="shallow"),
    Case("logit", 40, midpoint_range=(0.1, 1), note="root near a bound"),
    Case("heavy-tailed", 40),
    Case("probit", 40, 0.9),
    Case("logit", 40, 0.2),
    Case("log-log", 100, 0.9, spread_range=(0.1, 1.5)),
    Case("cloglog", 1000, 0.1, spread_range=(0.1, 1)),
    Case("heavy-tailed", 100, 0.9),
    Case("probit", 60, 0.9, (0.01, 0.1), note="steep"),
    Case("probit", 60, 0.99, spread_range=(0.1, 1)),
    Case("logit", 200, 0.99, spread_range=(0.1, 1)),
    Case("logit", 40, spread_range=(0.5, 2), design_fields={"resolution": 1}),
    Case(
        "logit", 36, 0.25, (0.5, 2), design_fields={"start": 0, "max_increase": 2, "cohort_size": 3}
    ),
    Case("probit", 600, design_fields={"stop_width": 1}),
    Case("probit", 600, spread_range=(0.1, 0.5), design_fields={"stop_width": 1}, note="steep"),
    Case("probit", 600, spread_range=(1, 2), design_fields={"stop_width": 1}, note="shallow"),
    Case("probit", 600, spread_range=(2, 4), design_fields={"stop_width": 3}, note="very shallow"),
    *(Case("line", step_count, spread_range=LOW_NOISE_RANGE) for step_count in (10, 40)),
    Case("line", 30, spread_range=(1, 3), note="noisy"),
    Case("sigmoid", 20, spread_range=LOW_NOISE_RANGE),
    *(
        Case("sigmoid", 40, spread_range=LOW_NOISE_RANGE, noise=noise, note=f"{noise} noise")
        for noise in ("skewed", "heavy")
    ),
    *(
        Case("sigmoid, near its top", step_count, spread_range=LOW_NOISE_RANGE)
        for step_count in (40, 1000)
    ),
    Case("sharp sigmoid", 40, spread_range=(0.01, 0.2)),
    Case("exponential", 40, spread_range=(0.03, 0.5)),
    Case(
        "flat, then rising",
        40,
        spread_range=(0.03, 0.5),
        design_fields={"start": 0, "max_increase": 1},
    ),
    Case(
        "sigmoid, near its top", 40, spread_range=LOW_NOISE_RANGE, design_fields={"resolution": 0.5}
    ),
    Case("sigmoid", 600, spread_range=LOW_NOISE_RANGE, design_fields={"stop_width": 0.4}),
]


def score_estimates(
    population: Population, estimates: Array, observation_counts: Array | int
) -> Score:
    value, lower, upper = estimates
    scaled_errors = (value - population.root) / population.cramer_rao_bound
    relative_rmse = np.sqrt(np.mean(observation_counts * scaled_errors**2))
    is_covered = (lower <= population.root) & (population.root <= upper)
    return Score(float(relative_rmse), float(is_covered.mean()), float(np.mean(observation_counts)))


def evaluate_design(design: Design, population: Population, step_count: int) -> Score:
    """Score each run after `step_count` observations, or when it first meets a stopping rule."""
    run_count = population.root.size
    experiment = Experiment(design, run_count, seed=1)
    estimates, observation_counts = np.zeros((3, run_count)), np.zeros(run_count)
    for step in range(step_count):
        experiment.tell(population.get_responses(step, experiment.ask()))
        is_stopping = (experiment.stopped() | (step == step_count - 1)) & (observation_counts == 0)
        if is_stopping.any():
            value, lower, upper = experiment.estimate()
            value = np.where(np.isnan(value), experiment.ask(), value)
            estimates[:, is_stopping] = np.array([value, lower, upper])[:, is_stopping]
            observation_counts[is_stopping] = step + 1
        if observation_counts.all():
            break
    return score_estimates(population, estimates, observation_counts)


def run_questplus(population: Population) -> Iterator[tuple[int, Array]]:
    """Yield (observation count, posteriors of shape (runs, grid cells)) at each checkpoint."""
    prototype = QuestPlus(
        stim_domain={"intensity": np.linspace(0, 10, 101)},
        param_domain={
            "mean": QUEST_MEANS,
            "sd": QUEST_SPREADS,
            "lower_asymptote": 0,
            "lapse_rate": 0,
        },
        outcome_domain={"response": ["yes", "no"]},
        func="norm_cdf",
        stim_scale="linear",
    )
    quests = [copy.copy(prototype) for _ in population.root]
    for step in range(max(CHECKPOINTS)):
        levels = np.array([quest.next_stim["intensity"] for quest in quests])
        responses = population.get_responses(step, levels)
        for quest, level, response in zip(quests, levels, responses, strict=True):
            quest.update(
                stim={"intensity": level}, outcome={"response": "yes" if response else "no"}
            )
        if step + 1 in CHECKPOINTS:
            posteriors = [quest.posterior.transpose("mean", "sd", ...).values for quest in quests]
            yield step + 1, np.reshape(posteriors, (len(quests), -1))


def summarize_posteriors(posteriors: Array, target: float) -> Array:
    """Return the posterior mean and the central credible interval of the root."""
    roots = np.add.outer(QUEST_MEANS, QUEST_SPREADS * stats.norm.ppf(target)).ravel()
    order = roots.argsort()
    cdf = posteriors[:, order].cumsum(1)
    endpoints = [roots[order][(cdf < (1 + sign * CONFIDENCE) / 2).sum(1)] for sign in (-1, 1)]
    return np.array([posteriors @ roots, *endpoints])


def compare_methods(run_count: int) -> dict[float, dict[str, list[Score]]]:
    """Return the scores at CHECKPOINTS by target and method, all on the same subjects."""
    cases = {target: Case("probit", max(CHECKPOINTS), target) for target in (0.5, 0.9)}
    populations = {target: case.sample_population(run_count) for target, case in cases.items()}
    scores = {
        target: {
            name: [
                evaluate_design(case.build_design(name), populations[target], step_count)
                for step_count in CHECKPOINTS
            ]
            for name in ("adaptive", *METHOD_OPTIONS)
        }
        | {"questplus": []}
        for target, case in cases.items()
    }
    # QUEST+ estimates the whole curve, so the same runs serve both targets.
    for step_count, posteriors in run_questplus(populations[0.5]):
        for target, population in populations.items():
            estimates = summarize_posteriors(posteriors, target)
            scores[target]["questplus"].append(score_estimates(population, estimates, step_count))
    return scores


def plot_comparison(scores: dict[float, dict[str, list[Score]]], path: Path) -> None:
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
    for panel, (target, methods) in zip(panels, scores.items(), strict=True):
        for (name, series), marker in zip(methods.items(), "os^vDP", strict=True):
            errors = [score.relative_rmse for score in series]
            line_width = 2.5 if name == "adaptive" else 1
            panel.plot(CHECKPOINTS, errors, marker=marker, linewidth=line_width, label=name)
        panel.axhline(1, color="grey", linestyle=":", label="Cramér–Rao bound")
        panel.set(title=f"Target {target}", xlabel="Observations", xticks=CHECKPOINTS, yscale="log")
    ticks = [1, 1.5, 2, 3, 5, 10]
    panels[0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    panels[0].set_ylabel("Relative RMSE")
    panels[0].minorticks_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def evaluate_case(case: Case) -> list[object]:
    score = evaluate_design(case.build_design(), case.sample_population(RUN_COUNT), case.step_count)
    conditions = [case.note] if case.note else []
    conditions += [f"`{name}` {value}" for name, value in case.design_fields.items()]
    return [
        case.curve,
        case.target if case.curve in THRESHOLD_DISTRIBUTIONS else "",
        f"{score.mean_observation_count:.0f}",
        ", ".join(conditions),
        *score.format_cells(),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=200, help="runs in the comparison of methods; 0 skips it"
    )
    parser.add_argument("--plot", type=Path, help="output path for a plot of the comparison")
    arguments = parser.parse_args()

    print_table(
        ["Curve", "Target", "Observations", "Conditions", "Relative RMSE", "Coverage"],
        map(evaluate_case, CASES),
    )
    if arguments.runs:
        scores = compare_methods(arguments.runs)
        print_table(
            [
                "Method",
                "ED50 relative RMSE",
                "ED50 coverage",
                "ED90 relative RMSE",
                "ED90 coverage",
            ],
            (
                [name, *scores[0.5][name][-1].format_cells(), *scores[0.9][name][-1].format_cells()]
                for name in scores[0.5]
            ),
        )
        if arguments.plot:
            plot_comparison(scores, arguments.plot)


if __name__ == "__main__":
    main()
