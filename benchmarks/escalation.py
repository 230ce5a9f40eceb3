"""Dose escalation by each method, on the same random curves and the same patients as BOIN."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.types import Array

METHOD_NAMES = ("adaptive", "crm", "three_plus_three")

type CurveSampler = Callable[[np.random.Generator, Array, float], Array]
"""Maps each level's distance from the target crossing, in levels, to rates (levels × runs)."""


def sample_logistic(rng: np.random.Generator, distances: Array, target: float) -> Array:
    slopes = rng.uniform(0.3, 1.4, distances.shape[1])
    rates: Array = expit(logit(target) + slopes * distances)
    return rates


def sample_irregular(rng: np.random.Generator, distances: Array, target: float) -> Array:
    """Each gap has its own exponential increase on the probit scale."""
    increments = rng.exponential(0.45, distances.shape)
    fractions_below = (1 - distances).clip(0, 1)
    increases = increments.cumsum(axis=0) - (increments * fractions_below).sum(axis=0)
    rates: Array = ndtr(ndtri(target) + increases)
    return rates


def sample_threshold(rng: np.random.Generator, distances: Array, target: float) -> Array:
    """A background rate, and then a steep rise."""
    background = rng.uniform(0, target / 2, distances.shape[1])
    rise = expit(logit((target - background) / (1 - background)) + 2 * distances)
    rates: Array = background + (1 - background) * rise
    return rates


def sample_linear(rng: np.random.Generator, distances: Array, target: float) -> Array:
    slopes = rng.uniform(0.05, 0.15, distances.shape[1])
    return (target + slopes * distances).clip(0.01, 0.95)


class Case(NamedTuple):
    sample_curves: CurveSampler
    level_count: int
    target: float
    patient_count: int
    cohort_size: int


class Outcome(NamedTuple):
    correct_percent: float
    overdosed_count: float
    too_high_percent: float


CASES = [
    Case(sample_logistic, 3, 0.33, 18, 3),
    Case(sample_logistic, 5, 0.3, 30, 3),
    Case(sample_logistic, 10, 0.2, 60, 4),
    Case(sample_irregular, 4, 0.25, 20, 2),
    Case(sample_irregular, 6, 0.3, 36, 3),
    Case(sample_irregular, 12, 0.25, 40, 1),
    Case(sample_threshold, 5, 0.25, 30, 3),
    Case(sample_threshold, 8, 0.3, 30, 2),
    Case(sample_linear, 5, 0.2, 25, 1),
    Case(sample_linear, 7, 0.3, 45, 3),
]


def simulate_case(case: Case, method_name: str, run_count: int, seed: int) -> Outcome:
    rng, runs = np.random.default_rng(seed), np.arange(run_count)
    indexes = np.arange(case.level_count)
    crossings = rng.uniform(-0.5, case.level_count - 0.5, run_count)
    rates = case.sample_curves(rng, indexes[:, None] - crossings, case.target)
    mtd = abs(rates - case.target).argmin(axis=0)
    cohort_size = {} if method_name == "three_plus_three" else {"cohort_size": case.cohort_size}
    fields = {"response": "binary", "objective": "mtd", "target": case.target, **cohort_size}
    design = Design.model_validate(
        fields
        | {
            "levels": indexes.tolist(),
            "max_observations": case.patient_count,
            "method": {"name": method_name},
        }
    )
    experiment, is_active = Experiment(design, run_count, seed), np.ones(run_count, bool)
    overdosed_counts, selected = np.zeros((2, run_count))
    while is_active.any():
        levels = experiment.ask().astype(int)
        experiment.tell(rng.random(run_count) < rates[levels, runs])
        overdosed_counts += is_active & (levels > mtd)
        if (stops := is_active & experiment.stopped()).any():
            selected[stops] = experiment.select_level()[stops]
            is_active &= ~stops
    return Outcome(
        100 * (selected == mtd).mean(), overdosed_counts.mean(), 100 * (selected > mtd).mean()
    )


def format_case(case: Case) -> str:
    return (
        f"{case.sample_curves.__name__.removeprefix('sample_')}, {case.level_count} doses, "
        f"target {case.target}, {case.patient_count} patients in cohorts of {case.cohort_size}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    outcomes = {  # cases × the fields of Outcome
        name: np.array(
            [simulate_case(case, name, arguments.runs, arguments.seed) for case in CASES]
        )
        for name in ("boin", *METHOD_NAMES)
    }
    boin = outcomes["boin"]
    print_table(
        ["`adaptive` / `boin`", "Correct, %", "Overdosed", "Too high, %"],
        (
            [
                format_case(case),
                *(f"{ours:.1f} / {other:.1f}" for ours, other in zip(*rows, strict=True)),
            ]
            for case, *rows in zip(CASES, outcomes["adaptive"], boin, strict=True)
        ),
    )
    print_table(
        ["Mean against `boin`", "Correct, points", "Overdosed, ratio", "Too high, points"],
        (
            [
                f"`{name}`",
                f"{(outcomes[name] - boin)[:, 0].mean():+.1f}",
                f"{(outcomes[name] / boin)[:, 1].mean():.2f}",
                f"{(outcomes[name] - boin)[:, 2].mean():+.1f}",
            ]
            for name in METHOD_NAMES
        ),
    )


if __name__ == "__main__":
    main()
