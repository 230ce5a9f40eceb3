"""The values that follow from a design alone, computed once and shared by its experiments."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from trials.engine.decision.move_limits import MoveLimits
from trials.engine.design.level_identity import LevelIdentity
from trials.engine.design.level_sets import LevelSet
from trials.engine.design.objectives import CurveObjective, Objective, RootObjective, get_objective
from trials.engine.design.scale import Scale

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

READING_CAPACITY = 32
FITTED_READING_CAPACITY = 512
LAPSE_ALLOWANCE = 0.02  # the lapse rate of a design that states only a guess rate


@dataclass(frozen=True, slots=True, eq=False)
class CompiledDesign:
    """A design as a method reads it: positions on its scale, and an increasing response."""

    objective: Objective
    is_binary: bool
    # Rates are of the increasing response: 1 − the lab's rate for a decreasing design.
    target_rate: float  # at the root, or at a curve's midpoint; 0 for a continuous response
    states_rates: bool  # whether the design gives a guess rate or a lapse rate
    rate_bounds: tuple[float, float]  # the stated plateaus
    assumed_rate_bounds: tuple[float, float]  # the same, with the allowance for lapses
    scale: Scale
    limits: MoveLimits
    level_identity: LevelIdentity
    # Pairs of (rounded, exact) for the start level and the bounds, where rounding changes them.
    exact_levels: tuple[tuple[float, float], ...]
    min_position: float  # of min_level
    max_position: float
    min_allowed_position: float  # of the lowest level that can be advised
    max_allowed_position: float
    start_level: float
    start_position: float
    cohort_size: int
    confidence: float
    stop_width: float | None
    is_coherent: bool  # See `Method.is_coherent`.
    seeks_curve: bool
    reading_capacity: int  # of the window in `Readings`; 0 if the design keeps none
    lacks_interval: bool  # whether `max_observations` is too few for an interval
    fits_readings: bool  # See `Method.fits_readings`.

    @property
    def stops_on_width(self) -> bool:
        return self.stop_width is not None

    @property
    def position_bounds(self) -> tuple[float, float]:
        return self.min_position, self.max_position

    @property
    def seeks_hill_curve(self) -> bool:
        """If true, the method keeps the readings itself, and a control is one of them."""
        return self.seeks_curve and not self.is_binary

    @property
    def level_set(self) -> LevelSet | None:
        return self.limits.level_set

    @property
    def position_tolerance(self) -> float:
        """Positions closer than this differ only by floating-point error."""
        return self.level_identity.tolerance / (self.scale.unit or 1.0)


@lru_cache(maxsize=1024)
def compile_design(design: Design) -> CompiledDesign:
    method, log, is_binary = design.method, design.scale == "log", design.response == "binary"
    low, high = design.bounds
    scale = Scale.create_normalized(log, low, high) if method.uses_normalized_scale else Scale(log)
    limits, objective = MoveLimits.from_design(design), get_objective(design)

    start = design.start
    if start is None and design.objective == "mtd":
        start = low
    elif start is None:
        first, last = method.get_start_range(design)
        start = (first * last) ** 0.5 if log else (first + last) / 2
    start_level = limits.clamp_to_allowed_level(np.array([start]), limits.full_range).item()

    target_rate, (bottom, assumed_top) = 0.0, design.rate_bounds
    if is_binary and isinstance(objective, RootObjective):
        rate = objective.baseline if isinstance(objective, CurveObjective) else objective.target
        target_rate = objective.mirror_rate(rate)
        if design.guess_rate and design.lapse_rate is None:
            assumed_top -= min(LAPSE_ALLOWANCE, (1 - rate) / 4)
    positions = scale.to_position(np.array([low, high, *limits.full_range, start_level])).tolist()
    identity, exact = design.get_level_identity(), np.array([start_level, low, high])
    level_pairs = zip(identity.round_levels(exact).tolist(), exact.tolist(), strict=True)
    reading_capacity = FITTED_READING_CAPACITY if method.fits_readings else READING_CAPACITY
    keeps_readings = objective.has_target and not is_binary and design.objective != "curve"
    return CompiledDesign(
        objective=objective,
        is_binary=is_binary,
        target_rate=target_rate,
        states_rates=is_binary and (design.guess_rate > 0 or design.lapse_rate is not None),
        rate_bounds=_mirror_bounds(objective, *design.rate_bounds),
        assumed_rate_bounds=_mirror_bounds(objective, bottom, assumed_top),
        scale=scale,
        limits=limits,
        level_identity=identity,
        exact_levels=tuple(pair for pair in level_pairs if pair[0] != pair[1]),
        min_position=positions[0],
        max_position=positions[1],
        min_allowed_position=positions[2],
        max_allowed_position=positions[3],
        start_level=start_level,
        start_position=positions[4],
        cohort_size=design.cohort_size,
        confidence=design.confidence,
        stop_width=design.stop_width,
        seeks_curve=design.objective == "curve",
        is_coherent=is_binary and method.is_coherent and design.objective != "curve",
        reading_capacity=reading_capacity if keeps_readings else 0,
        lacks_interval=isinstance(objective, RootObjective)
        and (design.max_observations or math.inf) < method.get_min_interval_observations(design),
        fits_readings=method.fits_readings,
    )


def _mirror_bounds(objective: Objective, bottom: float, top: float) -> tuple[float, float]:
    low, high = sorted(map(objective.mirror_rate, (bottom, top)))
    return low, high
