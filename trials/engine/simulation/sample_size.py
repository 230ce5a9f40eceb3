"""The smallest number of observations at which a design reaches a requested precision or power."""

import math
from typing import Literal, NamedTuple

from scipy.special import ndtri

from trials.engine.simulation.metrics.results import (
    TRUNCATION_WARNING_CODE,
    Checkpoint,
    PairResult,
    ResultModel,
)

type PrecisionCriterion = Literal["rmse", "median_error", "width", "power"]

# A metric that excludes a larger fraction of the runs has selection bias, and is not used.
MAX_MISSING_FRACTION = 0.05
MAX_EXTRAPOLATION_FACTOR = 100
TYPICAL_CRITICAL_VALUE = 1.8  # between those of 90% and 95% confidence


class SampleSize(ResultModel):
    design: int
    scenario: int
    observations: int | None
    """Null if the precision is not reached within the study's steps."""
    extrapolated: int | None
    """If the precision is not reached: an extrapolation from the last step, at a rate of 1/√n.
    Always null for a power."""


class _MetricAtStep(NamedTuple):
    step: int
    value: float


def compute_sample_size(
    result: PairResult, criterion: PrecisionCriterion, threshold: float
) -> SampleSize:
    """Find the first step from which the metric `criterion` stays at or below `threshold`.

    For "power" it must stay at or above `threshold`, and `result` must have `power_by_step`.
    """
    if criterion == "power":
        points = [
            _MetricAtStep(point.step, _convert_power_to_error(point.power))
            for point in result.power_by_step or ()
        ]
        threshold = _convert_power_to_error(threshold)
    else:
        points = [_get_metric(checkpoint, criterion) for checkpoint in result.by_step]
    indices_above = [index for index, point in enumerate(points) if point.value > threshold]
    observation_count = extrapolated_count = None
    if not indices_above:
        observation_count = points[0].step
    elif (index := indices_above[-1]) + 1 < len(points):
        observation_count = _interpolate_step(points[index], points[index + 1], threshold)
    elif (
        criterion != "power"
        and result.observations == result.steps
        and all(warning.code == TRUNCATION_WARNING_CODE for warning in result.warnings)
    ):
        extrapolated_count = _extrapolate_step(points[-1], threshold)
    return SampleSize(
        design=result.design,
        scenario=result.scenario,
        observations=observation_count,
        extrapolated=extrapolated_count,
    )


def _get_metric(checkpoint: Checkpoint, criterion: PrecisionCriterion) -> _MetricAtStep:
    """The value is infinite if the metric is null or exceeds `MAX_MISSING_FRACTION`."""
    missing_fraction = checkpoint.no_interval if criterion == "width" else checkpoint.no_estimate
    value: float | None = getattr(checkpoint, criterion)
    if value is None or (missing_fraction or 0) > MAX_MISSING_FRACTION:
        value = math.inf
    return _MetricAtStep(checkpoint.step, value)


def _convert_power_to_error(power: float) -> float:
    """Return the standard error, relative to the effect, of a normal test with this power.

    Like the other criteria, it decreases as 1/√n. The critical value is that of a typical test:
    it affects only the interpolation between checkpoints.
    """
    effect_z = TYPICAL_CRITICAL_VALUE + float(ndtri(power))
    return 1 / effect_z if effect_z > 0 else math.inf


def _interpolate_step(before: _MetricAtStep, after: _MetricAtStep, threshold: float) -> int:
    """Interpolate on a log-log scale, since the error is close to a power of the step."""
    if math.isinf(before.value) or after.value == 0:
        return after.step
    fraction = math.log(before.value / threshold) / math.log(before.value / after.value)
    return min(after.step, math.ceil(before.step * (after.step / before.step) ** fraction))


def _extrapolate_step(last: _MetricAtStep, threshold: float) -> int | None:
    ratio = last.value / threshold
    step = last.step * ratio * ratio  # `ratio**2` can raise OverflowError
    return math.ceil(step) if step <= MAX_EXTRAPOLATION_FACTOR * last.step else None
