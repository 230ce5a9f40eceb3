"""Forms that record an observation and correct one."""

from typing import Any
from uuid import uuid4

from django import forms

from trials.dashboard.formatting.trials import format_outcome
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import NumberField, RadioField, TextField
from trials.engine import Design
from trials.models import Trial
from trials.services.trials.corrections import CorrectionRequest
from trials.services.trials.reports import ObservationRequest
from trials.services.trials.representations import ObservationRecord
from trials.services.validation import validate_input


class BenchForm(ServiceForm):
    """Hidden fields submit the step and level that the page displayed, even if it is stale."""

    entry_id = forms.CharField(
        widget=forms.HiddenInput, required=False, initial=lambda: uuid4().hex
    )
    step = forms.IntegerField(widget=forms.HiddenInput)
    level = forms.FloatField(widget=forms.HiddenInput)
    response = NumberField("Response")
    given_level = NumberField("Level really given", "Then record the outcome above.")
    reason = TextField(
        "Reason for the level", "Required only for a level outside the design's limits."
    )
    subject = TextField("Subject or sample id")
    note = TextField("Note")
    void = forms.BooleanField(required=False)
    void_reason = TextField("Why is it void?", "Such as a misfire, or a subject who withdrew.")

    def __init__(self, design: Design, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        set_expected_ranges(design, self.fields["response"], self.fields["given_level"])
        if self.is_bound and not self.data.get("entry_id"):
            self.renew_entry_id()

    def renew_entry_id(self) -> None:
        self.data["entry_id"] = uuid4().hex  # type: ignore[index]

    def is_blank(self) -> bool:
        return not any(field.data for field in self.visible_fields())

    def build_request(self) -> ObservationRequest:
        values = self.cleaned_data
        level = values["level"] if values["given_level"] is None else values["given_level"]
        reason = values["void_reason" if values["void"] else "reason"]
        data = self.get_filled_values("step", "void", "subject", "note")
        data["response"] = None if values["void"] else values["response"]
        return validate_input(ObservationRequest, {**data, "level": level, "reason": reason})

    def get_field_name(self, path: list[str]) -> str | None:
        if path == ["reason"] and self.cleaned_data["void"]:
            return "void_reason"
        return "given_level" if path == ["level"] else super().get_field_name(path)


class CorrectionForm(ServiceForm):
    """Untouched fields are left unchanged, so a stale page cannot undo another correction."""

    response = NumberField("Corrected response")
    level = NumberField("Corrected level", "Leave blank if the level is correct.")
    level_reason = TextField("Reason for the level", "Why a level outside the limits was given.")
    subject = TextField("Subject or sample id", show_hidden_initial=True)
    note = TextField("Note", show_hidden_initial=True)
    reason = TextField(
        "Reason",
        "It goes in the audit trail and the report.",
        widget=forms.Textarea({"rows": 3}),
    )

    conditions = {"response": ("outcome", ("number",))}

    def __init__(self, trial: Trial, record: ObservationRecord, data: Any) -> None:
        super().__init__(data, initial={"subject": record.subject, "note": record.note})
        set_expected_ranges(trial.design, self.fields["response"], self.fields["level"])
        if trial.design.response == "binary":
            outcome_choices = {"1": format_outcome(trial, 1), "0": format_outcome(trial, 0)}
        else:
            outcome_choices = {"number": "Another number"}
        choices = {"same": "Unchanged", **outcome_choices, "void": "Void"}
        self.fields["outcome"] = RadioField("The outcome should be", choices)

    def build_request(self) -> CorrectionRequest:
        outcomes: dict[str, dict[str, object]] = {
            "1": {"response": 1},
            "0": {"response": 0},
            "void": {"void": True},
        }
        data = self.get_filled_values("response", "level", "level_reason", "reason")
        data |= outcomes.get(self.cleaned_data["outcome"], {})
        for name in {"subject", "note"}.intersection(self.changed_data):
            data[name] = self.cleaned_data[name]
        return validate_input(CorrectionRequest, data)

    def get_field_name(self, path: list[str]) -> str | None:
        is_hidden = path == ["response"] and not self.is_enabled("response")
        return "outcome" if is_hidden else super().get_field_name(path)


def set_expected_ranges(design: Design, response_field: Any, level_field: Any) -> None:
    """Let the fields read an ambiguous number, such as 7,412, by the design's magnitudes."""
    level_field.expected_range = design.bounds
    if design.target and design.objective != "curve":  # A curve's target is not a response.
        response_field.expected_range = sorted([design.target / 30, design.target * 30])
