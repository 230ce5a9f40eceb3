"""Adaptive quadrature: moves a grid's nodes to where one run's posterior has its mass."""

import numpy as np

from trials.engine.response_models.outcomes import Outcomes
from trials.engine.response_models.prior import (
    AxisFocus,
    CurveGrid,
    CurvePrior,
    GridFocus,
    GridShape,
    build_log_spreads,
)
from trials.engine.types import Array

SEARCH_SHAPE = GridShape(spread_count=12, location_count=20)
MAX_REFINEMENTS = 40
FOCUS_SD_COUNT = 1.5  # the scale of a focus, in posterior standard deviations
MAX_PAIR_MASS = 0.85  # An axis is resolved when no 2 adjacent nodes have more of its mass.


def refine_grid(prior: CurvePrior, outcomes: Outcomes, shape: GridShape) -> tuple[CurveGrid, Array]:
    """Return a grid that resolves the posterior, and the unnormalized log mass of each node."""
    focus = GridFocus.from_prior(prior, SEARCH_SHAPE)
    for _ in range(MAX_REFINEMENTS):
        grid = CurveGrid.build(prior, focus, SEARCH_SHAPE)
        log_masses = grid.log_prior_masses + outcomes.compute_log_likelihood(grid.curves)
        location_masses, log_spread_masses = _normalize(log_masses)
        spread_masses, log_component_masses = _normalize(log_spread_masses)
        component_masses, _ = _normalize(log_component_masses)
        log_spreads = grid.log_spreads[..., 0]
        location = _fit_focus(grid.locations, grid.location_widths, location_masses)
        log_spread = _fit_focus(log_spreads, grid.log_spread_widths[..., 0], spread_masses)

        # The mass of a spread is unreliable until its locations are resolved.
        location_pair_masses = (spread_masses * _find_max_pair_mass(location_masses)).sum(-1)
        if component_masses @ location_pair_masses > MAX_PAIR_MASS:
            focus = focus._replace(location=location)
        elif component_masses @ _find_max_pair_mass(spread_masses) > MAX_PAIR_MASS:
            focus = _move_spreads(prior, log_spreads, location, log_spread, SEARCH_SHAPE)
        else:
            break
    grid = CurveGrid.build(
        prior, _move_spreads(prior, log_spreads, location, log_spread, shape), shape
    )
    return grid, grid.log_prior_masses + outcomes.compute_log_likelihood(grid.curves)


def _normalize(log_masses: Array) -> tuple[Array, Array]:
    """Return masses that sum to 1 over the last axis, and the log of their original sum."""
    max_log_mass = log_masses.max(-1, keepdims=True)
    masses = np.exp(log_masses - max_log_mass)
    total = masses.sum(-1, keepdims=True)
    return masses / total, (max_log_mass + np.log(total))[..., 0]


def _find_max_pair_mass(masses: Array) -> Array:
    pair_masses: Array = (masses[..., 1:] + masses[..., :-1]).max(-1)
    return pair_masses


def _fit_focus(nodes: Array, widths: Array, masses: Array) -> AxisFocus:
    """Match the moments over the last axis, with each node's mass uniform over its width."""
    mean = (masses * nodes).sum(-1)
    variance = (masses * ((nodes - mean[..., np.newaxis]) ** 2 + widths**2 / 12)).sum(-1)
    return AxisFocus(mean, FOCUS_SD_COUNT * np.sqrt(variance))


def _move_spreads(
    prior: CurvePrior, log_spreads: Array, location: AxisFocus, focus: AxisFocus, shape: GridShape
) -> GridFocus:
    """Interpolate `location`, which is known at `log_spreads`, to the spreads of `focus`."""
    new_log_spreads, _ = build_log_spreads(prior, focus, shape.spread_count)
    new_spreads, spreads = np.exp(new_log_spreads), np.exp(log_spreads)
    center, scale = (
        np.array(list(map(np.interp, new_spreads, spreads, values, strict=True)))
        for values in location
    )
    return GridFocus(focus, AxisFocus(center, scale))
