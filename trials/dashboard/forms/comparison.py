"""The options of a group's analysis and report, which are in the query string."""

from collections.abc import Sequence

from django.http import QueryDict

from trials.dashboard.formatting.comparison import ESTIMATE_TITLES
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import NumberField, ProbabilityField, SelectField
from trials.models import Arm
from trials.services.groups.analysis import GroupAnalysisQuery
from trials.services.validation import validate_input


class ComparisonForm(ServiceForm):
    def __init__(self, arms: Sequence[Arm], query: QueryDict) -> None:
        super().__init__(query)
        is_fraction = all(
            arm.trial.design.response == "binary" or arm.trial.design.objective == "curve"
            for arm in arms
        )
        target_field = ProbabilityField if is_fraction else NumberField
        self.fields |= {
            "reference": SelectField("Reference arm", {arm.name: arm.name for arm in arms}),
            "fit": SelectField("Fit", {"": "Automatic", **ESTIMATE_TITLES}),
            "target": target_field("Target", "If blank, each arm’s own."),
            "confidence": ProbabilityField("Confidence level", "If blank, the reference’s."),
        }

    def build_request(self) -> GroupAnalysisQuery:
        values = self.get_filled_values(*GroupAnalysisQuery.model_fields)
        return validate_input(GroupAnalysisQuery, values)
