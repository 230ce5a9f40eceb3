"""The forecast card of the trial page, and its form."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from trials.dashboard.forms.forecasts import ForecastForm
from trials.dashboard.views.base import SUBMIT_METHODS, DashboardRequest, dashboard_view
from trials.models import Forecast, Role, Trial
from trials.services.studies import forecasts
from trials.services.trials.queries import get_trial

# Any positive width: whether a trial can be forecast does not depend on its value.
PLACEHOLDER_WIDTH = 1.0


def get_forecast_context(trial: Trial, forecast: Forecast | None) -> dict[str, Any]:
    """Return the card's template context. `forecast` is the trial's latest."""
    if forecast:
        forecast.trial = trial
    initial = {"target_width": forecast and forecast.target_width}
    width = None if trial.design.objective == "mtd" else PLACEHOLDER_WIDTH
    return {
        "forecast": forecast,
        "forecast_error": forecasts.get_trial_forecast_error(trial, width),
        "forecast_form": ForecastForm(trial, initial=initial),
    }


@dashboard_view(Role.INVESTIGATOR, SUBMIT_METHODS)
def request_forecast(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    form = ForecastForm(trial, request.POST)
    if form.is_valid():
        with form.capture_errors():
            forecasts.request_forecast(
                actor=request.actor, trial_id=trial_id, options=form.build_request()
            )
    if request.htmx:
        context = {"forecast_form": form, "trial": trial}
        response = render(request, "dashboard/trial/forecast.html#fields", context)
        return trigger_client_event(response, "changed")
    for errors in form.errors.values():
        messages.error(request, " ".join(map(str, errors)))
    return redirect("trial", trial_id)
