"""O'Quigley, Pepe & Fisher (1990): rate = skeleton^exp(β), with a normal prior on β."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, cast

import numpy as np
from pydantic import Field

from trials.engine.design.level_sets import MAX_LISTED_LEVELS
from trials.engine.history.escalation import EscalationContext
from trials.engine.methods.base import MethodCost, NoState, StepDiagnostics
from trials.engine.methods.escalation.base import (
    RATE_TOLERANCE,
    EscalationMethod,
    EscalationRule,
    score_by_distance,
)
from trials.engine.methods.escalation.discrete_prior import DiscretePrior
from trials.engine.types import Array, Indexes, Mask
from trials.engine.validation import FROM_NUMPY, Number, Probability, Real

if TYPE_CHECKING:
    from trials.engine.design.schema import Design

HALF_WIDTH_FRACTION = 0.2  # of the distance from the target to 0 or 1, whichever is nearer
# The trapezoidal rule is accurate to about 1e-8 while the step is below β's posterior sd.
BETA_SD_RANGE = 7.0
MAX_BETA_STEP = 0.05
MIN_BETA_POINT_COUNT = 201
MAX_ABS_LOG_LOG_RATE = 100.0  # bounds log(−log(skeleton)) on a long ladder


class CrmRule(EscalationRule):
    cost: ClassVar[MethodCost] = MethodCost(nanoseconds=100, batch_size=32_768)
    uses_follow_up: ClassVar[bool] = True  # TITE-CRM

    def __init__(self, log_skeleton: Array, prior_variance: float) -> None:
        self._log_skeleton = log_skeleton[:, None]
        max_beta = BETA_SD_RANGE * math.sqrt(prior_variance)
        point_count = max(math.ceil(2 * max_beta / MAX_BETA_STEP), MIN_BETA_POINT_COUNT)
        beta = np.linspace(-max_beta, max_beta, point_count)
        log_rates = self._log_skeleton * np.exp(beta)
        self._prior = DiscretePrior.create(
            log_rates,
            np.log(-np.expm1(log_rates)),
            log_weights=-beta * beta / (2 * prior_variance),
            features=np.array([beta, beta * beta]),
        )

    def estimate_rates(self, context: EscalationContext) -> Array:
        """Return the levels × runs rates at β's posterior mean."""
        beta, _ = self._get_beta_moments(context)
        rates: Array = np.exp(self._log_skeleton * np.exp(beta))
        return rates

    def propose(self, state: NoState, context: EscalationContext) -> Indexes:
        index: Indexes = self._score_all_levels(context).argmax(axis=0)
        return index

    def compute_ceiling(self, context: EscalationContext) -> Indexes:
        """Do not escalate straight after a cohort whose rate reached the target."""
        cohort, ladder = context.cohort, context.ladder
        min_response_count = (ladder.target - RATE_TOLERANCE) * cohort.observation_count
        return np.where(
            cohort.response_count >= min_response_count, cohort.level_index, len(ladder.levels)
        )

    def find_waiting_runs(self, context: EscalationContext) -> Mask:
        """TITE-CRM never suspends accrual."""
        return np.zeros(context.cohort.level_index.size, np.bool_)

    def score_levels(self, context: EscalationContext, is_admissible: Mask) -> Array:
        return self._score_all_levels(context)

    def explain(
        self, state: NoState, context: EscalationContext, index: Indexes
    ) -> StepDiagnostics:
        beta, mean_square = self._get_beta_moments(context)
        return {
            "beta": beta,
            "beta_variance": mean_square - beta * beta,
            "estimated_rate": self.estimate_rates(context)[index, np.arange(index.size)],
        }

    def _score_all_levels(self, context: EscalationContext) -> Array:
        return score_by_distance(self.estimate_rates(context), context.ladder.target)

    def _get_beta_moments(self, context: EscalationContext) -> Array:
        if "beta" not in context.cache:
            context.cache["beta"] = self._prior.compute_posterior_means(
                context.level_counts, context.pending
            )
        return cast(Array, context.cache["beta"])


class Crm(EscalationMethod):
    """The continual reassessment method for dose escalation, with the power model."""

    title: ClassVar[str] = "CRM"
    citation: ClassVar[str] = (
        "the continual reassessment method (CRM; O'Quigley, Pepe & Fisher, 1990)"
    )
    rule_summary: ClassVar[str] = (
        "The next dose has the modelled toxicity rate nearest the target, where rate = "
        "skeleton^exp(β) at the posterior mean of β. The dose does not rise straight after a "
        "cohort whose rate reached the target."
    )

    name: Literal["crm"] = "crm"
    skeleton: Annotated[tuple[Probability, ...], Field(max_length=MAX_LISTED_LEVELS)] | None = (
        Field(
            None,
            description="The prior rate at each level, increasing. If omitted, it follows from "
            "half_width and prior_mtd_level.",
        )
    )
    half_width: Probability | None = Field(
        None,
        description="Half the width of the indifference interval around the target. Defaults to "
        "0.2 × the smaller of target and 1 − target.",
    )
    prior_mtd_level: Number | None = Field(
        None, description="The level whose prior rate is the target. Defaults to the middle one."
    )
    prior_variance: Annotated[Real, Field(ge=0.001, le=25), FROM_NUMPY] = Field(
        1.34, description="The variance of the normal prior on β."
    )

    def check_options(self, design: Design) -> Iterator[tuple[str, str]]:
        levels, target = design.levels or (), cast(float, design.target)
        if self.skeleton is not None:
            if self.half_width is not None or self.prior_mtd_level is not None:
                yield "skeleton", "omitted if half_width or prior_mtd_level is given"
            elif len(self.skeleton) != len(levels):
                yield (
                    "skeleton",
                    f"{len(levels)} rates, one for each level; got {len(self.skeleton)}",
                )
            elif any(low >= high for low, high in pairwise(self.skeleton)):
                yield "skeleton", "strictly increasing"
        if self.half_width is not None and self.half_width >= (limit := min(target, 1 - target)):
            yield "half_width", f"less than {limit:g}; got {self.half_width:g}"
        if self.prior_mtd_level is not None and self.prior_mtd_level not in levels:
            yield "prior_mtd_level", f"one of the levels; got {self.prior_mtd_level:g}"

    def compute_log_skeleton(self, design: Design) -> Array:
        """Without `skeleton`, the advice changes level where a rate leaves target ± half_width."""
        if self.skeleton is not None:
            return np.log(self.skeleton)
        levels, target = design.levels or (), cast(float, design.target)
        half_width = self.half_width or HALF_WIDTH_FRACTION * min(target, 1 - target)
        level = self.prior_mtd_level
        mtd_index = (len(levels) - 1) // 2 if level is None else levels.index(level)
        log_ratio = math.log(math.log(target + half_width) / math.log(target - half_width))
        exponents = log_ratio * (np.arange(len(levels)) - mtd_index)
        return math.log(target) * np.exp(
            exponents.clip(-MAX_ABS_LOG_LOG_RATE, MAX_ABS_LOG_LOG_RATE)
        )

    def create_rule(self, design: Design) -> CrmRule:
        return CrmRule(self.compute_log_skeleton(design), self.prior_variance)
