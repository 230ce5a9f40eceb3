"""The form that requests a forecast."""

from typing import Any

from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import NumberField
from trials.models import Trial
from trials.services.studies.forecasts import ForecastRequest
from trials.services.validation import validate_input


class ForecastForm(ServiceForm):
    target_width = NumberField(
        "Target width", "The interval width to forecast for. It is not a stopping rule."
    )

    def __init__(self, trial: Trial, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["target_width"]
        field.label = f"Target width ({trial.unit})" if trial.unit else "Target width"
        design = trial.design
        field.required = not (design.stop_width or design.max_observations or design.ladder)

    def build_request(self) -> ForecastRequest:
        return validate_input(ForecastRequest, self.get_filled_values("target_width"))
