"""Whole binary curves: the default beside `neyer` and `langlie`, guess rates, and speed."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array, Estimate

RUN_COUNT = 1000
ALL_FIRE_FRACTION = 0.999
LIVE_STEP_COUNTS, TIMED_STEP_COUNT = (40, 1000, 10_000), 30
BASE_DESIGN = {"response": "binary", "min_level": 0, "max_level": 10, "confidence": 0.9}
CURVE = {"objective": "curve"}
NEYER = {"method": {"name": "neyer", "mean_min": 2.5, "mean_max": 7.5, "sigma_guess": 0.3}}
LANGLIE = {"method": {"name": "langlie"}}
TWO_CHOICES = {"guess_rate": 0.5, "lapse_rate": 0.02}


class Case(NamedTuple):
    label: str
    fields: dict[str, Any]
    step_count: int
    spread_range: tuple[float, float] = (0.1, 1)
    batch_size: int = 1
    rate_bounds: tuple[float, float] = (0, 1)


CURVE_CASES = [
    *(
        Case(label, fields, step_count)
        for step_count in (20, 40)
        for label, fields in (("`adaptive`", CURVE), ("`neyer`", NEYER), ("`langlie`", LANGLIE))
    ),
    Case("`adaptive`, 5 batches of 8", CURVE, 40, batch_size=8),
    Case("`adaptive`, 21 listed levels", CURVE | {"resolution": 0.5}, 40, (0.3, 1)),
    Case("`adaptive`, σ from 0.01 to 0.05", CURVE, 40, (0.01, 0.05)),
    Case("`adaptive`, σ from 1 to 3", CURVE, 40, (1, 3)),
    Case("`adaptive`, guess rate 0.5", CURVE | TWO_CHOICES, 150, rate_bounds=(0.5, 0.98)),
    Case("`adaptive`", CURVE, 400),
]
ROOT_CASES = [
    Case(label, {"target": 0.75} | fields, 60, (0.1, 2), rate_bounds=(0.5, 0.98))
    for label, fields in (
        ("`adaptive`, both rates stated", TWO_CHOICES),
        ("`adaptive`, only the guess rate stated", {"guess_rate": 0.5}),
        ("`adaptive`, neither stated", {}),
    )
]


def simulate_case(case: Case) -> tuple[Experiment, ResponseModel]:
    """Every case has the same midpoints, and the same random numbers for its responses."""
    rng = np.random.default_rng(15)
    midpoints = rng.uniform(2.5, 7.5, RUN_COUNT)
    spreads = np.exp(rng.uniform(*np.log(case.spread_range), RUN_COUNT))
    curves = ResponseModel(PROBIT, midpoints, spreads, *case.rate_bounds)
    experiment = Experiment(Design(**BASE_DESIGN | case.fields), RUN_COUNT, seed=1)
    for _ in range(case.step_count // case.batch_size):
        for levels in experiment.ask(count=case.batch_size):
            experiment.tell(rng.random(RUN_COUNT) < curves.compute_mean(levels), levels)
    return experiment, curves


def format_score(estimate: Estimate | Array, truth: Array, unit: Array | float) -> str:
    """Format the root mean square error in `unit`, and the coverage."""
    value, lower, upper = estimate
    error = np.sqrt(np.nanmean(np.square((value - truth) / unit)))
    return f"{error:.2f} ({np.mean((lower <= truth) & (truth <= upper)):.0%})"


def measure_curve_case(case: Case) -> list[str]:
    experiment, curves = simulate_case(case)
    all_fire = experiment.estimate(ALL_FIRE_FRACTION)
    true_all_fire = curves.midpoint + curves.spread * PROBIT.quantile(ALL_FIRE_FRACTION)
    return [
        case.label,
        str(case.step_count),
        format_score(experiment.estimate(), np.asarray(curves.midpoint), curves.spread),
        format_score(np.log(experiment.estimate_spread()), np.log(curves.spread), 1),
        format_score(all_fire, true_all_fire, curves.spread),
        f"{np.mean(true_all_fire <= all_fire.upper):.0%}",
    ]


def measure_root_case(case: Case) -> list[str]:
    experiment, curves = simulate_case(case)
    root = curves.find_root(case.fields["target"])
    return [case.label, format_score(experiment.estimate(), root, curves.spread)]


def measure_live_steps(fields: dict[str, Any]) -> Iterator[str]:
    """Yield the mean CPU time of the engine calls in one request, at each trial length."""
    design, rng = Design(**BASE_DESIGN | fields), np.random.default_rng(1)
    curve = ResponseModel(PROBIT, 4.0, 0.5, *design.rate_bounds)
    experiment = Experiment(design, seed=1)
    for step_count in LIVE_STEP_COUNTS:
        while experiment.observations < step_count:
            experiment.tell(rng.random() < curve.compute_mean(experiment.ask()))
        start_time = time.process_time()
        for _ in range(TIMED_STEP_COUNT):
            response = rng.random() < curve.compute_mean(experiment.ask())
            experiment = Experiment.load(design, 1, experiment.dump())
            experiment.tell(response)
            experiment.decide(), experiment.estimate(), experiment.warnings(), experiment.explain()
            if design.objective == "curve":
                experiment.estimate_parameters()
        yield f"{(time.process_time() - start_time) / TIMED_STEP_COUNT * 1e3:.1f}"


def main() -> None:
    print_table(
        ["Method", "Steps", "μ", "ln σ", "99.9% level", "Below its 95% upper bound"],
        map(measure_curve_case, CURVE_CASES),
    )
    print_table(["Method", "75% threshold"], map(measure_root_case, ROOT_CASES))
    designs = {
        "`adaptive`, curve": CURVE,
        "`adaptive`, guess rate": ROOT_CASES[0].fields,
        "`neyer`": NEYER,
        "`langlie`": LANGLIE,
    }
    print_table(
        ["Live step (ms of CPU)", *(f"After {count:,}" for count in LIVE_STEP_COUNTS)],
        ([label, *measure_live_steps(fields)] for label, fields in designs.items()),
    )


if __name__ == "__main__":
    main()
