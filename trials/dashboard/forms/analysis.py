"""The options of the analysis page and of the report, which are in the query string."""

from django.http import QueryDict

from trials.dashboard.formatting.numbers import format_percent
from trials.dashboard.formatting.trials import get_level_noun
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import (
    NumberField,
    ProbabilityField,
    ProbabilityListField,
    SelectField,
)
from trials.models import Trial
from trials.services.trials.analysis import AnalysisQuery
from trials.services.validation import validate_input

DEFAULT_QUANTILES = "10%; 90%"


class AnalysisForm(ServiceForm):
    quantiles = ProbabilityListField(
        "Quantiles", "How far from the lower plateau to the upper, such as 10%; 99.9%."
    )
    level = NumberField("Response at the level", "Optional.")
    sided = SelectField(
        "Intervals", {"two": "Two-sided", "upper": "Upper bounds", "lower": "Lower bounds"}
    )
    confidence = ProbabilityField("Confidence level")

    def __init__(self, trial: Trial, query: QueryDict) -> None:
        confidence = format_percent(trial.design.confidence, 12)
        super().__init__({"quantiles": DEFAULT_QUANTILES, "confidence": confidence} | query.dict())
        unit = f" ({trial.unit})" if trial.unit else ""
        self.fields["level"].label = f"Response at the {get_level_noun(trial.design)}{unit}"

    def build_request(self) -> AnalysisQuery:
        return validate_input(AnalysisQuery, self.get_filled_values(*self.fields))
