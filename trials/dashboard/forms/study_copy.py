"""Conversion of a stored study to the values of the study form, for "Copy and edit"."""

from typing import Any

from django.http import QueryDict

from trials.dashboard.forms.design import get_design_values
from trials.dashboard.forms.fields import format_input
from trials.dashboard.forms.studies import MAX_SUBFORMS, NOISE_FIELDS, StudyForm
from trials.engine.simulation import Scenario
from trials.models import Study
from trials.services.errors import InvalidInputError


def build_form_data(study: Study) -> QueryDict:
    """Return the data that the study form would submit to create `study`."""
    spec, data = study.spec, QueryDict(mutable=True)
    values: dict[str, Any] = {
        "name": study.name,
        "seed": study.seed,
        **spec.model_dump(exclude={"designs", "scenarios"}),
    }
    subforms = {
        "designs": [get_design_values(design) for design in spec.designs],
        "scenarios": [_get_scenario_values(scenario) for scenario in spec.scenarios],
    }
    for kind, subform_values in subforms.items():
        for index, fields in enumerate(subform_values[:MAX_SUBFORMS]):
            data.appendlist(kind, f"{kind}{index}")
            values |= {f"{kind}{index}-{name}": value for name, value in fields.items()}
    data.update({name: format_input(value) for name, value in values.items() if value is not None})
    return data


def is_exact_copy(study: Study, data: QueryDict) -> bool:
    """Return whether submitting `data` gives the designs and scenarios of `study`.

    The REST API accepts studies that the form cannot express, such as one with 20 designs.
    """
    form = StudyForm(data)
    if not form.is_valid():
        return False
    try:
        request = form.build_request()
    except InvalidInputError:
        return False
    return (request.designs, request.scenarios) == (study.spec.designs, study.spec.scenarios)


def _get_scenario_values(scenario: Scenario) -> dict[str, Any]:
    return {
        name if name in ("curve", *NOISE_FIELDS) else f"{scenario.curve}_{name}": value
        for name, value in scenario.model_dump(exclude_defaults=True).items()
    }
