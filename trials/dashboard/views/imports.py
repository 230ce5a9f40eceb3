"""The import step of a form: read the upload, preview it, and check that it was confirmed."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from trials.dashboard.formatting.imports import count_by_level, group_skipped_rows
from trials.dashboard.forms.imports import AppendForm, ImportForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    redirect_client,
)
from trials.models import Role, Trial
from trials.services.trials.imports import (
    parse_import_file,
    prepare_import,
    require_importable,
    store_import,
)
from trials.services.trials.queries import get_trial

PREVIEW_ROW_COUNT = 5  # at each end
MAX_PREVIEW_LEVELS = 30


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def append_file(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    require_importable(trial, trial.last_step + 1)
    form = AppendForm(get_post_data(request), request.FILES or None)
    is_confirmed, preview = review_upload(request, form, trial)
    if is_confirmed:
        with form.capture_errors():
            prepared = prepare_import(
                trial=trial, content=form.content, options=form.build_options()
            )
            count = store_import(actor=request.actor, trial_id=trial_id, prepared=prepared).imported
            messages.success(request, f"Imported {count:,} step{pluralize(count)}.")
            return redirect_client(request, reverse("observations", args=[trial_id]))
    context = {"trial": trial, "form": form, "preview": preview}
    return render(request, "dashboard/append.html", context)


def review_upload(
    request: DashboardRequest, form: ImportForm, trial: Trial
) -> tuple[bool, dict[str, Any] | None]:
    """Return whether the user has confirmed the upload, or sent none, and otherwise its preview.

    `trial` may be unsaved. An unreadable file has no preview, and its error is added to `form`.
    The confirmation is a digest of everything that determines how the file is read.
    """
    if not form.is_valid():
        return False, None
    if not form.cleaned_data["file"]:
        if "confirmed" in request.POST:
            form.add_error("file", "Select the file again.")
        return not form.errors, None
    with form.capture_errors():
        options = form.build_options()
        digest = form.compute_digest(trial.design, trial.unit, trial.last_step, options)
        history = parse_import_file(trial=trial, content=form.content, options=options)
        form.offer_columns(history.columns)
        if request.POST.get("confirmed") == digest:
            return True, None
        steps = list(enumerate(history.rows, start=trial.last_step + 1))
        last_steps = steps[PREVIEW_ROW_COUNT:][-PREVIEW_ROW_COUNT:]
        return False, {
            "trial": trial,
            "history": history,
            "options": options,
            "digest": digest,
            "first_steps": steps[:PREVIEW_ROW_COUNT],
            "last_steps": last_steps,
            "omitted_count": max(len(steps) - 2 * PREVIEW_ROW_COUNT, 0),
            "level_counts": count_by_level(history.rows, MAX_PREVIEW_LEVELS),
            "skipped_ranges": group_skipped_rows(history.skipped_rows),
        }
    return False, None
