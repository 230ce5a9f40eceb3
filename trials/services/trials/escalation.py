"""Read-only protocol tools: the decision table of a design, and the dose pathways of a trial."""

from pydantic import Field

from trials.engine import Design, Experiment
from trials.engine.protocol import compute_decision_table, compute_pathways, has_decision_table
from trials.models import Role, Trial
from trials.models.trial import StopReasonName
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.history import get_pending_steps
from trials.services.trials.queries import build_conflict_error
from trials.services.trials.representations import Representation
from trials.services.trials.states import load_experiment
from trials.services.validation import RequestModel

MAX_PATHWAY_COHORTS = 9
MAX_PATHWAY_OBSERVATIONS = 10_000  # in the last cohorts of all pathways; bounds the CPU time


class DecisionTableRequest(RequestModel):
    design: Design


class DecisionRecord(Representation):
    """Toxicity counts at the current level. A limit is null if no count meets it."""

    count: int
    """The number of patients at the current level."""
    escalate_max: int | None
    deescalate_min: int | None
    eliminate_min: int | None


class PathwayQuery(RequestModel):
    cohorts: int = Field(2, ge=1, le=MAX_PATHWAY_COHORTS)
    """The number of cohorts to look ahead. The first is the remainder of the current cohort."""


class CohortRecord(Representation):
    level: float
    observations: int
    responses: int


class PathwayRecord(Representation):
    """One possible outcome of the next cohorts, and the advice that would follow it."""

    cohorts: list[CohortRecord]
    next_level: float | None
    """Null if the trial would finish."""
    stop_reason: StopReasonName | None
    selected_level: float | None


def get_decision_table(*, actor: Actor, design: Design) -> list[DecisionRecord]:
    actor.require_role(Role.VIEWER)
    if not has_decision_table(design):
        raise InvalidInputError.for_field(
            "design.method",
            "decision_table_unavailable",
            f"Method {design.method.name!r} has no decision table, because its decisions depend "
            "on the counts at every level. Use a trial's pathways",
        )
    return [DecisionRecord.model_validate(row) for row in compute_decision_table(design)]


def get_pathways(trial: Trial, query: PathwayQuery) -> list[PathwayRecord]:
    """Return every outcome of the next 1 to `query.cohorts` cohorts, depth first."""
    if trial.status == Trial.Status.FINISHED:
        raise build_conflict_error(
            trial, "trial_finished", "The trial is finished, so it has no pathways."
        )
    if trial.design.response != "binary":
        raise build_conflict_error(
            trial, "pathways_unavailable", "Pathways require a binary response."
        )
    cohort_size = trial.design.cohort_size
    if cohort_size * (cohort_size + 1) ** query.cohorts > MAX_PATHWAY_OBSERVATIONS:
        raise InvalidInputError.for_field(
            "cohorts",
            "too_many_pathways",
            f"The pathways of {query.cohorts} cohorts of {cohort_size} would simulate more than "
            f"{MAX_PATHWAY_OBSERVATIONS:,} observations",
        )
    experiment = load_experiment(trial)
    _require_one_pending_cohort(trial, experiment)
    try:
        pathways = compute_pathways(experiment, query.cohorts)
    except ValueError as error:
        raise InvalidInputError.for_field("cohorts", "too_many_pathways", str(error)) from None
    return [PathwayRecord.model_validate(pathway) for pathway in pathways]


def _require_one_pending_cohort(trial: Trial, experiment: Experiment) -> None:
    """The first cohort of a pathway must hold every pending subject."""
    levels = [step.level for step in get_pending_steps(trial)]
    remaining_count = trial.design.cohort_size - experiment.get_cohort_position()
    if len(levels) > remaining_count or set(levels) - {experiment.ask().item()}:
        raise build_conflict_error(
            trial, "pathways_unavailable", "Pathways require at most one cohort to be pending."
        )
