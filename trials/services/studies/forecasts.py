"""Forecasts of live trials: requests, and their execution by workers."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import batched
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from trials.engine import Design, Experiment, IncompatibleStateError
from trials.engine.simulation import EscalationForecastRun, ForecastRun, Patient, get_forecast_error
from trials.engine.validation import Positive
from trials.models import Forecast, Role, Trial
from trials.models.job import UNFINISHED_STATUSES, JobStatus
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.jobs import leases, notifications
from trials.services.lookups import get_or_not_found
from trials.services.trials.advice import compute_follow_up_fraction
from trials.services.trials.history import (
    get_effective_history,
    get_levels_and_responses,
    get_pending_steps,
)
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    get_trial_for_update,
    get_visible_trials,
)
from trials.services.trials.states import load_experiment
from trials.services.validation import RequestModel

ENQUEUE_BATCH_SIZE = 200  # on SQLite, each transaction blocks live observations


class ForecastRequest(RequestModel):
    target_width: Positive | None = None
    """The interval width to forecast for, instead of the design's `stop_width`."""


def get_trial_forecast_error(trial: Trial, target_width: float | None = None) -> str | None:
    """Return the reason that the trial cannot be forecast, or None."""
    if trial.status == Trial.Status.FINISHED:
        return "The trial is finished, so it cannot be forecast."
    if target_width and not trial.design.method.provides_interval:
        return f"Method '{trial.design.method.name}' has no confidence interval for target_width."
    return get_forecast_error(_build_forecast_design(trial, target_width), trial.observation_count)


@transaction.atomic
def request_forecast(*, actor: Actor, trial_id: UUID, options: ForecastRequest) -> Forecast:
    """Queue a forecast, or return the existing one if it is unfinished or up to date."""
    trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
    if error := get_trial_forecast_error(trial, options.target_width):
        raise build_conflict_error(trial, "forecast_unavailable", error)
    current = _get_current_forecasts(trial.last_step, trial.event_count).filter(trial=trial)
    latest = trial.forecasts.defer("serialized_state").order_by("created_at").last()
    if latest and latest.target_width == options.target_width and current.contains(latest):
        return latest
    if latest and latest.unfinished:
        message = "A forecast for another target width has not finished yet."
        raise build_conflict_error(trial, "forecast_in_progress", message)
    _enqueue_forecasts(actor, [trial], options.target_width)
    audit.record_entry(actor=actor, action="forecast.request", trial=trial)
    return trial.forecasts.latest("created_at")


def request_all_forecasts(*, actor: Actor) -> int:
    """Queue a forecast for each active trial without a current one, and return the count."""
    actor.require(Role.INVESTIGATOR)
    current = _get_current_forecasts(OuterRef("last_step"), OuterRef("event_count"))
    changed_trials = Trial.objects.filter(
        ~Exists(current.filter(trial=OuterRef("id"))), status=Trial.Status.ACTIVE
    )
    candidates = changed_trials.only("status", "design_json", "observation_count")
    trials = [trial for trial in candidates if not get_trial_forecast_error(trial)]
    for batch in batched(trials, ENQUEUE_BATCH_SIZE, strict=False):
        with transaction.atomic():
            _enqueue_forecasts(actor, batch)
            audit.record_entry(actor=actor, action="forecast.request", after={"trials": len(batch)})
    return len(trials)


def list_forecasts(*, actor: Actor, trial_id: UUID) -> QuerySet[Forecast]:
    return get_trial(actor=actor, trial_id=trial_id).forecasts.defer("serialized_state")


def get_forecast(*, actor: Actor, forecast_id: UUID) -> Forecast:
    visible = Forecast.objects.defer("serialized_state").filter(
        trial__in=get_visible_trials(actor=actor)
    )
    return get_or_not_found(visible, forecast_id, "forecast")


def get_claimable_forecasts() -> QuerySet[Forecast]:
    """Order by attempt, so that forecasts take time slices in round-robin order."""
    unfinished = Forecast.objects.filter(status__in=UNFINISHED_STATUSES)
    return unfinished.filter(leases.build_unleased_filter()).order_by("attempt", "created_at")


def run_next_forecast() -> bool:
    """Simulate a forecast for one time slice. Return False if none was claimable."""
    forecast = leases.claim_next(get_claimable_forecasts, _prepare_forecast)
    return leases.run_slice(forecast, _advance_forecast)


def _build_forecast_design(trial: Trial, target_width: float | None) -> Design:
    return trial.design.model_copy(update={"stop_width": target_width} if target_width else {})


def _get_current_forecasts(step: object, event_count: object) -> QuerySet[Forecast]:
    up_to_date = Q(status=JobStatus.SUCCEEDED, step=step, event_count=event_count)
    return Forecast.objects.filter(up_to_date | Q(status__in=UNFINISHED_STATUSES))


def _enqueue_forecasts(
    actor: Actor, trials: Iterable[Trial], target_width: float | None = None
) -> None:
    # A unique violation means that a concurrent request has queued the same trial's forecast.
    rows = [
        Forecast(trial=trial, created_by=actor.name, target_width=target_width) for trial in trials
    ]
    Forecast.objects.bulk_create(rows, ignore_conflicts=True)
    notifications.notify_workers_on_commit()


def _prepare_forecast(forecast: Forecast) -> Forecast | None:
    if error := leases.get_retry_limit_error(forecast):
        forecast.status, forecast.error = JobStatus.FAILED, f"The forecast {error}"
        forecast.finished_at = timezone.now()
        forecast.serialized_state, forecast.leased_until = b"", None
        forecast.save()
        return None
    forecast.status = JobStatus.RUNNING
    forecast.save(update_fields=["status"])
    return forecast


def _load_forecast_run(forecast: Forecast) -> ForecastRun | EscalationForecastRun | None:
    """Return None if the forecast has not started, or was saved in another state format."""
    if forecast.serialized_state:
        trial = forecast.trial
        design = _build_forecast_design(trial, forecast.target_width)
        run_type = EscalationForecastRun if design.objective == "mtd" else ForecastRun
        with suppress(IncompatibleStateError):
            return run_type.load(design, trial.seed, bytes(forecast.serialized_state))
    return None


def _begin_forecast_run(trial: Trial, design: Design) -> ForecastRun | EscalationForecastRun:
    if design.objective == "mtd":
        return EscalationForecastRun.start(design, trial.seed, _list_patients(trial))
    experiment = Experiment.load(design, trial.seed, load_experiment(trial).dump())
    return ForecastRun.start(experiment, *get_levels_and_responses(trial))


def _list_patients(trial: Trial) -> list[Patient]:
    """In step order, with the pending patients and without the void steps."""
    now = timezone.now()
    patients = {
        step: Patient(level, response)
        for step, level, response in get_effective_history(trial)
        if response is not None
    } | {
        pending.step: Patient(pending.level, None, compute_follow_up_fraction(trial, pending, now))
        for pending in get_pending_steps(trial)
    }
    return [patients[step] for step in sorted(patients)]


def _advance_forecast(forecast: Forecast) -> None:
    trial, should_continue = forecast.trial, leases.start_slice_timer()
    if run := _load_forecast_run(forecast):
        trial_version = {}
    elif error := get_trial_forecast_error(trial, forecast.target_width):
        leases.release_lease(
            forecast, status=JobStatus.CANCELLED, error=error, finished_at=timezone.now()
        )
        return
    else:
        run = _begin_forecast_run(trial, _build_forecast_design(trial, forecast.target_width))
        trial_version = {"step": trial.last_step, "event_count": trial.event_count}
    if run.advance(should_continue):
        final_fields = {
            "status": JobStatus.SUCCEEDED,
            "finished_at": timezone.now(),
            "serialized_state": b"",
        }
        leases.release_lease(
            forecast, outlook=run.build_outlook().model_dump(), **final_fields, **trial_version
        )
    else:
        leases.release_lease(forecast, serialized_state=run.dump(), **trial_version)
