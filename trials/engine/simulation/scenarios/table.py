"""The scenario whose curve is interpolated from a table."""

from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from trials.engine.simulation.scenarios.base import BaseScenario, ParameterValues
from trials.engine.types import Array
from trials.engine.validation import Number

MAX_TABLE_ROWS = 1000


class TableScenario(BaseScenario):
    """Linear interpolation between the given points, and constant outside them."""

    curve: Literal["table"]
    levels: list[Number] = Field(min_length=2, max_length=MAX_TABLE_ROWS)
    means: list[Number] = Field(max_length=MAX_TABLE_ROWS)

    @field_validator("levels")
    @classmethod
    def _validate_levels(cls, levels: list[float]) -> list[float]:
        for previous, level in pairwise(levels):
            if previous >= level:
                raise PydanticCustomError(
                    "levels_not_increasing",
                    "levels must be strictly increasing; got {level} after {previous}",
                    {"level": level, "previous": previous},
                )
        return levels

    @field_validator("means")
    @classmethod
    def _validate_means(cls, means: list[float], info: ValidationInfo) -> list[float]:
        if (levels := info.data.get("levels")) and len(means) != len(levels):
            raise PydanticCustomError(
                "mean_count_mismatch",
                "means must have {expected} values, one per level; got {count}",
                {"expected": len(levels), "count": len(means)},
            )
        return means

    def draw_parameters(self, run_count: int, rng: np.random.Generator) -> ParameterValues:
        points = {"levels": np.array(self.levels), "means": np.array(self.means)}
        return {**super().draw_parameters(run_count, rng), **points}

    def compute_mean(self, levels: Array, parameters: ParameterValues, sign: int) -> Array:
        return np.asarray(np.interp(levels, parameters["levels"], parameters["means"]))

    def find_root(self, target: Array, parameters: ParameterValues, sign: int) -> Array:
        """Return the lowest root whose slope has the sign `sign`, or else the lowest root."""
        roots = np.full_like(target, np.nan)
        min_target, max_target = target.min(), target.max()
        segments = [
            (levels, means)
            for levels, means in zip(pairwise(self.levels), pairwise(self.means), strict=True)
            if min(means) <= max_target and max(means) >= min_target
        ]
        for slope_sign in (sign, -sign):
            for (left_level, right_level), (left_mean, right_mean) in segments:
                if slope_sign * (right_mean - left_mean) > 0:
                    fractions = (target - left_mean) / (right_mean - left_mean)
                    is_first_root = np.isnan(roots) & (fractions >= 0) & (fractions <= 1)
                    segment_roots = left_level + fractions * (right_level - left_level)
                    roots = np.where(is_first_root, segment_roots, roots)
        return roots

    def find_extremum(self, parameters: ParameterValues, sign: int) -> float:
        signed_means = sign * parameters["means"]
        is_interior = signed_means.max() > max(signed_means[0], signed_means[-1])
        return self.levels[int(signed_means.argmax())] if is_interior else np.nan

    def get_explicit_means(self) -> list[float]:
        return self.means
