"""Import of a file into a group, after a preview, and the group's export."""

import hashlib
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse

from trials.dashboard.forms.groups import GroupImportForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    redirect_client,
)
from trials.dashboard.views.groups.base import render_group_page
from trials.models import Role
from trials.services.groups.exports import export_group_csv
from trials.services.groups.imports import parse_group_file, store_group_file
from trials.services.groups.queries import get_group, require_unblinded


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def import_file(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    require_unblinded(request.actor, group)
    form, file, digest = GroupImportForm(get_post_data(request), request.FILES or None), None, ""
    if form.is_valid():
        with form.capture_errors():
            file = parse_group_file(
                actor=request.actor,
                group_id=group_id,
                content=form.content,
                options=form.build_options(),
            )
            form.offer_columns(file.arms[0].history.columns)
            digest = hashlib.sha256(repr(file.source).encode()).hexdigest()
            if request.POST.get("confirmed") == digest:
                count = store_group_file(actor=request.actor, file=file).imported
                messages.success(request, f"Imported {count:,} steps.")
                return redirect_client(request, reverse("group-arms", args=[group_id]))
    return render_group_page(
        request, group, "import", form=form, file=file, digest=digest, preview=None
    )


@dashboard_view()
def export_csv(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    return export_group_csv(actor=request.actor, group_id=group_id)
