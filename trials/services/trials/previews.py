"""The advice that would follow a response, computed without storing anything."""

from uuid import UUID

from django.utils import timezone

from trials.models import Trial
from trials.services.accounts.access import Actor
from trials.services.trials.advice import refresh_advice
from trials.services.trials.capacity import require_not_waiting
from trials.services.trials.history import HistoryStep, get_pending_assignments
from trials.services.trials.queries import build_conflict_error, get_trial
from trials.services.trials.recording import advance_trial
from trials.services.trials.values import validate_level, validate_response


def preview_observation(
    *,
    actor: Actor,
    trial_id: UUID,
    response: float,
    level: float | None = None,
    step: int | None = None,
) -> Trial:
    """Return the trial as it would be after `response` at `step`, which may be pending."""
    trial, now = get_trial(actor=actor, trial_id=trial_id), timezone.now()
    validated_response = validate_response(trial.design, response, void=False)
    if level is not None:
        validate_level(trial.design, level)
    step = step or trial.last_step + 1
    refresh_advice(trial, now)
    advised_level = _get_advised_level(trial, step)
    level = advised_level if level is None else level
    advance_trial(trial, [HistoryStep(step, level, validated_response)], now)
    return trial


def _get_advised_level(trial: Trial, step: int) -> float:
    if step != trial.last_step + 1:
        if assignment := get_pending_assignments(trial).filter(step=step).first():
            return assignment.level
        raise build_conflict_error(
            trial, "step_out_of_order", f"Step {step} is neither pending nor the next step."
        )
    require_not_waiting(trial)
    if trial.next_level is None:
        raise build_conflict_error(
            trial, "trial_finished", "The trial is finished, so there is no next step to preview."
        )
    return trial.next_level
