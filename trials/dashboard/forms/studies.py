"""Forms that create a study, query its sample size, and schedule it."""

from typing import Any, get_args
from uuid import UUID

from django import forms
from django.http import QueryDict

from trials.dashboard.formatting.errors import format_error
from trials.dashboard.forms.base import ServiceForm, VariantForm
from trials.dashboard.forms.design import DesignForm
from trials.dashboard.forms.fields import (
    CountField,
    NumberField,
    NumberOrRangeField,
    ProbabilityField,
    ProbabilityListField,
    ProbabilityOrRangeField,
    SelectField,
    TextField,
    build_model_fields,
)
from trials.dashboard.forms.presets import EXAMPLE_STUDY
from trials.engine import Design
from trials.engine.simulation import Scenario, create_rate_scenario, create_standard_scenarios
from trials.engine.simulation.labels import CURVE_TITLES
from trials.services.errors import FieldError, InvalidInputError
from trials.services.studies.lifecycle import CreateStudyRequest
from trials.services.studies.results import SampleSizeQuery
from trials.services.studies.schedules import CreateScheduleRequest
from trials.services.validation import validate_input

PRECISION_TITLES = {"width": "Interval width", "median_error": "Median error", "rmse": "RMS error"}
MAX_SUBFORMS = 8  # Per kind. More would exceed DATA_UPLOAD_MAX_NUMBER_FIELDS.
NOISE_FIELDS = ("noise_sd", "noise", "lapse")
# These choices build table scenarios on the doses of the study's first design.
DOSE_SCENARIO_TITLES = {"rates": "True rate at each dose", "standard": "Standard escalation set"}
CURVE_MODELS = {
    curve: model
    for model in get_args(get_args(Scenario)[0])
    for curve in get_args(model.model_fields["curve"].annotation)
}


class ScenarioForm(VariantForm):
    curve = SelectField(
        "Shape",
        CURVE_TITLES | DOSE_SCENARIO_TITLES,
        help_text="The standard escalation set has the MTD at each dose in turn, all doses too "
        "toxic, and all doses safe.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for curve, model in CURVE_MODELS.items():
            fields = dict(build_model_fields(model))
            del fields["curve"]
            self.fields |= {name: fields.pop(name) for name in NOISE_FIELDS}
            self.add_variant("curve", curve, fields)
        help_text = "One for each dose of design 1, such as 5%; 15%; 30%; 45%."
        rates = ProbabilityListField("True toxicity rates", help_text, required=True)
        self.add_variant("curve", "rates", {"values": rates})
        self.conditions |= dict.fromkeys(NOISE_FIELDS, ("curve", tuple(CURVE_MODELS)))
        self.fields["noise_sd"] = NumberOrRangeField(
            "Noise SD", "The standard deviation of a numeric response."
        )
        self.fields["lapse"] = ProbabilityOrRangeField(
            "Lapse", "The probability that a yes-or-no response is inverted, such as 5%."
        )

    def build_scenarios(self, design: Design) -> list[Any]:
        """Return the scenarios of this subform. `design` supplies the doses and the target."""
        values = self.get_filled_values("curve", *NOISE_FIELDS) | self.get_variant_values("curve")
        if values["curve"] not in DOSE_SCENARIO_TITLES:
            return [values]
        if (doses := design.ladder) is None:
            message = "For this shape, set design 1’s “Objective” to the maximum tolerated dose"
            raise InvalidInputError.for_field("curve", "mtd_required", message)
        if values["curve"] == "standard":
            return list(create_standard_scenarios(design).values())
        rates = values["values"]
        if len(rates) != len(doses):
            message = f"Design 1 has {len(doses)} doses, but there are {len(rates)} rates"
            raise InvalidInputError.for_field("values", "rate_count_mismatch", message)
        return [create_rate_scenario(design, rates)]

    def get_field_name(self, path: list[str]) -> str | None:
        curve = self.cleaned_data.get("curve")
        return super().get_field_name([*path, *(f"{curve}_{name}" for name in path)])


class StudyForm(ServiceForm):
    """Has a subform per design and scenario, with prefixes designs0, designs1 and so on."""

    name = TextField("Name of the study")
    steps = CountField("Observations in each run")
    replicates = CountField("Runs", "More runs reduce the Monte Carlo error.")
    seed = CountField("Seed", "Reproduces a study exactly. If blank, a random seed is used.")
    ratio = NumberField(
        "Ratio to detect", "For the power to compare two arms, such as 1.3. Optional."
    )
    batch_size = CountField(
        "Batch size", "Levels assigned at once, as on a plate. If blank, one at a time."
    )
    accrual_per_day = NumberField(
        "Patients per day", "For a dose escalation: simulates its duration. One a week is 0.14."
    )
    follow_up_days = NumberField(
        "Follow-up window (days)", "For designs without their own. They wait for every result."
    )
    late_toxicity_fraction = ProbabilityField(
        "Late toxicities", "The share in the second half of the window. If blank, 50%."
    )

    def __init__(self, data: QueryDict | None, *, skip_validation: bool = False) -> None:
        """With `skip_validation`, the form is unbound and shows `data` as its initial values."""
        self.submitted_data, self.skip_validation = data, skip_validation
        super().__init__(**self._get_form_kwargs(None))
        self.designs = [
            DesignForm(**self._get_form_kwargs(name)) for name in self._get_prefixes("designs")
        ]
        self.scenarios = [
            ScenarioForm(**self._get_form_kwargs(name)) for name in self._get_prefixes("scenarios")
        ]
        self._scenario_sources: list[ScenarioForm] = []  # the subform of each built scenario

    @classmethod
    def apply_subform_action(cls, data: QueryDict) -> StudyForm:
        """Apply "add", which copies the last design or scenario, or "remove"."""
        data = data.copy()
        for kind in ("designs", "scenarios"):
            names = [name for name in data.getlist(kind) if name != data.get("remove")]
            unused = [name for name in _list_prefixes(kind) if name not in names]
            if data.get("add") == kind and names and unused:
                for key in [key for key in data if key.startswith(f"{names[-1]}-")]:
                    data[key.replace(names[-1], unused[0], 1)] = str(data[key])
                names.append(unused[0])
            data.setlist(kind, names)
        return cls(data, skip_validation=True)

    @property
    def schedule_fields(self) -> list[forms.BoundField]:
        names = "batch_size", "accrual_per_day", "follow_up_days", "late_toxicity_fraction"
        return [self[name] for name in names]

    @property
    def has_schedule(self) -> bool:
        return any(field.value() for field in self.schedule_fields)

    def is_valid(self) -> bool:
        subforms = [form.is_valid() for form in (*self.designs, *self.scenarios)]
        return super().is_valid() and all(subforms)

    def build_request(self) -> CreateStudyRequest:
        designs: list[Design] = []
        for form in self.designs:
            with form.capture_errors():
                designs.append(form.build_design())
        if len(designs) < len(self.designs):
            raise InvalidInputError.for_field(
                "", "invalid_design", "Correct the design errors below."
            )
        scenarios: list[Any] = []
        for scenario_form in self.scenarios:
            with scenario_form.capture_errors():
                built = scenario_form.build_scenarios(designs[0])
                scenarios += built
                self._scenario_sources += [scenario_form] * len(built)
        if any(scenario_form.errors for scenario_form in self.scenarios):
            raise InvalidInputError.for_field(
                "", "invalid_scenario", "Correct the scenario errors below."
            )
        subforms = {"designs": designs, "scenarios": scenarios}
        return validate_input(CreateStudyRequest, self.get_filled_values(*self.fields) | subforms)

    def add_service_error(self, error: FieldError) -> None:
        match error.field.split(".", 2):
            case ["scenarios", index, *subpath]:
                subform_error = error._replace(field="".join(subpath))
                self._scenario_sources[int(index)].add_service_error(subform_error)
            case ["scenarios"] if "scenario_index" in error.context:
                self._add_pair_error(error)
            case _:
                super().add_service_error(error)

    def _add_pair_error(self, error: FieldError) -> None:
        """Attach the error of a scenario that is incompatible with a design to the scenario."""
        form, name = (
            self._scenario_sources[error.context["scenario_index"]],
            error.context.get("parameter"),
        )
        name = name if name and form.is_enabled(name) else None
        label = str(form[name].label) if name else None
        message = format_error(error._replace(message=error.context["reason"]), label, {})
        # The API's indices are zero-based, and the form numbers its sections from 1.
        form.add_error(name, f"For design {error.context['design_index'] + 1}: {message}")

    def _get_prefixes(self, kind: str) -> list[str]:
        valid_prefixes = _list_prefixes(kind)
        submitted_prefixes = self.submitted_data.getlist(kind) if self.submitted_data else []
        return [
            name for name in dict.fromkeys(submitted_prefixes) if name in valid_prefixes
        ] or valid_prefixes[:1]

    def _get_form_kwargs(self, prefix: str | None) -> dict[str, Any]:
        if self.submitted_data is None:
            return {"initial": EXAMPLE_STUDY, "prefix": prefix}
        if not self.skip_validation:
            return {"data": self.submitted_data, "prefix": prefix}
        key_prefix = f"{prefix}-" if prefix else ""
        initial = {
            key.removeprefix(key_prefix): text
            for key, text in self.submitted_data.dict().items()
            if key.startswith(key_prefix)
        }
        return {"initial": initial, "prefix": prefix}


class SampleSizeForm(ServiceForm):
    criterion = SelectField("Measure", PRECISION_TITLES)
    wanted = NumberField("At most", required=True)

    def __init__(self, data: QueryDict | None, *, has_ratio: bool) -> None:
        super().__init__(data)
        if has_ratio:
            self.fields["criterion"] = SelectField(
                "Measure", {"power": "Power", **PRECISION_TITLES}
            )
            is_power = self["criterion"].data == "power"
            self.fields["wanted"] = (ProbabilityField if is_power else NumberField)(
                "Required value",
                "The least power, such as 80%, or the largest error.",
                required=True,
            )

    def build_query(self) -> SampleSizeQuery:
        return validate_input(
            SampleSizeQuery, {self.cleaned_data["criterion"]: self.cleaned_data["wanted"]}
        )

    def get_field_name(self, path: list[str]) -> str | None:
        return "wanted"


class ScheduleForm(ServiceForm):
    name = TextField("Name of the schedule")
    cron = TextField(
        "When",
        "A cron expression: minute, hour, day of month, month, day of week. “0 2 * * *” is daily "
        "at 02:00, and “30 7 * * 1” is Mondays at 07:30.",
        initial="0 2 * * *",
    )
    timezone = TextField(
        "Time zone",
        "Such as Europe/Paris.",
        initial="UTC",
        widget=forms.TextInput({"data-local-zone": True}),
    )

    def build_request(self, study_id: UUID | None) -> CreateScheduleRequest:
        task = {"study": study_id} if study_id else {"forecasts": True}
        return validate_input(
            CreateScheduleRequest, self.get_filled_values("name", "cron", "timezone") | task
        )


def _list_prefixes(kind: str) -> list[str]:
    return [f"{kind}{index}" for index in range(MAX_SUBFORMS)]
