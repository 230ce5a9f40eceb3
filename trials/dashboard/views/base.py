"""Shared view helpers: authentication, role checks, error pages, pagination and polling."""

from collections.abc import Callable
from functools import partial, wraps
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from trials.dashboard.submissions import submit_once
from trials.models import Role, User
from trials.services import errors
from trials.services.accounts.access import Actor

type View = Callable[..., HttpResponse]

READ_METHODS, SUBMIT_METHODS, FORM_METHODS = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
ERROR_HEADINGS = {
    403: "Permission denied",
    404: "Not found",
    409: "Not possible in the current state",
}


class DashboardRequest(HttpRequest):
    """A request with the attributes that `dashboard_view` and the htmx middleware set."""

    actor: Actor
    htmx: HtmxDetails


def dashboard_view(
    role: Role = Role.VIEWER, methods: tuple[str, ...] = READ_METHODS, *, deduplicate: bool = True
) -> Callable[[View], View]:
    """Require a login, `role` and one of `methods`, and render a ServiceError as a page.

    With `deduplicate`, a form that is sent twice is stored once.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: DashboardRequest, **kwargs: Any) -> HttpResponse:
            try:
                if not isinstance(request.user, User):
                    return _redirect_to_login(request, can_return="GET" in methods)
                request.actor = Actor.from_user(request.user)
                request.actor.require(role)
                handle = partial(view, request, **kwargs)
                if deduplicate:
                    return submit_once(
                        request, request.actor, handle, partial(redirect_client, request)
                    )
                return handle()
            except errors.ServiceError as error:
                return render_error_page(error.status, error.message, request)

        return never_cache(require_http_methods(list(methods))(wrapper))

    return decorate


def render_error_page(
    status: int, message: str, request: HttpRequest | None = None
) -> HttpResponse:
    """Render an error page. Without `request` it has no navigation and runs no query."""
    context: dict[str, Any] = {
        "heading": ERROR_HEADINGS.get(status, HTTPStatus(status).phrase),
        "message": message,
    }
    if request is None:
        context |= {"request": None, "user": None}
    return HttpResponse(render_to_string("dashboard/error.html", context, request), status=status)


def redirect_client(request: DashboardRequest, url: str) -> HttpResponse:
    """Navigate the browser to `url`. htmx would follow a 302 and swap in the response."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def get_post_data(request: DashboardRequest) -> Any:
    """Return the POST data, or None (an unbound form) for any other method."""
    return request.POST if request.method == "POST" else None


def is_client_current(request: DashboardRequest, version: str) -> bool:
    """Return whether `request` is a poll from a page that already displays `version`."""
    return request.headers.get("X-Page-Version") == version


def respond_no_content() -> HttpResponse:
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


def paginate_queryset(request: DashboardRequest, rows: QuerySet[Any], page_size: int) -> Page[Any]:
    return Paginator(rows, page_size).get_page(request.GET.get("page"))


def _redirect_to_login(request: DashboardRequest, *, can_return: bool) -> HttpResponse:
    if request.method == "POST":
        messages.warning(
            request, "You were logged out, so nothing was stored. Log in and repeat it."
        )
    current_path = request.get_full_path() if can_return else "/"
    if not request.path.endswith("/"):  # a download would leave the login page on display
        current_path = f"{request.path.rpartition('/')[0]}/"
    next_path = request.htmx.current_url_abs_path or current_path
    return redirect_client(request, redirect_to_login(next_path).url)
