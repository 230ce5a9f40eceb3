"""The interface of a method: its options, its metadata, and pure functions of its state."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.objectives import Objective, ObjectiveName, RootObjective
from trials.engine.history.block import ObservationBlock
from trials.engine.history.context import StepContext
from trials.engine.history.readings import Outliers
from trials.engine.types import Array, Estimate, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design
    from trials.engine.history.pending import PendingSubjects

MIN_COHORTS_TO_STALL = 8

type StepDiagnostics = dict[str, Array | float]


class BatchObservation(NamedTuple):
    """One observation for each run."""

    position: Array  # of the level that was given
    residual: Array  # See `Objective.compute_residuals`.
    origin: Array  # the position to step from; see `Method.accumulates_unrounded_level`
    # In a replay, a call costs one proposal. It may be given a substitute for the previous state,
    # which is cheaper to propose from and gives the same advice in the runs that the caller reads.
    get_advised_position: Callable[..., Array]


class BlockUpdate[StateT](NamedTuple):
    """A faster equivalent of `Method.update` for each of the next observations."""

    max_row_count: float
    apply: Callable[[ObservationBlock], StateT]


class MethodCost(NamedTuple):
    """How a study sizes its work. These values determine its random streams."""

    nanoseconds: int  # the approximate CPU time of one observation
    batch_size: int  # runs: enough to amortize Python's overhead, few enough to fit in the cache


# For a method whose state is a few numbers for each run.
SCALAR_STATE_COST = MethodCost(nanoseconds=30, batch_size=8192)
# For a method whose state is a table for each run.
TABLE_STATE_COST = MethodCost(nanoseconds=400, batch_size=2048)


class NoState(NamedTuple):
    """The state of a method that needs only the `StepContext`."""


def _require_name(schema: dict[str, Any]) -> None:
    """`name` has a default in Python, but in JSON it is the required discriminator."""
    schema["required"] = ["name", *schema.get("required", [])]


class BaseMethod(BaseModel):
    """The options and metadata of a method, which are all that a design reads."""

    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_extra=_require_name)

    title: ClassVar[str]
    citation: ClassVar[str]  # a noun phrase for the methods paragraph of a paper
    rule_summary: ClassVar[str]
    # Increment when the advice or the estimate changes for the same seed and observations.
    algorithm_version: ClassVar[int] = 2

    response_types: ClassVar[tuple[str, ...]] = ("binary", "continuous")
    objectives: ClassVar[tuple[ObjectiveName, ...]] = ("root", "mtd")  # The first is the default.
    requires_levels: ClassVar[bool] = False
    fixed_cohort_size: ClassVar[int | None] = None
    provides_interval: ClassVar[bool] = True
    # If true, the bounds are at positions 0 and 10. Otherwise a position is a level or its log.
    uses_normalized_scale: ClassVar[bool] = False
    uses_level_counts: ClassVar[bool] = False
    # If true, more continuous readings are kept one by one, and the older ones as groups.
    fits_readings: ClassVar[bool] = False
    # If true, a binary response is never followed by an increase, nor a non-response by a decrease.
    is_coherent: ClassVar[bool] = False
    # If true, `BatchObservation.origin` is the unrounded proposal where the advice was followed,
    # so that steps smaller than the resolution accumulate.
    accumulates_unrounded_level: ClassVar[bool] = False
    # If true, the levels converge to the root, so they cannot show that the level has an effect.
    # See `decision.confirmation`.
    converges: ClassVar[bool] = True
    # Confirmation levels also determine the slope, which narrows the interval. So they start when
    # its width is within this factor of `stop_width`.
    confirmation_width_factor: ClassVar[float] = 1.5
    # If true, a binary interval rests on a linear or user-supplied slope, so it is widened to the
    # posterior's error where that is larger.
    approximates_slope: ClassVar[bool] = False
    # If true, `propose_batch` gives levels while results are pending. Otherwise one cohort may be
    # outstanding, and the run then waits.
    spreads_batches: ClassVar[bool] = False

    name: str

    def create_objective(self, design: Design) -> Objective:
        return RootObjective.from_design(design)

    def get_citation(self, design: Design) -> str:
        """Return `citation`, or that of the variant that these options and this design select."""
        return self.citation

    def get_rule_summary(self, design: Design) -> str:
        return self.rule_summary

    def get_start_range(self, design: Design) -> tuple[float, float]:
        """Return the levels whose midpoint on the scale is the default start level."""
        return design.bounds

    def get_cost(self, design: Design) -> MethodCost:
        return TABLE_STATE_COST

    def get_min_interval_observations(self, design: Design) -> float:
        """Return the number of observations below which no responses can give an interval."""
        return 0

    def requires_level_set(self) -> bool:
        """Whether these options require a design with `resolution` or `levels`."""
        return False

    def convergence_fault(self) -> str | None:
        """Return the step-size condition that these options violate, if any."""
        return None

    def check_options(self, design: Design) -> Iterator[tuple[str, str]]:
        """Yield each option that conflicts with an otherwise valid design, and what it must be."""
        yield from ()


class Method[StateT](BaseMethod):
    """A rule for choosing levels.

    It works on positions and on a response that increases with them. `StateT` is a NamedTuple of
    arrays, or of such NamedTuples. The last axis of each array indexes the runs, and the other axes
    may change length. A method never modifies an array that it receives.
    """

    @abstractmethod
    def init(self, design: CompiledDesign, size: int) -> StateT:
        """Return the state of `size` runs before any observation."""

    @abstractmethod
    def update(self, state: StateT, context: StepContext, observation: BatchObservation) -> StateT:
        """Return the state after `observation`, which `context` already includes."""

    @abstractmethod
    def propose(self, state: StateT, context: StepContext) -> Array:
        """Return the next position. The design's limits are applied afterwards."""

    @abstractmethod
    def estimate(self, state: StateT, context: StepContext) -> Estimate:
        """Return the estimated position and its interval, NaN where undefined."""

    def plan_block_update(self, state: StateT, context: StepContext) -> BlockUpdate[StateT] | None:
        """Return None if the next observation must go through `update`."""
        return None

    def propose_batch(
        self, state: StateT, context: StepContext, count: int, pending: PendingSubjects
    ) -> Array:
        """Return count × runs positions, one for each new cohort. There may be no observation yet.

        It is called only if `spreads_batches`. The design's limits are applied afterwards.
        """
        position = self.propose(state, context) if context.observation_count else None
        return np.tile(context.last_position if position is None else position, (count, 1))

    def explain(self, state: StateT, context: StepContext) -> StepDiagnostics:
        """Return the values behind the last move. "gain" is in positions per unit of residual."""
        return {}

    def compute_flags(self, state: StateT, context: StepContext) -> dict[str, Mask]:
        """Return masks by warning code, to add to those that all methods share."""
        return {}

    def resume_advice(self, state: StateT, context: StepContext) -> StateT:
        """Return a state with the same advice and estimate, for runs that follow it from now on."""
        return state

    def find_outliers(self, state: StateT, context: StepContext) -> Outliers:
        """Return the recent continuous readings that the estimate leaves out."""
        return context.find_outliers()

    def can_stall(self, context: StepContext) -> bool:
        """Whether one-sided responses at a nearly constant level indicate a failure now."""
        # Unless it accumulates an unrounded level, a method may stay at the nearest allowed one.
        may_stay = context.design.level_set is not None and not self.accumulates_unrounded_level
        return context.cohort_count >= MIN_COHORTS_TO_STALL and not may_stay


class CurveMethod[StateT](Method[StateT]):
    """A method that supports the objective `curve`."""

    @abstractmethod
    def estimate_quantile(self, state: StateT, context: StepContext, fraction: float) -> Estimate:
        """Return the position at `fraction` of the increasing curve."""

    @abstractmethod
    def estimate_shape(self, state: StateT, context: StepContext) -> dict[str, Estimate]:
        """Return "spread" in positions, and any other parameters in the lab's units."""
