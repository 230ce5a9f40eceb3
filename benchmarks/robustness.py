"""How often a binary trial gives a confident wrong answer, and what the safeguards cost.

Levels range from 0 to 10. Each run has its own probit curve, with a midpoint from 3 to 6. A run is
misled if it ends with no warning and a 95% interval that excludes the root. A root that does not
exist counts as lying on the bound.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from benchmarks.calibration import METHODS
from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel

RUN_COUNT = 1000
METHOD_OPTIONS = {"adaptive": {"name": "adaptive"}, **METHODS}
MAX_LEVEL = 10


class Case(NamedTuple):
    curve: str
    target: float
    step_count: int
    metric: str
    bottom: float = 0
    top: float = 1
    spread_range: tuple[float, float] = (0.15, 0.8)
    stop_width: float | None = None

    def format_stopping_rule(self) -> str:
        if self.stop_width:
            return f"`stop_width` {self.stop_width}, at most {self.step_count}"
        return f"{self.step_count} observations"


SHALLOW_SPREAD_RANGE = (0.8, 1.2)
CASES = [
    Case("Ceiling of 0.8", 0.9, 60, "misled", top=0.8),
    Case("Ceiling of 0.8", 0.9, 200, "misled", top=0.8),
    Case("Ceiling of 0.4", 0.5, 40, "misled", top=0.4),
    Case("Floor of 0.2", 0.1, 60, "misled", bottom=0.2),
    Case("Ceiling of 0.8", 0.9, 200, "stopped", top=0.8, stop_width=2),
    Case("Constant 0.5", 0.5, 200, "stopped", bottom=0.5, top=0.5, stop_width=2),
    Case("Ordinary", 0.5, 200, "stopped", stop_width=2),
    Case("Ordinary", 0.5, 40, "warned"),
    Case("Ordinary", 0.9, 60, "warned"),
    Case("Shallow", 0.5, 40, "warned", spread_range=SHALLOW_SPREAD_RANGE),
    Case("Shallow", 0.5, 200, "warned", spread_range=SHALLOW_SPREAD_RANGE),
]


def evaluate_method(case: Case, method: dict[str, Any]) -> float:
    """Return the fraction of runs that `case.metric` describes."""
    rng = np.random.default_rng(1)
    midpoints = rng.uniform(3, 6, RUN_COUNT)
    spreads = stats.loguniform(*case.spread_range).rvs(RUN_COUNT, rng)
    curves = ResponseModel(PROBIT, midpoints, spreads, case.bottom, case.top)
    design = Design(
        response="binary",
        target=case.target,
        min_level=0,
        max_level=MAX_LEVEL,
        stop_width=case.stop_width,
        method=method,
    )
    experiment, has_stopped = Experiment(design, RUN_COUNT, seed=1), np.zeros(RUN_COUNT, bool)
    for _ in range(case.step_count):
        experiment.tell(rng.random(RUN_COUNT) < curves.compute_mean(experiment.ask()))
        has_stopped |= experiment.stopped()
    if case.metric == "stopped":
        return float(has_stopped.mean())
    has_warning = np.any(list(experiment.flags().values()), axis=0)
    if case.metric == "warned":
        return float(has_warning.mean())
    _, lower, upper = experiment.estimate()
    roots = curves.find_root(case.target).clip(0, MAX_LEVEL)
    return float(np.mean(~has_warning & ((roots < lower) | (roots > upper))))


def main() -> None:
    print_table(
        ["Curve", "Target", "Stopping rule", "Runs", *METHOD_OPTIONS],
        (
            [
                case.curve,
                case.target,
                case.format_stopping_rule(),
                case.metric,
                *(f"{evaluate_method(case, method):.0%}" for method in METHOD_OPTIONS.values()),
            ]
            for case in CASES
        ),
        label_column_count=4,
    )


if __name__ == "__main__":
    main()
