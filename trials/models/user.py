from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils.crypto import salted_hmac

from trials.models.limits import MAX_NAME_LENGTH
from trials.models.role import Role


class User(AbstractBaseUser):
    """A user account. `role` determines all permissions; there are no groups or flags."""

    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    full_name = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    role = models.CharField(max_length=20, choices=Role, default=Role.VIEWER)
    is_active = models.BooleanField(
        "active", default=True, help_text="Clear this to end someone's access."
    )
    session_version = models.PositiveIntegerField(
        default=0, editable=False, help_text="Incremented to end all of this person's logins."
    )

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    class Meta:
        verbose_name = "person"
        verbose_name_plural = "people"
        constraints = [
            models.CheckConstraint(name="user_role", condition=models.Q(role__in=Role.values))
        ]

    def get_session_auth_hash(self) -> str:
        """Django ends a login whose hash differs: after a password change or a deactivation."""
        value = f"{self.session_version}:{self.password}"
        return salted_hmac("trials.User.session", value, algorithm="sha256").hexdigest()

    # The permission interface that Django's admin requires.

    @property
    def is_staff(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff
