"""Upgrades of stored trials that need the engine, and so cannot be migrations."""

from typing import Any

from django.db import connection, transaction
lazy from django.db.migrations.executor import MigrationExecutor

from trials.models import Role, Trial
from trials.services import audit
from trials.services.accounts.access import Actor
lazy from trials.services.trials.advice import PROGRESS_FIELDS, apply_advice
lazy from trials.services.trials.creation import get_requested_design
lazy from trials.services.trials.history import get_effective_history, replay_history
lazy from trials.services.webhooks import outbox

UPGRADE_ACTOR = Actor("software upgrade", Role.ADMIN)  # No username can contain a space.
UPGRADE_REASON = "The design is a dose escalation, so its safety rules apply from the next step."


def upgrade_after_migrate(plan: object = None, **kwargs: Any) -> None:
    """Receive `post_migrate`. A restore first migrates to an old schema, which is skipped."""
    if plan is not None:  # `flush` also sends the signal, without a plan.
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _upgrade_unfinished_trials()


def upgrade_if_reopened(trial: Trial, previous_status: object) -> None:
    """Apply mtd to an escalation that 0.1.0 finished, if a change has made it active again.

    It was kept as root for its results, but root would advise its new patients unsafely.
    """
    is_reopened = previous_status == Trial.Status.FINISHED != trial.status
    if not is_reopened or trial.design.objective != "root":
        return
    if get_requested_design(trial).objective == "mtd":
        trial.design_json = trial.design.model_copy(update={"objective": "mtd"}).model_dump_json()
        with outbox.record_trial_events(trial):
            _apply_mtd_objective(trial)
        trial.save(update_fields=[*PROGRESS_FIELDS, "design_json"])


def _upgrade_unfinished_trials() -> None:
    """Record the objective of each unfinished 0.1.0 trial, and apply it if it is mtd.

    The stored advice is replaced now, not at the next step, because it may be an unsafe dose.
    """
    candidates = Trial.with_blinded.exclude(status=Trial.Status.FINISHED).exclude(
        design_json__contains='"objective"'
    )
    for trial_id in list(candidates.values_list("id", flat=True)):
        with transaction.atomic():
            trial = candidates.select_for_update().filter(id=trial_id).first()
            if trial is None:  # A concurrent upgrade has handled it.
                continue
            trial.design_json = trial.design.model_dump_json()
            if trial.design.objective == "mtd":
                _apply_mtd_objective(trial)
            trial.save(update_fields=[*PROGRESS_FIELDS, "design_json"])


def _apply_mtd_objective(trial: Trial) -> None:
    before = {"objective": "root", "next_level": trial.next_level, "status": trial.status}
    apply_advice(trial, replay_history(trial, get_effective_history(trial)))
    if trial.next_level != before["next_level"]:
        trial.level_changed_by = UPGRADE_ACTOR.name  # The old level may already have been given.
    audit.record_entry(
        actor=UPGRADE_ACTOR,
        action="trial.upgrade",
        trial=trial,
        before=before,
        after={"objective": "mtd", "next_level": trial.next_level, "status": trial.status},
        reason=UPGRADE_REASON,
    )
