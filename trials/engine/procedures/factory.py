"""Selects the procedure for a design, and builds it empty or from its serialized arrays."""

from functools import lru_cache
from typing import Any

from trials.engine.design.schema import Design
from trials.engine.procedures.base import Procedure
from trials.engine.procedures.curve import CurveProcedure, HillProcedure
from trials.engine.procedures.escalation import EscalationProcedure
from trials.engine.procedures.search import ConfirmingProcedure, SearchProcedure
from trials.engine.serialization import NamedArrays


def create_procedure(design: Design, size: int, seed: int) -> Procedure[Any]:
    return _select_procedure_type(design).create(design, size, seed)


def restore_procedure(
    design: Design, seed: int, observation_count: int, arrays: NamedArrays
) -> Procedure[Any]:
    """Invert `Procedure.get_arrays`."""
    return _get_template(design).with_arrays(seed, observation_count, arrays)


def _select_procedure_type(design: Design) -> type[Procedure[Any]]:
    match design.objective, design.response:
        case "mtd", _:
            return EscalationProcedure
        case "curve", "continuous":
            return HillProcedure
        case "curve", "binary":
            return CurveProcedure
        case "root", "binary" if design.stop_width is not None and design.method.converges:
            return ConfirmingProcedure
    return SearchProcedure


@lru_cache(maxsize=1024)
def _get_template(design: Design) -> Procedure[Any]:
    return create_procedure(design, 1, 0)
