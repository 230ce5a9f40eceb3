"""The form that creates a webhook."""

from django import forms

from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import TextField
from trials.models.webhook import WebhookEvent
from trials.services.validation import validate_input
from trials.services.webhooks.subscriptions import CreateWebhookRequest


class WebhookForm(ServiceForm):
    url = TextField("Receiver URL")
    events = forms.MultipleChoiceField(
        label="Send a request when",
        choices=WebhookEvent,
        initial=WebhookEvent.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Select at least one event."},
    )

    def build_request(self) -> CreateWebhookRequest:
        return validate_input(CreateWebhookRequest, self.cleaned_data)
