"""Admin pages that create and edit users."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from trials.dashboard.admin.base import UndeletableAdmin, get_actor
from trials.models import User
from trials.services.accounts.users import require_distinct_username, save_user, set_password
from trials.services.errors import ConflictError

PASSWORD_WIDGET = forms.PasswordInput({"autocomplete": "new-password"})
ROLE_HELP_TEXT = (
    "A viewer reads. An operator also records observations. An investigator also creates, corrects "
    "and finishes trials, and runs studies. An admin also manages people and keys."
)


class UserForm(forms.ModelForm):  # type: ignore[type-arg]
    password1 = forms.CharField(label="New password", strip=False, widget=PASSWORD_WIDGET)
    password2 = forms.CharField(
        label="New password again", strip=False, widget=PASSWORD_WIDGET, required=False
    )

    class Meta:
        model = User
        fields = ["username", "full_name", "role", "is_active"]
        help_texts = {"role": ROLE_HELP_TEXT}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["password1"].required = False
            self.fields["password1"].help_text = "Leave blank to keep the current password."

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        try:
            require_distinct_username(User.normalize_username(username))
        except ConflictError as error:
            raise forms.ValidationError(error.message) from None
        return username

    def clean_password1(self) -> str:
        password: str = self.cleaned_data["password1"]
        if password:
            username = self.cleaned_data.get("username", self.instance.username)
            validate_password(password, User(username=username))
        return password

    def clean_password2(self) -> str:
        confirmation: str = self.cleaned_data["password2"]
        if self.cleaned_data.get("password1", confirmation) != confirmation:
            raise forms.ValidationError("The two passwords differ.")
        return confirmation


class UserAdmin(UndeletableAdmin):
    form = UserForm
    list_display = ["username", "full_name", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username", "full_name"]
    ordering = ["username"]
    fields = [*UserForm.Meta.fields, "password1", "password2"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """Make `username` immutable, because audit entries identify users by it."""
        return ["username"] if obj else []

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        actor, password = get_actor(request), form.cleaned_data["password1"]
        if not change:
            obj.set_password(password)
        save_user(actor=actor, user=obj)
        if change and password:
            set_password(actor=actor, user=obj, password=password)
            update_session_auth_hash(request, obj)

    @method_decorator(sensitive_post_parameters())
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ConflictError as error:
            messages.error(request, error.message)
            return redirect(request.path)
