"""The JSON schema of the results for one pair of a design and a scenario."""

import math
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

TRUNCATION_WARNING_CODE = "design_truncated"


def _replace_non_finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


FiniteOrNone = Annotated[float | None, AfterValidator(_replace_non_finite)]


class ResultModel(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Metrics(ResultModel):
    """Lengths are in the unit of the levels. Each `_se` is a Monte Carlo standard error. A metric
    is null if it is undefined in every run."""

    replicates: int
    """The number of runs measured: all at the last step, and at most 262,144 at earlier steps."""
    bias: FiniteOrNone
    """The mean of estimate − root, over the runs that have both."""
    bias_se: FiniteOrNone
    rmse: FiniteOrNone
    rmse_se: FiniteOrNone
    median_error: FiniteOrNone
    """The median of |estimate − root|."""
    median_error_se: FiniteOrNone
    coverage: FiniteOrNone
    """The fraction of the reported intervals that contain the root."""
    coverage_se: FiniteOrNone
    width: FiniteOrNone
    """The mean width of the reported intervals."""
    width_se: FiniteOrNone
    no_estimate: FiniteOrNone
    """The fraction of runs with no estimate."""
    no_estimate_se: FiniteOrNone
    no_interval: FiniteOrNone
    """The fraction of runs with no interval."""
    no_interval_se: FiniteOrNone
    observations: FiniteOrNone
    """The mean number of observations per run, under the design's stopping rules."""
    observations_se: FiniteOrNone
    exposure: FiniteOrNone
    """The mean fraction of a run's observations at levels above the root."""
    exposure_se: FiniteOrNone
    limit_ratio: FiniteOrNone
    """The root mean square of each run's error divided by its Cramér–Rao bound; 1 is efficient."""
    limit_ratio_se: FiniteOrNone
    limit: FiniteOrNone
    """The Cramér–Rao bound on the RMSE, for a known curve shape and all levels at the root."""
    exact_rmse: FiniteOrNone
    """The exact RMSE of the unconstrained classic method on a linear scenario, ignoring bounds."""


class Checkpoint(Metrics):
    step: int


class PowerCheckpoint(ResultModel):
    step: int
    """The observations in each of the two arms."""
    power: float
    power_se: FiniteOrNone


class ErrorDistribution(ResultModel):
    """The distribution of estimate − root at the last step."""

    quantiles: dict[str, FiniteOrNone]
    edges: list[float]
    shares: list[float]
    """The fraction of errors between consecutive `edges`. The outermost 0.1% are excluded."""
    sacks_sd: FiniteOrNone
    """The standard deviation of Sacks' limiting normal at the last step, where it applies."""
    sacks_shares: list[float] | None


class SamplePath(ResultModel):
    root: FiniteOrNone
    levels: list[FiniteOrNone]
    """The level at each of the result's `path_steps`; null after the run has stopped."""


class StudyWarning(ResultModel):
    code: str
    message: str


class LevelResult(ResultModel):
    level: float
    true_rate: FiniteOrNone
    """The true mean response, averaged over the runs."""
    selected: float
    """The fraction of runs that select the level: as the MTD, or else as nearest the estimate."""
    selected_se: FiniteOrNone
    observations: float
    """The mean number of observations at the level."""
    observations_se: FiniteOrNone
    responses: FiniteOrNone
    """The mean sum of the responses at the level: for a binary response, their number."""
    responses_se: FiniteOrNone


class PairResult(Metrics):
    design: int
    scenario: int
    steps: int
    root: FiniteOrNone
    """The mean root, or with the objective mtd the true MTD, over the runs that have one."""
    estimate: FiniteOrNone
    """The mean final estimate."""
    no_root: float
    """The fraction of runs whose curve has no root."""
    root_outside: float
    """The fraction of runs whose root is outside the design's bounds."""
    warnings: list[StudyWarning]
    by_step: list[Checkpoint]
    spread: ErrorDistribution | None
    path_steps: list[int]
    paths: list[SamplePath]
    rounds: FiniteOrNone = None
    """With `batch_size`: the mean number of rounds of assignment in a run."""
    rounds_se: FiniteOrNone = None
    duration_days: FiniteOrNone = None
    """With `accrual_per_day`: the mean time from the first treatment to the last result."""
    duration_days_se: FiniteOrNone = None
    spread_bias: FiniteOrNone = None
    """With the objective curve: the mean of ln(estimated spread / true spread)."""
    spread_bias_se: FiniteOrNone = None
    spread_rmse: FiniteOrNone = None
    """The root mean square of that logarithm."""
    spread_rmse_se: FiniteOrNone = None
    spread_coverage: FiniteOrNone = None
    """The fraction of the reported intervals that contain the true spread."""
    spread_coverage_se: FiniteOrNone = None
    power: FiniteOrNone = None
    """With `ratio`: the fraction of runs whose interval for the ratio of the two arms' estimates
    excludes 1 on the correct side. At a `ratio` of 1, either side counts: the type I error."""
    power_se: FiniteOrNone = None
    power_by_step: list[PowerCheckpoint] | None = None
    by_level: list[LevelResult] | None = None
    """Only for a design with `levels` or the objective mtd. The following need that objective."""
    correct_selection: FiniteOrNone = None
    """The fraction of runs that select the true MTD, or select nothing where there is none."""
    correct_selection_se: FiniteOrNone = None
    overdose_selection: FiniteOrNone = None
    """The fraction of runs that select a level above the true MTD."""
    overdose_selection_se: FiniteOrNone = None
    no_selection: FiniteOrNone = None
    no_selection_se: FiniteOrNone = None
    observations_above_mtd: FiniteOrNone = None
    observations_above_mtd_se: FiniteOrNone = None
    early_stop: FiniteOrNone = None
    """The fraction of runs that stop with `all_levels_too_toxic`."""
    early_stop_se: FiniteOrNone = None
    responses: FiniteOrNone = None
    """The mean number of toxicities in a run."""
    responses_se: FiniteOrNone = None
