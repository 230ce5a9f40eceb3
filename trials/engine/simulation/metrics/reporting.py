"""Conversion of the merged `RunSummary` of a design and a scenario to a `PairResult`."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
from scipy.special import ndtr

from trials.engine.design.objectives import get_objective
from trials.engine.design.schema import Design
from trials.engine.simulation.metrics.checkpoints import get_path_steps
from trials.engine.simulation.metrics.histogram import Histogram
from trials.engine.simulation.metrics.results import (
    Checkpoint,
    ErrorDistribution,
    LevelResult,
    PairResult,
    PowerCheckpoint,
    SamplePath,
    StudyWarning,
)
from trials.engine.simulation.metrics.summary import (
    EscalationMeasure,
    LevelMeasure,
    Measure,
    MonteCarloEstimate,
    RunSummary,
    ScheduleMeasure,
    compute_length_unit,
)
from trials.engine.simulation.metrics.theory import LinearTheory
from trials.engine.simulation.partition import ChunkSpec
from trials.engine.simulation.scenarios.sampling import get_reported_levels
from trials.engine.simulation.spec import StudySpec
from trials.engine.types import Array

QUANTILE_PROBABILITIES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
ERROR_BIN_COUNT = 40
EXCLUDED_TAIL_PROBABILITY = 0.0005
NO_ESTIMATE_WARNING_FRACTION = 0.05


@np.errstate(all="ignore")  # an undefined metric becomes NaN, which is serialized as null
def build_pair_result(spec: StudySpec, chunk: ChunkSpec, summary: RunSummary) -> PairResult:
    """Build the result of the pair that `chunk` belongs to, from the summary of all its chunks."""
    design = spec.designs[chunk.design]
    unit, horizon = compute_length_unit(design), spec.get_horizon(design)
    theory = LinearTheory.from_pair(design, spec.scenarios[chunk.scenario])
    exact_rmse = theory.compute_rmse_by_step(horizon) if theory else None
    sacks_sd = theory.compute_sacks_sd(horizon) if theory else None
    checkpoints = [
        Checkpoint(
            step=step,
            exact_rmse=exact_rmse[step] if exact_rmse else None,
            **_compute_metrics(summary, index, unit),
        )
        for index, step in enumerate(spec.get_checkpoint_steps(design))
    ]
    final_means = {measure: summary.compute_mean(-1, measure).value for measure in Measure}
    return PairResult(
        **checkpoints[-1].model_dump(exclude={"step"}),
        design=chunk.design,
        scenario=chunk.scenario,
        steps=horizon,
        root=final_means[Measure.ROOT] * unit,
        estimate=final_means[Measure.ESTIMATE] * unit,
        no_root=final_means[Measure.NO_ROOT],
        root_outside=final_means[Measure.ROOT_OUTSIDE],
        warnings=list(_generate_warnings(spec, design, final_means)),
        by_step=checkpoints,
        spread=_build_error_distribution(summary.get_error_histogram(-1), unit, sacks_sd),
        path_steps=list(get_path_steps(horizon)),
        paths=[SamplePath(root=root, levels=levels) for root, *levels in summary.paths.T.tolist()],
        by_level=_build_level_results(design, summary),
        **_flatten_means(EscalationMeasure, summary.escalation_moments),
        **_flatten_means(ScheduleMeasure, summary.schedule_moments),
        **_compute_spread_metrics(summary),
        **(_compute_power_metrics(summary, checkpoints) if spec.ratio else {}),
    )


def _compute_power_metrics(summary: RunSummary, checkpoints: list[Checkpoint]) -> dict[str, Any]:
    estimates = map(MonteCarloEstimate.from_moments, summary.detection_moments)
    points = [
        PowerCheckpoint(step=checkpoint.step, power=power, power_se=standard_error)
        for checkpoint, (power, standard_error) in zip(checkpoints, estimates, strict=True)
    ]
    return points[-1].model_dump(exclude={"step"}) | {"power_by_step": points}


def _compute_spread_metrics(summary: RunSummary) -> dict[str, Any]:
    bias, squared_error, coverage = map(MonteCarloEstimate.from_moments, summary.spread_moments)
    metrics = {"bias": bias, "rmse": squared_error.compute_square_root(), "coverage": coverage}
    return {
        f"spread_{name}{suffix}": value
        for name, metric in metrics.items()
        for suffix, value in zip(("", "_se"), metric, strict=True)
    }


def _build_level_results(design: Design, summary: RunSummary) -> list[LevelResult] | None:
    if not len(summary.level_moments):
        return None
    return [
        LevelResult(level=level, **_flatten_means(LevelMeasure, moments))
        for level, moments in zip(get_reported_levels(design), summary.level_moments, strict=True)
    ]


def _flatten_means(measures: type[IntEnum], moments: Array) -> dict[str, Any]:
    """Return each measure's mean by its lower-case name, and its standard error with `_se`."""
    fields = {}
    for measure in measures:
        name = measure.name.lower()
        fields[name], fields[f"{name}_se"] = MonteCarloEstimate.from_moments(moments[measure])
    return fields


def _compute_metrics(summary: RunSummary, checkpoint_index: int, unit: float) -> dict[str, Any]:
    def compute_mean(measure: Measure, scale: float = 1) -> MonteCarloEstimate:
        mean, standard_error = summary.compute_mean(checkpoint_index, measure)
        return MonteCarloEstimate(mean * scale, standard_error * scale)

    def compute_root_mean(measure: Measure, scale: float = 1) -> MonteCarloEstimate:
        return summary.compute_mean(checkpoint_index, measure).compute_square_root(scale)

    metrics = {
        "bias": compute_mean(Measure.ERROR, unit),
        "rmse": compute_root_mean(Measure.SQUARED_ERROR, unit),
        "median_error": _compute_median_error(summary.get_error_histogram(checkpoint_index), unit),
        "coverage": compute_mean(Measure.COVERED),
        "width": compute_mean(Measure.WIDTH, unit),
        "no_estimate": compute_mean(Measure.NO_ESTIMATE),
        "no_interval": compute_mean(Measure.NO_INTERVAL),
        "observations": compute_mean(Measure.OBSERVATION_COUNT),
        "exposure": compute_mean(Measure.EXPOSURE),
        "limit_ratio": compute_root_mean(Measure.SQUARED_ERROR_TO_BOUND_RATIO),
    }
    return {
        **{name: metric.value for name, metric in metrics.items()},
        **{f"{name}_se": metric.standard_error for name, metric in metrics.items()},
        "replicates": summary.get_run_count(checkpoint_index),
        "limit": compute_root_mean(Measure.VARIANCE_BOUND, unit).value,
    }


def _compute_median_error(histogram: Histogram, unit: float) -> MonteCarloEstimate:
    errors = histogram.to_absolute_distribution()
    # The fraction of n runs below the true median has a standard error of 1 / (2√n).
    rank_se = 0.5 / np.sqrt(errors.size) if errors.size > 1 else np.nan
    lower, median, upper = errors.compute_quantiles([0.5 - rank_se, 0.5, 0.5 + rank_se]) * unit
    return MonteCarloEstimate(median, (upper - lower) / 2)


def _build_error_distribution(
    histogram: Histogram, unit: float, sacks_sd: float | None
) -> ErrorDistribution | None:
    errors = histogram.to_signed_distribution()
    if not errors.size:
        return None
    low, high = errors.compute_quantiles([EXCLUDED_TAIL_PROBABILITY, 1 - EXCLUDED_TAIL_PROBABILITY])
    if low < high:
        edges = np.linspace(low, high, ERROR_BIN_COUNT + 1)
        fractions = np.diff(errors.compute_cdf(edges))
    else:
        edges, fractions = np.array([low, high]), np.ones(1)
    quantiles = errors.compute_quantiles(QUANTILE_PROBABILITIES) * unit
    return ErrorDistribution(
        quantiles=dict(zip(map(str, QUANTILE_PROBABILITIES), quantiles, strict=True)),
        edges=(edges * unit).tolist(),
        shares=fractions.tolist(),
        sacks_sd=sacks_sd,
        sacks_shares=np.diff(ndtr(edges * unit / sacks_sd)).tolist() if sacks_sd else None,
    )


def _generate_warnings(
    spec: StudySpec, design: Design, final_means: dict[Measure, float]
) -> Iterator[StudyWarning]:
    if warning := spec.get_truncation_warning(design):
        yield warning
    if message := design.convergence_fault():
        yield StudyWarning(code="step_size_condition", message=message)
    if design.objective == "mtd":  # There, no MTD and no selection are results.
        return
    if fraction := final_means[Measure.NO_ROOT]:
        has_target = get_objective(design).has_target
        cause = "never reaches the target" if has_target else "has no such optimum"
        yield StudyWarning(
            code="no_root",
            message=f"In {_format_percent(fraction)} of runs the curve {cause}, so there is no "
            "root. Errors and coverage exclude those runs.",
        )
    if fraction := final_means[Measure.ROOT_OUTSIDE]:
        min_level, max_level = design.bounds
        yield StudyWarning(
            code="root_outside_bounds",
            message=f"In {_format_percent(fraction)} of runs the root lies outside the bounds, "
            f"{min_level:g} to {max_level:g}, so the design cannot reach it.",
        )
    if (fraction := final_means[Measure.NO_ESTIMATE]) > NO_ESTIMATE_WARNING_FRACTION:
        yield StudyWarning(
            code="no_estimate",
            message=f"{_format_percent(fraction)} of runs end with no estimate. "
            "Errors exclude those runs.",
        )


def _format_percent(fraction: float) -> str:
    return f"{100 * fraction:.3g}%"
