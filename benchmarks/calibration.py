"""Interval coverage and false-alarm rate of the non-default methods, with well-chosen options.

Levels range from 0 to 10, and each run has its own root from 3 to 7. A run without an interval
counts as not covered. A false alarm is a warning at any step, except those that only state what the
data do not show yet.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.types import Array

RUN_COUNT = 4000
ROOTS = np.linspace(3, 7, RUN_COUNT)

# Options for a slope of about 0.4 at the root, which every case has.
METHODS: dict[str, dict[str, Any]] = {
    "classic": {"name": "classic", "gain": 4},
    "classic, averaged": {"name": "classic", "gain": 4, "decay": 0.7, "average": True},
    "kesten": {"name": "kesten", "gain": 3},
    "adam": {"name": "adam", "gain": 1},
    "joseph": {"name": "joseph", "spread": 1, "start_sd": 2},
    "up_and_down": {"name": "up_and_down", "step": 0.5},
}
INSUFFICIENT_DATA_CODES = ("no_interval", "no_effect_shown", "target_may_be_unreachable")
BINARY_ONLY_METHODS = ("joseph", "up_and_down")


class ResponseModel(NamedTuple):
    design_fields: dict[str, Any]
    sample_responses: Callable[[Array, np.random.Generator], Any]  # of (level - root, generator)


class Case(NamedTuple):
    name: str
    model: ResponseModel
    step_count: int
    stop_width: float | None = None

    def format_stopping_rule(self) -> str:
        if self.stop_width:
            return f"`stop_width` {self.stop_width}"
        return f"{self.step_count} observations"


def build_probit_model(target: float) -> ResponseModel:
    return ResponseModel(
        {"response": "binary", "target": target},
        lambda offset, rng: rng.random(RUN_COUNT) < ndtr(ndtri(target) + offset),
    )


def build_continuous_model(curve: Callable[[Array], Array]) -> ResponseModel:
    return ResponseModel(
        {"response": "continuous", "target": 0},
        lambda offset, rng: 0.4 * curve(offset) + 0.3 * (rng.exponential(size=RUN_COUNT) - 1),
    )


CASES = [
    Case("ED50", build_probit_model(0.5), 30),
    Case("ED50", build_probit_model(0.5), 200),
    Case("ED80", build_probit_model(0.8), 100),
    Case("ED50", build_probit_model(0.5), 300, stop_width=1.2),
    Case("Line", build_continuous_model(lambda offset: offset), 30),
    Case("Logistic", build_continuous_model(lambda offset: 4 * expit(offset) - 2), 100),
    Case("Cubic", build_continuous_model(lambda offset: offset + 0.2 * offset**3), 100),
    Case("Line", build_continuous_model(lambda offset: offset), 300, stop_width=0.4),
]


def evaluate_method(case: Case, method: dict[str, Any]) -> dict[str, str]:
    """Return the formatted metrics, or none if `method` does not support the response type."""
    fields = case.model.design_fields | {"method": method, "stop_width": case.stop_width}
    if method["name"] in BINARY_ONLY_METHODS and fields["response"] != "binary":
        return {}
    design = Design(min_level=0, max_level=10, confidence=0.9, **fields)
    experiment, rng = Experiment(design, RUN_COUNT, seed=1), np.random.default_rng(1)
    is_covered, has_alarm = np.zeros((2, RUN_COUNT), bool)
    is_active = np.ones(RUN_COUNT, bool)
    for _ in range(case.step_count):
        experiment.tell(case.model.sample_responses(experiment.ask() - ROOTS, rng))
        _, lower, upper = experiment.estimate()
        is_covered[is_active] = ((lower <= ROOTS) & (upper >= ROOTS))[is_active]
        for code, is_raised in experiment.flags().items():
            has_alarm |= is_raised & is_active & (code not in INSUFFICIENT_DATA_CODES)
        is_active &= ~experiment.stopped()
    return {"Coverage": f"{is_covered.mean():.2f}", "False-alarm rate": f"{has_alarm.mean():.1%}"}


def main() -> None:
    results = [[evaluate_method(case, method) for method in METHODS.values()] for case in CASES]
    for metric in ("Coverage", "False-alarm rate"):
        print(f"{metric}:\n")
        print_table(
            ["Case", "Stopping rule", *METHODS],
            (
                [case.name, case.format_stopping_rule(), *(cell.get(metric, "") for cell in row)]
                for case, row in zip(CASES, results, strict=True)
            ),
            label_column_count=2,
        )


if __name__ == "__main__":
    main()
