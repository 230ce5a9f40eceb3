"""Forms that create a group, enroll a subject, record its outcome and unblind."""

from typing import Any
from uuid import uuid4

from django import forms
from django.db.models import QuerySet

from trials.dashboard.formatting.groups import format_group_outcome
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.design import DesignForm
from trials.dashboard.forms.fields import (
    NumberField,
    NumberListField,
    RadioField,
    SelectField,
    TextField,
)
from trials.dashboard.forms.imports import ImportForm
from trials.dashboard.forms.trials import ReasonForm
from trials.files.arms import ArmImportOptions
from trials.models import Trial, TrialGroup
from trials.services.groups.creation import CreateGroupRequest
from trials.services.groups.enrollments import EnrollmentRequest
from trials.services.groups.outcomes import OutcomeCorrectionRequest, OutcomeRequest
from trials.services.groups.representations import EnrollmentRecord
from trials.services.groups.unblinding import NameUnblindedRequest
from trials.services.validation import validate_input

MAX_TRIAL_CHOICES = 200
RANDOMIZED_SOURCES = ("new", "existing")


class LineListField(TextField):
    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label, help_text, widget=forms.Textarea({"rows": 3}))

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class GroupForm(DesignForm):
    name = TextField("Name of the group")
    source = RadioField(
        "Where do the arms come from?",
        {"new": "New trials", "existing": "Existing trials", "file": "A file"},
        help_text="New trials and those from a file share one design. For different designs, "
        "create the trials first.",
    )
    arms = LineListField("Arms", "One name on each line. The first is the reference.")
    trials = forms.MultipleChoiceField(
        label="Trials",
        help_text="The oldest is the reference.",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    response_name = TextField("Name of the response", "A noun, such as “pain relief”.")
    unit = TextField("Unit of the level", "Such as mg, µg/kg, V or °C.")
    blinded = RadioField(
        "Is it blinded?",
        {"no": "No", "yes": "Yes"},
        help_text="If so, only those whom an admin names can see arms and levels. You cannot, "
        "until the final unblinding.",
    )
    block_sizes = NumberListField(
        "Block sizes", "Multiples of the number of arms, such as 4; 6. If blank, 2 and 3 times it."
    )
    strata = LineListField("Strata", "Optional. One on each line, such as each site.")

    conditions = DesignForm.conditions | {
        "arms": ("source", ("new",)),
        "trials": ("source", ("existing",)),
        **dict.fromkeys(("blinded", "block_sizes", "strata"), ("source", RANDOMIZED_SOURCES)),
        **dict.fromkeys(("unit", "response_name"), ("source", ("new", "file"))),
    }

    def __init__(self, data: Any, trials: QuerySet[Trial]) -> None:
        super().__init__(data)
        newest = trials.filter(archived=False).order_by("-created_at").values_list("id", "name")
        self.trial_names = {str(trial_id): name for trial_id, name in newest[:MAX_TRIAL_CHOICES]}
        self.fields["trials"].choices = self.trial_names  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("source") == "existing":  # The design's fields are hidden.
            for name in (*DesignForm.base_fields, *self.variant_names):
                self.errors.pop(name, None)
        return super().clean()

    def build_request(self) -> CreateGroupRequest:
        values = self.cleaned_data
        data = self.get_filled_values("name", "unit", "response_name", "block_sizes", "strata")
        data["blinded"] = values.get("blinded") == "yes"
        data["block_sizes"] = [
            int(size) if size.is_integer() else size for size in data.get("block_sizes", ())
        ]
        if values["source"] == "existing":
            data["arms"] = [
                {"name": name, "trial": trial_id}
                for trial_id, name in reversed(self.trial_names.items())
                if trial_id in values["trials"]
            ]
        elif values["source"] == "new":
            design = self.build_design()
            data["arms"] = [{"name": name, "design": design} for name in values["arms"]]
        else:
            data["design"] = self.build_design()
        return validate_input(CreateGroupRequest, data)

    def get_field_name(self, path: list[str]) -> str | None:
        if path[0] == "arms" and "design" not in path:
            return "trials" if self.is_enabled("trials") else "arms"
        return super().get_field_name(path)


class GroupImportForm(ImportForm):
    group_column = TextField("Column of arms", "Or of participants.", widget=forms.Select)
    label_column = TextField(
        "Column of labels", "Such as the condition. It divides the arms.", widget=forms.Select
    )

    def build_options(self) -> ArmImportOptions:
        values = self.get_filled_values(*ArmImportOptions.model_fields)
        return validate_input(ArmImportOptions, values)

    def offer_columns(self, columns: list[str]) -> None:
        label = self.data.get("label_column")
        super().offer_columns([*columns, label] if label else columns)
        self.offer_choices("label_column", self.columns)

    def get_question_fields(self) -> list[forms.BoundField]:
        if "label_column" in self.asked_options:
            self.asked_options.add("pool_groups")
        return super().get_question_fields()

    def get_column_fields(self) -> list[forms.BoundField]:
        return [*super().get_column_fields(), self["label_column"]]


class EnrollmentForm(ServiceForm):
    subject = TextField("Subject id")

    def __init__(self, group: TrialGroup, data: Any) -> None:
        super().__init__(data)
        if group.strata:
            choices = {"": "Choose one"} | {name: name for name in group.strata}
            self.fields["stratum"] = SelectField("Stratum", choices)

    def build_request(self) -> EnrollmentRequest:
        return validate_input(EnrollmentRequest, self.get_filled_values("subject", "stratum"))


class OutcomeForm(ServiceForm):
    """It has the bench's field names, so that bench.js keeps its drafts."""

    entry_id = forms.CharField(
        widget=forms.HiddenInput, required=False, initial=lambda: uuid4().hex
    )
    response = NumberField("Response")
    given_level = NumberField("Level really given", "Then record the outcome above.")
    reason = TextField(
        "Reason for the level", "Required only for a level outside the design's limits."
    )
    note = TextField("Note")
    void = forms.BooleanField(required=False)
    void_reason = TextField("Why is it void?", "Such as a subject who withdrew.")

    def build_request(self, subject: str) -> OutcomeRequest:
        values = self.cleaned_data
        data = {
            "subject": subject,
            "response": None if values["void"] else values["response"],
            "level": values["given_level"],
            "reason": values["void_reason" if values["void"] else "reason"],
        }
        return validate_input(OutcomeRequest, data | self.get_filled_values("void", "note"))

    def get_field_name(self, path: list[str]) -> str | None:
        if path == ["reason"] and self.cleaned_data["void"]:
            return "void_reason"
        return "given_level" if path == ["level"] else super().get_field_name(path)


class OutcomeCorrectionForm(ReasonForm):
    response = NumberField("Corrected response")

    conditions = {"response": ("outcome", ("number",))}

    def __init__(self, group: TrialGroup, record: EnrollmentRecord, data: Any) -> None:
        super().__init__(data)
        choices = {"number": "Another number"}
        if record.response_type == "binary":
            choices = {str(value): format_group_outcome(group, "binary", value) for value in (1, 0)}
        self.subject = record.subject
        self.fields["outcome"] = forms.ChoiceField(
            label="The outcome should be",
            choices=choices | {"void": "Void"},
            widget=forms.RadioSelect,
        )
        self.order_fields(["outcome", "response", "reason"])

    def build_request(self) -> OutcomeCorrectionRequest:
        outcome = self.cleaned_data["outcome"]
        data = self.get_filled_values("response", "reason")
        if outcome.isdigit():
            data["response"] = int(outcome)
        data |= {"subject": self.subject, "void": outcome == "void"}
        return validate_input(OutcomeCorrectionRequest, data)


class NameUnblindedForm(ServiceForm):
    user = TextField("Username")
    key = TextField("Or an API key", widget=forms.Select)
    reason = TextField("Reason", "Such as their job. It goes in the audit trail and the report.")

    def __init__(self, data: Any, key_names: dict[str, str]) -> None:
        super().__init__(data)
        self.fields["key"].widget.choices = [("", "None"), *key_names.items()]

    def build_request(self) -> NameUnblindedRequest:
        return validate_input(NameUnblindedRequest, self.get_filled_values("user", "key", "reason"))


class FinalUnblindingForm(ReasonForm):
    confirmation = forms.BooleanField(label="I understand that this cannot be undone")
