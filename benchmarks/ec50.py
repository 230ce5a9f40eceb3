"""Accuracy and cost of a continuous `curve` design, beside a fixed dilution series."""

import argparse
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.studies import BASELINE_STEP_COUNT, HILL_SCENARIO, run_baseline_loop
from benchmarks.tables import print_table
from rmserver.launcher.processes import MAX_MMAP_THRESHOLD_BYTES
from trials.engine import Design, Experiment
from trials.engine.response_models.links import LOGIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.simulation import ChunkRun, StudyPartition, StudySpec
from trials.engine.types import Array, Estimate

DESIGN = Design(
    response="continuous",
    objective="curve",
    min_level=0.001,
    max_level=100,
    scale="log",
    confidence=0.9,
)
DILUTION_COUNT = 12
TRIAL_LENGTHS = (24, 96, 1536, 2048, 20_000)
CURVE_CODES = ("plateau_below_range", "plateau_above_range", "no_effect_shown")


class Plate(NamedTuple):
    """A family of Hill curves with an amplitude of 1. Each range is log-uniform."""

    label: str
    ec50_range: tuple[float, float] = (0.03, 3)
    slope_range: tuple[float, float] = (0.8, 3)
    noise_range: tuple[float, float] = (0.03, 0.1)  # half way between the plateaus
    bottom: float = 0.1
    is_noise_proportional: bool = False
    outlier_error: float = 0.0  # added to or subtracted from one random well


CLEAN = Plate("Constant noise")
PLATES = (
    CLEAN,
    Plate("Noise proportional to the signal", is_noise_proportional=True),
    Plate("One well off by the whole span", outlier_error=1),
    Plate("One well off by 100 spans", outlier_error=100),
    Plate("Hill slope 5 to 20", slope_range=(5, 20)),
    Plate("Upper plateau out of range", ec50_range=(20, 300), slope_range=(0.7, 1.5)),
    Plate("No effect in the range", ec50_range=(1e6, 5e6)),
)


class PlateResult(NamedTuple):
    experiment: Experiment
    curves: ResponseModel  # of the natural log of the level
    error_unit: Array  # the standard error of log EC50 with wells only there and on the plateaus


def simulate_plates(
    plate: Plate, round_count: int, batch_size: int, run_count: int, is_fixed: bool = False
) -> PlateResult:
    rng, well_count = np.random.default_rng(0), round_count * batch_size
    log_ec50, log_slope, log_noise = (rng.uniform(*np.log(ends), run_count) for ends in plate[1:4])
    curves = ResponseModel(LOGIT, log_ec50, np.exp(-log_slope), plate.bottom, plate.bottom + 1)
    outlier_indexes = rng.integers(well_count, size=run_count)
    outlier_errors = plate.outlier_error * rng.choice([-1, 1], run_count)
    experiment = Experiment(DESIGN, run_count, seed=0)
    series = np.resize(np.geomspace(*DESIGN.bounds, DILUTION_COUNT), well_count)
    for fixed_levels in series.reshape(round_count, batch_size, 1):
        for levels in fixed_levels if is_fixed else experiment.ask(count=batch_size):
            means = curves.compute_mean(np.log(levels))
            signals = means / (plate.bottom + 0.5) if plate.is_noise_proportional else 1
            errors = rng.normal(0, np.exp(log_noise) * signals)
            errors += outlier_errors * (outlier_indexes == experiment.observations)
            experiment.tell(means + errors, np.broadcast_to(levels, run_count))
    return PlateResult(experiment, curves, 8 * np.exp(log_noise - log_slope) / well_count**0.5)


def compute_errors(result: PlateResult) -> tuple[float, float]:
    """Return the RMS errors of log EC50, in `error_unit`, and of the log slope."""
    parameters = result.experiment.estimate_parameters()
    ec50 = (np.log(parameters["midpoint"].value) - result.curves.midpoint) / result.error_unit
    slope = np.log(parameters["slope"].value * result.curves.spread)
    return float(np.nanmean(ec50**2) ** 0.5), float(np.nanmean(slope**2) ** 0.5)


def compute_coverages(result: PlateResult) -> list[float]:
    """For EC50, slope, bottom and top: the fraction of the runs with no interval that misses."""
    _, log_ec50, spread, bottom, top = result.curves
    truths = {"midpoint": np.exp(log_ec50), "slope": 1 / spread, "bottom": bottom, "top": top}
    parameters = result.experiment.estimate_parameters()
    return [1 - _compute_miss_rate(parameters[name], truth) for name, truth in truths.items()]


def _compute_miss_rate(estimate: Estimate, truth: Array | float) -> float:
    return float(np.mean((truth < estimate.lower) | (truth > estimate.upper)))


def compare_designs(run_count: int) -> Iterator[list[str]]:
    for round_count, batch_size in ((24, 1), (3, 8), (2, 24), (6, 8), (2, 48)):
        adaptive, fixed = (
            compute_errors(simulate_plates(CLEAN, round_count, batch_size, run_count, is_fixed))
            for is_fixed in (False, True)
        )
        errors = (f"{error:.2f}" for pair in zip(adaptive, fixed, strict=True) for error in pair)
        yield [f"{round_count} × {batch_size}", *errors, f"{(fixed[0] / adaptive[0]) ** 2:.1f}"]


def measure_plates(run_count: int) -> Iterator[list[str]]:
    for plate in PLATES:
        for round_count, batch_size in ((3, 8), (2, 24)):
            result = simulate_plates(plate, round_count, batch_size, run_count)
            flags = result.experiment.flags()
            is_warned = np.any([flags[code] for code in CURVE_CODES], axis=0)
            rates = [*compute_coverages(result), flags["outlier"].mean(), is_warned.mean()]
            cells = [f"{value:.2f}" for value in (compute_errors(result)[0], *rates)]
            yield [plate.label, f"{round_count} × {batch_size}", *cells]


def measure_live_steps(repeat_count: int = 20) -> Iterator[list[str]]:
    """Yield the CPU time to record a trial's wells, and of the engine calls of its last step."""
    for well_count in TRIAL_LENGTHS:
        start_time = time.process_time()
        experiment = simulate_plates(CLEAN, 2, well_count // 2, 1).experiment
        experiment.estimate()
        recording_seconds, state = time.process_time() - start_time, experiment.dump()
        start_time = time.process_time()
        for _ in range(repeat_count):
            experiment = Experiment.load(DESIGN, 0, state)
            experiment.tell(0.1, 0.001)
            experiment.decide(), experiment.estimate_parameters(), experiment.warnings()
            experiment.explain(), experiment.dump()
        step_seconds = (time.process_time() - start_time) / repeat_count
        milliseconds = (f"{seconds * 1e3:.1f}" for seconds in (recording_seconds, step_seconds))
        yield [f"{well_count:,}", *milliseconds, f"{len(state) / 1e3:.0f}"]


def measure_studies(replicates: int = 2048) -> Iterator[list[str]]:
    """Yield the throughput of a study in this process, relative to the plain loop, by CPU time."""
    bytes(MAX_MMAP_THRESHOLD_BYTES)  # as a worker does, so that arrays are not unmapped
    start_time = time.process_time()
    run_baseline_loop()
    baseline_rate = BASELINE_STEP_COUNT / (time.process_time() - start_time)
    for step_count, batch_size in ((48, 8), (40, 1), (96, 1), (300, 1)):
        spec: dict[str, Any] = {
            "designs": [DESIGN],
            "scenarios": [HILL_SCENARIO],
            "replicates": replicates,
        }
        start_time = time.process_time()
        partition = StudyPartition(StudySpec(**spec, steps=step_count, batch_size=batch_size))
        for index in range(partition.chunk_count):
            ChunkRun(partition, 0, index).advance()
        rate = step_count * replicates / (time.process_time() - start_time)
        yield [f"{step_count // batch_size} × {batch_size}", f"{rate / baseline_rate:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    run_count = parser.parse_args().runs
    errors = ["EC50 error", "Fixed series", "Slope error", "Fixed series"]
    print_table(["Batches × wells", *errors, "Wells saved (factor)"], compare_designs(run_count))
    rates = ["EC50", "Slope", "Bottom", "Top", "`outlier`", "Plateau or effect warning"]
    print_table(
        ["Plate", "Batches × wells", "EC50 error", *rates],
        measure_plates(run_count),
        label_column_count=2,
    )
    print_table(["Wells", "Recording (ms)", "Live step (ms)", "State (kB)"], measure_live_steps())
    print_table(["Batches × wells", "Study rate / plain loop"], measure_studies())


if __name__ == "__main__":
    main()
