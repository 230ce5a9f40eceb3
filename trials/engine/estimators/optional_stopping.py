"""Corrections for designs with `stop_width`, where stopping on interval width reduces coverage.

benchmarks/calibration.py measures the coverage that results.
"""

from trials.engine.design.compiled import CompiledDesign

MIN_OBSERVATIONS_TO_STOP = 20
_WIDENING_FACTOR = 1.1


def get_widening_factor(design: CompiledDesign) -> float:
    return _WIDENING_FACTOR if design.stops_on_width else 1.0
