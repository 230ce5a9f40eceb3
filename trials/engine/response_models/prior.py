"""The prior over increasing binary curves, and the quadrature grid that represents it."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from trials.engine.design.scale import NORMALIZED_SPAN
from trials.engine.response_models.links import PROBIT, Link
from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array

GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
MAX_NODE_DISTANCE = 30  # from the center of an `AxisFocus`, in units of its scale


class Plateaus(NamedTuple):
    """A component of the prior: curves from `guess_rate` to 1 − `lapse_rate`."""

    guess_rate: float = 0.0
    lapse_rate: float = 0.0
    weight: float = 1.0


@dataclass(frozen=True)
class CurvePrior:
    """Independent priors on a curve's location, spread and plateaus.

    The location is the position at which the curve is `location_fraction` of the way between its
    plateaus, and is uniform. The spread is log-normal, or log-uniform if `log_spread_sd` is
    infinite. The defaults are for normalized positions.
    """

    link: Link = PROBIT
    location_fraction: float = 0.5
    location_range: tuple[float, float] = (-0.2 * NORMALIZED_SPAN, 1.2 * NORMALIZED_SPAN)
    median_spread: float = 0.045 * NORMALIZED_SPAN
    log_spread_sd: float = 1.5
    spread_range: tuple[float, float] = (2e-4 * NORMALIZED_SPAN, 2 * NORMALIZED_SPAN)
    plateaus: tuple[Plateaus, ...] = (Plateaus(),)


class GridShape(NamedTuple):
    """The number of nodes for each of the prior's `plateaus`."""

    spread_count: int = 16
    location_count: int = 48


class AxisFocus(NamedTuple):
    """Nodes are evenly spaced in asinh((x − center) / scale).

    They are therefore dense within `scale` of `center`, and still reach far into the tails.
    """

    center: Array
    scale: Array

    def build_nodes(self, bounds: tuple[float, float], fractions: Array) -> tuple[Array, Array]:
        """Return the nodes at `fractions` of the range, on a new last axis, and their widths."""
        center, scale = self.center[..., np.newaxis], self.scale[..., np.newaxis]
        start = np.arcsinh(np.maximum((bounds[0] - center) / scale, -MAX_NODE_DISTANCE))
        end = np.arcsinh(np.minimum((bounds[1] - center) / scale, MAX_NODE_DISTANCE))
        arguments = start + (end - start) * fractions
        widths = scale * np.cosh(arguments) * ((end - start) / fractions.shape[-1])
        return center + scale * np.sinh(arguments), widths


class GridFocus(NamedTuple):
    log_spread: AxisFocus  # one value per plateau component
    location: AxisFocus  # plateau components × spreads

    @classmethod
    def from_prior(cls, prior: CurvePrior, shape: GridShape) -> Self:
        ones = np.ones((len(prior.plateaus), shape.spread_count))
        log_spread_scale = min(2 * prior.log_spread_sd, np.ptp(np.log(prior.spread_range)))
        low, high = prior.location_range
        return cls(
            AxisFocus(ones[:, 0] * math.log(prior.median_spread), ones[:, 0] * log_spread_scale),
            AxisFocus(ones * (low + high) / 2, ones * (high - low)),
        )


def build_log_spreads(prior: CurvePrior, focus: AxisFocus, count: int) -> tuple[Array, Array]:
    low, high = map(math.log, prior.spread_range)
    return focus.build_nodes((low, high), (np.arange(count) + 0.5) / count)


class CurveGrid(NamedTuple):
    """Quadrature nodes. Each array broadcasts to plateau components × spreads × locations."""

    curves: ResponseModel
    log_prior_masses: Array
    log_spreads: Array
    log_spread_widths: Array
    locations: Array
    location_widths: Array

    @classmethod
    def build(cls, prior: CurvePrior, focus: GridFocus, shape: GridShape) -> Self:
        log_spreads, log_spread_widths = (
            array[..., np.newaxis]
            for array in build_log_spreads(prior, focus.log_spread, shape.spread_count)
        )
        # Each spread's locations have their own offset, so the marginal has no repeated node.
        offsets = (0.5 + GOLDEN_RATIO * np.arange(shape.spread_count)[:, np.newaxis]) % 1
        fractions = (np.arange(shape.location_count) + offsets) / shape.location_count
        locations, location_widths = focus.location.build_nodes(prior.location_range, fractions)

        guess_rates, lapse_rates, weights = np.array(prior.plateaus).T[..., np.newaxis, np.newaxis]
        spreads = np.exp(log_spreads)
        midpoints = locations - spreads * prior.link.quantile(prior.location_fraction)
        log_masses = np.log(weights * log_spread_widths * location_widths)
        log_masses -= ((log_spreads - math.log(prior.median_spread)) / prior.log_spread_sd) ** 2 / 2
        curves = ResponseModel(prior.link, midpoints, spreads, guess_rates, 1 - lapse_rates)
        return cls(curves, log_masses, log_spreads, log_spread_widths, locations, location_widths)

    def stack_parameters(self) -> Array:
        """Return the midpoint, spread, bottom and top as rows, with one column per node."""
        return np.reshape(np.broadcast_arrays(*self.curves[1:]), (4, -1))
