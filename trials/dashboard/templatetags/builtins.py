"""Replaces Django's `csrf_token` tag, so that every POST form also has an idempotency key."""

from uuid import uuid4

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from trials.dashboard.submissions import KEY_FIELD

register = template.Library()


@register.simple_tag(takes_context=True, name="csrf_token")
def render_form_tokens(context: template.Context) -> str:
    return format_html(
        '{}<input type="hidden" name="{}" value="{}">',
        CsrfTokenNode().render(context),
        KEY_FIELD,
        uuid4().hex,
    )
