"""The reported estimates and warnings under the objective `curve`.

The levels do not converge, so the tests of a search for a root do not apply, and the method gives
the warnings. An estimate is not clamped to the bounds: a 99.9% level is usually an extrapolation.
"""

from typing import Any

import numpy as np

from trials.engine.diagnostics.rules import (
    NO_INTERVAL_MIN_OBSERVATIONS,
    SUPPRESSED_ROWS,
    DiagnosticResult,
    add_fallback_flag,
    remove_superseded_flags,
)
from trials.engine.history.context import StepContext
from trials.engine.methods.base import CurveMethod
from trials.engine.types import Array, Estimate, Mask


@np.errstate(all="ignore")
def evaluate_curve_diagnostics(
    method: CurveMethod[Any], state: Any, context: StepContext, fraction: float
) -> DiagnosticResult:
    """The estimate is the level at `fraction` of the way from the lower plateau to the upper."""
    design, count = context.design, context.observation_count
    if count == 0:
        return DiagnosticResult(Estimate(*np.full((3, context.run_count), np.nan)), {})
    flags = remove_superseded_flags(method.compute_flags(state, context))
    positions = method.estimate_quantile(state, context, design.objective.mirror_rate(fraction))
    estimate = suppress_estimate(design.scale.to_level(np.array(positions)), flags)
    if count >= NO_INTERVAL_MIN_OBSERVATIONS:
        add_fallback_flag(flags, "no_interval", np.isnan(estimate.lower + estimate.upper))
    return DiagnosticResult(estimate, flags)


@np.errstate(all="ignore")
def estimate_curve_shape(
    method: CurveMethod[Any], state: Any, context: StepContext, flags: dict[str, Mask]
) -> dict[str, Estimate]:
    """Return `CurveMethod.estimate_shape`, with the spread on the design's scale."""
    if context.observation_count == 0:
        return {"spread": Estimate(*np.full((3, context.run_count), np.nan))}
    shape = {name: np.array(rows) for name, rows in method.estimate_shape(state, context).items()}
    shape["spread"] *= context.design.scale.unit or 1.0
    return {name: suppress_estimate(rows, flags) for name, rows in shape.items()}


def suppress_estimate(rows: Array, flags: dict[str, Mask]) -> Estimate:
    """Set to NaN, in place, the rows of (value, lower, upper) that the warnings make unreliable."""
    for code in flags.keys() & SUPPRESSED_ROWS.keys():
        rows[SUPPRESSED_ROWS[code], flags[code]] = np.nan
    return Estimate(*rows)
