"""Trial lookups, row locks and state preconditions."""

import re
from uuid import UUID

from django.db.models import QuerySet

from trials.models import Role, Trial, statements
from trials.models.trial import TrialStatusName
from trials.services.accounts.access import Actor
from trials.services.blinding import get_unhidden_trials, is_trial_hidden
from trials.services.errors import ConflictError, NotFoundError
from trials.services.trials.advice import refresh_advice
from trials.services.validation import Label, RequestModel


class TrialFilter(RequestModel):
    search: Label = ""
    """A case-insensitive substring of the name."""
    status: TrialStatusName | None = None
    simulated: bool | None = None
    archived: bool = False


def get_visible_trials(*, actor: Actor) -> QuerySet[Trial]:
    trials = get_unhidden_trials(actor).defer("state")
    return trials if actor.trial_ids is None else trials.filter(id__in=actor.trial_ids)


def list_trials(*, actor: Actor, filters: TrialFilter) -> QuerySet[Trial]:
    lookups = filters.model_dump(include={"status", "simulated", "archived"}, exclude_none=True)
    trials = get_visible_trials(actor=actor).filter(**lookups)
    # Not icontains, which on SQLite ignores the case of ASCII letters only.
    return trials.filter(name__iregex=re.escape(filters.search)) if filters.search else trials


def get_trial(*, actor: Actor, trial_id: UUID, role: Role = Role.VIEWER) -> Trial:
    actor.require(role, trial_id)
    return _require_visible(actor, statements.select_row(Trial, "id", trial_id))


def get_trial_for_update(*, actor: Actor, trial_id: UUID, role: Role) -> Trial:
    """Return the trial, with its row locked until the caller's transaction ends.

    Without the lock, the caller could overwrite a step that commits after this read.
    """
    actor.require(role, trial_id)
    trial = Trial.with_blinded.select_for_update().filter(id=trial_id).first()
    return _require_visible(actor, trial)


def _require_visible(actor: Actor, trial: Trial | None) -> Trial:
    if trial is None or is_trial_hidden(actor, trial):
        raise NotFoundError.for_resource("trial")
    return trial


def build_conflict_error(trial: Trial, code: str, message: str) -> ConflictError:
    """Return an error whose context has the trial's status, next step and next level."""
    refresh_advice(trial)
    return ConflictError(
        code,
        message,
        next_step=trial.next_step,
        next_level=trial.next_level,
        trial_status=trial.status,
    )


def require_editable(trial: Trial) -> None:
    if trial.locked:
        raise build_conflict_error(
            trial, "trial_locked", "The trial is locked. An admin can unlock it."
        )
    if trial.archived:
        raise build_conflict_error(
            trial, "trial_archived", "The trial is archived. Unarchive it first."
        )


def require_active(trial: Trial) -> None:
    if trial.status != Trial.Status.ACTIVE:
        raise build_conflict_error(
            trial,
            f"trial_{trial.status}",
            f"The trial is {trial.status} and does not accept new steps.",
        )


def require_no_scenario(trial: Trial) -> None:
    if trial.scenario is not None:
        raise build_conflict_error(
            trial, "trial_simulated", "The trial is simulated and generates its own observations."
        )
