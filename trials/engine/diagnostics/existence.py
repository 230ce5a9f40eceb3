"""Whether binary outcomes show that the root exists. Until they do, its interval is not closed."""

from typing import NamedTuple

import numpy as np

from trials.engine.design.compiled import CompiledDesign
from trials.engine.diagnostics.evidence import CurveEvidence
from trials.engine.types import Array, Mask

# benchmarks/robustness.py measures the error rates that these thresholds give.
MAX_UNREACHABLE_LOG_ODDS = np.log(0.016)
MIN_EFFECT_LOG_RATIO = -1.5
# A stop is final and is tested at every step, so it requires more evidence. Under a constant rate,
# at most exp(−2.5) = 8% of runs ever reach this ratio.
MAX_UNREACHABLE_LOG_ODDS_TO_STOP = np.log(0.0015)
MIN_EFFECT_LOG_RATIO_TO_STOP = 2.5


class ExistenceDoubts(NamedTuple):
    lacks_effect: Mask
    may_be_unreachable: Mask  # (below, above) × runs: the side on which a plateau may lie
    delays_stop: Mask  # The interval is near `stop_width`, and the evidence is too weak to stop.

    @property
    def open_ends(self) -> Mask:
        """(lower, upper) × runs: the ends of the interval that the data do not bound."""
        return self.may_be_unreachable | self.lacks_effect


def find_existence_doubts(
    design: CompiledDesign,
    evidence: CurveEvidence,
    positions: Array,
    confirmation_width_factor: float = 1.0,
) -> ExistenceDoubts:
    """`positions` has the rows (value, lower, upper)."""
    lacks_effect = evidence.effect_log_ratio < MIN_EFFECT_LOG_RATIO
    may_be_unreachable = evidence.unreachable_log_odds > MAX_UNREACHABLE_LOG_ODDS
    if design.stop_width is None:
        return ExistenceDoubts(lacks_effect, may_be_unreachable, np.zeros_like(lacks_effect))
    lacks_effect_to_stop = evidence.effect_log_ratio < MIN_EFFECT_LOG_RATIO_TO_STOP
    may_be_unreachable_to_stop = evidence.unreachable_log_odds > MAX_UNREACHABLE_LOG_ODDS_TO_STOP
    lower, upper = design.scale.to_level(positions[1:])
    is_narrow = upper - lower <= design.stop_width
    is_nearly_narrow = upper - lower <= confirmation_width_factor * design.stop_width
    return ExistenceDoubts(
        np.where(is_narrow, lacks_effect_to_stop, lacks_effect),
        np.where(is_narrow, may_be_unreachable_to_stop, may_be_unreachable),
        is_nearly_narrow & (lacks_effect_to_stop | may_be_unreachable_to_stop.any(0)),
    )
