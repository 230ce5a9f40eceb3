"""Scenarios whose curve is a line or a parabola."""

from typing import Literal

import numpy as np

from trials.engine.simulation.scenarios.base import BaseScenario, Parameter, ParameterValues
from trials.engine.types import Array


class LinearScenario(BaseScenario):
    """M(x) = slope · x + intercept."""

    curve: Literal["linear"]
    slope: Parameter
    intercept: Parameter

    def compute_mean(self, levels: Array, parameters: ParameterValues, sign: int) -> Array:
        means: Array = parameters["slope"] * levels
        means += parameters["intercept"]
        return means

    def find_root(self, target: Array, parameters: ParameterValues, sign: int) -> Array:
        return np.asarray((target - parameters["intercept"]) / parameters["slope"])


class QuadraticScenario(BaseScenario):
    """M(x) = height − curvature · (x − peak)². With a negative curvature, `peak` is a minimum."""

    curve: Literal["quadratic"]
    peak: Parameter
    height: Parameter = 0.0
    curvature: Parameter = 1.0

    def compute_mean(self, levels: Array, parameters: ParameterValues, sign: int) -> Array:
        offsets = levels - parameters["peak"]
        return np.asarray(parameters["height"] - parameters["curvature"] * offsets**2)

    def find_root(self, target: Array, parameters: ParameterValues, sign: int) -> Array:
        """Of the two roots, return the one whose slope has the sign `sign`."""
        distance = np.sqrt((parameters["height"] - target) / parameters["curvature"])
        return np.asarray(parameters["peak"] - sign * np.sign(parameters["curvature"]) * distance)

    def find_extremum(self, parameters: ParameterValues, sign: int) -> Array:
        has_extremum = sign * parameters["curvature"] > 0
        return np.asarray(np.where(has_extremum, parameters["peak"], np.nan))
