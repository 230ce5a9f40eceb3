"""The trial list, ordered so that trials with warnings come first."""

from django.db.models import Case, Max, Q, When
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.formatting.trials import INFO_WARNING_CODE
from trials.dashboard.forms.presets import EXAMPLE_TRIAL
from trials.dashboard.forms.trials import TrialSearchForm
from trials.dashboard.views.base import (
    SUBMIT_METHODS,
    DashboardRequest,
    dashboard_view,
    is_client_current,
    paginate_queryset,
    respond_no_content,
)
from trials.engine.simulation import READY_MADE_STUDIES
from trials.models import AuditEntry, Role, Trial
from trials.models.job import UNFINISHED_STATUSES
from trials.services.studies.lifecycle import list_studies
from trials.services.trials.creation import CreateTrialRequest, create_trial
from trials.services.trials.queries import get_visible_trials, list_trials
from trials.services.trials.simulation import SimulateRequest, simulate_steps
from trials.services.validation import validate_input

PAGE_SIZE = 25
MAX_RUNNING_STUDIES = 5
EXAMPLE_STEPS = 24

HAS_ONLY_INFO_WARNING = Q(warnings__0__code=INFO_WARNING_CODE, warnings__1__isnull=True)
NEEDS_ATTENTION = ~Q(warnings=[]) & ~HAS_ONLY_INFO_WARNING & ~Q(status=Trial.Status.FINISHED)
SORT_PRIORITY = Case(
    When(NEEDS_ATTENTION, then=0),
    When(status=Trial.Status.ACTIVE, then=1),
    When(status=Trial.Status.PAUSED, then=2),
    default=3,
)


@dashboard_view()
def show_overview(request: DashboardRequest) -> HttpResponse:
    unfinished = list_studies(actor=request.actor).filter(status__in=UNFINISHED_STATUSES)
    running = list(unfinished.defer("spec_json").order_by("created_at")[:MAX_RUNNING_STUDIES])
    last_audit_id = AuditEntry.objects.aggregate(last=Max("id"))["last"]
    version = f"{last_audit_id}-{sum(study.cost_left for study in running)}"
    if is_client_current(request, version):
        return respond_no_content()

    form = TrialSearchForm(request.GET)

    trials = list_trials(actor=request.actor, filters=form.build_filter())
    if form.cleaned_data.get("show") == "attention":
        trials = trials.filter(NEEDS_ATTENTION)
    latest_first = Coalesce("last_step_at", "created_at").desc()
    context = {
        "form": form,
        "trials": paginate_queryset(
            request, trials.order_by(SORT_PRIORITY, latest_first, "id"), PAGE_SIZE
        ),
        "has_trials": get_visible_trials(actor=request.actor).exists(),
        "running_studies": running,
        "ready_made": READY_MADE_STUDIES,
        "version": version,
    }
    return render(request, "dashboard/overview.html", context)


@dashboard_view(Role.INVESTIGATOR, SUBMIT_METHODS)
def create_example(request: DashboardRequest) -> HttpResponse:
    trial = create_trial(
        actor=request.actor, params=validate_input(CreateTrialRequest, EXAMPLE_TRIAL)
    )
    simulate_steps(
        actor=request.actor, trial_id=trial.id, params=SimulateRequest(steps=EXAMPLE_STEPS)
    )
    return redirect("trial", trial.id)
