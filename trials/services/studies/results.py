"""Study results, sample sizes and their export."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self, cast
from uuid import UUID

from django.http import HttpResponse
from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from trials.engine.simulation import (
    LevelResult,
    Metrics,
    PairResult,
    PrecisionCriterion,
    SampleSize,
    StudySpec,
    compute_sample_size,
    format_design_labels,
    format_scenario_labels,
)
from trials.files import write_csv
from trials.models import Study
from trials.models.job import JobStatus
from trials.services.accounts.access import Actor
from trials.services.downloads import build_download_response
from trials.services.errors import ConflictError, InvalidInputError
from trials.services.studies.lifecycle import get_study
from trials.services.validation import RequestModel

# The fields of `PairResult` that each of its rows by level repeats.
LEVEL_SUMMARY_COLUMNS = [
    f"{name}{suffix}"
    for name in (
        *("correct_selection", "overdose_selection", "no_selection", "early_stop"),
        *("observations_above_mtd", "total_observations", "total_responses"),
    )
    for suffix in ("", "_se")
]


class SampleSizeQuery(RequestModel):
    """The required power, or precision in the unit of the levels. Set exactly one field."""

    rmse: float | None = Field(None, gt=0, allow_inf_nan=False)
    median_error: float | None = Field(None, gt=0, allow_inf_nan=False)
    width: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The interval's mean width."""
    power: float | None = Field(None, ge=0.1, lt=1)
    """The power to detect the study's `ratio`. The sample size is then that of each arm."""

    @model_validator(mode="after")
    def _require_one_criterion(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise PydanticCustomError(
                "precision_criterion_count",
                "Exactly one of rmse, median_error, width and power is required",
            )
        return self


class ResultsExportQuery(RequestModel):
    by_step: bool = False
    """Export a row for every checkpoint instead of the last step only."""
    by_level: bool = False
    """Export a row for every level, at the last step. This overrides `by_step`."""


def get_results(*, actor: Actor, study_id: UUID) -> list[PairResult]:
    """Return one result per pair, ordered by design and then scenario."""
    return _load_results(get_study(actor=actor, study_id=study_id))


def get_sample_sizes(*, actor: Actor, study_id: UUID, query: SampleSizeQuery) -> list[SampleSize]:
    [(criterion, threshold)] = query.model_dump(exclude_none=True).items()
    results = get_results(actor=actor, study_id=study_id)
    if query.power and results[0].power is None:
        message = "power requires a study that was created with a ratio"
        raise InvalidInputError.for_field("power", "ratio_required", message)
    return [
        compute_sample_size(result, cast(PrecisionCriterion, criterion), threshold)
        for result in results
    ]


def export_results(*, actor: Actor, study_id: UUID, query: ResultsExportQuery) -> HttpResponse:
    study = get_study(actor=actor, study_id=study_id)
    if query.by_level:
        columns, get_rows = [*LevelResult.model_fields, *LEVEL_SUMMARY_COLUMNS], _get_level_rows
    else:
        columns = ["step", *Metrics.model_fields, "root", "warnings"]
        get_rows = partial(_get_checkpoint_rows, by_step=query.by_step)
    header = ["design", "scenario", "method", "curve", *columns]
    header += ["design_number", "design_label", "scenario_number", "scenario_label"]
    run_columns = _get_run_columns(study.spec)
    header += run_columns
    design_labels = format_design_labels(study.spec)
    scenario_labels = format_scenario_labels(study.spec)
    rows = [
        [
            result.design,
            result.scenario,
            study.spec.designs[result.design].method.name,
            study.spec.scenarios[result.scenario].curve,
            *cells,
            result.design + 1,
            design_labels[result.design],
            result.scenario + 1,
            scenario_labels[result.scenario],
            *(getattr(result, name) for name in run_columns),
        ]
        for result in _load_results(study)
        for cells in get_rows(result)
    ]
    return build_download_response(f"study-{study.id}", "csv", "".join(write_csv(header, rows)))


def _get_run_columns(spec: StudySpec) -> list[str]:
    """These describe a whole run, so every row of a pair repeats them."""
    names = ["duration_days"] if spec.accrual_per_day else ["rounds"] if spec.batch_size else []
    if any(design.objective == "curve" for design in spec.designs):
        names += ["spread_bias", "spread_rmse", "spread_coverage"]
    if spec.ratio:
        names.append("power")
    return [f"{name}{suffix}" for name in names for suffix in ("", "_se")]


def _get_checkpoint_rows(result: PairResult, *, by_step: bool) -> Iterator[list[Any]]:
    warning_codes = " ".join(warning.code for warning in result.warnings)
    for checkpoint in result.by_step if by_step else result.by_step[-1:]:
        metrics = (getattr(checkpoint, name) for name in Metrics.model_fields)
        yield [checkpoint.step, *metrics, result.root, warning_codes]


def _get_level_rows(result: PairResult) -> Iterator[list[Any]]:
    summary = [getattr(result, name.removeprefix("total_")) for name in LEVEL_SUMMARY_COLUMNS]
    for level_result in result.by_level or ():
        yield [*level_result.model_dump().values(), *summary]


def _load_results(study: Study) -> list[PairResult]:
    if study.status != JobStatus.SUCCEEDED:
        message = f"There are no results: the study's status is {study.status}."
        raise ConflictError("study_not_succeeded", message, study_status=study.status)
    stored = study.results.order_by("design", "scenario").values_list("result_json", flat=True)
    return [PairResult.model_validate_json(result_json) for result_json in stored]
