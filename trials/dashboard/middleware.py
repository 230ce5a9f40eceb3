"""Dashboard middleware."""

import json
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from trials.dashboard.views.base import render_error_page

type View = Callable[[HttpRequest], HttpResponse]


def render_problems_as_pages(get_response: View) -> View:
    """Render problem+json responses as HTML pages for browser requests outside the API."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if (
            response.get("Content-Type") == "application/problem+json"
            and (
                "text/html" in request.headers.get("Accept", "") or "HX-Request" in request.headers
            )
            and not request.path_info.startswith(("/api/", "/healthz"))
        ):
            page = render_error_page(response.status_code, json.loads(response.content)["detail"])
            response.content, response["Content-Type"] = page.content, page["Content-Type"]
        return response

    return middleware
