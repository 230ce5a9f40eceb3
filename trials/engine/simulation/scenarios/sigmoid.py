"""Scenarios whose curve is S-shaped between two asymptotes."""

from abc import abstractmethod
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from trials.engine.response_models.links import LOGIT, PROBIT, Link
from trials.engine.response_models.model import ResponseModel
from trials.engine.simulation.scenarios.base import (
    BaseScenario,
    Parameter,
    ParameterValues,
    PositiveParameter,
)
from trials.engine.types import Array


class BoundedScenario(BaseScenario):
    """A `ResponseModel` of the level, or of its natural logarithm."""

    bottom: Parameter = Field(0.0, description="Defaults to the design's guess_rate, or 0.")
    top: Parameter = Field(
        1.0, validate_default=True, description="Defaults to 1 minus the design's lapse_rate, or 1."
    )
    direction: Literal["increasing", "decreasing"] | None = Field(
        None, description="Defaults to the design's direction."
    )

    @field_validator("top")
    @classmethod
    def _validate_top(cls, top: Any, info: ValidationInfo) -> Any:
        if "bottom" in info.data and np.min(top) <= np.max(info.data["bottom"]):
            raise PydanticCustomError(
                "top_not_above_bottom",
                f"top must be above bottom ({np.max(info.data['bottom']):g}); got {np.min(top):g}. "
                "For a decreasing curve, set direction",
                {"bottom": float(np.max(info.data["bottom"]))},
            )
        return top

    @property
    @abstractmethod
    def is_log_scale(self) -> bool: ...

    @abstractmethod
    def get_link_and_spread(self, parameters: ParameterValues) -> tuple[Link, Array | float]: ...

    def compute_mean(self, levels: Array, parameters: ParameterValues, sign: int) -> Array:
        return self._build_model(parameters, sign).compute_mean(self._to_positions(levels))

    def find_root(self, target: Array, parameters: ParameterValues, sign: int) -> Array:
        positions = self._build_model(parameters, sign).find_root(target)
        levels = np.exp(positions) if self.is_log_scale else positions
        return np.where(np.isfinite(positions), levels, np.nan)

    def get_plateaus(self, parameters: ParameterValues) -> tuple[Array, Array]:
        return parameters["bottom"], parameters["top"]

    def with_default_plateaus(self, bottom: float, top: float) -> Self:
        """A scenario with `lapse` has stated how its responses go wrong, so it keeps its top."""
        stated = self.model_fields_set | ({"top"} if np.max(self.lapse) > 0 else set())
        defaults = {"bottom": bottom, "top": top}
        scenario = self.model_copy(
            update={name: defaults[name] for name in defaults.keys() - stated}
        )
        return scenario if np.min(scenario.top) > np.max(scenario.bottom) else self

    def get_explicit_means(self) -> list[float]:
        return [float(np.min(self.bottom)), float(np.max(self.top))]

    def _build_model(self, parameters: ParameterValues, sign: int) -> ResponseModel:
        link, spread = self.get_link_and_spread(parameters)
        is_increasing = self.direction == "increasing" if self.direction else sign > 0
        return ResponseModel(
            link,
            self._to_positions(parameters["midpoint"]),
            spread if is_increasing else -spread,
            parameters["bottom"],
            parameters["top"],
        )

    def _to_positions(self, levels: Array) -> Array:
        """On a log scale, levels ≤ 0 are at -inf."""
        if not self.is_log_scale:
            return levels
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(levels, 0))


class SigmoidScenario(BoundedScenario):
    """Φ(z) or 1 / (1 + e⁻ᶻ), with z = (x − midpoint) / spread or ln(x / midpoint) / spread."""

    curve: Literal["probit", "logistic"]
    scale: Literal["linear", "log"] = "linear"
    midpoint: Parameter
    spread: PositiveParameter

    @field_validator("midpoint")
    @classmethod
    def _validate_midpoint(cls, midpoint: Any, info: ValidationInfo) -> Any:
        if info.data.get("scale") == "log" and np.min(midpoint) <= 0:
            raise PydanticCustomError(
                "log_scale_not_positive",
                f"midpoint must be above 0 on a log scale; got {np.min(midpoint):g}",
            )
        return midpoint

    @property
    def is_log_scale(self) -> bool:
        return self.scale == "log"

    def get_link_and_spread(self, parameters: ParameterValues) -> tuple[Link, Array | float]:
        return PROBIT if self.curve == "probit" else LOGIT, parameters["spread"]


class HillScenario(BoundedScenario):
    """xʰ / (xʰ + midpointʰ), where h is `coefficient`. It is constant for x ≤ 0."""

    curve: Literal["hill"]
    midpoint: PositiveParameter
    coefficient: PositiveParameter = 1.0

    @property
    def is_log_scale(self) -> bool:
        return True

    def get_link_and_spread(self, parameters: ParameterValues) -> tuple[Link, Array | float]:
        return LOGIT, 1 / parameters["coefficient"]
