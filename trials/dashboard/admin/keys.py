"""Admin pages that issue and revoke API keys."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html_join

from trials.dashboard.admin.base import UndeletableAdmin, get_actor
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import SelectField, TextField
from trials.models import ApiKey, Role, Trial
from trials.services.accounts.keys import CreateKeyRequest, create_key, revoke_key
from trials.services.validation import validate_input

MAX_TRIAL_CHOICES = 200


class KeyForm(ServiceForm):
    name = TextField("Name", "Who or what will use it, such as “Plate reader, room 2”.")
    role = SelectField("Role", dict(Role.choices), initial=Role.OPERATOR)
    trials = forms.TypedMultipleChoiceField(
        label="Limit to trials",
        help_text=f"Select none for all trials. The newest {MAX_TRIAL_CHOICES} unfinished trials "
        "are listed.",
        coerce=UUID,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    expires_at = forms.DateTimeField(
        label="Expires",
        help_text="In UTC. If blank, it works until it is revoked.",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        unfinished_trials = Trial.objects.filter(archived=False).exclude(
            status=Trial.Status.FINISHED
        )
        newest_trials = unfinished_trials.only("name", "simulated").order_by("-created_at")[
            :MAX_TRIAL_CHOICES
        ]
        choices = [(trial.id, str(trial)) for trial in newest_trials]
        self.fields["trials"].choices = choices  # type: ignore[attr-defined]

    def build_request(self) -> CreateKeyRequest:
        scope = {"trials": self.cleaned_data["trials"] or None}
        return validate_input(
            CreateKeyRequest, self.get_filled_values("name", "role", "expires_at") | scope
        )


class KeyAdmin(UndeletableAdmin):
    """API keys can be issued and revoked, but not edited."""

    list_display = [
        *("name", "prefix", "role", "format_scope", "format_status"),
        *("last_used_at", "expires_at"),
    ]
    list_filter = ["role"]
    search_fields = ["name", "prefix"]
    ordering = ["-created_at"]
    fields = [
        *("name", "prefix", "role", "format_trial_names", "format_status"),
        *("created_at", "last_used_at", "expires_at", "revoked_at"),
    ]
    actions = ["revoke_keys"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = KeyForm(request.POST if request.method == "POST" else None)
        context = {
            **self.admin_site.each_context(request),
            "title": "New API key",
            "form": form,
            "secret": None,
        }
        if form.is_valid():
            with form.capture_errors():
                key, secret = create_key(actor=get_actor(request), params=form.build_request())
                return TemplateResponse(
                    request,
                    "admin/new_key.html",
                    context | {"key": key, "secret": secret},
                    status=HTTPStatus.CREATED,
                    headers={"Location": reverse("admin:trials_apikey_changelist")},
                )
        return TemplateResponse(request, "admin/new_key.html", context)

    @admin.action(description="Revoke the selected keys", permissions=["add"])
    def revoke_keys(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        for key in keys:
            revoke_key(actor=get_actor(request), key_id=key.id)
            self.message_user(request, f"{key} is revoked.")

    @admin.display(description="Trials")
    def format_scope(self, key: ApiKey) -> str:
        return "All" if key.trial_ids is None else f"Limited to {len(key.trial_ids)}"

    @admin.display(description="Limited to")
    def format_trial_names(self, key: ApiKey) -> str:
        trials = Trial.objects.filter(id__in=key.trial_ids or []).only("name", "simulated")
        return format_html_join("", "<div>{}</div>", ([trial] for trial in trials)) or "All trials"

    @admin.display(description="Status")
    def format_status(self, key: ApiKey) -> str:
        if key.revoked_at:
            return "Revoked"
        return "Expired" if key.expires_at and key.expires_at <= timezone.now() else "Active"
