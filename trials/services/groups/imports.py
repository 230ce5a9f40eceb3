"""Import of one file into several arms, which it creates if the group has a design."""

import hashlib
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from trials.engine import Design
from trials.files import SkippedRow
from trials.files.arms import MAX_ARMS, ArmImportOptions, ImportedArm, read_arms
from trials.files.errors import quote_text, quote_values
from trials.models import Arm, Role, TrialGroup
from trials.models.trial import parse_design
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import ConflictError, InvalidInputError
from trials.services.groups.creation import MIN_ARMS, build_arm_trial, store_arm_trial
from trials.services.groups.queries import get_arms, get_group, get_group_for_update
from trials.services.groups.representations import GroupRecord, serialize_group
from trials.services.trials.imports import (
    MAX_STORED_ESTIMATES,
    replay_import,
    store_import,
    translate_file_errors,
)

MAX_GROUP_ESTIMATES = 1000  # in all arms; an estimate can cost as much as 100 replayed steps


class GroupImportResponse(GroupRecord):
    """The group after an import, and what the import did not use."""

    imported: int
    """The number of steps stored, in all arms."""
    ignored_columns: list[str]
    skipped_rows: list[SkippedRow]


class GroupFile(NamedTuple):
    """A file that is parsed and validated for `group`."""

    group: TrialGroup
    existing_arms: dict[str, Arm]
    """By case-folded name."""
    arms: list[ImportedArm]
    skipped_rows: list[SkippedRow]
    source: dict[str, object]
    """The file's digest and options, for the audit trail."""

    @property
    def step_count(self) -> int:
        return sum(len(arm.history.rows) for arm in self.arms)

    @property
    def ignored_columns(self) -> list[str]:
        return list({name: None for arm in self.arms for name in arm.history.ignored_columns})


def parse_group_file(
    *, actor: Actor, group_id: UUID, content: bytes, options: ArmImportOptions
) -> GroupFile:
    group = get_group(actor=actor, group_id=group_id, role=Role.INVESTIGATOR)
    existing = {arm.name.casefold(): arm for arm in get_arms(actor=actor, group=group)}

    def get_design(name: str) -> Design:
        if arm := existing.get(name.casefold()):
            if arm.trial.last_step:
                message = f"Arm {quote_text(arm.name)} already has steps. Import into its trial."
                raise ConflictError("trial_not_empty", message)
            return arm.trial.design
        if not _can_add_arms(group):
            names = quote_values([arm.name for arm in existing.values()])
            message = f"The group has no arm {quote_text(name)}. Its arms are {names}"
            raise InvalidInputError.for_field("file", "arm_not_found", message)
        return parse_design(group.design_json)

    with translate_file_errors():
        arms, skipped_rows = read_arms(content, get_design, unit=group.unit, options=options)
    arm_count = len(existing.keys() | {arm.name.casefold() for arm in arms})
    if not MIN_ARMS <= arm_count <= MAX_ARMS:
        raise InvalidInputError.for_field(
            "file",
            "too_few_arms" if arm_count < MIN_ARMS else "too_many_arms",
            f"A group has {MIN_ARMS} to {MAX_ARMS} arms; the file would give it {arm_count}",
        )
    source = {
        **options.model_dump(exclude_defaults=True),
        "group_column": arms[0].history.group_column,
        "file_sha256": hashlib.sha256(content).hexdigest(),
    }
    return GroupFile(group, existing, arms, skipped_rows, source)


def store_group_file(*, actor: Actor, file: GroupFile) -> GroupImportResponse:
    """Store every arm's rows, or none. The replay runs before the lock is acquired."""
    group, new_arms, imports = file.group, list[Arm](), []
    max_estimates = min(MAX_GROUP_ESTIMATES // len(file.arms), MAX_STORED_ESTIMATES)
    for name, labels, history in file.arms:
        if (arm := file.existing_arms.get(name.casefold())) is None:
            trial = build_arm_trial(group, name, parse_design(group.design_json))
            index = len(file.existing_arms) + len(new_arms)
            new_arms.append(
                arm := Arm(group=group, index=index, name=name, labels=labels, trial=trial)
            )
        prepared = replay_import(arm.trial, history, file.source, max_estimates)
        imports.append((arm.trial.id, prepared))

    with transaction.atomic():
        group = get_group_for_update(actor=actor, group_id=group.id, role=Role.INVESTIGATOR)
        if new_arms and not (_can_add_arms(group) and group.arms.count() == new_arms[0].index):
            raise ConflictError("group_changed", "The group changed during the import. Repeat it.")
        for arm in new_arms:
            store_arm_trial(actor, group, arm.trial)
        Arm.objects.bulk_create(new_arms)
        for trial_id, prepared in imports:
            store_import(actor=actor, trial_id=trial_id, prepared=prepared)
        audit.record_entry(
            actor=actor, action="group.import", group=group, target=group.name, after=file.source
        )
    return GroupImportResponse(
        **vars(serialize_group(actor, group)),
        imported=file.step_count,
        ignored_columns=file.ignored_columns,
        skipped_rows=file.skipped_rows,
    )


def _can_add_arms(group: TrialGroup) -> bool:
    """The blocks depend on the number of arms, so randomization fixes it."""
    is_randomized = group.blinded or group.block_sizes or group.enrollment_count
    return bool(group.design_json) and not is_randomized
