"""Schedule management, and execution of due schedules."""

import logging
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import StrictBool

from trials.models import Role, Schedule, Study
from trials.models.job import UNFINISHED_STATUSES
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import TRANSIENT_DATABASE_ERRORS, InvalidInputError
from trials.services.lookups import get_or_not_found
from trials.services.studies.cron import CronExpression, TimeZoneName, get_next_run_time
from trials.services.studies.forecasts import request_all_forecasts
from trials.services.studies.lifecycle import CreateStudyRequest, create_study
from trials.services.validation import Name, RequestModel

logger = logging.getLogger(__name__)


class CreateScheduleRequest(RequestModel):
    name: Name
    cron: CronExpression
    """Five fields: minute, hour, day of month, month and day of week."""
    timezone: TimeZoneName = "UTC"
    study: UUID | None = None
    """The study to run again, with a new seed each time."""
    forecasts: StrictBool = False
    """Instead of a study, forecast every active trial that has changed."""


@transaction.atomic
def create_schedule(*, actor: Actor, params: CreateScheduleRequest) -> Schedule:
    actor.require(Role.INVESTIGATOR)
    if params.forecasts == (params.study is not None):
        raise InvalidInputError.for_field(
            "study",
            "schedule_action_count",
            'Exactly one of study and "forecasts": true is required',
        )
    if params.study and not Study.objects.filter(id=params.study).exists():
        raise InvalidInputError.for_field("study", "study_not_found", "The study does not exist")
    schedule = Schedule.objects.create(
        name=params.name,
        cron=params.cron,
        timezone=params.timezone,
        study_id=params.study,
        created_by=actor.name,
        next_run_at=get_next_run_time(params.cron, params.timezone, timezone.now()),
    )
    after = params.model_dump(mode="json")
    audit.record_entry(
        actor=actor, action="schedule.create", target=_format_audit_name(schedule), after=after
    )
    return schedule


def list_schedules(*, actor: Actor) -> QuerySet[Schedule]:
    actor.require(Role.VIEWER)
    return Schedule.objects.all()


def get_schedule(*, actor: Actor, schedule_id: UUID) -> Schedule:
    return get_or_not_found(list_schedules(actor=actor), schedule_id, "schedule")


@transaction.atomic
def set_schedule_paused(
    *, actor: Actor, schedule_id: UUID, paused: bool, reason: str = ""
) -> Schedule:
    """Pause or resume a schedule. Runs missed during the pause are skipped."""
    schedule = _lock_schedule(actor, schedule_id)
    if schedule.paused != paused:
        next_run_at = (
            None if paused else get_next_run_time(schedule.cron, schedule.timezone, timezone.now())
        )
        schedule.next_run_at = next_run_at
        schedule.save(update_fields=["next_run_at"])
        audit.record_entry(
            actor=actor,
            action="schedule.pause" if paused else "schedule.resume",
            target=_format_audit_name(schedule),
            before={"paused": not paused},
            after={"paused": paused},
            reason=reason,
        )
    return schedule


@transaction.atomic
def delete_schedule(*, actor: Actor, schedule_id: UUID) -> None:
    """Delete a schedule. The studies that it created are kept."""
    schedule = _lock_schedule(actor, schedule_id)
    before = {"name": schedule.name, "cron": schedule.cron, "timezone": schedule.timezone}
    audit.record_entry(
        actor=actor, action="schedule.delete", target=_format_audit_name(schedule), before=before
    )
    schedule.delete()


def run_due_schedules(now: datetime) -> None:
    """Run each due schedule once, regardless of how many run times it has missed."""
    due = Schedule.objects.filter(next_run_at__lte=now)
    for candidate in due.order_by("next_run_at"):
        try:
            if candidate.forecasts:
                # This is slow and idempotent, so it runs outside the lock.
                request_all_forecasts(actor=_get_schedule_actor(candidate))
            with transaction.atomic():
                # A concurrent tick waits for the lock, then finds the schedule no longer due.
                if schedule := due.select_for_update(no_key=True).filter(id=candidate.id).first():
                    _run_schedule(schedule, now)
        except TRANSIENT_DATABASE_ERRORS:
            raise
        except Exception:  # it remains due and sorts first, so it must not block the others
            logger.exception("Cannot run %s", _format_audit_name(candidate))


def _run_schedule(schedule: Schedule, now: datetime) -> None:
    actor = _get_schedule_actor(schedule)
    if schedule.runs.filter(status__in=UNFINISHED_STATUSES).exists():
        schedule.skipped += 1
        reason = "The previous run has not finished"
        audit.record_entry(actor=actor, action="schedule.skip", target=actor.name, reason=reason)
    else:
        schedule.last_run_at = now
        if schedule.study:
            params = CreateStudyRequest(name=schedule.name, **dict(schedule.study.spec))
            create_study(
                actor=actor, params=params, schedule=schedule, scheduled_for=schedule.next_run_at
            )
    schedule.next_run_at = get_next_run_time(schedule.cron, schedule.timezone, now)
    schedule.save(update_fields=["next_run_at", "last_run_at", "skipped"])


def _get_schedule_actor(schedule: Schedule) -> Actor:
    return Actor(_format_audit_name(schedule), Role.INVESTIGATOR)


def _format_audit_name(schedule: Schedule) -> str:
    return f"schedule {schedule.id}"


def _lock_schedule(actor: Actor, schedule_id: UUID) -> Schedule:
    actor.require(Role.INVESTIGATOR)
    # FOR NO KEY UPDATE, so that foreign key checks by a worker on its runs do not block.
    return get_or_not_found(
        Schedule.objects.select_for_update(no_key=True), schedule_id, "schedule"
    )
