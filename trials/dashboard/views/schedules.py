"""Schedule views: list, create, detail, pause and delete."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.forms.studies import ScheduleForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    SUBMIT_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    is_client_current,
    paginate_queryset,
    respond_no_content,
)
from trials.dashboard.views.studies import get_study_list_version
from trials.models import Role, Schedule
from trials.services.studies import schedules
from trials.services.studies.lifecycle import StudyFilter, get_study, list_studies

PAGE_SIZE = 25


@dashboard_view()
def show_schedules(request: DashboardRequest) -> HttpResponse:
    queryset = schedules.list_schedules(actor=request.actor).order_by("-created_at")
    page = paginate_queryset(request, queryset, PAGE_SIZE)
    version = f"{page.paginator.count}-{'-'.join(map(_get_schedule_version, page))}"
    if is_client_current(request, version):
        return respond_no_content()
    return render(request, "dashboard/schedules.html", {"schedules": page, "version": version})


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def create_schedule(request: DashboardRequest, study_id: UUID | None = None) -> HttpResponse:
    """Schedule the study `study_id` or, if it is None, forecasts of all active trials."""
    study = get_study(actor=request.actor, study_id=study_id) if study_id else None
    name = study.name if study else "Forecasts of active trials"
    form = ScheduleForm(get_post_data(request), initial={"name": name})
    if form.is_valid():
        with form.capture_errors():
            schedule = schedules.create_schedule(
                actor=request.actor, params=form.build_request(study_id)
            )
            return redirect("schedule", schedule.id)
    return render(request, "dashboard/new_schedule.html", {"form": form, "study": study})


@dashboard_view()
def show_schedule(request: DashboardRequest, schedule_id: UUID) -> HttpResponse:
    schedule = schedules.get_schedule(actor=request.actor, schedule_id=schedule_id)
    runs = list_studies(actor=request.actor, filters=StudyFilter(schedule=schedule_id))
    page = paginate_queryset(request, runs.defer("spec_json").order_by("-created_at"), PAGE_SIZE)
    version = f"{_get_schedule_version(schedule)}-{get_study_list_version(page)}"
    if is_client_current(request, version):
        return respond_no_content()
    context = {"schedule": schedule, "studies": page, "version": version}
    return render(request, "dashboard/schedule.html", context)


@dashboard_view(Role.INVESTIGATOR, SUBMIT_METHODS)
def set_paused(request: DashboardRequest, schedule_id: UUID, paused: bool) -> HttpResponse:
    schedules.set_schedule_paused(actor=request.actor, schedule_id=schedule_id, paused=paused)
    return redirect("schedule", schedule_id)


@dashboard_view(Role.INVESTIGATOR, SUBMIT_METHODS)
def delete_schedule(request: DashboardRequest, schedule_id: UUID) -> HttpResponse:
    schedules.delete_schedule(actor=request.actor, schedule_id=schedule_id)
    messages.success(request, "The schedule is removed. Its past runs remain among the studies.")
    return redirect("schedules")


def _get_schedule_version(schedule: Schedule) -> str:
    """Every run, skipped run, pause and resumption changes `next_run_at`."""
    return schedule.next_run_at.isoformat() if schedule.next_run_at else "paused"
