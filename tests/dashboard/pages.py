"""An in-process dashboard client with a logged-in user, and helpers that parse its responses."""

import html
import json
import re

from django.test import Client
from django.utils.html import strip_tags

from trials.models import Trial
from trials.services.accounts.access import Actor
from trials.services.accounts.users import create_user
from trials.services.studies import chunks, forecasts

PASSWORD = "correct horse battery"


class DashboardClient(Client):
    def __init__(self, role, name=None, **kwargs):
        super().__init__(**kwargs)
        self.user = create_user(
            actor=Actor.for_console(), username=name or str(role), password=PASSWORD, role=role
        )
        self.force_login(self.user, backend="django.contrib.auth.backends.ModelBackend")

    def get_text(self, path, **query):
        response = self.get(path, query)
        assert response.status_code == 200, response.content
        return get_page_text(response)

    def submit_form(self, path, **fields):
        """Post a form and return the response after following redirects."""
        return self.post(path, fields, follow=True)

    def poll_page(self, path, page):
        """Send the polling request that the previously fetched `page` would send."""
        seen = re.search(r'"X-Page-Version": "([^"]*)"', page.text)[1]
        return self.get(path, headers={"HX-Request": "true", "X-Page-Version": seen})


def get_page_text(response):
    return " ".join(html.unescape(strip_tags(response.text)).split())


def get_figure(response, name):
    match = re.search(rf'<script id="{name}-figure"[^>]*>(.*?)</script>', response.text)
    return json.loads(match[1])


def get_traces(response, name):
    return {trace.get("name"): trace for trace in get_figure(response, name)["data"]}


def get_field_errors(response):
    """Return the displayed field errors, keyed by field name."""
    match = re.findall(r'class="field-error" id="id_([\w-]+)_error">(.*?)</p>', response.text)
    return {name: html.unescape(message) for name, message in match}


def load_trial(path):
    return Trial.objects.get(id=path.split("/")[2])


def run_queued_jobs():
    while chunks.run_next_chunk() or forecasts.run_next_forecast():
        pass
