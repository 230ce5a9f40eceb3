"""The parameter types and the interface that all scenarios share.

A scenario is stated in the unit of the levels and is independent of a design's scale, so designs
on different scales can be compared on it.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter
from pydantic_core import PydanticCustomError

from trials.engine.types import Array
from trials.engine.validation import NonNegative, Number, Positive

type ParameterValues = Mapping[str, Any]
"""Parameters by name: a float if fixed, or an array with one value per run if drawn."""


def _create_parameter_validator(number_type: Any) -> BeforeValidator:
    """Accept a number or a range. Unlike a union, this reports one error for an invalid value."""
    number_adapter = TypeAdapter(number_type)
    range_adapter = TypeAdapter(tuple[number_type, number_type])

    def validate_parameter(value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return number_adapter.validate_python(value)
        low, high = range_adapter.validate_python(value)
        if low > high:
            raise PydanticCustomError(
                "range_reversed",
                "a range must be [low, high] with low <= high; got [{first}, {second}]",
                {"first": low, "second": high},
            )
        return low, high

    return BeforeValidator(validate_parameter)


Parameter = Annotated[float | tuple[float, float], _create_parameter_validator(Number)]
PositiveParameter = Annotated[float | tuple[float, float], _create_parameter_validator(Positive)]
NoiseParameter = Annotated[float | tuple[float, float], _create_parameter_validator(NonNegative)]
LapseParameter = Annotated[
    float | tuple[float, float], _create_parameter_validator(Annotated[NonNegative, Field(lt=0.5)])
]


class BaseScenario(BaseModel):
    """A mean response curve M(x), and the distribution of responses around it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    noise_sd: NoiseParameter | None = Field(
        None, description="The standard deviation of a continuous response."
    )
    noise: Literal["normal", "skewed", "heavy"] = "normal"
    lapse: LapseParameter = Field(
        0.0, description="The probability that a binary response is inverted."
    )

    def draw_parameters(self, run_count: int, rng: np.random.Generator) -> ParameterValues:
        """Draw each parameter that is a range uniformly, once per run."""
        return {
            name: rng.uniform(value[0], value[1], run_count) if isinstance(value, tuple) else value
            for name, value in self
        }

    @abstractmethod
    def compute_mean(self, levels: Array, parameters: ParameterValues, sign: int) -> Array:
        """Return M(levels). `sign` is the design's direction, used if the curve specifies none."""

    @abstractmethod
    def find_root(self, target: Array, parameters: ParameterValues, sign: int) -> Array:
        """Solve M(x) = target. The result is not finite where there is no solution."""

    def find_extremum(self, parameters: ParameterValues, sign: int) -> Array | float:
        """Return the level of the maximum (`sign` 1) or minimum (-1); NaN where there is none."""
        return np.nan

    def get_plateaus(self, parameters: ParameterValues) -> tuple[Array, Array] | None:
        """Return the lower and upper asymptote, if the curve is S-shaped."""
        return None

    def with_default_plateaus(self, bottom: float, top: float) -> Self:
        """Return a copy with these in place of the asymptotes that were omitted, if it has any."""
        return self

    def get_explicit_means(self) -> list[float]:
        """Return the fields that are mean responses. For a binary response, they are in [0, 1]."""
        return []
