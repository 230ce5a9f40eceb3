"""The analysis page: each fit's parameters, quantiles and test of fit, with chosen options."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.charts.curves import build_curve_chart
from trials.dashboard.formatting.fit_table import build_fit_table
from trials.dashboard.forms.analysis import AnalysisForm
from trials.dashboard.summaries import bin_levels
from trials.dashboard.views.base import DashboardRequest, dashboard_view
from trials.engine.fits import Analysis
from trials.models import Trial
from trials.services.trials.analysis import analyse_trial
from trials.services.trials.queries import get_trial
from trials.services.trials.simulation import sample_trial_scenario


@dashboard_view()
def show_analysis(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    if trial.design.objective == "mtd":  # Its result is one of the doses, so no curve is fitted.
        return redirect("trial", trial_id)
    form = AnalysisForm(trial, request.GET)
    analysis = run_requested_analysis(request, trial, form)
    context = {"trial": trial, "form": form, "analysis": None}
    if analysis:
        context |= get_analysis_context(trial, analysis)
    return render(request, "dashboard/analysis.html", context, status=200 if analysis else 400)


def run_requested_analysis(
    request: DashboardRequest, trial: Trial, form: AnalysisForm
) -> Analysis | None:
    """Return None if an option is invalid. The errors are then on `form`."""
    if form.is_valid():
        with form.capture_errors():
            query = form.build_request()
            return analyse_trial(actor=request.actor, trial_id=trial.id, query=query)
    return None


def get_analysis_context(trial: Trial, analysis: Analysis) -> dict[str, Any]:
    scenario = sample_trial_scenario(trial) if trial.scenario else None
    level_bins = bin_levels(trial.design, analysis)
    curve_chart = build_curve_chart(trial, analysis, level_bins, scenario) if level_bins else None
    return {
        "analysis": analysis,
        "level_bins": level_bins,
        "curve_chart": curve_chart,
        "fit_table": build_fit_table(trial, analysis),
    }
