"""Who is unblinded, the forms that unblind, and the group's audit trail."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from trials.dashboard.forms.groups import FinalUnblindingForm, NameUnblindedForm
from trials.dashboard.forms.trials import ReasonForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    SUBMIT_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    paginate_queryset,
)
from trials.dashboard.views.groups.base import get_enrollment_record, render_group_page
from trials.models import Role
from trials.services.accounts.keys import list_keys
from trials.services.groups import unblinding
from trials.services.groups.queries import get_group, list_audit_entries
from trials.services.validation import ReasonRequest, validate_input

PAGE_SIZE = 50


@dashboard_view()
def show_blinding(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    entries = paginate_queryset(request, list_audit_entries(group).order_by("-id"), PAGE_SIZE)
    return render_group_page(request, group, "blinding", entries=entries)


@dashboard_view(Role.ADMIN, FORM_METHODS)
def name_unblinded(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    keys = list_keys(actor=request.actor).filter(revoked_at=None).order_by("name")
    form = NameUnblindedForm(get_post_data(request), {str(key.id): str(key) for key in keys})
    if form.is_valid():
        with form.capture_errors():
            row, _ = unblinding.name_unblinded(
                actor=request.actor, group_id=group_id, request=form.build_request()
            )
            messages.success(request, f"{row.holder} can see arms and levels.")
            return redirect("group-blinding", group_id)
    return render_group_page(
        request,
        group,
        "action",
        form=form,
        title="Name who prepares doses",
        description="They will see every subject’s arm and level, so they should not assess "
        "outcomes. If you name yourself, the record says so.",
    )


@dashboard_view(Role.ADMIN, SUBMIT_METHODS)
def revoke_unblinded(
    request: DashboardRequest, group_id: UUID, unblinding_id: UUID
) -> HttpResponse:
    row = unblinding.revoke_unblinded(
        actor=request.actor, group_id=group_id, unblinding_id=unblinding_id
    )
    messages.success(request, f"The permission of {row.holder} is revoked.")
    return redirect("group-blinding", group_id)


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def unblind_subject(request: DashboardRequest, group_id: UUID, number: int) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    subject = get_enrollment_record(request, group, number).subject
    form = ReasonForm(get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            unblinding.unblind_subject(
                actor=request.actor, group_id=group_id, subject=subject, reason=_get_reason(form)
            )
            return redirect("subject", group_id, number)
    return render_group_page(
        request,
        group,
        "action",
        form=form,
        title=f"Unblind subject {subject}",
        description="Only you will see this subject’s arm and level. Everyone will see that you "
        "did, and why.",
    )


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def unblind_group(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    form = FinalUnblindingForm(get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            unblinding.unblind_group(
                actor=request.actor, group_id=group_id, reason=_get_reason(form)
            )
            messages.success(request, "The group is unblinded.")
            return redirect("group-arms", group_id)
    return render_group_page(
        request,
        group,
        "action",
        form=form,
        title="Unblind the whole group",
        description="Everyone will see all arms and levels, and enrollment ends. Record the "
        "pending outcomes first.",
    )


def _get_reason(form: ReasonForm) -> str:
    return validate_input(ReasonRequest, form.get_filled_values("reason")).reason
