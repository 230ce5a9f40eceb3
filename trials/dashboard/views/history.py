"""A trial's history: observations, corrections, the audit trail and exports."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.forms.observations import CorrectionForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    paginate_queryset,
)
from trials.models import Role, Trial
from trials.services.errors import NotFoundError
from trials.services.trials import exports
from trials.services.trials.corrections import correct_observation
from trials.services.trials.history import get_observations
from trials.services.trials.queries import get_trial
from trials.services.trials.representations import serialize_observations

PAGE_SIZE = 50


@dashboard_view()
def show_observations(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    rows = paginate_queryset(request, get_observations(trial).reverse(), PAGE_SIZE)
    context = {"trial": trial, "rows": rows, "records": serialize_observations(trial, list(rows))}
    return render(request, "dashboard/observations.html", context)


@dashboard_view()
def show_audit_trail(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    entries = paginate_queryset(request, trial.audit.order_by("-id"), PAGE_SIZE)
    return render(request, "dashboard/audit.html", {"trial": trial, "entries": entries})


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def correct_step(request: DashboardRequest, trial_id: UUID, step: int) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    records = serialize_observations(trial, list(get_observations(trial).filter(step=step)))
    if not records:
        raise NotFoundError("step_not_found", f"The trial has no step {step}.")
    form = CorrectionForm(trial, records[0], get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            correction = form.build_request()
            corrected_trial, _ = correct_observation(
                actor=request.actor, trial_id=trial_id, step=step, params=correction
            )
            messages.success(request, f"Step {step} is corrected, and the advice is up to date.")
            if corrected_trial.status != trial.status:
                change = "reopened" if trial.status == Trial.Status.FINISHED else "finished"
                messages.warning(request, f"The correction has {change} the trial.")
            return redirect("trial", trial_id)
    context = {"trial": trial, "step": step, "records": records, "form": form}
    return render(request, "dashboard/correct.html", context)


@dashboard_view()
def export_csv(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    return exports.export_csv(actor=request.actor, trial_id=trial_id)


@dashboard_view()
def export_json(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    return exports.export_json(actor=request.actor, trial_id=trial_id)
