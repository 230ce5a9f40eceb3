"""The list of groups, the form that creates one, and a group's subjects, arms and doses."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from trials.dashboard.forms.groups import EnrollmentForm, GroupForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    is_client_current,
    paginate_queryset,
    redirect_client,
    respond_no_content,
)
from trials.dashboard.views.groups.base import render_group_page
from trials.models import Role
from trials.services.blinding import is_blinded
from trials.services.groups.creation import create_group
from trials.services.groups.enrollments import enroll_subject
from trials.services.groups.queries import (
    get_arms,
    get_group,
    list_enrollments,
    list_groups,
    require_unblinded,
)
from trials.services.groups.representations import serialize_enrollments
from trials.services.trials.queries import get_visible_trials

PAGE_SIZE = 50


@dashboard_view()
def show_groups(request: DashboardRequest) -> HttpResponse:
    groups = list_groups(actor=request.actor).order_by("-created_at")
    context = {"groups": paginate_queryset(request, groups, PAGE_SIZE)}
    return render(request, "dashboard/groups/list.html", context)


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def show_group_form(request: DashboardRequest) -> HttpResponse:
    form = GroupForm(get_post_data(request), get_visible_trials(actor=request.actor))
    if form.is_valid():
        with form.capture_errors():
            params = form.build_request()
            group = create_group(actor=request.actor, params=params)
            url_name = "group" if params.arms else "group-import"
            return redirect_client(request, reverse(url_name, args=[group.id]))
    return render(request, "dashboard/groups/new.html", {"form": form})


@dashboard_view(methods=FORM_METHODS)
def show_group(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    if request.method == "POST":
        request.actor.require(Role.OPERATOR)
    group = get_group(actor=request.actor, group_id=group_id)
    form = EnrollmentForm(group, get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            record, is_new = enroll_subject(
                actor=request.actor, group_id=group_id, request=form.build_request()
            )
            if is_new:
                messages.success(request, f"Subject {record.subject} is enrolled.")
            else:
                messages.warning(request, f"Subject {record.subject} was already enrolled.")
            return redirect_client(request, reverse("subject", args=[group_id, record.number]))
    page = paginate_queryset(request, list_enrollments(group).reverse(), PAGE_SIZE)
    records = serialize_enrollments(request.actor, group, list(page))
    return render_group_page(request, group, "subjects", form=form, page=page, records=records)


@dashboard_view()
def show_arms(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    arms = [] if is_blinded(request.actor, group) else get_arms(actor=request.actor, group=group)
    return render_group_page(request, group, "arms", arms=arms)


@dashboard_view()
def show_doses(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    """The pending subjects with their arms and levels, for whoever prepares the doses."""
    group = get_group(actor=request.actor, group_id=group_id)
    require_unblinded(request.actor, group)
    page = paginate_queryset(request, list_enrollments(group, pending_only=True), PAGE_SIZE)
    version = f"{group.enrollment_count}-{page.paginator.count}"
    if is_client_current(request, version):
        return respond_no_content()
    records = serialize_enrollments(request.actor, group, list(page))
    return render_group_page(request, group, "doses", page=page, records=records, version=version)
