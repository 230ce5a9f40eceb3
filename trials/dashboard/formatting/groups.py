"""Formatting of a group's records. It uses no design, which a blinded page must not have."""

from trials.dashboard.formatting.numbers import append_unit, format_number
from trials.dashboard.formatting.trials import format_named_outcome
from trials.models import AuditEntry, TrialGroup
from trials.services.groups.representations import GroupRecord

LEVEL_DIGITS = 6  # The assigned level is what is recorded, so it is not rounded for dosing.
ACTION_TEMPLATES = {
    "group.create": "Created the group",
    "group.import": "Imported a file",
    "group.name_unblinded": "Let {holder} see arms and levels",
    "group.revoke_unblinded": "Revoked the permission of {holder}",
    "group.unblind_subject": "Unblinded subject {subject}",
    "group.unblind": "Unblinded the whole group",
}


def format_group_action(entry: AuditEntry) -> str:
    return ACTION_TEMPLATES[entry.action].format_map(entry.after or {})


def format_group_outcome(
    group: TrialGroup | GroupRecord, response_type: str, response: float | None
) -> str:
    return format_named_outcome(group.response_name or "response", response_type, response)


def format_group_level(level: float, group: GroupRecord) -> str:
    return append_unit(format_number(level, LEVEL_DIGITS), group.unit)
