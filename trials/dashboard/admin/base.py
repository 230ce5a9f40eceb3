"""The admin site and the base class of its model admins."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import capfirst

from trials.dashboard.submissions import submit_once
from trials.dashboard.views.base import render_error_page
from trials.models import User
from trials.services.accounts.access import Actor


class DashboardAdminSite(admin.AdminSite):
    site_header = site_title = "rmserver"
    index_title = "People, keys and records"
    index_template = app_index_template = "admin/home.html"
    enable_nav_sidebar = False

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def deduplicate(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            handle = partial(view, request, *args, **kwargs)
            return submit_once(request, get_actor(request), handle, redirect)

        return super().admin_view(deduplicate, cacheable)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Redirect to the dashboard's login view, so that one rate limit covers every login."""
        if request.user.is_authenticated and not self.has_permission(request):
            return render_error_page(403, "People and keys are managed by an admin.", request)
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("password")


class UndeletableAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    actions: Any = None
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def get_actor(request: HttpRequest) -> Actor:
    return Actor.from_user(cast(User, request.user))
