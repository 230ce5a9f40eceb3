"""Template filters for pending steps and amendments."""

import math
from datetime import datetime

from django import template

from trials.dashboard.formatting import pending
from trials.models import Assignment

register = template.Library()

register.filter(pending.format_wait_reason)
register.filter(pending.format_amendment)


@register.filter
def get_follow_up_days(assignment: Assignment, now: datetime) -> int:
    """Return the completed days."""
    return math.floor(assignment.get_follow_up_days(now))
