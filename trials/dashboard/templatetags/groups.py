"""Template filters of the group pages."""

from django import template

from trials.dashboard.formatting import groups
from trials.services.groups.representations import EnrollmentRecord, GroupRecord

register = template.Library()

register.filter(groups.format_group_action)
register.filter(groups.format_group_level)


@register.filter
def format_enrollment_outcome(record: EnrollmentRecord, group: GroupRecord) -> str:
    if record.status == "pending":
        return "Pending"
    return groups.format_group_outcome(group, record.response_type, record.response)


@register.filter
def format_binary_outcome(response: int, group: GroupRecord) -> str:
    return groups.format_group_outcome(group, "binary", response)
