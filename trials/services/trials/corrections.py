"""Corrections of recorded steps. The original values are kept, and the history is replayed."""

from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from pydantic import StrictBool

from trials.engine.validation import Number
from trials.models import Correction, Role, Trial
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError, NotFoundError
from trials.services.trials.advice import PROGRESS_FIELDS, apply_advice
from trials.services.trials.history import (
    CORRECTABLE_METADATA_FIELDS,
    HistoryStep,
    get_corrections,
    get_effective_history,
    get_effective_metadata,
    get_observations,
)
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    get_trial_for_update,
    require_editable,
)
from trials.services.trials.states import PrefixReplay
from trials.services.trials.upgrades import upgrade_if_reopened
from trials.services.trials.values import (
    ResponseValue,
    require_level_within_limits,
    serialize_step,
    validate_level,
    validate_response,
)
from trials.services.validation import ExtraData, Label, Note, Reason, RequestModel
from trials.services.webhooks import outbox


class CorrectionRequest(RequestModel):
    response: ResponseValue | None = None
    """The corrected response. Setting it restores a void step."""
    level: Number | None = None
    """The level that was actually applied."""
    level_reason: Note = ""
    """Required, besides `reason`, for a level outside the bounds or the move limits."""
    void: StrictBool | None = None
    subject: Label | None = None
    note: Note | None = None
    data: ExtraData | None = None
    """Replaces all of the step's extra fields."""
    reason: Reason

    def get_metadata(self) -> dict[str, Any]:
        """Return the subject, note and data that this request replaces."""
        return self.model_dump(include=set(CORRECTABLE_METADATA_FIELDS), exclude_none=True)


class StepVersion(NamedTuple):
    """A step as it was reported, or as one of its corrections left it."""

    values: HistoryStep
    metadata: dict[str, Any]
    correction_reason: str | None = None


class CorrectionResult(NamedTuple):
    trial: Trial
    is_new: bool


def correct_observation(
    *, actor: Actor, trial_id: UUID, step: int, params: CorrectionRequest
) -> CorrectionResult:
    # The replay is slow, so it runs before the lock is acquired. Observations recorded meanwhile
    # are applied under the lock. Only a concurrent correction or amendment forces a retry.
    while True:
        snapshot = get_trial(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
        if not 1 <= step <= snapshot.last_step:
            raise NotFoundError("step_not_found", f"The trial has no step {step}.")
        versions = _get_step_versions(snapshot, step)
        before = versions[-1]
        after = _apply_correction(snapshot, before, params)
        if _is_retry(snapshot, versions, params):
            return CorrectionResult(snapshot, is_new=False)
        require_editable(snapshot)
        replay = None
        if after.values != before.values:
            history = get_effective_history(snapshot)
            _require_confirmed_level(snapshot, [row for row in history if row.step <= step], params)
            replay = PrefixReplay.create(snapshot, _replace_step(history, after.values))

        with transaction.atomic():
            trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
            if not PrefixReplay.is_valid(snapshot, trial):
                continue
            require_editable(trial)
            previous_values = _get_audit_values(trial, before, params)
            if replay is not None:
                later_steps = get_effective_history(trial, after_step=replay.last_step)
                experiment = replay.finish(trial, _replace_step(later_steps, after.values))
                with outbox.record_trial_events(trial):
                    apply_advice(trial, experiment)
            _store_correction(actor, trial, after, params, previous_values)
            upgrade_if_reopened(trial, previous_values["status"])
        return CorrectionResult(trial, is_new=True)


def _replace_step(history: list[HistoryStep], values: HistoryStep) -> list[HistoryStep]:
    return [values if row.step == values.step else row for row in history]


def _get_step_versions(trial: Trial, step: int) -> list[StepVersion]:
    """Return the step's versions, oldest first."""
    if (observation := get_observations(trial).filter(step=step).first()) is None:
        raise build_conflict_error(
            trial, "step_pending", f"Step {step} is pending, so it has no result to correct."
        )
    values = HistoryStep(step, observation.level, observation.response)
    versions = [StepVersion(values, get_effective_metadata(observation, []))]
    for correction in get_corrections(trial).filter(step=step):
        values = HistoryStep(step, correction.level, correction.response)
        metadata = versions[-1].metadata | correction.metadata
        versions.append(StepVersion(values, metadata, correction.reason))
    return versions


def _apply_correction(trial: Trial, current: StepVersion, params: CorrectionRequest) -> StepVersion:
    step, level, response = current.values
    metadata = params.get_metadata()
    if params.level is not None:
        validate_level(trial.design, params.level)
        level = params.level
    if params.response is not None or params.void is not None:
        response = validate_response(trial.design, params.response, void=bool(params.void))
    elif params.level is None and not metadata:
        raise InvalidInputError.for_field(
            "response",
            "correction_empty",
            "At least one of response, level, void, subject, note and data is required",
        )
    return current._replace(
        values=HistoryStep(step, level, response), metadata=current.metadata | metadata
    )


def _require_confirmed_level(
    trial: Trial, history: list[HistoryStep], params: CorrectionRequest
) -> None:
    """`history` ends with the step being corrected."""
    *earlier_steps, current = history
    if params.level is None or params.level == current.level or params.level_reason:
        return
    advised_level = trial.observations.get(step=current.step).advised_level
    expected_levels = [step.level for step in earlier_steps if step.response is not None][-1:]
    expected_levels.append(current.level if advised_level is None else advised_level)
    require_level_within_limits(
        trial.design, params.level, expected_levels, reason_field="level_reason"
    )


def _is_retry(trial: Trial, versions: list[StepVersion], params: CorrectionRequest) -> bool:
    """Return whether this correction is already applied. Raise if superseded or a no-op."""
    current = versions[-1]
    is_change = _apply_correction(trial, current, params) != current
    was_applied = any(
        _apply_correction(trial, version, params) == version
        for version in versions
        if version.correction_reason == params.reason
    )
    if was_applied and is_change:  # a late retry must not undo a newer correction
        raise build_conflict_error(
            trial,
            "correction_superseded",
            "A later correction has superseded this one. To reapply it, use a new reason.",
        )
    if not was_applied and not is_change:
        raise build_conflict_error(
            trial, "correction_unchanged", f"Step {current.values.step} already has these values."
        )
    return was_applied


def _get_audit_values(
    trial: Trial, version: StepVersion, params: CorrectionRequest
) -> dict[str, object]:
    return {
        **serialize_step(trial.design, version.values.level, version.values.response),
        **{field: version.metadata[field] for field in params.get_metadata()},
        "next_level": trial.next_level,
        "status": trial.status,
    }


def _store_correction(
    actor: Actor,
    trial: Trial,
    version: StepVersion,
    params: CorrectionRequest,
    before: dict[str, object],
) -> None:
    if trial.next_level != before["next_level"]:
        trial.level_changed_by = actor.name
    trial.correction_count += 1
    trial.event_count += 1
    trial.save(update_fields=[*PROGRESS_FIELDS, "correction_count"])
    Correction.objects.create(
        trial=trial,
        number=trial.correction_count,
        event=trial.event_count,
        after_step=trial.last_step,
        metadata=params.get_metadata(),
        reason=params.reason,
        level_reason=params.level_reason,
        recorded_by=actor.name,
        **version.values._asdict(),
    )
    after = _get_audit_values(trial, version, params)
    if params.level_reason:
        after["level_reason"] = params.level_reason
    audit.record_entry(
        actor=actor,
        action="observation.correct",
        trial=trial,
        target=f"step {version.values.step}",
        before=before,
        after=after,
        reason=params.reason,
    )
