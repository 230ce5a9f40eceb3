"""Rendering of a group's pages. Their templates get projected records, never models."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from trials.dashboard.views.base import DashboardRequest
from trials.models import TrialGroup
from trials.services.errors import NotFoundError
from trials.services.groups.queries import list_enrollments
from trials.services.groups.representations import (
    EnrollmentRecord,
    serialize_enrollment,
    serialize_group,
)


def render_group_page(
    request: DashboardRequest, group: TrialGroup, template_name: str, **context: Any
) -> HttpResponse:
    context["group"] = serialize_group(request.actor, group)
    return render(request, f"dashboard/groups/{template_name}.html", context)


def get_enrollment_record(
    request: DashboardRequest, group: TrialGroup, number: int
) -> EnrollmentRecord:
    if (enrollment := list_enrollments(group).filter(number=number).first()) is None:
        raise NotFoundError.for_resource("subject")
    return serialize_enrollment(request.actor, group, enrollment)
