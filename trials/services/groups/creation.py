"""Creation of groups, from designs or from existing trials."""

from collections.abc import Iterable
from typing import Annotated, Self
from uuid import UUID

from django.db import transaction
from pydantic import AfterValidator, Field, StrictBool, model_validator
from pydantic_core import PydanticCustomError

from trials.engine import Design
from trials.engine.randomization import validate_block_sizes
from trials.files.arms import MAX_ARMS, MAX_LABELS
from trials.models import Arm, Role, Trial, TrialGroup
from trials.models.limits import MAX_NAME_LENGTH
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.creation import CreateTrialRequest, build_trial, store_trial
from trials.services.validation import Label, Name, RequestModel, Unit

MIN_ARMS = 2
MAX_STRATA = 200
MAX_BLOCK_SIZE, MAX_BLOCK_SIZE_COUNT = 5000, 20


def _require_distinct(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise PydanticCustomError(
                "duplicate_name", "The name '{name}' is used twice", {"name": name}
            )
        seen.add(name.casefold())


def _validate_strata(strata: list[str]) -> list[str]:
    _require_distinct(strata)
    return strata


def _validate_arms(arms: list[ArmRequest]) -> list[ArmRequest]:
    _require_distinct(arm.name for arm in arms)
    return arms


class ArmRequest(RequestModel):
    name: Name
    design: Design | None = None
    """The design of a new trial. Defaults to the group's `design`."""
    trial: UUID | None = None
    """An existing trial, instead of a design."""
    labels: dict[Name, Label] = Field(default_factory=dict, max_length=MAX_LABELS)
    """Values by which arms are summarized, such as {"condition": "masked"}."""

    @model_validator(mode="after")
    def _validate_source(self) -> Self:
        if self.design and self.trial:
            raise PydanticCustomError("design_with_trial", "Give a design or a trial, not both")
        return self


class CreateGroupRequest(RequestModel):
    name: Name
    unit: Unit = ""
    """The unit of every arm's levels. Defaults to that of the existing trials."""
    response_name: Label = ""
    arms: Annotated[
        list[ArmRequest], Field(max_length=MAX_ARMS), AfterValidator(_validate_arms)
    ] = []
    """At least 2, unless an import will create them. The first is the reference."""
    design: Design | None = None
    """The design of arms that have none, and of those that an import creates."""
    blinded: StrictBool = False
    block_sizes: list[Annotated[int, Field(strict=True, ge=1, le=MAX_BLOCK_SIZE)]] = Field(
        [], max_length=MAX_BLOCK_SIZE_COUNT
    )
    """In subjects, each a multiple of the number of arms. Defaults to 2 and 3 times that number."""
    strata: Annotated[
        list[Name], Field(max_length=MAX_STRATA), AfterValidator(_validate_strata)
    ] = []
    """The names of the strata, such as sites. Each has its own blocks."""


def create_group(*, actor: Actor, params: CreateGroupRequest) -> TrialGroup:
    actor.require(Role.INVESTIGATOR)
    _validate_arm_count(params)
    existing_ids = [arm.trial for arm in params.arms if arm.trial]
    units = Trial.objects.filter(id__in=existing_ids[:1]).values_list("unit", "response_name")
    unit, response_name = units.first() or ("", "")
    group = TrialGroup(
        name=params.name,
        unit=params.unit or unit,
        response_name=params.response_name or response_name,
        design_json=params.design.model_dump_json() if params.design else "",
        block_sizes=params.block_sizes,
        strata=params.strata,
        blinded=params.blinded,
    )
    if params.design:
        build_arm_trial(group, "", params.design)  # Rejects a design that no import could use.
    # The engine runs before the transaction, which on SQLite blocks every other writer.
    new_trials = {
        index: _build_requested_trial(group, index, arm.name, arm.design or params.design)
        for index, arm in enumerate(params.arms)
        if not arm.trial
    }
    with transaction.atomic():
        existing = Trial.objects.select_for_update().order_by("id").in_bulk(existing_ids)
        trials: list[Trial] = []
        for index, arm in enumerate(params.arms):
            trial = existing.pop(arm.trial, None) if arm.trial else new_trials[index]
            trials.append(_validate_trial(group, index, trial, trials))
        group.save(force_insert=True)
        for trial in new_trials.values():
            store_arm_trial(actor, group, trial)
        Arm.objects.bulk_create(
            Arm(group=group, index=index, name=arm.name, labels=arm.labels, trial=trial)
            for index, (arm, trial) in enumerate(zip(params.arms, trials, strict=True))
        )
        if group.blinded:
            Trial.objects.filter(arms__group=group).update(blinded_group=group)
        # Everyone may read this entry, so it has no design and no block sizes.
        after = params.model_dump(include={"name", "blinded", "strata"})
        after["arms"] = [arm.name for arm in params.arms]
        audit.record_entry(
            actor=actor, action="group.create", group=group, target=group.name, after=after
        )
    return group


def build_arm_trial(group: TrialGroup, arm_name: str, design: Design) -> Trial:
    """Return an unsaved trial. A long name loses the end of the group's name."""
    group_name = group.name[: max(MAX_NAME_LENGTH - len(arm_name) - 2, 0)]
    name = f"{group_name}: {arm_name}" if group_name else arm_name
    return build_trial(
        CreateTrialRequest(
            name=name, unit=group.unit, response_name=group.response_name, design=design
        )
    )


def store_arm_trial(actor: Actor, group: TrialGroup, trial: Trial) -> None:
    store_trial(actor=actor, trial=trial, reason=f"An arm of group {group.id}")


def _validate_arm_count(params: CreateGroupRequest) -> None:
    awaits_import = params.design and not (params.arms or params.blinded or params.block_sizes)
    if len(params.arms) < MIN_ARMS and not awaits_import:
        raise InvalidInputError.for_field(
            "arms",
            "too_few_arms",
            f"At least {MIN_ARMS} arms are required; got {len(params.arms)}. Only a group with a "
            "design, no blinding and no block sizes can get its arms from an import",
        )
    if params.block_sizes:
        try:
            validate_block_sizes(params.block_sizes, len(params.arms))
        except ValueError as error:
            raise InvalidInputError.for_field(
                "block_sizes", "invalid_block_size", str(error)
            ) from None


def _build_requested_trial(
    group: TrialGroup, index: int, name: str, design: Design | None
) -> Trial:
    if design is None:
        raise InvalidInputError.for_field(
            f"arms.{index}.design", "missing", "A design or a trial is required"
        )
    try:
        return build_arm_trial(group, name, design)
    except InvalidInputError as error:
        errors = (item._replace(field=f"arms.{index}.{item.field}") for item in error.errors)
        raise InvalidInputError(*errors) from None


def _validate_trial(
    group: TrialGroup, index: int, trial: Trial | None, earlier_trials: list[Trial]
) -> Trial:
    if trial is None:
        code = "trial_not_found"
        message = "The trial does not exist, is blinded, or is already an arm of this group"
    elif trial.unit != group.unit:
        code = "unit_mismatch"
        message = f"The trial's unit must be the group's, {group.unit!r}; got {trial.unit!r}"
    elif not group.blinded:
        return trial
    elif trial.last_step or trial.scenario or (not trial._state.adding and trial.arms.exists()):
        code = "trial_not_blindable"
        message = "A blinded arm must have no steps, no scenario and no other group"
    elif earlier_trials and trial.design.response != earlier_trials[0].design.response:
        code = "response_type_mismatch"
        message = "Blinded arms must have one response type, or the outcome would reveal the arm"
    else:
        return trial
    raise InvalidInputError.for_field(f"arms.{index}", code, message)
