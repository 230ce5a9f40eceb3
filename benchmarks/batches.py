"""Accuracy and speed of `adaptive` in batches, against one observation at a time.

The curves, the relative RMSE and the coverage are those of benchmarks/accuracy.py.
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.accuracy import LOW_NOISE_RANGE, Case, Score, score_estimates
from benchmarks.tables import print_table
from trials.engine import Experiment

ROUND_SIZE_CASES = [
    *((size, Case("probit", 96)) for size in (8, 24, 32)),
    (24, Case("logit", 96, 0.2)),
    (24, Case("probit", 96, 0.9, (0.1, 1.5))),
    (96, Case("cloglog", 288)),
    (24, Case("probit", 96, spread_range=(0.01, 0.1), note="steep")),
    (8, Case("logit", 48, spread_range=(0.5, 2), design_fields={"resolution": 1}, note="grid")),
    *(
        (size, Case(curve, count, spread_range=spread_range))
        for size, count, curve, spread_range in (
            (8, 32, "line", LOW_NOISE_RANGE),
            (8, 32, "sigmoid", LOW_NOISE_RANGE),
            (24, 96, "sigmoid, near its top", LOW_NOISE_RANGE),
            (12, 48, "sharp sigmoid", (0.01, 0.2)),
            (12, 48, "exponential", (0.03, 0.5)),
            (96, 288, "sigmoid", LOW_NOISE_RANGE),
        )
    ),
]
PLATE_SIZES = (96, 384, 1536)
PLATE_COUNT = 5


def score_batches(case: Case, batch_size: int, run_count: int) -> Score:
    population = case.sample_population(run_count)
    experiment = Experiment(case.build_design(), run_count, seed=1)
    while experiment.observations < case.step_count:
        for levels in experiment.ask(count=batch_size):
            experiment.tell(population.get_responses(experiment.observations, levels), levels)
    value, lower, upper = experiment.estimate()
    value = np.where(np.isnan(value), experiment.ask(), value)
    return score_estimates(population, np.array([value, lower, upper]), case.step_count)


def generate_accuracy_rows(run_count: int) -> Iterator[list[str]]:
    for batch_size, case in ROUND_SIZE_CASES:
        yield [
            ", ".join(filter(None, (case.curve, case.note, f"target {case.target}"))),
            f"{case.step_count // batch_size} × {batch_size}",
            *score_batches(case, batch_size, run_count).format_cells(),
            f"{score_batches(case, 1, run_count).relative_rmse:.2f}",
        ]


def measure_plate_time(curve: str, plate_size: int) -> float:
    """Return the CPU microseconds for each well, to assign and record plates and to estimate."""
    case = Case(curve, (PLATE_COUNT + 1) * plate_size)
    population, experiment = case.sample_population(1), Experiment(case.build_design(), seed=1)
    durations = []
    for _ in range(PLATE_COUNT + 1):
        start = time.process_time()
        for levels in experiment.ask(count=plate_size):
            experiment.tell(population.get_responses(experiment.observations, levels), levels)
        experiment.estimate()
        durations.append(time.process_time() - start)
    return 1e6 * float(np.mean(durations[1:])) / plate_size  # The first plate builds tables.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_count", type=int, nargs="?", default=1000)
    header = ["Curve", "Rounds × batch", "Relative RMSE", "Coverage", "One at a time"]
    print_table(header, generate_accuracy_rows(parser.parse_args().run_count), 2)
    print_table(
        ["CPU µs for each well", *map(str, PLATE_SIZES)],
        (
            [label, *(f"{measure_plate_time(curve, size):.0f}" for size in PLATE_SIZES)]
            for label, curve in (("Binary", "probit"), ("Continuous", "sigmoid"))
        ),
    )


if __name__ == "__main__":
    main()
