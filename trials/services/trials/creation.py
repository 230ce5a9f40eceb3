"""Create, clone and rename trials."""

from uuid import UUID

from django.db import transaction
from pydantic import TypeAdapter
from pydantic_core import PydanticCustomError

from trials.engine import Design, Experiment
from trials.engine.simulation import Scenario, validate_scenario_for_design
from trials.models import Role, Trial
from trials.services import audit
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.advice import apply_advice
from trials.services.trials.queries import get_trial, get_trial_for_update, require_editable
from trials.services.validation import Label, Name, RequestModel, Unit

SCENARIO_ADAPTER: TypeAdapter[Scenario] = TypeAdapter(Scenario)


class CreateTrialRequest(RequestModel):
    name: Name
    unit: Unit = ""
    """The unit of the levels, such as mg."""
    response_name: Label = ""
    """What is observed, such as "pain relief" or "absorbance"."""
    design: Design
    scenario: Scenario | None = None
    """The true dose-response curve. If set, the trial simulates its own observations."""


class NameRequest(RequestModel):
    name: Name


def create_trial(*, actor: Actor, params: CreateTrialRequest, reason: str = "") -> Trial:
    actor.require(Role.INVESTIGATOR)
    trial = build_trial(params)
    store_trial(actor=actor, trial=trial, reason=reason)
    return trial


def build_trial(params: CreateTrialRequest) -> Trial:
    """Return an unsaved trial with its first advice."""
    if message := params.design.convergence_fault():
        raise InvalidInputError.for_field("design.method.decay", "non_convergent_gain", message)
    if params.scenario:
        try:
            validate_scenario_for_design(params.design, params.scenario)
        except PydanticCustomError as error:
            raise InvalidInputError.for_field(
                "scenario", error.type, error.message(), **(error.context or {})
            ) from None
        scenario = params.scenario.with_default_plateaus(*params.design.rate_bounds)
        params = params.model_copy(update={"scenario": scenario})
    trial = Trial(
        name=params.name,
        unit=params.unit,
        response_name=params.response_name,
        design_json=params.design.model_dump_json(),
        scenario=params.model_dump(mode="json", include={"scenario"})["scenario"],
        simulated=params.scenario is not None,
    )
    apply_advice(trial, Experiment(trial.design, seed=trial.seed))
    return trial


@transaction.atomic
def store_trial(*, actor: Actor, trial: Trial, reason: str = "") -> None:
    trial.save(force_insert=True)
    after = {name: getattr(trial, name) for name in CreateTrialRequest.model_fields}
    after["design"] = trial.design.model_dump(mode="json")
    audit.record_entry(actor=actor, action="trial.create", trial=trial, after=after, reason=reason)


def clone_trial(*, actor: Actor, trial_id: UUID, params: NameRequest) -> Trial:
    """Create a trial with the same design and no observations."""
    source = get_trial(actor=actor, trial_id=trial_id)
    trial_params = CreateTrialRequest(
        name=params.name,
        unit=source.unit,
        response_name=source.response_name,
        design=get_requested_design(source),
        scenario=source.scenario,
    )
    return create_trial(actor=actor, params=trial_params, reason=f"Cloned from trial {source.id}")


def get_requested_design(trial: Trial) -> Design:
    """Return the design as it was created.

    0.1.0 had no `objective`, so a copy of one of its escalations gets mtd, even if the original
    finished as root.
    """
    request = trial.audit.get(action="trial.create").after or {}
    return Design.model_validate(request["design"])


@transaction.atomic
def rename_trial(*, actor: Actor, trial_id: UUID, params: NameRequest) -> Trial:
    trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.INVESTIGATOR)
    require_editable(trial)
    before, trial.name = {"name": trial.name}, params.name
    trial.save(update_fields=["name"])
    after = params.model_dump()
    audit.record_entry(actor=actor, action="trial.rename", trial=trial, before=before, after=after)
    return trial
