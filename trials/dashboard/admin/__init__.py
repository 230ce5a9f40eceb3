"""Django admin site: user and API key management, and read-only views of trial records."""

from trials.dashboard.admin import records
from trials.dashboard.admin.base import DashboardAdminSite
from trials.dashboard.admin.keys import KeyAdmin
from trials.dashboard.admin.users import UserAdmin
from trials.models import ApiKey, AuditEntry, Correction, Observation, Study, Trial, User

site = DashboardAdminSite()
site.register(User, UserAdmin)
site.register(ApiKey, KeyAdmin)
site.register(Trial, records.TrialAdmin)
site.register(Observation, records.ObservationAdmin)
site.register(Correction, records.CorrectionAdmin)
site.register(AuditEntry, records.AuditAdmin)
site.register(Study, records.StudyAdmin)
