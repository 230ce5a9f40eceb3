"""The estimation of a whole curve, for the objective `curve`."""

from typing import Any, cast, override

from trials.engine.design.objectives import CurveObjective
from trials.engine.diagnostics.curve import estimate_curve_shape, evaluate_curve_diagnostics
from trials.engine.diagnostics.rules import DiagnosticResult
from trials.engine.methods.adaptive import hill
from trials.engine.methods.base import CurveMethod
from trials.engine.procedures.search import SearchProcedure
from trials.engine.types import Array, Estimate


class CurveProcedure(SearchProcedure):
    @property
    @override
    def method(self) -> CurveMethod[Any]:
        return cast("CurveMethod[Any]", self.design.method)

    def estimate_quantile(self, fraction: float) -> Estimate:
        return evaluate_curve_diagnostics(self.method, self.state, self.context, fraction).estimate

    def estimate_shape(self) -> dict[str, Estimate]:
        flags = self.get_diagnostics().flags
        return estimate_curve_shape(self.method, self.state, self.context, flags)

    @override
    def _evaluate_diagnostics(self) -> DiagnosticResult:
        fraction = cast("CurveObjective", self.context.design.objective).fraction
        return evaluate_curve_diagnostics(self.method, self.state, self.context, fraction)


class HillProcedure(CurveProcedure):
    """A continuous curve. Its readings, controls included, are in the method's state."""

    state: hill.HillState

    @override
    def add_control(self, responses: Array) -> None:
        context = self.context.add_control(responses)
        residual = context.design.objective.compute_residuals(responses)
        self._set_state(context, hill.add_control(self.state, context, residual))

    @property
    @override
    def reading_count(self) -> int:
        return self.context.observation_count + self.context.control_count

    @override
    def list_outliers(self) -> Array:
        return hill.list_outliers(self.state, self.context)
