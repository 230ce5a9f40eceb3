"""The form fields that define a design."""

import re
from typing import Any, cast

from django import forms

from trials.dashboard.formatting.numbers import format_percent
from trials.dashboard.forms.base import VariantForm
from trials.dashboard.forms.fields import (
    CountField,
    NumberField,
    NumberListField,
    ProbabilityField,
    RadioField,
    SelectField,
    build_model_fields,
)
from trials.engine import Design
from trials.engine.design.harm import get_harmful_defaults
from trials.engine.methods import METHODS
from trials.services.errors import FieldError
from trials.services.validation import validate_input

PASSTHROUGH_FIELDS = (
    *("response", "direction", "scale", "min_level", "max_level", "resolution", "levels", "start"),
    *("max_increase", "max_decrease", "cohort_size", "max_observations", "stop_width"),
    *("guess_rate", "lapse_rate", "max_reversals"),
)
CONFIDENCE_CHOICES = {"0.95": "95%", "0.9": "90%", "0.8": "80%", "0.99": "99%"}
MOVE_HELP_TEXT = "A difference or, on a log scale, a factor: 2 allows {}."


class DesignForm(VariantForm):
    response = RadioField("What is measured?", {"binary": "Yes or no", "continuous": "A number"})
    rate = ProbabilityField("Target probability", "Such as 50% for an ED50, or 90% for an ED90.")
    value = NumberField("Target response", "The mean response at the level sought.")
    fraction = ProbabilityField(
        "Quantile to report",
        "How far from the curve's lower plateau to its upper one. If blank, 50%.",
    )
    guess_rate = ProbabilityField(
        "Guess rate", "The lowest response rate, from guessing or natural causes. If blank, 0%."
    )
    lapse_rate = ProbabilityField(
        "Lapse rate",
        "How far the highest response rate is below 100%. If blank, the method's allowance.",
    )
    direction = RadioField(
        "As the level rises, the response", {"increasing": "Rises", "decreasing": "Falls"}
    )

    allowed = RadioField(
        "Which levels can be given?",
        {"any": "Any in a range", "multiples": "Multiples of a step", "listed": "Only a list"},
    )
    min_level = NumberField("Lowest level")
    max_level = NumberField("Highest level")
    resolution = NumberField("Step", "Only its multiples are advised.")
    levels = NumberListField("The levels", "Such as 10; 20; 35; 50.")
    scale = RadioField(
        "How do levels compare?",
        {"linear": "By difference", "log": "By ratio (log scale)"},
        help_text="Choose ratio if going from 1 to 2 matters as much as from 10 to 20.",
    )

    harmful = RadioField(
        "Is a high level harmful?",
        {"no": "No", "yes": "Yes"},
        help_text="If so, the trial starts at the lowest level, and rises by at most 10% of the "
        "range, a factor of 2 on a log scale, or to the next of your listed levels. If the "
        "response is a toxicity, it is a dose escalation: no dose is skipped, toxic doses are "
        "eliminated, and the trial stops if all are too toxic.",
    )
    objective = SelectField(
        "Objective",
        {
            "": "Automatic",
            "mtd": "Maximum tolerated dose (MTD)",
            "root": "Level with the target response",
            "curve": "The whole curve: midpoint and spread",
        },
        help_text="Choose the MTD if the response is a toxicity. Automatic assumes so for a rising "
        "yes-or-no response with a target under 50%, if a high level is harmful or the first level "
        "is the lowest listed.",
    )
    start = NumberField(
        "First level", "If blank: the middle of the range, or the lowest if harmful."
    )
    max_increase = NumberField("Maximum increase", MOVE_HELP_TEXT.format("doubling"))
    max_decrease = NumberField("Maximum decrease", MOVE_HELP_TEXT.format("halving"))
    no_skipping = forms.BooleanField(label="Never skip a listed level upward", required=False)
    cohort_size = CountField(
        "Cohort size", "Observations at one level before it moves. If blank, 1."
    )
    follow_up_days = NumberField(
        "Days of follow-up",
        "For a dose escalation: how long a patient is watched for a toxicity. Patients can then "
        "be enrolled while others are in follow-up.",
    )

    max_observations = CountField("After this many observations")
    stop_width = NumberField(
        "Or at this interval width", "The upper confidence limit minus the lower one."
    )
    max_reversals = CountField("Or after this many reversals", "Changes of direction of the level.")
    confidence = SelectField("Confidence level", CONFIDENCE_CHOICES)
    method = SelectField(
        "Method",
        {name: method.title for name, method in METHODS.items()},
        help_text="Adaptive has nothing to tune. Choose another to follow an existing protocol.",
    )

    conditions = {
        **dict.fromkeys(
            ("rate", "guess_rate", "lapse_rate", "follow_up_days"), ("response", ("binary",))
        ),
        "fraction": ("objective", ("curve",)),
        "value": ("response", ("continuous",)),
        "min_level": ("allowed", ("any", "multiples")),
        "max_level": ("allowed", ("any", "multiples")),
        "resolution": ("allowed", ("multiples",)),
        **dict.fromkeys(("levels", "no_skipping"), ("allowed", ("listed",))),
    }
    exclusions = dict.fromkeys(("rate", "value"), ("objective", ("curve",)))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["resolution"].required = self.fields["levels"].required = True
        self._add_confidence_choice(str(self["confidence"].value()))
        for name, model in METHODS.items():
            fields = {
                option: field for option, field in build_model_fields(model) if option != "name"
            }
            self.add_variant("method", name, fields)

    def get_design_data(self) -> dict[str, Any]:
        values = self.cleaned_data
        return {
            **self.get_filled_values(*PASSTHROUGH_FIELDS),
            **({"skip_levels": False} if values.get("no_skipping") else {}),
            # This objective defines the target. Others are set with the defaults for harm.
            **({"objective": "curve"} if self.is_enabled("fraction") else {}),
            "target": values.get(self._get_target_field_name()),
            "confidence": float(values["confidence"]),
            "method": {"name": values["method"], **self.get_variant_values("method")},
        }

    def build_design(self) -> Design:
        """Return the validated design, or raise InvalidInputError."""
        values, objective = self.get_design_data(), self.cleaned_data["objective"] or None
        defaults = {"objective": objective}
        if self.cleaned_data["harmful"] == "yes":
            defaults = get_harmful_defaults(validate_input(Design, values), objective)
        values |= self.get_filled_values("follow_up_days")  # It is valid only with the objective.
        return validate_input(Design, defaults | values)

    def add_service_error(self, error: FieldError) -> None:
        if error.code == "method_option_invalid":
            error = error._replace(field=f"method.{error.context['option']}")
        elif error.code == "levels_required":  # The list's own field is hidden.
            error = error._replace(field="allowed")
        super().add_service_error(error)

    def get_field_name(self, path: list[str]) -> str | None:
        if path[-1] == "target":
            return self._get_target_field_name()
        option = f"{self.cleaned_data.get('method')}_{path[-1]}"
        return (
            option if "method" in path and option in self.fields else super().get_field_name(path)
        )

    def _add_confidence_choice(self, value: str) -> None:
        """Offer `value` too, since a copy of a design from the REST API can have any confidence."""
        if value not in CONFIDENCE_CHOICES and re.fullmatch(r"0\.\d{1,20}", value, re.ASCII):
            choices = CONFIDENCE_CHOICES | {value: format_percent(float(value), 8)}
            cast(SelectField, self.fields["confidence"]).choices = list(choices.items())

    def _get_target_field_name(self) -> str:
        return next(filter(self.is_enabled, ("fraction", "rate")), "value")


def get_design_values(design: Design) -> dict[str, Any]:
    """Return the values of the fields that give `design`, by field name."""
    method = design.method
    target_name = "rate" if design.response == "binary" else "value"
    return {
        **design.model_dump(mode="json"),
        "fraction" if design.objective == "curve" else target_name: design.target,
        "guess_rate": design.guess_rate or None,
        "no_skipping": not design.skip_levels,
        "allowed": "listed" if design.levels else "multiples" if design.resolution else "any",
        "method": method.name,
        **{
            f"{method.name}_{name}": value for name, value in method.model_dump(mode="json").items()
        },
    }
