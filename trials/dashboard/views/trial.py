"""The trial detail page, which polls for changes while the trial runs."""

from statistics import fmean, median_high
from typing import Any
from uuid import UUID

from django.db.models import Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django_htmx.http import trigger_client_event

from trials.dashboard.charts.escalation import build_toxicity_chart
from trials.dashboard.charts.trials import build_path_chart
from trials.dashboard.formatting.trials import explain_last_step
from trials.dashboard.levels import get_rounded_next_level, round_advice
from trials.dashboard.summaries import get_plot_stride
from trials.dashboard.views.actions import get_available_actions
from trials.dashboard.views.analysis import get_analysis_context
from trials.dashboard.views.base import (
    SUBMIT_METHODS,
    DashboardRequest,
    dashboard_view,
    is_client_current,
    respond_no_content,
)
from trials.dashboard.views.escalation import build_pathway_rows, get_escalation_context
from trials.dashboard.views.forecasts import get_forecast_context
from trials.dashboard.views.instrument import get_instrument_context
from trials.dashboard.views.pending import get_pending_context
from trials.engine.fits import Analysis
from trials.engine.validation import MAX_MAGNITUDE
from trials.models import AuditEntry, Forecast, Role, Trial
from trials.services.errors import ConflictError
from trials.services.trials.advice import refresh_advice
from trials.services.trials.analysis import AnalysisQuery, analyse_trial
from trials.services.trials.history import get_observations
from trials.services.trials.previews import preview_observation
from trials.services.trials.queries import get_trial
from trials.services.trials.representations import serialize_observations
from trials.services.trials.simulation import SimulateRequest, sample_trial_scenario, simulate_steps

RECENT_STEP_COUNT = 8
RECENT_AUDIT_ENTRY_COUNT = 4


@dashboard_view()
def show_trial(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    # Every write adds an audit entry. The version is read before the trial, so it is never newer
    # than the rendered page.
    audit_entries = AuditEntry.objects.filter(trial_id=trial_id)
    forecasts = Forecast.objects.filter(trial_id=trial_id).order_by("-created_at")
    forecast_values = (Subquery(forecasts.values(name)[:1]) for name in ("id", "status"))
    version = "-".join(map(str, audit_entries.values_list("id", *forecast_values).last() or ()))
    trial = get_trial(actor=request.actor, trial_id=trial_id)  # A hidden trial has no version.
    if trial.pending_count:  # Follow-up, and the advice with it, changes with no write.
        version += f"-{timezone.now():%j%H}"
    if is_client_current(request, version):
        return respond_no_content()

    level = get_rounded_next_level(trial)
    context = {
        **get_results_context(request, trial),
        **get_instrument_context(request, trial),
        **get_forecast_context(trial, forecasts.defer("serialized_state").first()),
        "version": version,
        "level": level,
        "records": serialize_observations(
            trial, list(get_observations(trial).reverse()[:RECENT_STEP_COUNT])
        ),
        "entries": audit_entries.order_by("-id")[:RECENT_AUDIT_ENTRY_COUNT],
        "actions": get_available_actions(request.actor, trial),
    }
    if not context["escalation"]:
        context["explanation"] = None if trial.pending_count else explain_last_step(trial, level)
        context["previews"] = [] if level is None else _preview_responses(request, trial, level)
    return render(request, "dashboard/trial.html", context)


def get_results_context(
    request: DashboardRequest, trial: Trial, analysis: Analysis | None = None
) -> dict[str, Any]:
    """Return the fits and charts that the detail page and the report share.

    `analysis` defaults to one with the design's options.
    """
    scenario = sample_trial_scenario(trial) if trial.scenario else None
    refresh_advice(trial)
    context: dict[str, Any] = {
        **get_pending_context(trial),
        "trial": trial,
        "escalation": get_escalation_context(trial),
        "stride": get_plot_stride(trial),
        "path_chart": build_path_chart(trial, scenario) if trial.last_step else None,
    }
    if context["escalation"]:  # Its result is one of the doses, so no curve is fitted.
        return context | {
            "level_bins": [],
            "curve_chart": build_toxicity_chart(trial, context["escalation"]["pending_counts"]),
            "pathways": build_pathway_rows(trial),
        }
    if analysis is None:
        analysis = analyse_trial(actor=request.actor, trial_id=trial.id, query=AnalysisQuery())
    return context | get_analysis_context(trial, analysis)


@dashboard_view(Role.OPERATOR, SUBMIT_METHODS)
def advance_simulation(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    """Advance a simulated trial. Does nothing after it ends, since autoplay can overshoot."""
    if get_trial(actor=request.actor, trial_id=trial_id).status == Trial.Status.ACTIVE:
        steps = 10 if "ten" in request.POST else 1
        simulate_steps(actor=request.actor, trial_id=trial_id, params=SimulateRequest(steps=steps))
    return _refresh_page(request, trial_id)


def _preview_responses(
    request: DashboardRequest, trial: Trial, level: float
) -> list[dict[str, Any]]:
    """Return the next level and the trial state that each likely response at `level` gives."""
    previews = []
    for response in _select_preview_responses(trial):
        try:
            next_state = preview_observation(
                actor=request.actor, trial_id=trial.id, response=response, level=level
            )
        except ConflictError:  # A concurrent request finished the trial.
            return []
        next_level = next_state.next_level
        if next_level is not None:
            next_level = round_advice(trial.design, next_level, level)
        previews.append({"response": response, "level": next_level, "trial": next_state})
    return previews


def _select_preview_responses(trial: Trial) -> list[float]:
    """Return both binary responses, or the target and the target ± the median recent deviation."""
    design = trial.design
    if design.response == "binary":
        return [1.0, 0.0]
    latest = get_observations(trial).filter(response__isnull=False).reverse()[:RECENT_STEP_COUNT]
    recent = [float(value or 0) for value in latest.values_list("response", flat=True)]
    if not recent:
        return []
    # The target of a curve is a fraction, not a response.
    centre = (
        fmean(recent) if design.target is None or design.objective == "curve" else design.target
    )
    deviation = median_high(abs(value - centre) for value in recent)
    responses = {centre + sign * float(f"{deviation:.2g}") for sign in (-1, 0, 1)}
    return sorted(value for value in responses if abs(value) <= MAX_MAGNITUDE)


def _refresh_page(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    if request.htmx:
        return trigger_client_event(respond_no_content(), "changed")
    return redirect("trial", trial_id)
