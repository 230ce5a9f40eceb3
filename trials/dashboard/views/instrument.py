"""Instrument setup: an API key for one trial, and an example curl command."""

import json
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from trials.dashboard.levels import get_rounded_next_level
from trials.dashboard.views.base import SUBMIT_METHODS, DashboardRequest, dashboard_view
from trials.models import Role, Trial, User
from trials.services.accounts.keys import CreateKeyRequest, create_key
from trials.services.trials.advice import is_time_dependent
from trials.services.trials.queries import get_trial
from trials.services.validation import validate_input

MAX_ADMINS_LISTED = 5


@dashboard_view(Role.ADMIN, SUBMIT_METHODS)
def issue_key(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    key_data = {
        "name": f"Instrument for {trial.name[:150]}",
        "role": "operator",
        "trials": [trial.id],
    }
    _, secret = create_key(actor=request.actor, params=validate_input(CreateKeyRequest, key_data))
    context = {"trial": trial, **get_instrument_context(request, trial, secret)}
    response = render(request, "dashboard/instrument.html", context, status=HTTPStatus.CREATED)
    response["Location"] = reverse("trial", args=[trial.id])
    return response


def get_instrument_context(
    request: DashboardRequest, trial: Trial, secret: str | None = None
) -> dict[str, Any]:
    admins = User.objects.filter(role=Role.ADMIN, is_active=True).order_by("username")
    url = request.build_absolute_uri(f"/api/v1/trials/{trial.id}/observations")
    body: dict[str, float | None] = {"step": trial.last_step + 1, "response": 1}
    if trial.level_changed_by or is_time_dependent(trial):  # The level is then required.
        body["level"] = get_rounded_next_level(trial)
    return {
        "secret": secret,
        "admins": admins.values_list("username", flat=True)[:MAX_ADMINS_LISTED],
        "curl_url": url,
        "curl_body": json.dumps(body),
    }
