"""Verification of stored advice and estimates against a replay of the history."""

import math
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from trials.engine import Experiment
from trials.models import Trial
from trials.services.trials.advice import (
    create_pending_view,
    decide_next_step,
    get_estimate_values,
    get_level_summaries,
    get_parameter_values,
)
from trials.services.trials.events import TrialReplay, iterate_event_rows
from trials.services.trials.history import HistoryStep, PendingStep
from trials.services.trials.states import load_experiment, load_from_prefix

# Processors differ in the last bits of exp and log, and a trial may move between hosts.
TOLERANCE = 1e-9


def find_discrepancies(trial: Trial) -> list[str]:
    """Describe each mismatch. Values from another algorithm version are not compared."""
    count_errors = list(_check_row_counts(trial))
    if count_errors:
        return count_errors
    try:
        return list(_check_advised_levels(trial))
    except ValueError as error:
        return [f"it cannot be replayed: {error}"]


def count_unchecked_steps(trial: Trial) -> int:
    """Return the number of recorded steps whose advice `find_discrepancies` cannot reproduce."""
    return trial.observations.filter(engine_version__lt=trial.design.algorithm_version).count()


def _check_row_counts(trial: Trial) -> Iterator[str]:
    # Read the count in the same query as the rows, since the trial may be active.
    numbers = list(
        trial.corrections.order_by("number").values_list("number", "trial__correction_count")
    )
    expected = numbers[0][1] if numbers else trial.correction_count
    if [number for number, _ in numbers] != list(range(1, expected + 1)):
        yield f"it should have corrections 1 to {expected}, but has {len(numbers)}"
    fields = ("step", "trial__last_step")
    observed, assigned = (
        trial.observations.values_list(*fields),
        trial.assignments.values_list(*fields),
    )
    steps = sorted(observed.union(assigned))
    expected = steps[0][1] if steps else trial.last_step
    if [step for step, _ in steps] != list(range(1, expected + 1)):
        yield f"it should have observations 1 to {expected}, but has {len(steps)}"


def _check_advised_levels(trial: Trial) -> Iterator[str]:
    replay = TrialReplay(trial)
    events = groupby(iterate_event_rows(trial), lambda item: (item[0], item[1].event))
    for (kind, _), items in events:
        rows = (row for _, row in items)
        if kind == "assignment":
            yield from _check_assignments(replay, list(rows))
        elif kind == "result":
            for row in rows:
                yield from _check_result(replay, row)
        else:
            for row in rows:
                replay.apply_change(row)
    if replay.trial.design != trial.design:
        yield "its design differs from its last amendment"
    yield from _check_current_state(trial, replay)


def _check_assignments(replay: TrialReplay, rows: list[Any]) -> Iterator[str]:
    """`rows` are those of one request."""
    if rows[0].engine_version == replay.trial.design.algorithm_version:
        levels = replay.get_view(rows[0].assigned_at).ask(len(rows))[:, 0]
        for row, level in zip(rows, levels.tolist(), strict=True):
            if not _values_match(replay.trial, row.level, level):
                yield f"step {row.step} was assigned {row.level}, but a replay gives {level}"
    for row in rows:
        replay.add_assignment(PendingStep(row.step, row.level, row.assigned_at))


def _check_result(replay: TrialReplay, row: Any) -> Iterator[str]:
    trial, advised = replay.trial, row.advised_level
    if assignment := replay.pending.get(row.step):
        if advised != assignment.level:
            yield f"step {row.step} was advised {advised}, but assigned {assignment.level}"
    elif row.engine_version == trial.design.algorithm_version:
        level = replay.get_view(row.recorded_at).ask().item()
        if not _values_match(trial, advised, level):
            yield f"step {row.step} was advised {advised}, but a replay gives {level}"
    replay.add_result(HistoryStep(row.step, row.level, row.response))


def _check_current_state(trial: Trial, replay: TrialReplay) -> Iterator[str]:
    replayed = replay.get_view(trial.last_step_at)
    pending = (len(replay.pending), next(iter(replay.pending), None))
    if pending != (trial.pending_count, trial.first_pending_step):
        yield f"it should have {trial.pending_count} pending steps, but has {len(replay.pending)}"
        return
    expected = _get_outputs(trial, replayed)
    if _get_level_counts(trial.by_level) != _get_level_counts(get_level_summaries(replayed)):
        yield "its counts by level differ from the replayed counts"
    stored: dict[str, float | None] = {"observation count": trial.observation_count}
    is_finished = trial.status == Trial.Status.FINISHED
    if trial.engine_version == trial.design.algorithm_version and not is_finished:
        stored["next level"] = trial.next_level
    if trial.state_version == trial.design.algorithm_version:
        stored |= {
            "estimate": trial.estimate,
            "lower bound": trial.lower,
            "upper bound": trial.upper,
        }
        if not _parameters_match(trial, get_parameter_values(replayed)):
            yield "its curve's parameters differ from the replayed parameters"
        if not _cached_states_match(trial, list(replay.pending.values()), expected):
            yield "its stored state differs from the replayed state"
    if trial.is_stopped_for_safety:
        expected |= dict.fromkeys(("estimate", "lower bound", "upper bound"))
    for name, value in stored.items():
        if not _values_match(trial, value, expected[name]):
            yield f"its {name} is {value}, but a replay gives {expected[name]}"


def _parameters_match(trial: Trial, expected: dict[str, dict[str, float | None]] | None) -> bool:
    stored, expected = trial.parameters or {}, expected or {}
    return stored.keys() == expected.keys() and all(
        _values_match(trial, stored[name].get(key), value)
        for name, values in expected.items()
        for key, value in values.items()
    )


def _get_level_counts(by_level: list[dict[str, Any]] | None) -> list[object]:
    return list(map(itemgetter("observations", "responses", "eliminated"), by_level or ()))


def _cached_states_match(
    trial: Trial, pending: list[PendingStep], expected: dict[str, float | None]
) -> bool:
    try:
        outputs = [
            _get_outputs(trial, create_pending_view(trial, experiment, pending, trial.last_step_at))
            for experiment in filter(None, [load_experiment(trial), load_from_prefix(trial)])
        ]
    except ValueError:
        return False
    return all(
        _values_match(trial, cached[name], expected[name])
        for cached in outputs
        for name in expected
    )


def _get_outputs(trial: Trial, experiment: Experiment) -> dict[str, float | None]:
    return {
        "observation count": experiment.observations,
        "next level": decide_next_step(trial, experiment)[0],
        **dict(
            zip(
                ("estimate", "lower bound", "upper bound"),
                get_estimate_values(experiment),
                strict=True,
            )
        ),
    }


def _values_match(trial: Trial, stored: float | None, replayed: float | None) -> bool:
    if stored is None or replayed is None:
        return stored is replayed
    low, high = trial.design.bounds
    absolute_tolerance = 0 if trial.design.scale == "log" else TOLERANCE * min(high - low, 1)
    return math.isclose(stored, replayed, rel_tol=TOLERANCE, abs_tol=absolute_tolerance)
