"""Coverage of the 90% intervals that compare two arms, after sequential designs.

Each pair of arms has its own reference level, and the other arm needs RATIO times as much. A cell
is the coverage of the two-sided intervals and, in brackets, the fraction of pairs that have one.
The last table is the rate at which a study detects a ratio.
"""

import argparse
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.comparison import OWN_ESTIMATE, ArmData, compare_arms
from trials.engine.fits import Quantity
from trials.engine.simulation import ChunkRun, StudyPartition, StudySpec, build_pair_result
from trials.engine.types import Array

CONFIDENCE = 0.9
RATIO, LOG_SPREAD, NOISE_SD = 1.3, 0.3, 0.08
BINARY = {"response": "binary", "target": 0.5, "min_level": 1, "max_level": 100, "scale": "log"}
STAIRCASE = BINARY | {"start": 10, "method": {"name": "up_and_down", "step": 0.3}}
LINEAR_STAIRCASE = BINARY | {
    "scale": "linear",
    "max_level": 40,
    "start": 12,
    "method": {"name": "up_and_down", "step": 3},
}
CONTINUOUS = BINARY | {"response": "continuous"}
FIT_NAMES = (OWN_ESTIMATE, "isotonic", "probit", "logit", "dixon_mood", "local_line", "logistic4")


class Case(NamedTuple):
    name: str
    design_fields: dict[str, Any]
    step_count: int


CASES = [
    Case("Up-and-down ED50", STAIRCASE, 30),
    Case("Up-and-down ED50, linear scale", LINEAR_STAIRCASE, 40),
    Case("Adaptive ED50", BINARY, 40),
    Case("Adaptive ED90", BINARY | {"target": 0.9}, 80),
    Case("Binary curve", BINARY | {"objective": "curve"}, 50),
    Case("Continuous target", CONTINUOUS, 30),
    Case("Continuous curve", CONTINUOUS | {"objective": "curve"}, 30),
]


def simulate_arms(case: Case, name: str, roots: Array, rng: np.random.Generator) -> list[ArmData]:
    design = Design(confidence=CONFIDENCE, **case.design_fields)
    experiment, steps = Experiment(design, roots.size, seed=int(rng.integers(2**32))), []
    for _ in range(case.step_count):
        levels = experiment.ask().copy()
        z = np.log(levels / roots) / LOG_SPREAD
        if design.response == "binary":
            responses = rng.random(roots.size) < ndtr(z + ndtri(case.design_fields["target"]))
        else:
            responses = expit(z) + rng.normal(0, NOISE_SD, roots.size)
        experiment.tell(responses)
        steps.append((levels, responses))
    estimates = (
        Quantity(**{key: x for key, x in zip(Quantity.model_fields, row, strict=False) if x > 0})
        for row in np.transpose(experiment.estimate())
    )
    return [
        ArmData(name, design, levels, responses, estimate=estimate)
        for (levels, responses), estimate in zip(
            np.transpose(steps, (2, 1, 0)), estimates, strict=True
        )
    ]


def evaluate_case(case: Case, pair_count: int) -> dict[tuple[str, str], str]:
    """Return the formatted cells by table and column."""
    rng = np.random.default_rng(1)
    roots = np.geomspace(7, 14, pair_count)
    references = simulate_arms(case, "A", roots, rng)
    arms = simulate_arms(case, "B", roots * RATIO, rng)
    hits: dict[tuple[str, str], list[bool]] = defaultdict(list)
    rejections = []
    for root, *pair in zip(roots, references, arms, strict=True):
        [result] = compare_arms(pair).comparisons
        quantities: dict[tuple[str, str], tuple[Quantity, float]] = {
            ("Ratio", "potency"): (result.potency, 1 / RATIO)
        }
        for name in FIT_NAMES:
            quantities["Ratio", name] = result.get_ratio(name), RATIO
            quantities["Difference", name] = result.get_difference(name), root * (RATIO - 1)
        for key, (quantity, truth) in quantities.items():
            if quantity.lower is not None and quantity.upper is not None:
                hits[key].append(quantity.lower <= truth <= quantity.upper)
        if test := result.potency.parallelism:
            rejections.append(test.p_value < 0.05)
    cells = {key: f"{np.mean(row):.2f} ({len(row) / pair_count:.2f})" for key, row in hits.items()}
    return cells | {("Ratio", "parallelism p < 0.05"): f"{np.mean(rejections):.2f}"}


def measure_power(case: Case, ratio: float, replicates: int) -> str:
    is_binary = case.design_fields["response"] == "binary"
    scenario = {"scale": "log", "midpoint": [7, 14], "spread": LOG_SPREAD} | (
        {"curve": "probit"} if is_binary else {"curve": "logistic", "noise_sd": NOISE_SD}
    )
    spec = StudySpec.model_validate(
        {
            "steps": case.step_count,
            "designs": [case.design_fields | {"confidence": CONFIDENCE}],
            "scenarios": [scenario],
            "replicates": replicates,
            "ratio": ratio,
        }
    )
    partition = StudyPartition(spec)
    runs = [ChunkRun(partition, 1, index) for index in range(partition.chunk_count)]
    for run in runs:
        run.advance()
    for run in runs[1:]:
        runs[0].summary.merge(run.summary)
    return f"{build_pair_result(spec, runs[0].spec, runs[0].summary).power:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=300, help="pairs of arms in each case")
    pair_count = parser.parse_args().pairs
    results = [evaluate_case(case, pair_count) for case in CASES]
    extra_columns = {"Ratio": ("potency", "parallelism p < 0.05"), "Difference": ()}
    for table, extra in extra_columns.items():
        columns = (*FIT_NAMES, *extra)
        print_table(
            [table, "Steps per arm", *columns],
            (
                [case.name, case.step_count, *(cells.get((table, name), "") for name in columns)]
                for case, cells in zip(CASES, results, strict=True)
            ),
        )
    print_table(
        ["Study", "Type I error", f"Power at {RATIO}"],
        ([case.name, *(measure_power(case, r, pair_count) for r in (1, RATIO))] for case in CASES),
    )


if __name__ == "__main__":
    main()
