"""Forms that assign steps or a plate, and amend a design."""

import re
from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from trials.dashboard.formatting.pending import WAIT_SENTENCES
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import CountField, NumberField, RadioField, TextField
from trials.dashboard.forms.trials import ReasonForm
from trials.models import Trial
from trials.services.errors import ConflictError, InvalidInputError
from trials.services.trials.amendments import AmendmentRequest
from trials.services.trials.assignments import AssignmentRequest
from trials.services.trials.plates import PlateRequest
from trials.services.validation import validate_input

MAX_DAYS_AGO = 3650
STALE_MESSAGE = (
    "Nothing was assigned, because the trial has new steps since this page was loaded. "
    "Check them, then send the form again."
)


class NextStepForm(ServiceForm):
    """A hidden field submits the next step that the page was rendered for."""

    step = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, trial: Trial, data: Any) -> None:
        mutable_data = None if data is None else data.copy()
        super().__init__(mutable_data, initial={"step": trial.last_step + 1})

    def require_new(self, is_new: bool) -> None:
        """An equal request from another form is not a retry: it may be for other subjects."""
        if not is_new:
            raise ConflictError("step_already_assigned", STALE_MESSAGE)

    def format_conflict(self, error: ConflictError) -> str:
        if error.code.startswith("step_"):
            return STALE_MESSAGE
        if error.code != "awaiting_results":
            return error.message
        reason = WAIT_SENTENCES.get(error.context["wait_reason"], WAIT_SENTENCES[None])
        if available := error.context["available"]:
            return f"Nothing was assigned: the design allows only {available:,} more now."
        return f"Nothing was assigned. {reason}"

    def renew_step(self, trial: Trial) -> None:
        if self.is_bound:
            self.data["step"] = trial.last_step + 1  # type: ignore[index]


class AssignmentForm(NextStepForm):
    subjects = TextField(
        "Subject or sample ids",
        "Optional. One on each line.",
        widget=forms.Textarea({"rows": 3}),
    )
    count = CountField("How many?", "If blank: one for each id, or 1.")
    days_ago = NumberField("Days since dosing", "Only if the dose was given before today.")

    def __init__(self, trial: Trial, data: Any) -> None:
        super().__init__(trial, data)
        if not trial.design.follow_up_days:
            del self.fields["days_ago"]

    def build_request(self) -> AssignmentRequest:
        values = self.cleaned_data
        subjects = [line for line in re.split(r"\s*[\r\n]\s*", values["subjects"]) if line]
        count = (len(subjects) or 1) if values["count"] is None else values["count"]
        data = {"step": values["step"], "count": count, "subjects": subjects or None}
        if days_ago := values.get("days_ago"):
            if not 0 < days_ago <= MAX_DAYS_AGO:
                message = f"Enter a number of days from 0 to {MAX_DAYS_AGO:,}"
                raise InvalidInputError.for_field("days_ago", "days_out_of_range", message)
            data["assigned_at"] = (timezone.now() - timedelta(days=days_ago)).isoformat()
        return validate_input(AssignmentRequest, data)


class PlateForm(NextStepForm):
    name = TextField("Name or barcode", "If blank, the plates are numbered.")
    size = RadioField("Wells on the plate", {"96": "96", "384": "384"})
    wells = TextField("Wells to use", "Such as B2:G11, to leave out the edge. If blank, all.")
    count = CountField("How many of them?", "If blank, all.")
    order = RadioField(
        "Fill them",
        {"columns": "By column", "rows": "By row", "random": "At random"},
        help_text="A random layout keeps an edge effect from resembling a dose effect.",
    )

    def build_request(self) -> PlateRequest:
        values = self.get_filled_values("step", "name", "wells", "count", "order")
        return validate_input(PlateRequest, values | {"size": int(self.cleaned_data["size"])})


class AmendmentForm(ReasonForm):
    """Untouched fields are left unchanged, so a stale page cannot undo another amendment."""

    max_observations = CountField(
        "Sample size", "If blank, there is no limit.", show_hidden_initial=True
    )
    stop_width = NumberField(
        "Stopping width",
        "The upper confidence limit minus the lower one. If blank, there is no such rule.",
        show_hidden_initial=True,
    )
    field_order = ["max_observations", "stop_width", "reason"]

    def __init__(self, trial: Trial, data: Any) -> None:
        width = trial.design.stop_width
        initial = {"stop_width": width and repr(width).removesuffix(".0")}
        super().__init__(
            data, initial=initial | {"max_observations": trial.design.max_observations}
        )

    def build_request(self) -> AmendmentRequest:
        names = {"reason", *self.changed_data}
        return validate_input(AmendmentRequest, {name: self.cleaned_data[name] for name in names})
