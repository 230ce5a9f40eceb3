"""A scenario with its parameters drawn for a batch of runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from trials.engine.design.objectives import (
    CurveObjective,
    ExtremumObjective,
    MtdObjective,
    RootObjective,
    get_objective,
)
from trials.engine.design.scale import Scale
from trials.engine.design.schema import Design
from trials.engine.estimators.mtd import find_first_levels
from trials.engine.methods.escalation.base import score_by_distance
from trials.engine.response_models.links import LOGIT, PROBIT
from trials.engine.simulation.scenarios.base import BaseScenario, ParameterValues
from trials.engine.simulation.scenarios.noise import NOISE_SAMPLERS
from trials.engine.types import Array, Indexes

RELATIVE_DIFFERENCE_STEP = 1e-6
# If every level's rate exceeds the target by more than this, there is no MTD.
MAX_MTD_EXCESS = 0.1


def get_reported_levels(design: Design) -> tuple[float, ...]:
    """Return the levels for which a study has results by level."""
    return design.ladder or design.levels or ()


@dataclass(frozen=True)
class SampledScenario:
    """The true curves of `size` runs. Arrays have one value per run."""

    scenario: BaseScenario
    design: Design
    size: int
    parameters: ParameterValues

    @classmethod
    def sample(
        cls, scenario: BaseScenario, design: Design, size: int, rng: np.random.Generator
    ) -> Self:
        return cls(scenario, design, size, scenario.draw_parameters(size, rng))

    def mean(self, levels: Array) -> Array:
        """Return the mean response. For a binary one, it is the probability including lapses."""
        with np.errstate(over="ignore"):
            means = self.scenario.compute_mean(levels, self.parameters, self._direction_sign)
        if self.design.response == "continuous":
            return means
        lapse_rate = self.parameters["lapse"]
        return np.asarray(lapse_rate + (1 - 2 * lapse_rate) * means.clip(0, 1))

    def draw_responses(self, levels: Array, rng: np.random.Generator) -> Array:
        """Draw one response per run.

        The random numbers are independent of `levels`, so designs with one seed share subjects.
        """
        if self.design.response == "binary":
            return (rng.random(self.size) < self.mean(levels)).astype(np.float64)
        responses = NOISE_SAMPLERS[self.scenario.noise](rng, self.size)
        responses *= self.parameters["noise_sd"]
        responses += self.mean(levels)
        return responses

    def draw_response_counts(
        self, indexes: Indexes, count: int, rng: np.random.Generator
    ) -> Indexes:
        """Return the sum of `count` calls of `draw_responses`, at these indexes into `levels`."""
        means = self.level_means
        flat_indexes = (
            indexes if means.shape[1] == 1 else indexes * self.size + np.arange(self.size)
        )
        responses = rng.random((count, self.size)) < means.take(flat_indexes)
        response_counts: Indexes = responses.sum(axis=0, dtype=np.int32).astype(np.intp)
        return response_counts

    @cached_property
    def levels(self) -> Array:
        """The design's ladder or listed levels; empty if it has neither."""
        return np.array(get_reported_levels(self.design))

    @cached_property
    def level_means(self) -> Array:
        """The mean at each of `levels`: levels × runs, or levels × 1 if the curve is fixed."""
        return self.mean(self.levels[:, None])

    @cached_property
    def mtd_index(self) -> Indexes:
        """Of the level whose rate is nearest the target, or −1. It broadcasts to the runs."""
        means, target = self.level_means, cast(float, self.design.target)
        scores = score_by_distance(means, target)
        is_too_toxic = (means.min(axis=0) - target).round(9) > MAX_MTD_EXCESS
        return np.where(is_too_toxic, -1, find_first_levels(scores == scores.max(axis=0)))

    @cached_property
    def root(self) -> Array:
        """The true level that meets the design's objective; NaN where there is none."""
        with np.errstate(all="ignore"):
            levels = self._solve_objective()
        return np.where(np.isfinite(levels), levels, np.full(self.size, np.nan))

    @cached_property
    def spread(self) -> Array:
        """The true spread on the design's scale; NaN where there is none.

        For any shape, it is half the distance between the levels at z = ±1 of the estimator's link.
        """
        link = PROBIT if self.design.response == "binary" else LOGIT
        with np.errstate(all="ignore"):
            levels = np.array([self._find_fraction(float(link.cdf(z))) for z in (-1, 1)])
            low, high = Scale(self.design.scale == "log").to_position(levels)
            spread = abs(high - low) / 2
        valid_spread: Array = np.where(np.isfinite(spread) & (spread > 0), spread, np.nan)
        return valid_spread

    @cached_property
    def cramer_rao_sd(self) -> Array:
        """The Cramér–Rao bound on the root's standard error, for one observation at the root.

        It assumes that the curve's shape is known. It is NaN where it is undefined.
        """
        objective = get_objective(self.design)
        if not isinstance(objective, RootObjective) or isinstance(objective, MtdObjective):
            return np.full(self.size, np.nan)
        min_level, max_level = self.design.bounds
        level_scale = np.abs(self.root) if self.design.scale == "log" else max_level - min_level
        step = RELATIVE_DIFFERENCE_STEP * level_scale
        if self.design.response == "binary":
            rate = self.mean(self.root) if self.design.objective == "curve" else objective.target
            response_sd = np.sqrt(rate * (1 - rate))
        else:
            response_sd = self.parameters["noise_sd"]
        with np.errstate(all="ignore"):
            central_difference = self.mean(self.root + step) - self.mean(self.root - step)
            bound = response_sd * 2 * step / np.abs(central_difference)
        return np.where(np.isfinite(bound) & (bound > 0), bound, np.nan)

    @cached_property
    def _direction_sign(self) -> int:
        return 1 if self.design.direction == "increasing" else -1

    def _solve_objective(self) -> Array | float:
        match objective := get_objective(self.design):
            case MtdObjective():
                return np.where(self.mtd_index < 0, np.nan, self.levels[self.mtd_index])
            case CurveObjective():
                return self._find_fraction(objective.fraction)
            case RootObjective():
                return self._find_root(objective.target)
            case ExtremumObjective():
                return self.scenario.find_extremum(self.parameters, objective.sign)
        raise NotImplementedError(f"Scenarios do not support the objective {objective.name!r}.")

    def _find_fraction(self, fraction: float) -> Array:
        """Return the level at `fraction` of the way between the plateaus.

        Those of a curve that is not S-shaped are the design's if the response is binary, and
        otherwise the means at the bounds.
        """
        if (plateaus := self.scenario.get_plateaus(self.parameters)) is not None:
            bottom, top = plateaus
        elif self.design.response == "binary":
            bottom, top = np.array(self.design.rate_bounds)
        else:
            means = [self.mean(np.full(self.size, bound, float)) for bound in self.design.bounds]
            bottom, top = np.sort(means, axis=0)
        targets = np.zeros(self.size) + bottom + fraction * (top - bottom)
        return self.scenario.find_root(targets, self.parameters, self._direction_sign)

    def _find_root(self, target: float) -> Array:
        targets = np.full(self.size, target, dtype=np.float64)
        if self.design.response == "binary":
            lapse_rate = self.parameters["lapse"]
            targets = (targets - lapse_rate) / (1 - 2 * lapse_rate)
            roots = self.scenario.find_root(targets, self.parameters, self._direction_sign)
            return np.where((targets > 0) & (targets < 1), roots, np.nan)
        return self.scenario.find_root(targets, self.parameters, self._direction_sign)
