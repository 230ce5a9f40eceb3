"""What the published sensitivity tests share: one subject at a time, and the curve's estimator."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from trials.engine.design.compiled import CompiledDesign
from trials.engine.design.objectives import ObjectiveName
from trials.engine.estimators.binary_curve import estimates, report
from trials.engine.estimators.binary_curve.tracker import CurveTracker
from trials.engine.history.context import StepContext
from trials.engine.methods.base import BatchObservation, CurveMethod, MethodCost
from trials.engine.types import Estimate, Mask

if TYPE_CHECKING:
    from trials.engine.design.schema import Design


class SensitivityState[RuleT](NamedTuple):
    rule: RuleT
    tracker: CurveTracker


class SensitivityTest[RuleT](CurveMethod[SensitivityState[RuleT]]):
    """A rule that chooses levels from its own state, `RuleT`, and never from the estimator."""

    response_types: ClassVar[tuple[str, ...]] = ("binary",)
    objectives: ClassVar[tuple[ObjectiveName, ...]] = ("curve",)
    uses_normalized_scale: ClassVar[bool] = True

    @abstractmethod
    def create_rule_state(self, design: CompiledDesign, size: int) -> RuleT: ...

    @abstractmethod
    def update_rule_state(
        self, state: RuleT, context: StepContext, observation: BatchObservation
    ) -> RuleT: ...

    def get_cost(self, design: Design) -> MethodCost:
        return estimates.CURVE_TRACKER_COST

    def init(self, design: CompiledDesign, size: int) -> SensitivityState[RuleT]:
        rule = self.create_rule_state(design, size)
        return SensitivityState(rule, estimates.create_tracker(design, size))

    def update(
        self, state: SensitivityState[RuleT], context: StepContext, observation: BatchObservation
    ) -> SensitivityState[RuleT]:
        return SensitivityState(
            self.update_rule_state(state.rule, context, observation),
            estimates.update_tracker(state.tracker, context, observation),
        )

    def estimate(self, state: SensitivityState[RuleT], context: StepContext) -> Estimate:
        return self.estimate_quantile(state, context, 0.5)

    def estimate_quantile(
        self, state: SensitivityState[RuleT], context: StepContext, fraction: float
    ) -> Estimate:
        return report.estimate_quantile(state.tracker, context, fraction)

    def estimate_shape(
        self, state: SensitivityState[RuleT], context: StepContext
    ) -> dict[str, Estimate]:
        return report.estimate_shape(state.tracker, context)

    def compute_flags(
        self, state: SensitivityState[RuleT], context: StepContext
    ) -> dict[str, Mask]:
        return report.compute_flags(state.tracker, context)
