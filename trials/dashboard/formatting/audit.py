"""Formatting of audit entries and corrections."""

from typing import Any

from trials.dashboard.formatting.designs import format_parameter
from trials.dashboard.formatting.trials import (
    format_level_with_unit,
    format_observation,
    format_outcome,
    get_level_noun,
)
from trials.models import AuditEntry, Trial
from trials.services.trials.representations import CorrectedValues

ACTION_TITLES = {
    "assignment.create": "Assigned",
    "observation.record": "Recorded",
    "observation.correct": "Corrected",
    "forecast.request": "Requested a forecast",
    "key.create": "Issued",
    "key.revoke": "Revoked",
    "trial.create": "Created the trial",
    "trial.amend": "Amended the design",
    "trial.import": "Imported a file",
    "trial.upgrade": "Applied the dose escalation safety rules",
    "trial.rename": "Renamed the trial",
    "trial.pause": "Paused the trial",
    "trial.resume": "Resumed the trial",
    "trial.finish": "Finished the trial",
    "trial.lock": "Locked the record",
    "trial.unlock": "Unlocked the record",
    "trial.archive": "Archived the trial",
    "trial.unarchive": "Unarchived the trial",
}
MAX_LISTED_STEPS = 6


def format_action(entry: AuditEntry) -> str:
    if entry.action == "trial.resume" and (entry.before or {}).get("stop_reason"):
        return "Lifted the safety stop"
    return f"{ACTION_TITLES.get(entry.action, entry.action)} {entry.target}".strip()


def format_changes(trial: Trial, entry: AuditEntry) -> list[str]:
    if entry.action == "trial.create":  # The design is displayed in its own table.
        return []
    before, after = entry.before or {}, entry.after or {}
    lines = []
    for name, value in after.items():
        label, new_text = (
            name.replace("level", get_level_noun(trial.design)).replace("_", " ").capitalize(),
            _format_value(trial, name, value),
        )
        if name == "void" or (name == "status" and value == "active" and name not in before):
            continue
        if name not in before:
            lines.append(f"{label}: {new_text}")
        elif before[name] != value:
            lines.append(f"{label}: {_format_value(trial, name, before[name])} → {new_text}")
    return lines


def format_corrected_values(values: CorrectedValues, trial: Trial) -> str:
    """Describe a step before or after a correction, with the metadata that it replaced."""
    metadata = values.model_dump(include={"subject", "note", "data"})
    details = (f"{name} {_format_value(trial, name, value)}" for name, value in metadata.items())
    return "; ".join([format_observation(trial, values.level, values.response), *details])


def format_extra_data(data: dict[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in sorted(data.items()))


def _format_value(trial: Trial, name: str, value: Any) -> str:
    if name == "stop_reason" and value:
        return Trial.StopReason(value).label.lower()
    if name == "response":
        return format_outcome(trial, value)
    if name in ("levels", "observations"):
        return _format_batch(trial, value)
    if name == "data":
        return format_extra_data(value) or "none"
    if name in ("level", "next_level") and value is not None:
        return format_level_with_unit(trial, value)
    return format_parameter(value) or "none"


def _format_batch(trial: Trial, items: list[Any]) -> str:
    """Format the first of a batch's assigned levels or results."""
    texts = [
        format_observation(trial, item["level"], item["response"])
        if isinstance(item, dict)
        else format_level_with_unit(trial, item)
        for item in items[:MAX_LISTED_STEPS]
    ]
    omitted_count = len(items) - len(texts)
    return "; ".join(texts) + (f"; and {omitted_count:,} more" if omitted_count else "")
