"""JSON representations of trials, shared by the API and the exports."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from trials.engine import Design
from trials.engine.simulation import Scenario
from trials.models import Correction, Observation, Trial
from trials.models.trial import StopReasonName, TrialStatusName
from trials.services.trials.advice import refresh_advice
from trials.services.trials.history import get_effective_metadata, group_corrections_by_step
from trials.services.trials.values import serialize_step

if TYPE_CHECKING:
    from trials.services.trials.recording import StepResult

OBSERVATION_COLUMNS = (
    *("step", "event", "level", "response", "advised_level", "engine_version", "reason"),
    *("subject", "note", "data", "observed_at", "recorded_at", "recorded_by"),
    *("estimate", "lower", "upper", "explanation"),
)


class Representation(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class EstimateRecord(Representation):
    value: float | None
    lower: float | None
    upper: float | None
    confidence: float

    @classmethod
    def from_row(cls, source: Trial | Observation, design: Design) -> Self:
        return cls(**_get_estimate_values(source, design))


class CurveParameterRecord(Representation):
    """A parameter of a curve, with its interval at the design's confidence."""

    value: float | None
    lower: float | None
    upper: float | None


class WarningRecord(Representation):
    code: str
    message: str


class LevelRecord(Representation):
    """One dose of an escalation. The rate and its exact interval are null if it is untried."""

    level: float
    observations: int
    responses: int
    rate: float | None
    lower: float | None
    upper: float | None
    eliminated: bool


class AdviceResponse(Representation):
    """A trial's status, next level and estimate. A finished trial has no next step or level."""

    status: TrialStatusName
    next_step: int | None
    next_level: float | None
    """Also null while the design waits for pending results."""
    pending: int
    """The number of assigned steps that have no result."""
    stop_reason: StopReasonName | None
    selected_level: float | None
    """With the objective mtd, the dose that is selected if the trial ends now."""
    by_level: list[LevelRecord] | None
    """Null unless the objective is mtd."""
    estimate: EstimateRecord
    warnings: list[WarningRecord]
    simulated: bool


class StepValues(Representation):
    level: float
    response: int | float | None
    void: bool


class TrialRecord(AdviceResponse):
    id: UUID
    name: str
    unit: str
    response_name: str
    design: Design
    scenario: Scenario | None
    parameters: dict[str, CurveParameterRecord] | None
    """With the objective curve: `midpoint` and `spread`, and for a continuous response also
    `slope`, `bottom` and `top`. On a log scale, `spread` is in natural logarithms."""
    observations: int
    """Void steps are not counted."""
    corrections: int
    locked: bool
    archived: bool
    engine_version: int
    """The algorithm version of the method that advised `next_level`."""
    created_at: datetime
    last_step_at: datetime | None


class ObservationResponse(AdviceResponse, StepValues):
    """A step's values, and the trial's advice after that step."""

    step: int
    advised_level: float | None
    """Null for an imported step."""


class BatchStep(StepValues):
    step: int
    advised_level: float


class BatchResponse(AdviceResponse):
    """The values of a batch's steps, in step order, and the trial's advice after the batch."""

    observations: list[BatchStep]


class AssignedLevel(Representation):
    step: int
    level: float
    subject: str
    data: dict[str, str]


class AssignmentsResponse(Representation):
    assignments: list[AssignedLevel]


class AssignmentRecord(AssignedLevel):
    status: Literal["pending", "recorded"]
    event: int
    """Orders the trial's assignments, results, corrections and amendments."""
    engine_version: int
    assigned_at: datetime
    recorded_at: datetime
    recorded_by: str


class AmendmentRecord(Representation):
    event: int
    after_step: int
    before: dict[str, int | float | None]
    after: dict[str, int | float | None]
    reason: str
    recorded_at: datetime
    recorded_by: str


class CorrectedValues(StepValues):
    """`subject`, `note` and `data` are present only if the correction replaced them."""

    subject: str | None = Field(None, exclude_if=lambda value: value is None)
    note: str | None = Field(None, exclude_if=lambda value: value is None)
    data: dict[str, str] | None = Field(None, exclude_if=lambda value: value is None)


class CorrectionRecord(Representation):
    number: int
    step: int
    event: int
    before: CorrectedValues
    after: CorrectedValues
    reason: str
    level_reason: str
    """Why a level outside the bounds or the move limits was given."""
    recorded_at: datetime
    recorded_by: str


class ObservationRecord(StepValues):
    """A step, with its corrections applied."""

    step: int
    event: int
    """Orders the trial's assignments, results, corrections and amendments; 0 if from 0.1.0."""
    advised_level: float | None
    """Null for an imported step."""
    engine_version: int | None
    """The algorithm version of the method that advised the level."""
    reason: str
    subject: str
    note: str
    data: dict[str, str]
    observed_at: datetime | None
    recorded_at: datetime
    recorded_by: str
    estimate: EstimateRecord
    """The estimate that was returned when the step was recorded."""
    explanation: dict[str, Any]
    """The quantities that determined the next level, such as the gain."""
    corrected: bool
    corrections: list[CorrectionRecord]
    """Oldest first, so the first `before` has the originally reported values."""


class AuditRecord(Representation):
    id: int
    at: datetime
    actor: str
    action: str
    target: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    reason: str


def serialize_advice(trial: Trial) -> AdviceResponse:
    return AdviceResponse(**_get_advice_fields(trial))


def serialize_trial(trial: Trial) -> TrialRecord:
    refresh_advice(trial)
    return TrialRecord(
        **_get_advice_fields(trial),
        id=trial.id,
        name=trial.name,
        unit=trial.unit,
        response_name=trial.response_name,
        design=trial.design,
        scenario=trial.scenario,
        parameters=trial.parameters,
        observations=trial.observation_count,
        corrections=trial.correction_count,
        locked=trial.locked,
        archived=trial.archived,
        engine_version=trial.engine_version,
        created_at=trial.created_at,
        last_step_at=trial.last_step_at,
    )


def serialize_original_response(trial: Trial, observation: Observation) -> ObservationResponse:
    """Build the response from the stored observation, so that a retry gets the same body."""
    return ObservationResponse(
        **serialize_step(trial.design, observation.level, observation.response),
        step=observation.step,
        advised_level=observation.advised_level,
        **_get_original_advice_fields(trial, observation),
    )


def serialize_batch_response(
    trial: Trial, results: Sequence[StepResult], latest: Observation
) -> BatchResponse:
    """Like `serialize_original_response`, with the advice of the observation stored last."""
    design = trial.design
    steps = [
        serialize_step(design, result.level, result.response)
        | {"step": result.step, "advised_level": result.advised_level}
        for result in results
    ]
    return BatchResponse(observations=steps, **_get_original_advice_fields(trial, latest))


def serialize_corrected_response(trial: Trial, step: int) -> ObservationResponse:
    """Build the response from the corrected step and the trial's current advice."""
    refresh_advice(trial)
    [record] = serialize_observations(trial, [trial.observations.get(step=step)])
    values = record.model_dump(include={"step", "advised_level", *StepValues.model_fields})
    return ObservationResponse(**values, **_get_advice_fields(trial))


def serialize_observations(trial: Trial, rows: Sequence[Observation]) -> list[ObservationRecord]:
    return [ObservationRecord(**values) for values in get_observation_values(trial, rows)]


def get_observation_values(trial: Trial, rows: Sequence[Observation]) -> list[dict[str, Any]]:
    """Return each `ObservationRecord` as a dict. A row needs only `OBSERVATION_COLUMNS`."""
    if not rows:
        return []
    design, steps = trial.design, [row.step for row in rows]
    corrections = group_corrections_by_step(trial, min(steps), max(steps))
    return [_get_observation_values(design, row, corrections.get(row.step, ())) for row in rows]


def _get_observation_values(
    design: Design, row: Observation, corrections: Sequence[Correction]
) -> dict[str, Any]:
    values = serialize_step(design, row.level, row.response)
    metadata = get_effective_metadata(row, [])
    correction_records = []
    for correction in corrections:
        before = values | {field: metadata[field] for field in correction.metadata}
        values = serialize_step(design, correction.level, correction.response)
        metadata |= correction.metadata
        correction_records.append(
            CorrectionRecord(
                number=correction.number,
                step=row.step,
                event=correction.event,
                before=before,
                after=values | correction.metadata,
                reason=correction.reason,
                level_reason=correction.level_reason,
                recorded_at=correction.recorded_at,
                recorded_by=correction.recorded_by,
            )
        )
    return {
        **values,
        "step": row.step,
        "event": row.event,
        "advised_level": row.advised_level,
        "engine_version": row.engine_version,
        "reason": row.reason,
        **metadata,
        "observed_at": row.observed_at,
        "recorded_at": row.recorded_at,
        "recorded_by": row.recorded_by,
        "estimate": _get_estimate_values(row, design),
        "explanation": row.explanation,
        "corrected": bool(corrections),
        "corrections": correction_records,
    }


def _get_estimate_values(source: Trial | Observation, design: Design) -> dict[str, float | None]:
    return {
        "value": source.estimate,
        "lower": source.lower,
        "upper": source.upper,
        "confidence": design.confidence,
    }


def _get_original_advice_fields(trial: Trial, observation: Observation) -> dict[str, Any]:
    # The rows of 0.1.0 have no `stop_reason`. Only pending steps cause a wait.
    is_finished = bool(observation.stop_reason) or (
        observation.next_level is None and not observation.pending_count
    )
    return {
        "status": "finished" if is_finished else "paused" if observation.is_paused else "active",
        "next_step": None if is_finished else (observation.last_step or observation.step) + 1,
        "next_level": observation.next_level,
        "pending": observation.pending_count,
        "stop_reason": observation.stop_reason or None,
        "selected_level": observation.selected_level,
        "by_level": observation.by_level,
        "estimate": EstimateRecord.from_row(observation, trial.design),
        "warnings": observation.warnings,
        "simulated": trial.simulated,
    }


def _get_advice_fields(trial: Trial) -> dict[str, Any]:
    return {
        "status": trial.status,
        "next_step": trial.next_step,
        "next_level": trial.next_level,
        "pending": trial.pending_count,
        "stop_reason": trial.stop_reason or None,
        "selected_level": trial.selected_level,
        "by_level": trial.by_level,
        "estimate": EstimateRecord.from_row(trial, trial.design),
        "warnings": trial.warnings,
        "simulated": trial.simulated,
    }
