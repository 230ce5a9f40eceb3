from pathlib import Path

from pydantic import TypeAdapter

from trials.engine.simulation import (
    ChunkRun,
    Scenario,
    StudyPartition,
    StudySpec,
    build_pair_result,
)

LINE = {"curve": "linear", "slope": 2, "intercept": -6, "noise_sd": 1.5}
PROBIT = {"curve": "probit", "midpoint": 4, "spread": 1}
BINARY = {"response": "binary", "target": 0.5, "min_level": 0, "max_level": 10}
CLASSIC = {
    "response": "continuous",
    "target": 0,
    "min_level": -100,
    "max_level": 100,
    "start": 0.5,
    "method": {"name": "classic", "gain": 1},
}

# Serialized by 0.1.0, for CLASSIC with seed 1. The study has LINE, 4 steps and 8 replicates.
SAVED_BY_0_1_0 = Path(__file__).with_name("saved_by_0_1_0")

parse_scenario = TypeAdapter(Scenario).validate_python


def make_spec(designs=(CLASSIC,), scenarios=(LINE,), steps=20, replicates=1000):
    return {
        "steps": steps,
        "replicates": replicates,
        "designs": list(designs),
        "scenarios": list(scenarios),
    }


def simulate_study(spec, seed=1):
    """Run all chunks of a study in this process, and return its results."""
    partition, results, summary = StudyPartition(StudySpec(**spec)), [], None
    for index in range(partition.chunk_count):
        run = ChunkRun(partition, seed, index)
        run.advance()
        summary = summary.merge(run.summary) if summary else run.summary
        if run.spec.ends_pair:
            results.append(build_pair_result(partition.spec, run.spec, summary))
            summary = None
    return results


def simulate_pair(design=CLASSIC, scenario=LINE, **options):
    [result] = simulate_study(make_spec([design], [scenario], **options))
    return result
