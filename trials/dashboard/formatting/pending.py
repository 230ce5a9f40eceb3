"""Formatting of pending steps, the reason for waiting, and amendments."""

from collections.abc import Iterator

from trials.dashboard.formatting.numbers import append_unit, format_number
from trials.engine.decision.stopping import WaitReason
from trials.models import Amendment, Trial
from trials.services.trials.advice import load_pending_view

WAIT_SENTENCES: dict[WaitReason | None, str] = {
    "max_observations": "The pending steps complete the sample size.",
    "cohort_pending": "The method needs this cohort’s results before the next cohort.",
    "follow_up": "Too many patients at the current dose are still in follow-up.",
    None: "The results so far meet a stopping rule, which the pending ones may change.",
}
AMENDED_FIELD_LABELS = {"max_observations": "sample size", "stop_width": "stopping width"}


def format_wait_reason(trial: Trial) -> str:
    """`trial` is waiting."""
    return WAIT_SENTENCES[load_pending_view(trial).decide().get_wait_reason(0)]


def format_amendment(amendment: Amendment, trial: Trial) -> str:
    """Return a phrase such as "sample size from 30 to 40"."""

    def format_value(name: str, value: float | None) -> str:
        if value is None:
            return "none"
        return append_unit(format_number(value), trial.unit if name == "stop_width" else "")

    return " and ".join(
        f"{AMENDED_FIELD_LABELS[name]} from {format_value(name, amendment.before[name])} to "
        f"{format_value(name, value)}"
        for name, value in amendment.after.items()
    )


def generate_amendment_sentences(trial: Trial, amendments: list[Amendment]) -> Iterator[str]:
    for amendment in amendments:
        time = f"After step {amendment.after_step:,}" if amendment.after_step else "Before step 1"
        change = format_amendment(amendment, trial)
        yield f"{time}, an amendment changed the {change} ({amendment.reason.rstrip('.')})."
