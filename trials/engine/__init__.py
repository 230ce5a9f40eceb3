"""Sequential dose finding as pure computation: no Django, clock, I/O or global random state.

A step passes through the packages in this order: `design` (what is sought), `history` (summaries
of the observations), `methods` (the proposed level), `decision` (limits and stopping rules) and
`diagnostics` (the estimate and its warnings). One of `procedures` connects them for each
objective, and `Experiment` is its public interface.
"""

from trials.engine.design.schema import Design
from trials.engine.diagnostics.messages import TrialWarning
from trials.engine.experiment import Experiment
from trials.engine.recursion import robbins_monro
from trials.engine.serialization import STATE_FORMAT_VERSION, IncompatibleStateError
from trials.engine.types import Estimate

__all__ = [
    "STATE_FORMAT_VERSION",
    "Design",
    "Estimate",
    "Experiment",
    "IncompatibleStateError",
    "TrialWarning",
    "robbins_monro",
]
