"""Simulated trials, which sample their observations from a scenario."""

from copy import copy
from uuid import UUID

import numpy as np
from pydantic import Field

from trials.engine.random_streams import create_generator
from trials.engine.simulation import SampledScenario
from trials.engine.validation import MAX_MAGNITUDE
from trials.models import AuditEntry, Observation, Role, Trial
from trials.services.accounts.access import Actor
from trials.services.trials.creation import SCENARIO_ADAPTER
from trials.services.trials.queries import (
    build_conflict_error,
    get_trial,
    require_active,
)
from trials.services.trials.recording import StepResult, apply_results, store_rows
from trials.services.validation import RequestModel

# Separates the responses' random stream from the method's, which has the same seed.
RESPONSE_STREAM = 1


class SimulateRequest(RequestModel):
    steps: int = Field(1, strict=True, ge=1, le=1000)
    """Fewer steps are simulated if the trial finishes first."""


def sample_trial_scenario(trial: Trial) -> SampledScenario:
    """Return the true curve. Parameters given as ranges are sampled from the trial's seed."""
    scenario = SCENARIO_ADAPTER.validate_python(trial.scenario)
    return SampledScenario.sample(scenario, trial.design, 1, _create_step_generator(trial, step=0))


def simulate_steps(*, actor: Actor, trial_id: UUID, params: SimulateRequest) -> Trial:
    """Compute the steps without a lock, then store all of them atomically."""
    while True:  # repeats only after a concurrent write to the trial
        original = get_trial(actor=actor, trial_id=trial_id, role=Role.OPERATOR)
        trial = copy(original)
        if store_rows(original, trial, _build_steps(actor, trial, params.steps)):
            return trial


def _build_steps(actor: Actor, trial: Trial, step_count: int) -> list[Observation | AuditEntry]:
    if trial.scenario is None:
        raise build_conflict_error(
            trial, "trial_not_simulated", "The trial has no scenario to sample observations from."
        )
    require_active(trial)
    scenario = sample_trial_scenario(trial)
    rows: list[Observation | AuditEntry] = []
    for step in range(trial.last_step + 1, trial.last_step + step_count + 1):
        if trial.next_level is None:
            break
        response = float(
            scenario.draw_responses(
                np.array([trial.next_level]), _create_step_generator(trial, step)
            )[0]
        )
        if not abs(response) <= MAX_MAGNITUDE:
            raise build_conflict_error(
                trial,
                "simulated_response_overflow",
                f"The simulated response at step {step} exceeds {MAX_MAGNITUDE:g} in magnitude.",
            )
        result = StepResult(
            step, trial.next_level, response, trial.next_level, trial.engine_version
        )
        rows += apply_results(actor, trial, [result])
    return rows


def _create_step_generator(trial: Trial, step: int) -> np.random.Generator:
    return create_generator(trial.seed, step, RESPONSE_STREAM)
