"""The ask-and-tell interface, for one live trial or thousands of simulated runs."""

from collections.abc import Sequence
from copy import copy
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from trials.engine.decision.stopping import Decision, StopReason
from trials.engine.design.constraints import validate_curve_target
from trials.engine.design.schema import Design
from trials.engine.diagnostics.messages import (
    WARNING_MESSAGES,
    TrialWarning,
    create_outlier_warning,
    create_warning,
)
from trials.engine.history.pending import PendingSubjects
from trials.engine.history.step_numbers import StepNumbers
from trials.engine.procedures.base import Explanation, Procedure
from trials.engine.procedures.curve import CurveProcedure
from trials.engine.procedures.escalation import EscalationProcedure, LevelSummary
from trials.engine.procedures.factory import create_procedure, restore_procedure
from trials.engine.random_streams import generate_seed
from trials.engine.serialization import (
    STATE_FORMAT_VERSION,
    IncompatibleStateError,
    flatten_state,
    pack_arrays,
    unflatten_state,
    unpack_arrays,
)
from trials.engine.types import Array, Estimate, Indexes, Mask, find_max, find_min
from trials.engine.validation import parse_float_array, parse_integer, validate_binary_responses


class Experiment:
    """`size` independent runs of one design, which advance together.

    The state is a function of the design, the seed, and the levels and responses told. This class
    validates arguments, and delegates to the `Procedure` for the design's objective.
    """

    _step_numbers = StepNumbers.create_consecutive()

    def __init__(self, design: Design, size: int = 1, seed: int | None = None) -> None:
        size = parse_integer(size, 1, "size")
        self._procedure = create_procedure(design, size, _parse_seed(seed))

    @property
    def design(self) -> Design:
        return self._procedure.design

    @property
    def size(self) -> int:
        return self._procedure.context.run_count

    @property
    def seed(self) -> int:
        return self._procedure.context.seed

    @property
    def observations(self) -> int:
        """The number of observations in each run, including the controls."""
        context = self._procedure.context
        return context.observation_count + context.control_count

    def ask(
        self, count: int | None = None, pending: ArrayLike | None = None, follow_up: ArrayLike = 0.0
    ) -> Array:
        """Return each run's next level, or `count` rows of them. This does not change the state.

        With `count` or `pending` (see `with_pending`), a level is NaN where the run must wait for
        results, or would exceed `max_observations`.
        """
        view = self if pending is None else self.with_pending(pending, follow_up)
        return view._procedure.choose_levels(_parse_count(count))[0]

    def with_pending(
        self, levels: ArrayLike, follow_up: ArrayLike = 0.0, is_latest: ArrayLike = True
    ) -> Self:
        """Return a read-only view that also counts subjects whose results are not known yet.

        `levels` has a row for each, in the order of assignment, and `follow_up` has the completed
        fraction of `follow_up_days`. `is_latest` is false if a later subject has been told. The
        view is valid until the next `tell`.
        """
        pending = PendingSubjects.parse(levels, follow_up, is_latest, self.size)
        if (given := pending.levels[~np.isnan(pending.levels)]).size:
            self.design.check_level(given.min())
            self.design.check_level(given.max())
        view = copy(self)
        view._procedure = self._procedure.with_pending(pending)
        return view

    def tell(self, responses: ArrayLike, levels: ArrayLike | None = None) -> None:
        """Record one response for each run, at the advised levels unless `levels` is given.

        On a log scale, level 0 is a control. It must then be the level of every run.
        """
        values = self._parse_responses(responses, self.size)
        given = None if levels is None else self._parse_levels(levels, self.size)
        if given is not None and self.design.is_control(find_min(given)) and find_max(given):
            raise ValueError("levels must be 0, a control, in every run or in none.")
        self._add_observation(values, given)

    def tell_history(
        self, responses: ArrayLike, levels: ArrayLike, steps: Sequence[int] | None = None
    ) -> None:
        """Record consecutive observations of a single run: as `tell` for each, but faster.

        `steps` are their increasing numbers, which `get_outlier_steps` reports. They need be given
        only if some are skipped.
        """
        self._require_single_run("tell_history")
        if not (count := np.size(responses)) and not np.size(levels):
            return
        values, given = self._parse_responses(responses, count), self._parse_levels(levels, count)
        if steps is not None and len(steps) != count:
            raise ValueError(f"steps must have length {count}; got {len(steps)}.")
        has_controls = self.design.is_control(find_min(given))
        # A block of rows ends at each control and before each skipped step.
        starts = {0, *(np.flatnonzero(given == 0).tolist() if has_controls else ())}
        starts.update(row for row, (a, b) in enumerate(pairwise(steps or ()), 1) if b != a + 1)
        for start, end in pairwise([*sorted(starts), count]):
            self._add_observation(values[start : start + 1], given[start : start + 1])
            if steps is not None and (reading_count := self._procedure.reading_count) is not None:
                self._step_numbers = self._step_numbers.set_last_step(reading_count, steps[start])
            self._procedure.add_rows(values[start + 1 : end, None], given[start + 1 : end, None])

    def decide(self, count: int | None = None) -> Decision:
        """Return the levels of `ask(count)`, and each run's reasons to stop or to wait."""
        levels, wait_masks = self._procedure.choose_levels(_parse_count(count))
        return Decision(levels, self._procedure.find_stopped_runs(), wait_masks)

    def stopped(self) -> Mask:
        """Return the mask of the runs that meet a stopping rule now."""
        return self.decide().stopped

    def stop_reason(self, run: int = 0) -> StopReason | None:
        return self.decide().get_stop_reason(run)

    def get_cohort_position(self, run: int = 0) -> int:
        """Return the number of subjects that the cohort of the advised level already has."""
        return self._procedure.get_cohort_position(run)

    def explain(self, run: int = 0) -> Explanation:
        """Return the values that led from the last observation to the advised level."""
        return self._procedure.explain(run)

    def estimate(self, target: float | None = None) -> Estimate:
        """Return the estimated level and its interval, in the lab's unit; NaN where undefined.

        With the objective curve, `target` replaces the design's.
        """
        if target is None or target == self.design.target:
            return Estimate(*(array.copy() for array in self._procedure.get_diagnostics().estimate))
        curve = self._require_curve("estimate(target=)")
        validate_curve_target(target)
        return curve.estimate_quantile(target)

    def estimate_spread(self) -> Estimate:
        """Return a curve's σ and its interval. On a log scale it is that of the natural log."""
        return self._require_curve("estimate_spread()").estimate_shape()["spread"]

    def estimate_parameters(self) -> dict[str, Estimate]:
        """Return a curve's "midpoint" and "spread", and the other parameters that it estimates."""
        curve = self._require_curve("estimate_parameters()")
        return {"midpoint": self.estimate(0.5), **curve.estimate_shape()}

    def flags(self) -> dict[str, Mask]:
        """Return, for each warning code, the mask of the runs that have it now."""
        flags = self._procedure.get_diagnostics().flags
        return {code: np.full(self.size, flags.get(code, False)) for code in WARNING_MESSAGES}

    def warnings(self, run: int = 0) -> list[TrialWarning]:
        return [
            create_outlier_warning(self.get_outlier_steps(run))
            if code == "outlier"
            else create_warning(code, self.design.method)
            for code, mask in self._procedure.get_diagnostics().flags.items()
            if mask[run]
        ]

    def get_outlier_steps(self, run: int = 0) -> list[int]:
        """Return the steps, from 1, of the continuous readings that the estimate leaves out."""
        indexes = self._procedure.list_outliers()[:, run]
        return list(self._step_numbers.get_steps(indexes[~np.isnan(indexes)].astype(int)).tolist())

    @property
    def escalation(self) -> EscalationProcedure:
        """The procedure of a design whose objective is mtd. Raise ValueError for any other."""
        if not isinstance(self._procedure, EscalationProcedure):
            raise self._create_objective_error("Dose escalation", "mtd")
        return self._procedure

    def select_level(self) -> Array:
        """Return the MTD that each run would select now; NaN if none, or with another objective."""
        is_escalation = self.design.objective == "mtd"
        return self.escalation.select_level() if is_escalation else np.full(self.size, np.nan)

    def get_ceiling(self) -> Array:
        """Return the highest level that the safety rules allow each run to advise now."""
        return self.escalation.get_ceiling()

    def is_eliminated(self, level: float, run: int = 0) -> bool:
        """Whether `level`, which need not be on the ladder, is counted with an eliminated one."""
        self.design.check_level(level)
        return not self.design.is_control(level) and self.escalation.is_eliminated(level, run)

    def summarize_levels(self, run: int = 0) -> list[LevelSummary]:
        return self.escalation.summarize_levels(run)

    def dump(self) -> bytes:
        context, version = self._procedure.context, self.design.algorithm_version
        return pack_arrays(
            {
                "header": [STATE_FORMAT_VERSION, version, context.observation_count],
                **flatten_state(self._step_numbers, "steps"),
                **self._procedure.get_arrays(),
            }
        )

    @classmethod
    def load(cls, design: Design, seed: int | None, stored: bytes) -> Self:
        """Invert `dump`. Raise IncompatibleStateError if the history must be replayed instead."""
        arrays = unpack_arrays(bytes(stored))
        *versions, count = arrays.pop("header", np.zeros(3, int)).tolist()
        if versions != (expected := [STATE_FORMAT_VERSION, design.algorithm_version]):
            raise IncompatibleStateError(
                f"The state's format and algorithm versions must be {expected}; got {versions}. "
                "Replay the history."
            )
        experiment = cls._from_procedure(
            restore_procedure(design, _parse_seed(seed), count, arrays)
        )
        experiment._step_numbers = unflatten_state(cls._step_numbers, arrays, "steps")
        return experiment

    def repeat(self, size: int, seed: int | None = None) -> Self:
        """Return `size` independent copies of a single run."""
        self._require_single_run("repeat")
        runs = np.zeros(parse_integer(size, 1, "size"), np.intp)
        return self._from_procedure(
            self._procedure.resume_advice().take_runs(runs, _parse_seed(seed))
        )

    def take_runs(self, runs: Indexes) -> Self:
        """Return an independent experiment with copies of `runs`, which may repeat."""
        experiment = copy(self)
        experiment._procedure = self._procedure.take_runs(runs, self.seed)
        return experiment

    @classmethod
    def _from_procedure(cls, procedure: Procedure[Any]) -> Self:
        experiment = cls.__new__(cls)
        experiment._procedure = procedure
        return experiment

    def _add_observation(self, responses: Array, levels: Array | None) -> None:
        if levels is None or not self.design.is_control(levels[0]):
            self._procedure.add_responses(responses, levels)
            return
        reading_count = self._procedure.reading_count
        self._procedure.add_control(responses)
        if reading_count is not None and reading_count == self._procedure.reading_count:
            self._step_numbers = self._step_numbers.skip_step(reading_count)

    def _require_single_run(self, call: str) -> None:
        if self.size != 1:
            raise ValueError(f"{call} requires an experiment of size 1; got {self.size}.")

    def _require_curve(self, call: str) -> CurveProcedure:
        if not isinstance(self._procedure, CurveProcedure):
            raise self._create_objective_error(call, "curve")
        return self._procedure

    def _create_objective_error(self, subject: str, expected: str) -> ValueError:
        actual = self.design.objective
        return ValueError(f"{subject} requires the objective {expected!r}; got {actual!r}.")

    def _parse_responses(self, responses: ArrayLike, count: int) -> Array:
        is_binary = self._procedure.context.design.is_binary
        values = parse_float_array(responses, count, "responses", booleans=is_binary)
        if is_binary:
            validate_binary_responses(values)
        return values

    def _parse_levels(self, levels: ArrayLike, count: int) -> Array:
        values = parse_float_array(levels, count, "levels").copy()
        self.design.check_level(find_min(values))
        return values


def _parse_seed(seed: int | None) -> int:
    return generate_seed() if seed is None else parse_integer(seed, 0, "seed")


def _parse_count(count: int | None) -> int | None:
    return None if count is None else parse_integer(count, 1, "count")
