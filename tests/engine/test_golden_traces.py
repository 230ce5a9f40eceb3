"""The recorded advice of every method.

A failure means that advice has changed. If that is intended, increment the method's
`algorithm_version`, then run `python -m tests.engine.test_golden_traces METHOD`.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.engine.support import METHOD_RESPONSE_PAIRS, create_design, create_responder
from trials.engine import Experiment

TRACE_DIRECTORY = Path(__file__).with_name("golden_traces")
RUN_COUNT = 3
STEP_COUNT = 40
CHECKPOINT_INTERVAL = 10
ROOTS = np.array([3.0, 6.5, 14.0])  # The last one is above max_level, to raise warnings.
DESIGN_VARIANTS = {
    "default": {},
    "log_scale": {"scale": "log", "min_level": 0.5, "target": 0.8},
    "listed_levels": {"levels": [1, 2, 3, 5, 7, 10], "cohort_size": 2, "max_increase": 3},
    "decreasing": {"direction": "decreasing", "resolution": 0.25, "max_decrease": 2},
    "stop_width": {"stop_width": 2.0, "start": 2},
    "overridden_levels": {},
}
# The prefix of a variant's name selects these fields as well.
PREFIX_FIELDS = {
    "": {},
    "curve": {"objective": "curve"},
    "guessing": {"guess_rate": 0.25, "lapse_rate": 0.02},
    "transformed": {
        "target": 0.79,
        "method": {"name": "up_and_down", "step": 0.5, "down_after": 3},
    },
    "reversals": {"max_reversals": 8},
}
CASES = [
    (method_name, response, variant)
    for method_name, response in METHOD_RESPONSE_PAIRS
    for variant in DESIGN_VARIANTS
    if (method_name, variant) != ("kiefer_wolfowitz", "stop_width")
]
CASES += [
    ("adaptive", response, f"{prefix}/{variant}")
    for response, prefix in (("continuous", "curve"), ("binary", "curve"), ("binary", "guessing"))
    for variant in DESIGN_VARIANTS
]
CASES += [("up_and_down", "binary", f"{prefix}/default") for prefix in ("transformed", "reversals")]


def compute_trace(method_name, response, variant):
    prefix, _, variant = variant.rpartition("/")
    fields = DESIGN_VARIANTS[variant] | PREFIX_FIELDS[prefix]
    design = create_design(method_name, response=response, **fields)
    spread = -1.0 if design.direction == "decreasing" else 1.0
    draw_responses = create_responder(design, ROOTS, spread=spread)
    experiment = Experiment(design, RUN_COUNT, seed=7)
    trace = {"levels": [], "estimates": [], "warnings": [], "stopped": []}
    for step in range(1, STEP_COUNT + 1):
        levels = experiment.ask()
        trace["levels"].append(levels.tolist())
        if variant == "overridden_levels":
            levels = np.full(RUN_COUNT, step * 7 % 10 + 0.5)
        experiment.tell(draw_responses(levels), levels)
        if step % CHECKPOINT_INTERVAL == 0:
            trace["estimates"].append(np.array(experiment.estimate()).tolist())
            trace["stopped"].append(experiment.stopped().tolist())
            trace["warnings"].append(
                [sorted(item.code for item in experiment.warnings(run)) for run in range(RUN_COUNT)]
            )
    return trace


def record_traces(method_name):
    lines = [
        f'"{response}/{variant}": {json.dumps(compute_trace(name, response, variant))}'
        for name, response, variant in CASES
        if name == method_name
    ]
    (TRACE_DIRECTORY / f"{method_name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


@pytest.mark.parametrize(("method_name", "response", "variant"), CASES)
def test_method_reproduces_golden_trace(method_name, response, variant):
    traces = json.loads((TRACE_DIRECTORY / f"{method_name}.json").read_text())
    expected = traces[f"{response}/{variant}"]
    actual = compute_trace(method_name, response, variant)
    for key in ("levels", "estimates"):
        np.testing.assert_allclose(actual[key], expected[key], rtol=1e-9, atol=1e-9, err_msg=key)
    assert actual["warnings"] == expected["warnings"]
    assert actual["stopped"] == expected["stopped"]


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        record_traces(argument)
