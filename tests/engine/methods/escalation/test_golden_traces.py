"""The recorded advice of every method with the objective mtd.

A failure means that advice has changed. If that is intended, increment the method's
`algorithm_version` or `MTD_ALGORITHM_VERSION`, then run this module with `python -m`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.engine.methods.escalation.support import MTD_METHODS, create_mtd_design
from trials.engine import Experiment
from trials.engine.random_streams import create_generator

TRACE_PATH = Path(__file__).parents[2] / "golden_traces" / "mtd.json"
TRUE_MTDS = np.array([3, 20, 40, 80, 500])  # one for each run
STEP_COUNT = 30
BACKFILL_INTERVAL = 7
CASES = [f"{name}/{variant}" for name in MTD_METHODS for variant in ("advised", "backfill")]


def compute_trace(case):
    method_name, variant = case.split("/")
    design = create_mtd_design(method_name, max_observations=STEP_COUNT)
    experiment, rng = Experiment(design, TRUE_MTDS.size, seed=7), create_generator(7)
    trace = []
    for step in range(1, STEP_COUNT + 1):
        levels = experiment.ask()
        if variant == "backfill" and step % BACKFILL_INTERVAL == 0:
            levels = np.maximum(levels / 2, 10)
        experiment.tell(rng.random(levels.size) < levels / (levels + 7 / 3 * TRUE_MTDS), levels)
        outputs = experiment.ask(), np.nan_to_num(experiment.select_level()), experiment.stopped()
        trace.append(np.array(outputs, int).T.tolist())
    return trace


@pytest.mark.parametrize("case", CASES)
def test_escalation_reproduces_golden_trace(case):
    assert compute_trace(case) == json.loads(TRACE_PATH.read_text())[case]


if __name__ == "__main__":
    lines = [
        f'"{case}": {json.dumps(compute_trace(case), separators=(",", ":"))}' for case in CASES
    ]
    TRACE_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
