"""Engine cost by method: a live step, a replay, and a step of a large batch."""

import statistics
import time
from typing import Any

import numpy as np

from benchmarks.tables import print_table
from trials.engine import Design, Experiment
from trials.engine.types import Array

LIVE_STEP_COUNT = 1000
REPLAY_STEP_COUNT = 10_000
BATCH_SIZE, BATCH_STEP_COUNT = 8192, 100
CASES: list[tuple[str, dict[str, Any]]] = [
    ("binary", {"name": "adaptive"}),
    ("continuous", {"name": "adaptive"}),
    ("continuous", {"name": "classic", "gain": 1}),
    ("continuous", {"name": "kesten", "gain": 1}),
    ("continuous", {"name": "adam", "gain": 1}),
    ("continuous", {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1}),
    ("binary", {"name": "joseph", "spread": 1, "start_sd": 2}),
    ("binary", {"name": "up_and_down", "step": 0.5}),
]
rng = np.random.default_rng(1)


def sample_responses(design: Design, levels: Array) -> Any:
    responses = levels - 3 + rng.standard_normal(levels.size)
    return responses > 0 if design.response == "binary" else responses


def measure_live_step(design: Design) -> float:
    """Return the median seconds of the engine calls in one observation request."""
    experiment, durations = Experiment(design, seed=1), []
    level, state_bytes = experiment.ask(), experiment.dump()
    for _ in range(LIVE_STEP_COUNT):
        response = sample_responses(design, level).item()
        start_time = time.perf_counter()
        experiment = Experiment.load(design, 1, state_bytes)
        experiment.tell(response, level.item())
        level, state_bytes = experiment.ask(), experiment.dump()
        experiment.estimate(), experiment.warnings(), experiment.stop_reason(), experiment.explain()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def measure_replay(design: Design) -> float:
    """Return the CPU seconds to replay REPLAY_STEP_COUNT observations."""
    levels = rng.integers(2, 10, REPLAY_STEP_COUNT) / 2
    responses = sample_responses(design, levels)
    experiment, start_time = Experiment(design, seed=1), time.process_time()
    experiment.tell_history(responses, levels)
    return time.process_time() - start_time


def measure_batch_rate(design: Design) -> float:
    """Return observations per CPU second, including the sampling of responses."""
    experiment, start_time = Experiment(design, BATCH_SIZE, seed=1), time.process_time()
    for _ in range(BATCH_STEP_COUNT):
        experiment.tell(sample_responses(design, experiment.ask()))
    return BATCH_SIZE * BATCH_STEP_COUNT / (time.process_time() - start_time)


def measure_case(response_type: str, method: dict[str, Any]) -> list[str]:
    design = Design(response=response_type, target=0.5, min_level=0, max_level=10, method=method)
    return [
        method["name"],
        response_type,
        f"{measure_live_step(design) * 1e6:.0f}",
        f"{measure_replay(design):.2f}",
        f"{measure_batch_rate(design) / 1e6:.1f}",
    ]


def main() -> None:
    print_table(
        [
            "Method",
            "Response",
            "Live step (µs)",
            f"Replay of {REPLAY_STEP_COUNT:,} (s)",
            "Batch (million observations/s)",
        ],
        (measure_case(*case) for case in CASES),
        label_column_count=2,
    )


if __name__ == "__main__":
    main()
