"""Cron expressions and time zones."""

from datetime import UTC, datetime
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from django.utils import timezone
from pydantic import AfterValidator
from pydantic_core import PydanticCustomError

from trials.services.validation import Name


def get_next_run_time(cron: str, timezone_name: str, after: datetime) -> datetime | None:
    """Return the first matching time after `after`, in UTC; None if there is none in 50 years.

    As in Debian's cron, a fixed time that a daylight saving transition repeats matches once, and
    one that it skips matches immediately after the transition.
    """
    # In a repeated hour cronsim yields the first occurrence, which may precede `after`.
    run_times = (
        run_time.astimezone(UTC)
        for run_time in CronSim(cron, after.astimezone(ZoneInfo(timezone_name)))
    )
    return next((run_time for run_time in run_times if run_time > after), None)


def _validate_cron_expression(expression: str) -> str:
    fields = expression.split()
    if len(fields) != 5 or not expression.isascii():
        raise PydanticCustomError(
            "cron_field_count",
            "A cron expression must have 5 ASCII fields: "
            "minute, hour, day of month, month and day of week",
        )
    try:
        if get_next_run_time(expression, "UTC", timezone.now()) is None:
            raise PydanticCustomError(
                "cron_never_due", "The cron expression matches no future time"
            )
    except CronSimError as error:
        raise PydanticCustomError("cron_syntax", "{reason}", {"reason": str(error)}) from None
    return " ".join(fields)


@cache
def _get_timezones_by_lowercase_name() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _validate_timezone(name: str) -> str:
    """Return the IANA spelling of `name`, which may be in any case and have spaces for "_"."""
    iana_name = _get_timezones_by_lowercase_name().get(name.lower().replace(" ", "_"))
    if iana_name is None:
        raise PydanticCustomError(
            "unknown_timezone", "Input should be an IANA time zone, such as Europe/Paris or UTC"
        )
    return iana_name


CronExpression = Annotated[Name, AfterValidator(_validate_cron_expression)]
TimeZoneName = Annotated[Name, AfterValidator(_validate_timezone)]
