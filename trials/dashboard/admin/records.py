"""Read-only model admins. Records are written only through the dashboard and the API."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from trials.dashboard.admin.base import UndeletableAdmin
from trials.models import Study, Trial
from trials.services.blinding import exclude_blinded_records


class ReadOnlyAdmin(UndeletableAdmin):
    list_per_page = 50

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class TrialRecordAdmin(ReadOnlyAdmin):
    ordering = ["-id"]
    list_select_related = ()  # With a join, the database sorts every row before applying LIMIT.

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return exclude_blinded_records(super().get_queryset(request)).prefetch_related("trial")


class TrialAdmin(ReadOnlyAdmin):
    list_display = ["name", "status", "simulated", "observation_count", "created_at"]
    list_filter = ["status", "simulated", "archived"]
    search_fields = ["name"]
    ordering = ["-created_at"]
    exclude = ["blinded_group", "level_changed_by", "state_version"]

    def view_on_site(self, trial: Trial) -> str:
        return reverse("trial", args=[trial.id])


class ObservationAdmin(TrialRecordAdmin):
    list_display = ["step", "trial", "level", "response", "recorded_by", "recorded_at"]


class CorrectionAdmin(TrialRecordAdmin):
    list_display = ["step", "trial", "level", "response", "reason", "recorded_by", "recorded_at"]


class AuditAdmin(TrialRecordAdmin):
    list_display = ["at", "actor", "action", "trial", "target", "reason"]
    search_fields = ["actor", "action", "target"]


class StudyAdmin(ReadOnlyAdmin):
    list_display = ["name", "status", "created_by", "created_at", "finished_at"]
    list_filter = ["status"]
    search_fields = ["name"]
    ordering = ["-created_at"]

    def view_on_site(self, study: Study) -> str:
        return reverse("study", args=[study.id])
