from trials.models.amendment import Amendment
from trials.models.assignment import Assignment
from trials.models.audit import AuditEntry
from trials.models.correction import Correction
from trials.models.forecast import Forecast
from trials.models.group import Arm, Enrollment, TrialGroup, Unblinding
from trials.models.idempotency import IdempotencyRecord
from trials.models.key import ApiKey
from trials.models.observation import Observation
from trials.models.plate import Plate
from trials.models.role import Role
from trials.models.schedule import Schedule
from trials.models.study import Chunk, Study, StudyResult
from trials.models.trial import Trial
from trials.models.user import User
from trials.models.webhook import Delivery, Webhook

__all__ = [
    "Amendment",
    "ApiKey",
    "Arm",
    "Assignment",
    "AuditEntry",
    "Chunk",
    "Correction",
    "Delivery",
    "Enrollment",
    "Forecast",
    "IdempotencyRecord",
    "Observation",
    "Plate",
    "Role",
    "Schedule",
    "Study",
    "StudyResult",
    "Trial",
    "TrialGroup",
    "Unblinding",
    "User",
    "Webhook",
]
