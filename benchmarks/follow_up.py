"""How much sooner a dose escalation ends with follow-up weights, and what that costs.

Each figure is the mean over the standard scenarios of the design, on the same patients.
"""

import argparse
from collections.abc import Iterator
from functools import reduce
from itertools import groupby

import numpy as np

from benchmarks.tables import print_table
from trials.engine import Design
from trials.engine.simulation import (
    ChunkRun,
    PairResult,
    RunSummary,
    StudyPartition,
    StudySpec,
    build_pair_result,
    create_standard_scenarios,
)

WINDOW_DAYS, PATIENT_COUNT = 28, 30
METHOD_NAMES = ("adaptive", "boin", "crm")
ACCRUALS = ((14, 0.5), (5, 0.5), (5, 0.8))  # (mean days between patients, late_toxicity_fraction)
# The metric, its scale and its decimals, by column.
COLUMNS = {
    "Days": ("duration_days", 1, 0),
    "Correct, %": ("correct_selection", 100, 1),
    "Too high, %": ("overdose_selection", 100, 1),
    "Overdosed": ("observations_above_mtd", 1, 1),
    "Toxicities": ("responses", 1, 1),
}


def simulate_study(spec: StudySpec) -> Iterator[PairResult]:
    partition = StudyPartition(spec)
    runs = (ChunkRun(partition, 1, index) for index in range(partition.chunk_count))
    for _, group in groupby(runs, lambda run: (run.spec.design, run.spec.scenario)):
        pair_runs = list(group)
        for run in pair_runs:
            run.advance()
        summary = reduce(RunSummary.merge, (run.summary for run in pair_runs))
        yield build_pair_result(spec, pair_runs[-1].spec, summary)


def build_design(method_name: str, follow_up_days: float | None) -> Design:
    return Design(
        response="binary",
        objective="mtd",
        target=0.3,
        levels=(1, 2, 3, 4, 5),
        cohort_size=3,
        max_observations=PATIENT_COUNT,
        follow_up_days=follow_up_days,
        method={"name": method_name},
    )


def generate_rows(run_count: int) -> Iterator[list[str]]:
    for gap_days, late_fraction in ACCRUALS:
        for name in METHOD_NAMES:
            designs = [build_design(name, days) for days in (None, WINDOW_DAYS)]
            spec = StudySpec(
                steps=PATIENT_COUNT,
                designs=designs,
                scenarios=list(create_standard_scenarios(designs[0]).values()),
                replicates=run_count,
                accrual_per_day=1 / gap_days,
                late_toxicity_fraction=late_fraction,
            )
            results, cells = list(simulate_study(spec)), []
            for metric, scale, decimal_count in COLUMNS.values():
                values = np.reshape([getattr(result, metric) for result in results], (2, -1))
                means = scale * values.mean(axis=1)
                cells.append(" / ".join(f"{mean:.{decimal_count}f}" for mean in means))
            yield [f"Every {gap_days} days, {late_fraction:.0%} late", f"`{name}`", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run_count", type=int, nargs="?", default=2000)
    header = ["Waiting / weighted", "Method", *COLUMNS]
    print_table(header, generate_rows(parser.parse_args().run_count), label_column_count=2)


if __name__ == "__main__":
    main()
