from typing import Literal

from django.db import models


class Role(models.TextChoices):
    """Each role includes the permissions of the preceding roles."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    INVESTIGATOR = "investigator"
    ADMIN = "admin"

    def includes(self, other: Role) -> bool:
        return _RANKS[self] >= _RANKS[other]


RoleName = Literal[*Role.values]  # type: ignore[valid-type]
_RANKS = {role: rank for rank, role in enumerate(Role)}
