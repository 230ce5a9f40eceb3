"""A trial's cached engine states, which hold its results in step order, however they arrived.

`Trial.state` has every result. While steps are pending, `Trial.prefix_state` has those before the
first pending step, so a late result replays only the steps from there on.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from trials.engine import Experiment, IncompatibleStateError
from trials.models import Trial
from trials.services.trials.history import (
    HistoryStep,
    get_effective_history,
    replay_history,
    tell_steps,
)

type HistoryReader = Callable[[int], list[HistoryStep]]
"""Returns the results after a step number, in step order."""


class PrefixReplay(NamedTuple):
    """A replay of the steps before the first pending one, which needs no lock on the trial."""

    experiment: Experiment
    last_step: int

    @classmethod
    def create(cls, trial: Trial, history: Sequence[HistoryStep]) -> Self:
        last_step = (trial.first_pending_step or trial.last_step + 1) - 1
        return cls(replay_history(trial, history[:last_step]), last_step)

    @staticmethod
    def is_valid(snapshot: Trial, current: Trial) -> bool:
        """Whether a replay of `snapshot` still holds: later assignments and results only add."""
        fields = ("correction_count", "design_json", "seed")
        return all(getattr(snapshot, field) == getattr(current, field) for field in fields)

    def finish(self, trial: Trial, later_steps: Sequence[HistoryStep]) -> Experiment:
        """Tell the results after `last_step`, and update the prefix of `trial` in memory."""
        trial.last_told_step = 0
        trial.prefix_state = self.experiment.dump() if trial.first_pending_step else None
        return _tell_in_step_order(trial, self.experiment, later_steps)


def load_experiment(trial: Trial) -> Experiment:
    """Load the cached state, or replay the history if it has another format or algorithm."""
    cached = _load_state(trial, trial.state)
    return cached or replay_history(trial, get_effective_history(trial))


def add_results(
    trial: Trial,
    steps: Sequence[HistoryStep],
    first_pending_step: int | None,
    read_history: HistoryReader,
    experiment: Experiment | None = None,
) -> Experiment:
    """Return the experiment with `steps` added, and update the prefix of `trial` in memory.

    `steps` are in step order, and `first_pending_step` is the first that is pending after them.
    `read_history` and `experiment`, which defaults to the cached state, do not include them.
    """
    prefix_step = (trial.first_pending_step or 1) - 1
    trial.first_pending_step = first_pending_step
    if steps[0].step > trial.last_told_step:
        return _tell_in_step_order(trial, experiment or load_experiment(trial), steps)
    if (prefix := _load_state(trial, trial.prefix_state)) is None:
        prefix, prefix_step = replay_history(trial, []), 0
    later_steps = sorted([*read_history(prefix_step), *steps])
    return PrefixReplay(prefix, prefix_step).finish(trial, later_steps)


def load_from_prefix(trial: Trial) -> Experiment | None:
    """Return what `load_experiment` does, but from the cached prefix; None if there is none."""
    if trial.first_pending_step is None or not (prefix := _load_state(trial, trial.prefix_state)):
        return None
    return tell_steps(prefix, get_effective_history(trial, after_step=trial.first_pending_step))


def _load_state(trial: Trial, state: bytes | memoryview | None) -> Experiment | None:
    if state is not None and trial.state_version == trial.design.algorithm_version:
        with suppress(IncompatibleStateError):
            return Experiment.load(trial.design, trial.seed, bytes(state))
    return None


def _tell_in_step_order(
    trial: Trial, experiment: Experiment, steps: Sequence[HistoryStep]
) -> Experiment:
    """`steps` follow every result that `experiment` has."""
    if (first_pending_step := trial.first_pending_step) is None:
        trial.prefix_state, trial.last_told_step = None, 0
        return tell_steps(experiment, steps)
    prefix_steps = [step for step in steps if step.step < first_pending_step]
    if prefix_steps:
        trial.prefix_state = tell_steps(experiment, prefix_steps).dump()
    told_steps = [step.step for step in steps if step.response is not None]
    trial.last_told_step = max(told_steps, default=trial.last_told_step)
    return tell_steps(experiment, steps[len(prefix_steps) :])
