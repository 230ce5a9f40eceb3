"""Conversion between a stored trial and an engine `Experiment`."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.utils import timezone

from trials.engine import Experiment
from trials.engine.validation import MAX_OBSERVATIONS
from trials.models import Trial
from trials.models.assignment import compute_follow_up_days
from trials.services.trials.history import PendingStep, get_pending_steps
from trials.services.trials.states import load_experiment

MAX_STEPS = MAX_OBSERVATIONS  # includes void steps
PROGRESS_FIELDS = (
    *("status", "stop_reason", "last_step", "last_step_at", "observation_count"),
    *("next_level", "engine_version", "estimate", "lower", "upper", "warnings", "by_level"),
    *("level_changed_by", "state", "state_version", "prefix_state", "last_told_step"),
    *("event_count", "pending_count", "first_pending_step", "parameters"),
)
"""The trial fields that an event updates."""
PERSISTENT_STOP_REASONS = (Trial.StopReason.MANUAL, Trial.StopReason.ALL_LEVELS_TOO_TOXIC)


def compute_follow_up_fraction(trial: Trial, step: PendingStep, now: datetime | None) -> float:
    if not ((window_days := trial.design.follow_up_days) and now):
        return 0.0
    return min(compute_follow_up_days(step.assigned_at, now) / window_days, 1.0)


def create_pending_view(
    trial: Trial, experiment: Experiment, pending: Sequence[PendingStep], now: datetime | None
) -> Experiment:
    """Return `experiment` with the pending subjects as they stand at `now`."""
    if not pending:
        return experiment
    follow_up = [compute_follow_up_fraction(trial, step, now) for step in pending]
    levels = [step.level for step in pending]
    return experiment.with_pending(levels, follow_up, pending[-1].step > trial.last_told_step)


def load_pending_view(trial: Trial, now: datetime | None = None) -> Experiment:
    experiment, pending = load_experiment(trial), get_pending_steps(trial)
    return create_pending_view(trial, experiment, pending, now or timezone.now())


def is_time_dependent(trial: Trial) -> bool:
    """Whether the next level can change with no event. The stored one is for `last_step_at`."""
    return bool(trial.pending_count and trial.design.follow_up_days)


def refresh_advice(trial: Trial, now: datetime | None = None) -> None:
    """Bring `next_level` up to `now`, in memory. Stopping and waiting do not depend on time."""
    if is_time_dependent(trial) and trial.next_level is not None:
        trial.next_level = load_pending_view(trial, now).ask().item()


def get_estimate_values(experiment: Experiment) -> tuple[float | None, float | None, float | None]:
    value, lower, upper = (_get_finite_or_none(values[0]) for values in experiment.estimate())
    return value, lower, upper


def get_parameter_values(experiment: Experiment) -> dict[str, dict[str, float | None]] | None:
    if experiment.design.objective != "curve":
        return None
    return {
        name: {key: _get_finite_or_none(values[0]) for key, values in estimate._asdict().items()}
        for name, estimate in experiment.estimate_parameters().items()
    }


def get_level_summaries(experiment: Experiment) -> list[dict[str, Any]] | None:
    if experiment.design.objective != "mtd":
        return None
    return [summary._asdict() for summary in experiment.summarize_levels()]


def apply_advice(
    trial: Trial,
    experiment: Experiment,
    pending: Sequence[PendingStep] | None = None,
    *,
    lift_safety_stop: bool = False,
    keep_estimate: bool = False,
) -> None:
    """Set the trial's next level, estimate and status from the engine. The caller saves them.

    `pending` defaults to the stored pending steps. A safety stop persists, even if its rule is no
    longer met, until `lift_safety_stop`. Lifting it skips that rule once, which admits one subject.
    `keep_estimate` skips the refit, for an event that changes no result.
    """
    pending = get_pending_steps(trial) if pending is None else pending
    trial.observation_count, trial.pending_count = experiment.observations, len(pending)
    if not keep_estimate or trial.state_version != trial.design.algorithm_version:
        trial.estimate, trial.lower, trial.upper = get_estimate_values(experiment)
        trial.parameters = get_parameter_values(experiment)
        trial.warnings = [
            {"code": warning.code, "message": warning.message} for warning in experiment.warnings()
        ]
    view = create_pending_view(trial, experiment, pending, trial.last_step_at)
    trial.by_level = get_level_summaries(view)
    if lift_safety_stop or trial.stop_reason not in PERSISTENT_STOP_REASONS:
        if trial.status == Trial.Status.FINISHED:  # a correction may have unmet the stopping rule
            trial.status, trial.stop_reason = Trial.Status.ACTIVE, ""
        trial.engine_version = trial.design.algorithm_version
        trial.next_level, stop_reason = decide_next_step(trial, view, lift_safety_stop)
        stop_if_rule_met(trial, stop_reason)
    if trial.is_stopped_for_safety:
        trial.estimate = trial.lower = trial.upper = None
    trial.state, trial.state_version = experiment.dump(), trial.design.algorithm_version


def decide_next_step(
    trial: Trial, view: Experiment, lift_safety_stop: bool = False
) -> tuple[float | None, str | None]:
    """Return the next level, which is None while the trial waits, and the reason to finish.

    Only the safety rule finishes a trial with pending steps. Any other waits for their results,
    which may unmeet it, so that the outcome does not depend on their order.
    """
    decision, safety_reason = view.decide(), Trial.StopReason.ALL_LEVELS_TOO_TOXIC
    reasons = (
        reason
        for reason, mask in decision.stop_masks.items()
        if mask[0] and not (lift_safety_stop and reason == safety_reason)
    )
    reason = next(reasons, None)
    if trial.pending_count and reason not in (None, safety_reason):
        return None, None
    return _get_finite_or_none(decision.level[0]), reason


def stop_if_rule_met(trial: Trial, rule_stop_reason: str | None = None) -> None:
    """Finish an active trial that meets a stopping rule or has `MAX_STEPS` steps.

    A paused trial is left paused: if it were finished, a correction could reactivate it.
    """
    step_limit_reason = Trial.StopReason.MAX_STEPS if trial.last_step >= MAX_STEPS else None
    if trial.status == Trial.Status.ACTIVE and (
        stop_reason := rule_stop_reason or step_limit_reason
    ):
        stop_trial(trial, stop_reason)


def stop_trial(trial: Trial, stop_reason: str) -> None:
    trial.status, trial.stop_reason, trial.next_level = Trial.Status.FINISHED, stop_reason, None


def _get_finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
