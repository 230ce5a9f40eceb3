"""Forms that create, search, rename and change the status of trials."""

from collections.abc import Mapping
from typing import Any, cast

from django import forms

from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.design import DesignForm
from trials.dashboard.forms.fields import NumberField, SelectField, TextField
from trials.dashboard.forms.presets import Question
from trials.dashboard.scenarios import build_default_scenarios
from trials.engine import Design
from trials.models import Trial
from trials.services.errors import FieldError, InvalidInputError
from trials.services.trials.creation import CreateTrialRequest
from trials.services.trials.queries import TrialFilter
from trials.services.validation import validate_input

# The rows of fields in each section of the form. A method's options follow "method".
SECTIONS = {
    "What you are looking for": (
        ("name",),
        ("objective",),
        ("response", "response_name", "rate", "value", "fraction", "direction"),
    ),
    "Levels": (("allowed",), ("min_level", "max_level", "levels", "resolution", "unit", "scale")),
    "Safety": (
        ("harmful",),
        ("start", "max_increase", "max_decrease", "no_skipping", "cohort_size", "follow_up_days"),
    ),
    "When to finish": (("max_observations", "stop_width", "max_reversals"),),
    "Method, confidence and guessing": (("confidence", "guess_rate", "lapse_rate", "method"),),
}


class TrialForm(DesignForm):
    name = TextField("Name of the trial")
    response_name = TextField(
        "What is it called?", "A noun, such as “pain relief” or “absorbance”."
    )
    unit = TextField("Unit of the level", "Such as mg, µg/kg, V or °C.")

    change = NumberField(
        "Change in the response over the whole range", "A rough estimate is enough."
    )
    noise_sd = NumberField("Noise SD", "The standard deviation of repeated measurements.")

    conditions = DesignForm.conditions | dict.fromkeys(
        ["change", "noise_sd"], ("response", ("continuous",))
    )

    def __init__(self, *args: Any, questions: Mapping[str, Question], **kwargs: Any) -> None:
        """`questions` are the fields to show before the sections, with their wording."""
        super().__init__(*args, **kwargs)
        self.questions = questions
        for name, (label, help_text, choices) in questions.items():
            bound_field = self[name]
            bound_field.label = label or bound_field.label
            bound_field.help_text = bound_field.help_text if help_text is None else help_text
            if choices:
                cast(SelectField, bound_field.field).choices = list(choices.items())

    def get_question_fields(self) -> list[forms.BoundField]:
        return self._get_fields(tuple(self.questions))

    def get_sections(self) -> dict[str, list[list[forms.BoundField]]]:
        """Return SECTIONS without the question fields."""
        asked = self.get_question_fields()
        sections = {
            title: [
                [field for field in self._get_fields(row) if field not in asked] for row in rows
            ]
            for title, rows in SECTIONS.items()
        }
        return {title: rows for title, rows in sections.items() if any(rows)}

    def _get_fields(self, names: tuple[str, ...]) -> list[forms.BoundField]:
        options = self.variant_names if "method" in names else ()
        return [self[name] for name in dict.fromkeys([*names, *options])]

    def build_request(self, *, simulated: bool = False) -> CreateTrialRequest:
        labels = self.get_filled_values("name", "unit", "response_name")
        # Validate the names together with the design, so that all errors are reported at once.
        validate_input(CreateTrialRequest, {**labels, "design": self.get_design_data()})
        design = self.build_design()
        scenario = self.build_scenarios(design)[1] if simulated else None
        return validate_input(
            CreateTrialRequest, {**labels, "design": design, "scenario": scenario}
        )

    def list_simulated_fields(self) -> list[str]:
        """Return the names of the fields that the result of a simulation depends on."""
        return [*DesignForm.base_fields, *self.variant_names, "change", "noise_sd"]

    def build_scenarios(self, design: Design) -> list[dict[str, Any]]:
        assumptions = self.get_filled_values("change", "noise_sd")
        missing = [
            FieldError(name, "missing", "Required to simulate a continuous response")
            for name in ("change", "noise_sd")
            if self.is_enabled(name) and name not in assumptions
        ]
        if missing:
            raise InvalidInputError(*missing)
        return build_default_scenarios(
            design, assumptions.get("change"), assumptions.get("noise_sd")
        )


class TrialSearchForm(ServiceForm):
    search = TextField(
        "Search by name",
        widget=forms.SearchInput({"placeholder": "Search by name"}),
        max_length=200,
    )
    show = SelectField(
        "Status",
        {
            "": "Any status",
            "attention": "Needs attention",
            **dict(Trial.Status.choices),
            "archived": "Archived",
        },
    )
    kind = SelectField("Kind", {"": "Real and simulated", "real": "Real", "simulated": "Simulated"})

    def build_filter(self) -> TrialFilter:
        """Build the filter from the valid fields, ignoring invalid ones."""
        self.full_clean()
        show, kind = self.cleaned_data.get("show"), self.cleaned_data.get("kind")
        criteria = {
            "status": show if show in Trial.Status.values else None,
            "archived": show == "archived",
            "simulated": kind == "simulated" if kind else None,
        }
        return validate_input(TrialFilter, criteria | self.get_filled_values("search"))


class ReasonForm(ServiceForm):
    reason = TextField("Reason", "It goes in the audit trail.", widget=forms.Textarea({"rows": 3}))


class NameForm(ServiceForm):
    name = TextField("Name")
