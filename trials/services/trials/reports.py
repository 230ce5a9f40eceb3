"""A client's report of one step's result, and the checks that turn it into a `StepResult`."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from pydantic import Field, StrictBool

from trials.engine.validation import Number
from trials.models import Observation, Trial
from trials.services.errors import InvalidInputError
from trials.services.trials.advice import load_pending_view
from trials.services.trials.history import get_last_valid_step
from trials.services.trials.queries import build_conflict_error
from trials.services.trials.recording import StepResult
from trials.services.trials.values import (
    ResponseValue,
    StepNumber,
    require_level_within_limits,
    validate_level,
    validate_response,
)
from trials.services.validation import ExtraData, Label, Note, RequestModel, Timestamp

REPORTED_FIELDS = ("reason", "subject", "note", "data", "observed_at", "level", "response")


class ObservationRequest(RequestModel):
    step: StepNumber
    """The trial's `next_step`, or a pending step. It makes the request idempotent."""
    response: ResponseValue | None = None
    """0, 1, true or false if binary; a number if continuous. Omitted for a void step."""
    level: Number | None = None
    """The level actually applied. Defaults to the advised level."""
    void: StrictBool = False
    """Consume the step number without updating the method."""
    reason: Note = ""
    """Required for a void step, and for a level outside the bounds or the move limits."""
    subject: Label = ""
    """The id of the subject or sample. Defaults to the assignment's."""
    note: Note = ""
    data: ExtraData = Field(default_factory=dict)
    """Extra text fields, such as the well or the plate. They are added to the assignment's."""
    observed_at: Timestamp | None = None
    """The time of the observation, by the client's clock."""


class StepAdvice(NamedTuple):
    """What a step was advised, by its assignment or as the trial's next level."""

    level: float
    engine_version: int | None
    subject: str = ""
    data: Any = frozendict()


def validate_report(trial: Trial, report: ObservationRequest) -> None:
    validate_response(trial.design, report.response, void=report.void)
    if report.void and not report.reason:
        raise InvalidInputError.for_field(
            "reason", "void_reason_required", "A reason is required for a void step"
        )
    if report.level is not None:
        validate_level(trial.design, report.level)


def build_result(report: ObservationRequest, advice: StepAdvice) -> StepResult:
    """`report` has passed `validate_report`."""
    return StepResult(
        step=report.step,
        level=advice.level if report.level is None else report.level,
        response=None if report.response is None else float(report.response),
        advised_level=advice.level,
        engine_version=advice.engine_version,
        reason=report.reason,
        subject=report.subject or advice.subject,
        note=report.note,
        data={**advice.data, **report.data},
        observed_at=report.observed_at,
    )


def require_consistent_report(
    trial: Trial,
    report: ObservationRequest,
    advice: StepAdvice,
    unsaved_results: Sequence[StepResult] = (),
) -> None:
    """Reject a probable mistake: another step's subject, or an unexplained and unsafe level."""
    if report.subject and advice.subject not in ("", report.subject):
        raise InvalidInputError.for_field(
            "subject",
            "subject_mismatch",
            f"Step {report.step} was assigned to subject {advice.subject}, not {report.subject}",
        )
    # The advised level is exempt, even if it has been eliminated since.
    if report.level is not None and report.level != advice.level and not report.reason:
        _require_not_eliminated(trial, report.level)
        _require_within_limits(trial, report.level, advice.level, unsaved_results)


def require_same_result(
    trial: Trial, report: ObservationRequest, stored: Observation, advice: StepAdvice | None
) -> StepResult:
    """Return the result that `report` repeats, or raise. `advice` is the step's assignment."""
    if stored.advised_level is None:  # not a retry, so a 200 would discard a new observation
        raise build_conflict_error(
            trial, "step_imported", f"Step {report.step} was imported from a file."
        )
    result = build_result(report, advice or StepAdvice(stored.advised_level, stored.engine_version))
    if differing_fields := [
        name for name in REPORTED_FIELDS if getattr(result, name) != getattr(stored, name)
    ]:
        raise build_conflict_error(
            trial,
            "step_already_recorded",
            f"Step {report.step} is already recorded with a different "
            f"{' and '.join(differing_fields)}. "
            "An investigator can correct it.",
        )
    return result


def _require_not_eliminated(trial: Trial, level: float) -> None:
    if trial.by_level is None:
        return
    if load_pending_view(trial).is_eliminated(level):
        raise InvalidInputError.for_field(
            "reason",
            "level_eliminated",
            f"Level {level:.15g} is eliminated as too toxic. A reason is required to record it",
            level=level,
        )


def _require_within_limits(
    trial: Trial, level: float, advised_level: float, unsaved_results: Sequence[StepResult]
) -> None:
    check_level = partial(require_level_within_limits, trial.design, level, reason_field="reason")
    try:
        check_level([advised_level])
    except InvalidInputError:
        valid_results = (row for row in reversed(unsaved_results) if row.response is not None)
        # The history is read only when it can matter.
        if not (last_step := next(valid_results, None) or get_last_valid_step(trial)):
            raise
        check_level([advised_level, last_step.level])
