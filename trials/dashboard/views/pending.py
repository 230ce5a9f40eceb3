"""The list of pending steps, and the form that assigns more."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from trials.dashboard.forms.assignments import AssignmentForm
from trials.dashboard.levels import get_rounded_next_level
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    paginate_queryset,
    redirect_client,
)
from trials.models import Role, Trial
from trials.services.trials.assignments import create_assignments
from trials.services.trials.history import format_step_range, get_pending_assignments
from trials.services.trials.queries import get_trial

PAGE_SIZE = 50
SUMMARY_ROW_COUNT = 12


@dashboard_view(methods=FORM_METHODS)
def show_pending(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial_for_entry(request, trial_id)
    form = AssignmentForm(trial, get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            _, steps, is_new = create_assignments(
                actor=request.actor, trial_id=trial_id, request=form.build_request()
            )
            form.require_new(is_new)
            step_range = format_step_range(steps[0].step, steps[-1].step)
            messages.success(request, f"Assigned {step_range}. Give each the level in its row.")
            url = reverse("pending", args=[trial_id])
            page_number = trial.pending_count // PAGE_SIZE + 1
            return redirect_client(request, f"{url}?page={page_number}" if page_number > 1 else url)
    form.renew_step(trial)
    context = {
        "trial": trial,
        "form": form,
        "level": get_rounded_next_level(trial),
        "pending": paginate_queryset(request, get_pending_assignments(trial), PAGE_SIZE),
        "now": timezone.now(),
    }
    return render(request, "dashboard/pending.html", context)


def get_pending_context(trial: Trial) -> dict[str, Any]:
    """Return the context of the table of the oldest pending steps, for another page."""
    rows = list(get_pending_assignments(trial)[:SUMMARY_ROW_COUNT])
    return {"pending": rows, "now": timezone.now()}


def get_trial_for_entry(request: DashboardRequest, trial_id: UUID) -> Trial:
    """Return the trial of a page that a viewer may read, and only an operator may submit."""
    role = Role.OPERATOR if request.method == "POST" else Role.VIEWER
    return get_trial(actor=request.actor, trial_id=trial_id, role=role)
