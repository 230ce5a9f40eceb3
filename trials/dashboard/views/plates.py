"""Plates, their maps and worklists, and the upload of results."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from trials.dashboard.formatting.imports import group_skipped_rows
from trials.dashboard.formatting.plates import build_plate_map
from trials.dashboard.forms.assignments import PlateForm
from trials.dashboard.forms.imports import ResultsForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    paginate_queryset,
    redirect_client,
)
from trials.dashboard.views.pending import get_trial_for_entry
from trials.models import Role, Trial
from trials.services.trials import plates
from trials.services.trials.history import get_pending_steps
from trials.services.trials.queries import get_trial
from trials.services.trials.uploads import upload_results

PAGE_SIZE = 25


@dashboard_view(methods=FORM_METHODS)
def show_plates(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial_for_entry(request, trial_id)
    form = PlateForm(trial, get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            _, plate, is_new = plates.create_plate(
                actor=request.actor, trial_id=trial_id, request=form.build_request()
            )
            form.require_new(is_new)
            return redirect_client(request, reverse("plate", args=[trial_id, plate.number]))
    form.renew_step(trial)
    page = paginate_queryset(request, plates.get_plates(trial).reverse(), PAGE_SIZE)
    pending_steps = {row.step for row in get_pending_steps(trial)}
    rows = [
        (plate, len(pending_steps.intersection(range(plate.first_step, plate.last_step + 1))))
        for plate in page
    ]
    context = {"trial": trial, "form": form, "page": page, "rows": rows}
    return render(request, "dashboard/plates.html", context)


@dashboard_view(methods=FORM_METHODS)
def show_plate(request: DashboardRequest, trial_id: UUID, number: int) -> HttpResponse:
    trial = get_trial_for_entry(request, trial_id)
    plate = plates.serialize_plate(trial, plates.get_plate(trial, number))
    is_stored, context = _handle_upload(request, trial, number)
    if is_stored:
        return redirect_client(request, request.path)
    upload = context["preview"]["upload"] if context["preview"] else None
    context |= {
        "plate": plate,
        "map": build_plate_map(trial, plate, upload.observations if upload else []),
        "pending_count": sum(well.status == "pending" for well in plate.wells),
    }
    return render(request, "dashboard/plate.html", context)


@dashboard_view(Role.OPERATOR, FORM_METHODS)
def upload_step_results(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    is_stored, context = _handle_upload(request, get_trial(actor=request.actor, trial_id=trial_id))
    if is_stored:
        return redirect_client(request, reverse("pending", args=[trial_id]))
    return render(request, "dashboard/upload_results.html", context)


@dashboard_view()
def export_worklist(request: DashboardRequest, trial_id: UUID, number: int) -> HttpResponse:
    return plates.export_worklist(actor=request.actor, trial_id=trial_id, number=number)


def _handle_upload(
    request: DashboardRequest, trial: Trial, plate_number: int | None = None
) -> tuple[bool, dict[str, Any]]:
    """Preview the file, or store it if that preview was confirmed. Return whether it is stored."""
    form = ResultsForm(get_post_data(request), request.FILES or None)
    context: dict[str, Any] = {"trial": trial, "form": form, "preview": None}
    if form.is_valid():
        with form.capture_errors():
            options = form.build_options()
            digest = form.compute_digest(options)
            is_confirmed = request.POST.get("confirmed") == digest
            upload = upload_results(
                actor=request.actor,
                trial_id=trial.id,
                plate_number=plate_number,
                content=form.content,
                options=options.model_copy(update={"preview": not is_confirmed}),
            )
            if is_confirmed:
                count = upload.recorded
                messages.success(request, f"Recorded {count:,} result{pluralize(count)}.")
                return True, context
            if upload.response_column:
                form.offer_columns([upload.response_column, *upload.ignored_columns])
            context["preview"] = {
                "upload": upload,
                "digest": digest,
                "new_count": sum(row.is_new for row in upload.observations),
                "void_count": sum(row.is_new and row.void for row in upload.observations),
                "old_count": sum(not row.is_new for row in upload.observations),
                "skipped_ranges": group_skipped_rows(upload.skipped_rows),
            }
    return False, context
