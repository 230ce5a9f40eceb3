"""Idempotent submission of results: singly or in a batch, for the next step or for pending ones."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple, cast
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic import Field

from trials.engine.decision.batch import MAX_BATCH_SIZE
from trials.models import AuditEntry, Observation, Role, Trial
from trials.services.accounts.access import Actor
from trials.services.errors import ConflictError, InvalidInputError
from trials.services.trials.advice import is_time_dependent, refresh_advice
from trials.services.trials.capacity import require_next_steps
from trials.services.trials.history import get_assignments, get_observations
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    get_trial_for_update,
    require_no_scenario,
)
from trials.services.trials.recording import StepResult, apply_results, record_results, store_rows
from trials.services.trials.reports import (
    ObservationRequest,
    StepAdvice,
    build_result,
    require_consistent_report,
    require_same_result,
    validate_report,
)
from trials.services.trials.subjects import get_subject_warnings
from trials.services.validation import RequestModel

MAX_CACHED_TRIALS = 1000

_trial_cache: dict[UUID, Trial] = {}
"""Each trial as its last step in this process left it, which saves the next step a SELECT."""


class BatchRequest(RequestModel):
    observations: list[ObservationRequest] = Field(min_length=1, max_length=MAX_BATCH_SIZE)
    """Pending steps in any order, and new steps that count on from `next_step`."""


class ObservationResult(NamedTuple):
    trial: Trial
    observation: Observation
    is_new: bool


class BatchResult(NamedTuple):
    trial: Trial
    results: list[StepResult]
    """In step order."""
    latest: Observation
    """The one stored last, which has the advice after the batch."""
    is_new: bool


def submit_observation(
    *, actor: Actor, trial_id: UUID, report: ObservationRequest
) -> ObservationResult:
    """Record the observation. It is committed before this function returns."""
    actor.require(Role.OPERATOR, trial_id)
    trial = _pop_cached_trial(trial_id, report.step) or get_trial(actor=actor, trial_id=trial_id)
    validate_report(trial, report)
    require_no_scenario(trial)
    batch = _submit_optimistically(actor, trial, {None: report})
    # A cached trial bypasses the blinding check, and the checks of a pending step need a fresh one.
    if batch.is_new and not (batch.trial.blinded_group_id or batch.trial.pending_count):
        _cache_trial(batch.trial)
    return ObservationResult(batch.trial, batch.latest, batch.is_new)


def submit_observations(
    *, actor: Actor, trial_id: UUID, reports: Sequence[ObservationRequest]
) -> BatchResult:
    """Record all of `reports`, or none. Those that repeat a stored result are skipped."""
    trial, steps = get_trial(actor=actor, trial_id=trial_id, role=Role.OPERATOR), set()
    for index, report in enumerate(reports):
        with _locate_errors(index, report):
            validate_report(trial, report)
            if report.step in steps:
                raise InvalidInputError.for_field(
                    "step", "duplicate_step", f"Step {report.step} is in the batch twice"
                )
        steps.add(report.step)
    require_no_scenario(trial)
    if trial.pending_count and min(steps) <= trial.last_step < max(steps):
        return _submit_under_lock(actor, trial_id, dict(enumerate(reports)))
    return _submit_optimistically(actor, trial, dict(enumerate(reports)))


type Reports = dict[int | None, ObservationRequest]
"""By index in the batch; None for a single observation."""


def _submit_optimistically(actor: Actor, trial: Trial, reports: Reports) -> BatchResult:
    """Run the engine without the lock, and again under it only after a concurrent write."""
    return _submit_reports(actor, trial, reports) or _submit_under_lock(actor, trial.id, reports)


@transaction.atomic
def _submit_under_lock(actor: Actor, trial_id: UUID, reports: Reports) -> BatchResult:
    trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.OPERATOR)
    return cast(BatchResult, _submit_reports(actor, trial, reports))


def _submit_reports(actor: Actor, trial: Trial, reports: Reports) -> BatchResult | None:
    """Return None if `trial` is stale.

    Pending steps together with new ones take two writes, so they require the trial's lock.
    """
    ordered = sorted(reports.items(), key=lambda item: item[1].step)
    earlier = {index: report for index, report in ordered if report.step <= trial.last_step}
    shown_level = trial.next_level
    results, pending_results, latest = _resolve_earlier_steps(trial, earlier)
    later = dict(ordered[len(earlier) :])
    new_rows: list[StepResult | ObservationRequest] = [*pending_results, *later.values()]
    warnings = get_subject_warnings(
        trial, {row.step: row.subject for row in new_rows if row.response is not None}
    )
    if pending_results:
        latest = record_results(actor, trial, pending_results, warnings)
    if later:
        new_results, latest = _record_new_steps(actor, trial, later, shown_level, warnings)
        results += new_results
    is_new = bool(pending_results or later)
    return None if latest is None else BatchResult(trial, results, latest, is_new)


def _record_new_steps(
    actor: Actor,
    trial: Trial,
    reports: Reports,
    shown_level: float | None,
    warnings: Sequence[object],
) -> tuple[list[StepResult], Observation | None]:
    """Apply each step in memory, then store all of them. The observation is None if stale."""
    original = copy(trial)
    results: list[StepResult] = []
    rows: list[Observation | AuditEntry] = []
    for index, report in reports.items():
        now = timezone.now()
        with _locate_errors(index, report):
            require_next_steps(trial, report.step)
            _require_known_level(actor, trial, report, shown_level)
            refresh_advice(trial, now)
            advice = StepAdvice(cast(float, trial.next_level), trial.engine_version)
            require_consistent_report(trial, report, advice, results)
        result = build_result(report, advice)
        observation, entry = apply_results(actor, trial, [result], now)
        results.append(result)
        rows += [observation, entry]
    observation.warnings += warnings
    return results, observation if store_rows(original, trial, rows) else None


def _resolve_earlier_steps(
    trial: Trial, reports: Reports
) -> tuple[list[StepResult], list[StepResult], Observation | None]:
    """Return every result, those of pending steps, and the latest repeated observation."""
    if not reports:
        return [], [], None
    steps = [report.step for report in reports.values()]
    step_range = (steps[0], steps[-1])
    # A range is cheaper to compile than a list, and a plate has no gaps.
    is_range = steps[-1] - steps[0] < len(steps)
    selection = {"step__range": step_range} if is_range else {"step__in": steps}
    rows = get_assignments(trial).filter(**selection).values_list("step", *StepAdvice._fields)
    advice = {step: StepAdvice(*values) for step, *values in rows}
    first_pending_step = trial.first_pending_step or trial.last_step + 1
    # If no step after the first pending one has a result, there is no repeat to look up.
    is_all_pending = steps[0] >= first_pending_step == trial.last_step + 1 - trial.pending_count
    observations = () if is_all_pending else get_observations(trial).filter(**selection)
    stored = {row.step: row for row in observations}
    results = []
    for index, report in reports.items():
        step = report.step
        with _locate_errors(index, report):
            if step in stored:
                results.append(require_same_result(trial, report, stored[step], advice.get(step)))
            else:
                require_consistent_report(trial, report, advice[step])
                results.append(build_result(report, advice[step]))
    latest = max(stored.values(), key=lambda row: (row.event, row.step), default=None)
    return results, [result for result in results if result.step not in stored], latest


def _require_known_level(
    actor: Actor, trial: Trial, report: ObservationRequest, shown_level: float | None
) -> None:
    """A new step may omit its level only if the client must have been advised the current one."""
    if report.level is not None:
        return
    if is_time_dependent(trial):
        cause = "The advised level of this step changes with the pending subjects' follow-up."
    elif trial.next_level != shown_level:
        cause = "An earlier result in the batch has changed the advised level of this step."
    elif trial.level_changed_by not in ("", actor.name):
        cause = (
            "A correction, a late result, an amendment or an upgrade has changed the advised "
            "level of this step."
        )
    else:
        return
    raise build_conflict_error(
        trial,
        "level_confirmation_required",
        f"{cause} Resend the observation with the `level` that was actually applied.",
    )


@contextmanager
def _locate_errors(index: int | None, report: ObservationRequest) -> Iterator[None]:
    """Name the row of a batch in the errors that it causes."""
    try:
        yield
    except InvalidInputError as error:
        if index is None:
            raise
        errors = (
            item._replace(field=f"observations.{index}.{item.field}") for item in error.errors
        )
        raise InvalidInputError(*errors, step=report.step) from None
    except ConflictError as error:
        if index is not None:
            error.context["step"] = report.step
        raise


def _cache_trial(trial: Trial) -> None:
    """A stale entry is harmless, because it fails the precondition of the write."""
    if len(_trial_cache) >= MAX_CACHED_TRIALS:
        _trial_cache.clear()
    _trial_cache[trial.id] = copy(trial)


def _pop_cached_trial(trial_id: UUID, step: int) -> Trial | None:
    """Return the entry only if its next step is `step`, so that it causes no step conflict."""
    trial = _trial_cache.pop(trial_id, None)
    return trial if trial and trial.next_step == step else None
