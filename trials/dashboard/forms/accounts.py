"""Login and password change forms."""

from typing import Any

from django.contrib.auth import forms

from trials.models import User
from trials.services.accounts.access import Actor
from trials.services.accounts.users import set_password


class LoginForm(forms.AuthenticationForm):
    error_messages = {
        **forms.AuthenticationForm.error_messages,
        "invalid_login": "The username or password is incorrect. Both are case-sensitive.",
    }


class PasswordForm(forms.PasswordChangeForm):
    user: User

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = "At least 8 characters, and hard to guess."
        self.fields["new_password2"].label = "New password again"
        self.fields["new_password2"].help_text = ""

    def save(self, commit: bool = True) -> User:
        password = self.cleaned_data["new_password1"]
        set_password(actor=Actor.from_user(self.user), user=self.user, password=password)
        return self.user
