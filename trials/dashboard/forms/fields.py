"""Form fields that parse typed numbers. The services validate the parsed values."""

import re
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from django import forms
from pydantic import BaseModel

from trials.dashboard.formatting.designs import format_parameter
from trials.files.cells import NumberParser

MAX_NUMBER_LENGTH = 100
LABELS = {
    "phi1": "Lower rate, φ₁",
    "phi2": "Upper rate, φ₂",
    "half_width": "Half-width",
    "prior_mtd_level": "Prior MTD",
    "mean_min": "Lowest plausible mean, μ",
    "mean_max": "Highest plausible mean, μ",
    "sigma_guess": "Guess of σ",
    "down_after": "Responses in a row to move down",
    "up_after": "Non-responses in a row to move up",
}
HELP_TEXTS = {
    "midpoint": "The level at which the curve is half way up.",
    "spread": "How gradual the curve is: the larger, the shallower.",
    "bottom": "The curve's lower plateau.",
    "top": "The curve's upper plateau.",
    "levels": "In rising order, such as 1; 2; 5.",
    "means": "The mean response at each level.",
}


def parse_number(text: str, expected_range: tuple[float, float] | None = None) -> float:
    """Parse a number with a decimal point or comma.

    An ambiguous one, such as 1,234, is rejected unless one reading is in `expected_range`.
    """
    if len(text) > MAX_NUMBER_LENGTH:
        raise forms.ValidationError(f"A number can have at most {MAX_NUMBER_LENGTH} characters.")
    try:
        return NumberParser([text], delimiter=None).read(text, expected_range)
    except ValueError as error:
        raise forms.ValidationError(f"“{text.strip()}” {error}") from None


def format_input(value: object) -> str:
    """Format `value` as text that the form parses without loss of precision."""
    match value:
        case bool():
            return "on" if value else ""
        case float():
            return repr(value).removesuffix(".0")
        case tuple():
            return " to ".join(map(format_input, value))
        case list():
            return "; ".join(map(format_input, value))
    return str(value)


class TextField(forms.CharField):
    def __init__(self, label: str, help_text: str = "", **kwargs: Any) -> None:
        super().__init__(label=label, help_text=help_text, **{"required": False, **kwargs})


class NumberField(forms.Field):
    """A text input, because <input type="number"> drops a decimal comma in some locales."""

    input_mode = "decimal"
    expected_range: tuple[float, float] | None = None

    def __init__(self, label: str, help_text: str = "", **kwargs: Any) -> None:
        super().__init__(label=label, help_text=help_text, **{"required": False, **kwargs})

    def to_python(self, value: str | None) -> Any:
        return self.parse_text(value.strip()) if value and value.strip() else None

    def parse_text(self, text: str) -> Any:
        return parse_number(text, self.expected_range)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"inputmode": self.input_mode}


class CountField(NumberField):
    input_mode = "numeric"

    def parse_text(self, text: str) -> int:
        if not re.fullmatch(r"\d{1,19}|\d{1,3}([, ]\d{3}){1,5}", text, re.ASCII):
            raise forms.ValidationError(f"“{text[:MAX_NUMBER_LENGTH]}” is not a whole number.")
        return int(re.sub(r"\D", "", text))


class ProbabilityField(NumberField):
    """A probability, typed as "90%" or "0.9"."""

    input_mode = "text"

    def parse_text(self, text: str) -> float:
        if text.endswith("%"):
            return float(f"{parse_number(text[:-1]) / 100:.15g}")
        if (rate := parse_number(text)) >= 1:
            raise forms.ValidationError(f"For a percentage, add the sign: {text}%.")
        return rate


class NumberOrRangeField(NumberField):
    """A number or a range, typed as "5" or "2 to 8"."""

    input_mode = "text"

    def parse_text(self, text: str) -> Any:
        low, separator, high = text.partition(" to ")
        parse_limit = super().parse_text
        return [parse_limit(low.strip()), parse_limit(high)] if separator else parse_limit(low)


class ProbabilityOrRangeField(NumberOrRangeField, ProbabilityField):
    """A probability or a range, typed as "5%", "0.05" or "1% to 5%"."""


class NumberListField(NumberField):
    input_mode = "text"

    def parse_text(self, text: str) -> list[float]:
        separator = next(
            (candidate for candidate in (";", ", ", "\t", " ") if candidate in text), ","
        )
        items = [item for item in text.split(separator) if item.strip()]
        if separator == ", " and any("," in item for item in items):
            raise forms.ValidationError("Separate numbers that contain commas with semicolons.")
        numbers = [parse_number(item) for item in items]
        # Splitting inside numbers, as in "0,5,1,5" or "500 1 000", gives a non-increasing list.
        is_separator_ambiguous = separator == "," or (
            separator == " " and re.search(r"\d \d{3}\b", text)
        )
        if is_separator_ambiguous and numbers != sorted(set(numbers)):
            raise forms.ValidationError("Separate the numbers with semicolons, such as 0.5; 1000.")
        return numbers


class ProbabilityListField(NumberListField):
    """Probabilities, typed as "5%; 15%" or "0.05; 0.15"."""

    def parse_text(self, text: str) -> list[float]:
        values = super().parse_text(text.replace(" %", "%").replace("%", ""))
        if text.count("%") == len(values):
            values = [float(f"{value / 100:.15g}") for value in values]
        elif "%" in text or max(values, default=0) > 1:
            raise forms.ValidationError("For percentages, add the sign to each, such as 5%; 15%.")
        if not all(0 <= value <= 1 for value in values):
            raise forms.ValidationError("Each rate must be from 0% to 100%.")
        return values


class SelectField(forms.ChoiceField):
    """A choice field that defaults to its first choice."""

    def __init__(self, label: str, choices: dict[str, str], **kwargs: Any) -> None:
        kwargs.setdefault("initial", next(iter(choices)))
        super().__init__(label=label, choices=list(choices.items()), required=False, **kwargs)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value) or self.initial


class RadioField(SelectField):
    widget = forms.RadioSelect


PROBABILITY_FIELD_CLASSES: dict[str, type[NumberField]] = {
    "skeleton": ProbabilityListField,
    **dict.fromkeys(("phi1", "phi2", "half_width"), ProbabilityField),
}


def build_model_fields(model: type[BaseModel]) -> Iterator[tuple[str, forms.Field]]:
    """Yield a form field for each field of `model`, required fields first."""
    required_first = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    for name, field_info in required_first:
        label = LABELS.get(name) or name.replace("_", " ").capitalize().replace(" sd", " SD")
        help_text = field_info.description or HELP_TEXTS.get(name, "")
        annotations = [field_info.annotation, *get_args(field_info.annotation)]
        literals = [
            literal
            for annotation in annotations
            if get_origin(annotation) is Literal
            for literal in get_args(annotation)
        ]
        origins = set(map(get_origin, annotations))
        if field_info.annotation is bool:
            yield name, forms.BooleanField(label=label, help_text=help_text, required=False)
        elif name in PROBABILITY_FIELD_CLASSES:
            yield name, PROBABILITY_FIELD_CLASSES[name](label, help_text)
        elif literals:
            choices = {"": "Default"} if field_info.default is None else {}
            choices |= {literal: literal.capitalize() for literal in literals}
            default = {"initial": field_info.default} if field_info.default in literals else {}
            yield name, SelectField(label, choices, help_text=help_text, **default)
        else:
            field_class = (
                CountField
                if field_info.annotation is int
                else NumberListField
                if list in origins
                else NumberOrRangeField
                if tuple in origins
                else NumberField
            )
            attributes = (
                {"placeholder": format_parameter(field_info.default)}
                if type(field_info.default) in (float, int)
                else {}
            )
            yield name, field_class(label, help_text, widget=forms.TextInput(attributes))
