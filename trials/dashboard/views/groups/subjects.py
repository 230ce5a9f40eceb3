"""One subject's page, where its outcome is entered, and its label and correction.

As on the bench page, an entry that is not stored is always rendered again, and `bench.js` keeps a
draft of it. The subject makes a repeated entry harmless.
"""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.formatting.groups import format_group_outcome
from trials.dashboard.forms.groups import OutcomeCorrectionForm, OutcomeForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
)
from trials.dashboard.views.groups.base import get_enrollment_record, render_group_page
from trials.models import Role
from trials.services.groups.outcomes import correct_outcome, submit_outcome
from trials.services.groups.queries import get_group

LABEL_FIELDS = {"number", "subject", "stratum", "enrolled_at"}


@dashboard_view(methods=FORM_METHODS, deduplicate=False)
def show_subject(request: DashboardRequest, group_id: UUID, number: int) -> HttpResponse:
    if request.method == "POST":
        request.actor.require(Role.OPERATOR)
    group = get_group(actor=request.actor, group_id=group_id)
    record = get_enrollment_record(request, group, number)
    if "discard" in request.POST:
        messages.warning(request, "The entry is discarded. Nothing was recorded.")
        return redirect("subject", group_id, number)
    form = OutcomeForm(get_post_data(request))
    # Once there is an outcome, submitting a draft stores nothing, and shows if it is that outcome.
    is_draft = "restore" in request.POST and record.status == "pending"
    if form.is_valid() and not is_draft:
        with form.capture_errors():
            record, _ = submit_outcome(
                actor=request.actor, group_id=group_id, request=form.build_request(record.subject)
            )
            outcome = format_group_outcome(group, record.response_type, record.response)
            messages.success(request, f"Subject {record.subject} is recorded: {outcome}.")
            return redirect("subject", group_id, number)
    return render_group_page(request, group, "subject", record=record, form=form)


@dashboard_view()
def show_label(request: DashboardRequest, group_id: UUID, number: int) -> HttpResponse:
    """The label is the same for every caller: it has no arm and no level."""
    group = get_group(actor=request.actor, group_id=group_id)
    label = get_enrollment_record(request, group, number).model_dump(include=LABEL_FIELDS)
    context = {"label": label, "group_id": group.id, "group_name": group.name}
    return render(request, "dashboard/groups/label.html", context)


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def correct_subject(request: DashboardRequest, group_id: UUID, number: int) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    record = get_enrollment_record(request, group, number)
    form = OutcomeCorrectionForm(group, record, get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            correct_outcome(actor=request.actor, group_id=group_id, request=form.build_request())
            messages.success(request, f"The outcome of subject {record.subject} is corrected.")
            return redirect("subject", group_id, number)
    return render_group_page(
        request,
        group,
        "action",
        form=form,
        title=f"Correct subject {record.subject}",
        description="The original outcome stays on record. Levels already assigned do not change.",
    )
