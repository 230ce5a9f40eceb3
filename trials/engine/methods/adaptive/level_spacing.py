"""The local spacing of the allowed levels."""

from trials.engine.design.compiled import CompiledDesign
from trials.engine.types import Array


def compute_half_gap(design: CompiledDesign, position: Array) -> Array | float:
    """Return half the distance between the allowed levels around `position`; 0 without a level set.

    A smaller probe would always round to the same level, and never locate a root between two.
    """
    level_set, scale = design.level_set, design.scale
    if level_set is None:
        return 0.0
    clamped = position.clip(design.min_allowed_position, design.max_allowed_position)
    upper = level_set.get_next_above(scale.to_level(clamped))
    return (scale.to_position(upper) - scale.to_position(level_set.get_next_below(upper))) / 2
