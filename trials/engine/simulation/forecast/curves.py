"""Dose-response curves drawn from a trial's posterior, one for each run of a forecast.

The curves are functions of the normalized position, which runs from 0 to `NORMALIZED_SPAN`
between the design's bounds, in the direction in which the response increases.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from trials.engine.design.compiled import CompiledDesign, compile_design
from trials.engine.design.scale import NORMALIZED_SPAN, Scale
from trials.engine.design.schema import Design
from trials.engine.estimators.hill.posterior import HillPosterior
from trials.engine.estimators.hill.sample import Rows
from trials.engine.estimators.outliers import find_outlier_mask
from trials.engine.history.level_counts import LevelCounts
from trials.engine.response_models.links import LOGIT, PROBIT
from trials.engine.response_models.model import ResponseModel
from trials.engine.response_models.posterior import compute_posterior
from trials.engine.response_models.prior import CurvePrior, GridShape, Plateaus
from trials.engine.types import Array

GRID_SHAPE = GridShape(spread_count=24, location_count=32)
# Shallower than the default prior, since a short sequential trial makes a curve look too steep.
MEDIAN_SPREAD, LOG_SPREAD_SD = 0.8, 0.9
# Floors and ceilings, which can keep a trial from stopping. A curve from 0 to 1 has weight 1.
PLATEAU_RATES, PLATEAU_WEIGHT = (0.1, 0.3, 0.5, 0.7), 0.015
MAX_POSITION = 10 * NORMALIZED_SPAN  # of a control, which is then on the plateau
# At a distance d from the root, a curve deviates from its tangent by about this × slope × d².
RELATIVE_CURVATURE = 0.1
REWEIGHTING_ITERATIONS = 5


class PosteriorCurves(NamedTuple):
    design: Design
    parameters: Array
    """One column per run: the parameters of a probit `ResponseModel` for a binary response, or the
    intercept, slope and noise SD of a line for a continuous one. For a continuous curve, see
    `HillPosterior.draw_curves`."""

    @classmethod
    def sample(
        cls, design: Design, levels: Array, responses: Array, size: int, rng: np.random.Generator
    ) -> Self:
        if compile_design(design).seeks_hill_curve:
            posterior = HillPosterior.from_rows(Rows.from_history(design, levels, responses))
            return cls(design, posterior.draw_curves(size, rng))
        target = design.target
        assert target is not None
        is_control = (levels == 0) & (design.scale == "log")
        with np.errstate(divide="ignore"):
            positions = _to_positions(design, levels)
        if design.response == "binary":
            positions[is_control] = positions[is_control].clip(-MAX_POSITION, MAX_POSITION)
            return cls(design, _sample_binary_posterior(design, positions, responses, size, rng))
        is_used = ~(find_outlier_mask(design, levels, responses) | is_control)
        residuals = responses[is_used] - target
        intercept, slope, noise_sd = _sample_linear_posterior(
            positions[is_used], residuals, size, rng
        )
        return cls(design, np.array([target + intercept, slope, noise_sd]))

    def draw_responses(self, levels: Array, rng: np.random.Generator) -> Array:
        if (compiled := compile_design(self.design)).seeks_hill_curve:
            return _draw_hill_responses(compiled, self.parameters, levels, rng)
        positions = _to_positions(self.design, levels)
        if self.design.response == "binary":
            rates = ResponseModel(PROBIT, *self.parameters).compute_mean(positions)
            return (rng.random(levels.size) < rates).astype(float)
        intercept, slope, noise_sd = self.parameters
        responses: Array = rng.normal(intercept + slope * positions, noise_sd)
        return responses


def _to_positions(design: Design, levels: Array) -> Array:
    positions = Scale.create_normalized(design.scale == "log", *design.bounds).to_position(levels)
    return positions if design.direction == "increasing" else NORMALIZED_SPAN - positions


def _draw_hill_responses(
    design: CompiledDesign, parameters: Array, levels: Array, rng: np.random.Generator
) -> Array:
    """These curves are mirrored in the response, not the position; mirroring is its own inverse."""
    midpoint, spread = parameters[:2]
    positions = design.scale.to_position(levels)
    means, noise_sds = ResponseModel(
        LOGIT, midpoint, spread, parameters[2::2], parameters[3::2]
    ).compute_mean(positions)
    return design.objective.compute_residuals(rng.normal(means, noise_sds))


def _sample_binary_posterior(
    design: Design, positions: Array, responses: Array, size: int, rng: np.random.Generator
) -> Array:
    compiled = compile_design(design)
    mirror_rate = compiled.objective.mirror_rate
    bottom, top = sorted(map(mirror_rate, compiled.assumed_rate_bounds))
    fraction = (mirror_rate(compiled.target_rate) - bottom) / (top - bottom)
    error_rate = min(fraction, 1 - fraction) / 100  # bounds the influence of one erroneous response
    # The floors and ceilings are fractions of the span between the design's plateaus.
    components = (
        (error_rate, error_rate, 1),
        *((rate, error_rate, PLATEAU_WEIGHT) for rate in PLATEAU_RATES),
        *((error_rate, rate, PLATEAU_WEIGHT) for rate in PLATEAU_RATES),
    )
    prior = CurvePrior(
        location_fraction=fraction,
        median_spread=MEDIAN_SPREAD,
        log_spread_sd=LOG_SPREAD_SD,
        plateaus=tuple(
            Plateaus(bottom + (top - bottom) * floor, 1 - top + (top - bottom) * gap, weight)
            for floor, gap, weight in components
        ),
    )
    columns = np.array([positions, np.ones_like(positions), responses])[..., np.newaxis]
    posterior = compute_posterior(prior, LevelCounts(*columns), GRID_SHAPE)
    return np.array(posterior.draw_curves(size, rng)[1:])


def _sample_linear_posterior(
    positions: Array, residuals: Array, size: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Draw intercepts, positive slopes and noise SDs from a weighted linear regression.

    The weights fall with the distance from the root, where curvature adds to the noise.
    """
    unit = np.abs(residuals).max() or 1.0
    residuals = residuals / unit
    weights = np.ones_like(positions)
    approximate_root = np.median(positions[len(positions) // 2 :])
    # The prior is flat in the noise SD. One that is flat in its log gives optimistic forecasts.
    degrees_of_freedom = max(len(positions) - 3, 1)
    for _ in range(REWEIGHTING_ITERATIONS):
        total_weight = weights.sum()
        mean_position = np.average(positions, weights=weights)
        mean_residual = np.average(residuals, weights=weights)
        offsets = positions - mean_position
        position_sum_of_squares = (weights * offsets**2).sum() + 1e-12
        slope = (weights * offsets * residuals).sum() / position_sum_of_squares
        fit_errors = residuals - mean_residual - slope * offsets
        error_sum_of_squares = (weights * fit_errors**2).sum() + 1e-24
        curvature_bias = RELATIVE_CURVATURE * slope * (positions - approximate_root) ** 2
        weights = 1 / (1 + curvature_bias**2 * degrees_of_freedom / error_sum_of_squares)
    noise_sd = np.sqrt(error_sum_of_squares / rng.chisquare(degrees_of_freedom, size))
    slope_sd = noise_sd / np.sqrt(position_sum_of_squares)
    # Inverse transform sampling of a normal distribution truncated at 0.
    slopes = slope - slope_sd * ndtri_exp(log_ndtr(slope / slope_sd) - rng.exponential(size=size))
    means = rng.normal(mean_residual, noise_sd / np.sqrt(total_weight))
    return unit * (means - slopes * mean_position), unit * slopes, unit * noise_sd
