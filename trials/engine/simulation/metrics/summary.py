"""Mergeable statistics of simulated runs, whose size is independent of the run count."""

import math
from dataclasses import dataclass, field
from enum import IntEnum, auto
from io import BytesIO
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from trials.engine.design.schema import Design
from trials.engine.serialization import pack_arrays, unpack_arrays
from trials.engine.simulation.metrics.histogram import BIN_COUNT, BinCounts, Histogram, count_by_bin
from trials.engine.types import Array, Mask

NPZ_SIGNATURE = b"PK\x03\x04"


class Measure(IntEnum):
    """A quantity measured in each run. The values index the stored `RunSummary.moments`."""

    ERROR = 0
    SQUARED_ERROR = auto()
    VARIANCE_BOUND = auto()
    SQUARED_ERROR_TO_BOUND_RATIO = auto()
    COVERED = auto()
    WIDTH = auto()
    NO_ESTIMATE = auto()
    NO_INTERVAL = auto()
    OBSERVATION_COUNT = auto()
    EXPOSURE = auto()
    ESTIMATE = auto()
    ROOT = auto()
    NO_ROOT = auto()
    ROOT_OUTSIDE = auto()


class LevelMeasure(IntEnum):
    """A quantity measured at each level of each finished run. It indexes `level_moments`."""

    TRUE_RATE = 0
    SELECTED = auto()
    OBSERVATIONS = auto()
    RESPONSES = auto()


class EscalationMeasure(IntEnum):
    """A quantity measured in each finished `mtd` run. It indexes `escalation_moments`."""

    CORRECT_SELECTION = 0
    OVERDOSE_SELECTION = auto()
    NO_SELECTION = auto()
    OBSERVATIONS_ABOVE_MTD = auto()
    EARLY_STOP = auto()
    RESPONSES = auto()


class ScheduleMeasure(IntEnum):
    """How long each finished run took. It indexes `schedule_moments`."""

    ROUNDS = 0
    DURATION_DAYS = auto()


class SpreadMeasure(IntEnum):
    """A quantity measured in each finished `curve` run. It indexes `spread_moments`."""

    LOG_ERROR = 0
    SQUARED_LOG_ERROR = auto()
    COVERED = auto()


type Measurements = dict[Measure, NDArray[Any]]
type LevelMeasurements = dict[LevelMeasure, NDArray[Any]]  # levels × runs
type SpreadMeasurements = dict[SpreadMeasure, NDArray[Any]]
type EscalationMeasurements = dict[EscalationMeasure, NDArray[Any]]


class MonteCarloEstimate(NamedTuple):
    value: float
    standard_error: float

    @classmethod
    def from_moments(cls, moments: Array) -> Self:
        """The mean is NaN with no runs, and its standard error with fewer than 2."""
        count, total, sum_of_squares = moments
        mean = total / count
        variance = np.maximum(sum_of_squares / count - mean * mean, 0)
        return cls(mean, np.sqrt(variance / (count - 1)))

    def compute_square_root(self, scale: float = 1) -> Self:
        """The standard error is by the delta method."""
        root = np.sqrt(self.value)
        standard_error = self.standard_error and self.standard_error / (2 * root)
        return type(self)(root * scale, standard_error * scale)


def compute_length_unit(design: Design) -> float:
    """Return the unit in which lengths are summed, so that 4th powers stay in the float range.

    It is a power of 2 near `max_level - min_level`, so division by it is exact.
    """
    min_level, max_level = design.bounds
    return math.ldexp(1, math.frexp(max_level - min_level)[1])


@dataclass
class RunSummary:
    """The first axis of `moments`, `errors` and `extremes` is the checkpoint index.

    The field names are keys of the stored format, which a running study cannot recompute.
    """

    moments: Array
    """The count, sum and sum of squares of each `Measure`, over the runs where it is defined."""
    errors: BinCounts
    """The histogram of `Measure.ERROR`."""
    extremes: Array
    """The negated minimum error and the maximum error, so that both merge by maximum."""
    paths: Array
    """One column per sample path: the run's root, then its levels."""
    level_moments: Array = field(default_factory=lambda: np.zeros((0, len(LevelMeasure), 3)))
    """As `moments`, but by level and for the last checkpoint only."""
    escalation_moments: Array = field(default_factory=lambda: np.zeros((len(EscalationMeasure), 3)))
    schedule_moments: Array = field(default_factory=lambda: np.zeros((len(ScheduleMeasure), 3)))
    spread_moments: Array = field(default_factory=lambda: np.zeros((len(SpreadMeasure), 3)))
    detection_moments: Array = field(default_factory=lambda: np.zeros((0, 3)))
    """Of whether a run detects the study's `ratio`, by checkpoint. Empty without a `ratio`."""

    @classmethod
    def create_empty(
        cls, checkpoint_count: int, level_count: int = 0, *, has_ratio: bool = False
    ) -> Self:
        return cls(
            moments=np.zeros((checkpoint_count, len(Measure), 3)),
            errors=np.zeros((checkpoint_count, BIN_COUNT), np.int64),
            extremes=np.full((checkpoint_count, 2), -np.inf),
            paths=np.empty((0, 0)),
            level_moments=np.zeros((level_count, len(LevelMeasure), 3)),
            detection_moments=np.zeros((checkpoint_count * has_ratio, 3)),
        )

    def record_measurements(self, checkpoint_index: int, measurements: Measurements) -> None:
        for measure, values in measurements.items():
            self.moments[checkpoint_index, measure] += _compute_moments(values)
        errors = measurements[Measure.ERROR]
        self.errors[checkpoint_index] += count_by_bin(errors)
        extremes = -np.fmin.reduce(errors), np.fmax.reduce(errors)
        self.extremes[checkpoint_index] = np.fmax(self.extremes[checkpoint_index], extremes)

    def record_final_measurements(
        self, by_level: LevelMeasurements, escalation: EscalationMeasurements
    ) -> None:
        for level_measure, rows in by_level.items():
            self.level_moments[:, level_measure] += [_compute_moments(values) for values in rows]
        for measure, values in escalation.items():
            self.escalation_moments[measure] += _compute_moments(values)

    def record_schedule(self, round_counts: Array, duration_days: Array) -> None:
        self.schedule_moments += [_compute_moments(round_counts), _compute_moments(duration_days)]

    def record_spread(self, measurements: SpreadMeasurements) -> None:
        for measure, values in measurements.items():
            self.spread_moments[measure] += _compute_moments(values)

    def record_detections(self, checkpoint_indices: range, detections: Mask) -> None:
        self.detection_moments[checkpoint_indices] += _compute_moments(detections)

    def merge(self, other: Self) -> Self:
        """Add `other` in place. Merge in chunk order: float addition is not associative."""
        with np.errstate(over="ignore", invalid="ignore"):
            self.moments += other.moments
            self.level_moments += other.level_moments
        self.escalation_moments += other.escalation_moments
        self.schedule_moments += other.schedule_moments
        self.spread_moments += other.spread_moments
        self.detection_moments += other.detection_moments
        self.errors += other.errors
        self.extremes = np.fmax(self.extremes, other.extremes)
        return self

    def get_run_count(self, checkpoint_index: int) -> int:
        return int(self.moments[checkpoint_index, Measure.OBSERVATION_COUNT, 0])

    def compute_mean(self, checkpoint_index: int, measure: Measure) -> MonteCarloEstimate:
        return MonteCarloEstimate.from_moments(self.moments[checkpoint_index, measure])

    def get_error_histogram(self, checkpoint_index: int) -> Histogram:
        negated_minimum, maximum = self.extremes[checkpoint_index]
        return Histogram(self.errors[checkpoint_index], -negated_minimum, maximum)

    def dump(self) -> bytes:
        """Serialize the summary, with `errors` as sparse indices and counts."""
        indices = np.flatnonzero(self.errors != 0).astype(np.int32)
        counts = self.errors.ravel()[indices].astype(np.int32)
        return pack_arrays({**vars(self), "errors": np.stack([indices, counts])})

    @classmethod
    def load(cls, content: bytes) -> Self:
        """Invert `dump`, or read the same arrays from the .npz archive that 0.1.0 stored."""
        is_npz = content.startswith(NPZ_SIGNATURE)
        arrays = dict(np.load(BytesIO(content))) if is_npz else unpack_arrays(content)
        indices, counts = arrays.pop("errors")
        errors = np.zeros((len(arrays["moments"]), BIN_COUNT), np.int64)
        errors.ravel()[indices] = counts
        return cls(errors=errors, **arrays)


def _compute_moments(values: NDArray[Any]) -> tuple[float, float, float]:
    """Return the count, sum and sum of squares of the values that are not NaN."""
    if values.dtype == bool:
        true_count = int(np.count_nonzero(values))
        return values.size, true_count, true_count
    total = values.sum()
    if np.isnan(total):
        values = values[~np.isnan(values)]
        total = values.sum()
    # Not a dot product: the summation order of BLAS depends on the CPU and the thread count.
    return values.size, total, np.square(values).sum()
