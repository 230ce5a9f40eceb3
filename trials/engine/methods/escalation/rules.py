"""The ladder and the escalation rule of an `mtd` design, computed once for its experiments."""

from functools import lru_cache
from typing import Any, cast

from trials.engine.design.compiled import compile_design
from trials.engine.design.ladder import Ladder
from trials.engine.design.schema import Design
from trials.engine.methods.adaptive.method import Adaptive
from trials.engine.methods.base import Method
from trials.engine.methods.escalation.adaptive import AdaptiveRule
from trials.engine.methods.escalation.base import EscalationMethod, EscalationRule
from trials.engine.methods.escalation.recursion import RecursionRule


@lru_cache(maxsize=64)
def compile_escalation(design: Design) -> tuple[Ladder, EscalationRule[Any]]:
    ladder = Ladder.from_design(design)
    match design.method:
        case EscalationMethod() as method:
            return ladder, method.create_rule(design)
        case Adaptive():
            return ladder, AdaptiveRule(len(ladder.levels), ladder.target, design.max_observations)
    root_method = cast(Method[Any], design.method)
    return ladder, RecursionRule(root_method, compile_design(design), ladder.levels)
