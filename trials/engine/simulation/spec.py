"""The specification of a study, and the limits on its size."""

from itertools import product
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from trials.engine.decision.batch import MAX_BATCH_SIZE
from trials.engine.design.schema import Design
from trials.engine.simulation.accrual import Accrual
from trials.engine.simulation.metrics.checkpoints import get_checkpoint_steps
from trials.engine.simulation.metrics.results import TRUNCATION_WARNING_CODE, StudyWarning
from trials.engine.simulation.scenarios.schema import Scenario
from trials.engine.simulation.scenarios.validation import validate_scenario_for_design
from trials.engine.types import Array
from trials.engine.validation import ObservationCount, Probability, Real

# Increment when the partition, the random streams or the contents of `RunSummary` change.
SIMULATION_VERSION = 2
MAX_REPLICATES = 10**8
MAX_PAIRS = 100
MAX_STUDY_OBSERVATIONS = 10**11
MAX_ACCRUAL_STEPS = 300  # The time of a run grows with the square of its pending patients.
MAX_RATIO = 1e6
UNIFORM_LATE_FRACTION = 0.5


class StudySpec(BaseModel):
    """Every design is run against every scenario, `replicates` times, for `steps` observations."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: ObservationCount
    designs: list[Design] = Field(min_length=1, max_length=MAX_PAIRS)
    scenarios: list[Scenario] = Field(min_length=1, max_length=MAX_PAIRS)
    replicates: int = Field(strict=True, ge=1, le=MAX_REPLICATES)
    batch_size: Annotated[int, Field(strict=True, ge=1, le=MAX_BATCH_SIZE)] | None = Field(
        None,
        description="The levels that are assigned at once, in each round. A sequential method, or "
        "a dose escalation, is assigned at most one cohort.",
    )
    accrual_per_day: Annotated[Real, Field(ge=1e-4, le=1e4)] | None = Field(
        None, description="The mean rate at which patients arrive, for dose escalations."
    )
    follow_up_days: Annotated[Real, Field(gt=0, le=1e5)] | None = Field(
        None,
        description="With accrual_per_day: the follow-up window of a design that has none. "
        "Defaults to the longest among the designs, or else to immediate results.",
    )
    late_toxicity_fraction: Probability | None = Field(
        None,
        description="With accrual_per_day: the fraction of the toxicities that occur in the "
        "second half of the window. Defaults to 0.5, which is uniform.",
    )
    ratio: Annotated[Real, Field(ge=1 / MAX_RATIO, le=MAX_RATIO)] | None = Field(
        None,
        description="Adds a second arm to each run, which needs this many times the level for the "
        "same response. The results then give the power to detect that ratio.",
    )

    @field_validator("scenarios")
    @classmethod
    def _validate_pairs(cls, scenarios: list[Scenario], info: ValidationInfo) -> list[Scenario]:
        designs = info.data.get("designs", [])
        if (pair_count := len(designs) * len(scenarios)) > MAX_PAIRS:
            raise PydanticCustomError(
                "too_many_pairs",
                f"designs × scenarios is {pair_count:,} pairs, over the limit of {MAX_PAIRS}",
                {"count": pair_count, "maximum": MAX_PAIRS},
            )
        for design_index, scenario_index in product(range(len(designs)), range(len(scenarios))):
            try:
                validate_scenario_for_design(designs[design_index], scenarios[scenario_index])
            except PydanticCustomError as error:
                raise PydanticCustomError(
                    error.type,
                    "scenario {scenario_index} is invalid for design {design_index}: {reason}",
                    {
                        "scenario_index": scenario_index,
                        "design_index": design_index,
                        "reason": error.message(),
                        **(error.context or {}),
                    },
                ) from None
        # Every design meets the same subjects, so the first one that states rates gives them.
        rate_bounds = (design.rate_bounds for design in designs if design.rate_bounds != (0, 1))
        plateaus = next(rate_bounds, (0.0, 1.0))
        return [scenario.with_default_plateaus(*plateaus) for scenario in scenarios]

    @field_validator("replicates")
    @classmethod
    def _validate_observation_count(cls, replicates: int, info: ValidationInfo) -> int:
        cls._require_observation_limit(info.data | {"replicates": replicates})
        return replicates

    @field_validator("accrual_per_day")
    @classmethod
    def _validate_accrual(cls, rate: float | None, info: ValidationInfo) -> float | None:
        if rate is None:
            return None
        designs, steps = info.data.get("designs", []), info.data.get("steps", 0)
        if info.data.get("batch_size") is not None:
            raise PydanticCustomError(
                "accrual_with_batches", "accrual_per_day must be omitted if batch_size is given"
            )
        if any(design.objective != "mtd" for design in designs):
            raise PydanticCustomError(
                "accrual_requires_mtd", "accrual_per_day requires the objective mtd in every design"
            )
        if any(min(steps, d.max_observations or steps) > MAX_ACCRUAL_STEPS for d in designs):
            raise PydanticCustomError(
                "accrual_too_long",
                f"accrual_per_day requires at most {MAX_ACCRUAL_STEPS} steps; got {steps:,}",
                {"maximum": MAX_ACCRUAL_STEPS},
            )
        return rate

    @field_validator("follow_up_days", "late_toxicity_fraction")
    @classmethod
    def _require_accrual(cls, value: float | None, info: ValidationInfo) -> float | None:
        # An invalid accrual_per_day is absent from `info.data`, and has its own error.
        if value is not None and info.data.get("accrual_per_day", value) is None:
            raise PydanticCustomError(
                "accrual_required", f"{info.field_name} requires accrual_per_day"
            )
        return value

    @field_validator("ratio")
    @classmethod
    def _validate_ratio(cls, ratio: float | None, info: ValidationInfo) -> float | None:
        if ratio is None:
            return None
        designs = info.data.get("designs", [])
        if any(design.objective == "mtd" or design.bounds[0] < 0 for design in designs):
            raise PydanticCustomError(
                "ratio_not_applicable",
                "ratio requires designs without negative levels, and not the objective mtd",
            )
        cls._require_observation_limit(info.data | {"ratio": ratio})
        return ratio

    @classmethod
    def _require_observation_limit(cls, fields: dict[str, Any]) -> None:
        if not fields.keys() >= {"steps", "designs", "scenarios", "replicates"}:
            return
        if (count := cls.model_construct(**fields).observations) > MAX_STUDY_OBSERVATIONS:
            raise PydanticCustomError(
                "study_too_large",
                f"steps × replicates × designs × scenarios{' × 2 arms' * ('ratio' in fields)} is "
                f"{count:,} observations, over the limit of {MAX_STUDY_OBSERVATIONS:,}",
                {"count": count, "maximum": MAX_STUDY_OBSERVATIONS},
            )

    @property
    def arm_count(self) -> int:
        return 1 if self.ratio is None else 2

    @property
    def observations(self) -> int:
        """The number of observations that the study simulates if no run stops early."""
        run_count = len(self.scenarios) * self.replicates * self.arm_count
        return sum(map(self.get_horizon, self.designs)) * run_count

    @property
    def algorithm_version(self) -> int:
        """Increases with `SIMULATION_VERSION` and with the algorithm version of any design.

        Chunks that were simulated under different versions must not be merged.
        """
        return SIMULATION_VERSION + sum(design.algorithm_version - 1 for design in self.designs)

    def get_horizon(self, design: Design) -> int:
        """Return the maximum number of steps in a run of `design`."""
        return min(self.steps, design.max_observations or self.steps)

    def get_checkpoint_steps(self, design: Design) -> list[int]:
        return get_checkpoint_steps(self.get_horizon(design), self.get_round_size(design))

    def get_round_size(self, design: Design) -> int:
        """Return the number of levels that `design` spreads at once; 1 if it is sequential."""
        spreads_batches = design.method.spreads_batches and design.objective != "mtd"
        return self.batch_size if self.batch_size and spreads_batches else 1

    def count_rounds(self, design: Design, observation_counts: Array) -> Array:
        """Return the rounds in which each run was assigned its levels; NaN without `batch_size`."""
        if self.batch_size is None:
            return np.full_like(observation_counts, np.nan)
        # No round spans two blocks.
        block_size = self.batch_size if self.get_round_size(design) > 1 else design.cohort_size
        block_counts, remainders = np.divmod(observation_counts, block_size)
        round_counts: Array = block_counts * np.ceil(block_size / self.batch_size)
        return round_counts + np.ceil(remainders / self.batch_size)

    def get_accrual(self, design: Design) -> Accrual | None:
        if self.accrual_per_day is None:
            return None
        longest_window = max(other.follow_up_days or 0 for other in self.designs)
        return Accrual(
            self.accrual_per_day,
            design.follow_up_days or self.follow_up_days or longest_window,
            self.late_toxicity_fraction or UNIFORM_LATE_FRACTION,
        )

    def get_truncation_warning(self, design: Design) -> StudyWarning | None:
        """Return a warning if `steps` ends the runs of `design` before its `max_observations`."""
        if (design.max_observations or 0) <= self.steps:
            return None
        return StudyWarning(
            code=TRUNCATION_WARNING_CODE,
            message=f"The design allows {design.max_observations:,} observations, but the study "
            f"ends each run after {self.steps:,}. The results describe the truncated design.",
        )
