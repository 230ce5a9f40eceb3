"""Login and password change views."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.forms.accounts import LoginForm, PasswordForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
)

log_in = LoginView.as_view(form_class=LoginForm, template_name="dashboard/login.html")


@dashboard_view(methods=FORM_METHODS)
def change_password(request: DashboardRequest) -> HttpResponse:
    form = PasswordForm(request.user, get_post_data(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password has been changed.")
        return redirect("overview")
    return render(request, "dashboard/password.html", {"form": form})
