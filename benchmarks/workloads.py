"""The designs, scenario and synthetic data that the speed benchmarks share."""

import random
from typing import Any

ROOT = 4
BINARY_DESIGN = {"response": "binary", "target": 0.5, "min_level": 0, "max_level": 10}
CONTINUOUS_DESIGN = BINARY_DESIGN | {"response": "continuous"}
BOIN_DESIGN = {
    "response": "binary",
    "target": 0.3,
    "levels": [1, 2, 3, 4, 5, 6],
    "cohort_size": 3,
    "method": {"name": "boin"},
}
PROBIT_SCENARIO = {"curve": "probit", "midpoint": ROOT, "spread": 1}


def sample_response(level: float, design: dict[str, Any] = BINARY_DESIGN) -> float:
    """Sample `level - threshold`, or its sign if binary, for a threshold from N(ROOT, 1)."""
    excess = level - random.gauss(ROOT, 1)
    return int(excess > 0) if design["response"] == "binary" else excess


def generate_history_csv(row_count: int, design: dict[str, Any] = BINARY_DESIGN) -> bytes:
    levels = (min(abs(random.gauss(ROOT, 1)), design["max_level"]) for _ in range(row_count))
    rows = "".join(f"{level},{sample_response(level, design)}\n" for level in levels)
    return f"level,response\n{rows}".encode()


def build_study(
    design: dict[str, Any], scenario: dict[str, Any], steps: int, replicates: int
) -> dict[str, Any]:
    return {"designs": [design], "scenarios": [scenario], "steps": steps, "replicates": replicates}


def generate_group_csv(row_count: int, arm_count: int) -> bytes:
    header, *rows = generate_history_csv(row_count).decode().splitlines()
    lines = (f"Arm {index % arm_count},{row}\n" for index, row in enumerate(rows))
    return f"arm,{header}\n{''.join(lines)}".encode()
