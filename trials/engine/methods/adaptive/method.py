"""The adaptive method, which delegates to the algorithm for the design's type of response."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, cast

from trials.engine.design.compiled import CompiledDesign, compile_design
from trials.engine.design.objectives import ObjectiveName
from trials.engine.estimators.binary_curve.estimates import CURVE_TRACKER_COST
from trials.engine.history.context import StepContext
from trials.engine.history.pending import PendingSubjects
from trials.engine.history.readings import Outliers
from trials.engine.methods.adaptive import binary, binary_posterior, continuous, hill
from trials.engine.methods.base import (
    TABLE_STATE_COST,
    BatchObservation,
    BlockUpdate,
    CurveMethod,
    MethodCost,
    StepDiagnostics,
)
from trials.engine.types import Array, Estimate, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

BINARY_COST = MethodCost(nanoseconds=250, batch_size=8192)


class Algorithm[StateT](Protocol):
    """A module that implements the functions of `Method` for one kind of design."""

    def init(self, design: CompiledDesign, size: int) -> StateT: ...
    def update(
        self, state: StateT, context: StepContext, observation: BatchObservation
    ) -> StateT: ...
    def propose(self, state: StateT, context: StepContext) -> Array: ...
    def propose_batch(
        self, state: StateT, context: StepContext, count: int, pending: PendingSubjects
    ) -> Array: ...
    def estimate(self, state: StateT, context: StepContext) -> Estimate: ...
    def explain(self, state: StateT, context: StepContext) -> StepDiagnostics: ...
    def compute_flags(self, state: StateT, context: StepContext) -> dict[str, Mask]: ...


class CurveAlgorithm[StateT](Algorithm[StateT], Protocol):
    """An algorithm for the objective `curve`."""

    def estimate_quantile(
        self, state: StateT, context: StepContext, fraction: float
    ) -> Estimate: ...
    def estimate_shape(self, state: StateT, context: StepContext) -> dict[str, Estimate]: ...


class Adaptive(CurveMethod[Any]):
    """Robbins–Monro that estimates its own gain. It has no options."""

    title: ClassVar[str] = "Adaptive"
    citation: ClassVar[str] = (
        "an adaptive Robbins–Monro procedure (Robbins & Monro, 1951) that estimates its gain from "
        "the responses"
    )
    rule_summary: ClassVar[str] = (
        "The gain, which is estimated from the data, is how far an outcome moves the estimate. The "
        "next level is near the estimate, where an outcome is most informative."
    )
    objectives: ClassVar[tuple[ObjectiveName, ...]] = ("root", "mtd", "curve")
    uses_normalized_scale: ClassVar[bool] = True
    is_coherent: ClassVar[bool] = True
    spreads_batches: ClassVar[bool] = True
    fits_readings: ClassVar[bool] = True

    name: Literal["adaptive"] = "adaptive"

    def init(self, design: CompiledDesign, size: int) -> Any:
        return _select_algorithm(design).init(design, size)

    def update(self, state: Any, context: StepContext, observation: BatchObservation) -> Any:
        return _select_algorithm(context.design).update(state, context, observation)

    def plan_block_update(self, state: Any, context: StepContext) -> BlockUpdate[Any] | None:
        match state:
            case binary.BinaryState():
                return binary.plan_block_update(state, context)
            case continuous.ContinuousState():
                return continuous.plan_block_update(state)
        return None

    def propose(self, state: Any, context: StepContext) -> Array:
        return _select_algorithm(context.design).propose(state, context)

    def propose_batch(
        self, state: Any, context: StepContext, count: int, pending: PendingSubjects
    ) -> Array:
        return _select_algorithm(context.design).propose_batch(state, context, count, pending)

    def estimate(self, state: Any, context: StepContext) -> Estimate:
        return _select_algorithm(context.design).estimate(state, context)

    def estimate_quantile(self, state: Any, context: StepContext, fraction: float) -> Estimate:
        return _select_curve_algorithm(context.design).estimate_quantile(state, context, fraction)

    def estimate_shape(self, state: Any, context: StepContext) -> dict[str, Estimate]:
        return _select_curve_algorithm(context.design).estimate_shape(state, context)

    def explain(self, state: Any, context: StepContext) -> StepDiagnostics:
        return _select_algorithm(context.design).explain(state, context)

    def compute_flags(self, state: Any, context: StepContext) -> dict[str, Mask]:
        return _select_algorithm(context.design).compute_flags(state, context)

    def resume_advice(self, state: Any, context: StepContext) -> Any:
        is_recursive = isinstance(state, binary.BinaryState)
        return binary.resume_advice(state, context) if is_recursive else state

    def find_outliers(self, state: Any, context: StepContext) -> Outliers:
        return continuous.find_outliers(state, context)

    def get_citation(self, design: Design) -> str:
        algorithm = _select_algorithm(compile_design(design))
        if algorithm is hill:
            return hill.CITATION
        return (
            binary_posterior.get_citation(design)
            if algorithm is binary_posterior
            else self.citation
        )

    def get_rule_summary(self, design: Design) -> str:
        algorithm = _select_algorithm(compile_design(design))
        if algorithm is hill:
            return hill.RULE_SUMMARY
        return binary_posterior.RULE_SUMMARY if algorithm is binary_posterior else self.rule_summary

    def get_cost(self, design: Design) -> MethodCost:
        algorithm = _select_algorithm(compile_design(design))
        if algorithm is hill:
            return hill.COST
        if algorithm is binary_posterior:
            return CURVE_TRACKER_COST
        return BINARY_COST if design.response == "binary" else TABLE_STATE_COST


def _select_curve_algorithm(design: CompiledDesign) -> CurveAlgorithm[Any]:
    return cast("CurveAlgorithm[Any]", _select_algorithm(design))


def _select_algorithm(design: CompiledDesign) -> Algorithm[Any]:
    if design.is_binary:
        return binary_posterior if design.seeks_curve or design.states_rates else binary
    return hill if design.seeks_curve else continuous
