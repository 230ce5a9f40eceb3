"""The design: the one description that drives the library, a live trial and a simulation."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from trials.engine.design.constraints import find_violations
from trials.engine.design.ladder import create_range_ladder
from trials.engine.design.level_identity import LevelIdentity
from trials.engine.design.level_sets import (
    MAX_LISTED_LEVELS,
    LevelSet,
    ListedLevels,
    ResolutionLevels,
)
from trials.engine.design.objectives import DEFAULT_CURVE_TARGET, ObjectiveName, infer_objective
from trials.engine.methods.adaptive.method import Adaptive
from trials.engine.methods.base import BaseMethod
from trials.engine.methods.registry import METHODS, AnyMethod
from trials.engine.validation import (
    FROM_NUMPY,
    MAX_MAGNITUDE,
    Number,
    ObservationCount,
    Positive,
    Probability,
    Real,
)

# Increment when the safety rules or the selection change, as for `Method.algorithm_version`.
MTD_ALGORITHM_VERSION = 2

Rate = Annotated[Real, Field(ge=0, lt=1), FROM_NUMPY]


class Design(BaseModel):
    """What is estimated, which levels are allowed, and how the next level is chosen."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    response: Literal["binary", "continuous"] = Field(description="The type of response.")
    target: Number | None = Field(
        None,
        description="The target mean response: for a binary response, a probability. "
        "Required, except for kiefer_wolfowitz. With the objective curve, a fraction of the way "
        "from the lower plateau to the upper one, which defaults to 0.5.",
    )
    min_level: Number | None = Field(
        None, description="No lower level is advised. Required unless levels is given."
    )
    max_level: Number | None = Field(
        None, description="No higher level is advised. Required unless levels is given."
    )
    start: Number | None = Field(
        None,
        description="The first level. Defaults to the lowest with the objective mtd, and "
        "otherwise to the midpoint of the range on the scale.",
    )
    direction: Literal["increasing", "decreasing"] = Field(
        "increasing", description="How the mean response changes as the level increases."
    )
    scale: Literal["linear", "log"] = Field(
        "linear", description="On a log scale the method uses the level's natural logarithm."
    )
    resolution: Positive | None = Field(None, description="Only multiples of it are advised.")
    levels: Annotated[tuple[Number, ...], Field(max_length=MAX_LISTED_LEVELS)] | None = Field(
        None, description="Only these levels, at least 2, are advised."
    )
    max_increase: Positive | None = Field(
        None,
        description="The largest increase from the last level given: a difference, or on a log "
        "scale a factor above 1.",
    )
    max_decrease: Positive | None = Field(
        None,
        description="The largest decrease from the last level given: a difference, or on a log "
        "scale a factor above 1.",
    )
    cohort_size: ObservationCount = Field(
        1, description="The number of observations at one level before it changes."
    )
    max_observations: ObservationCount | None = Field(
        None, description="Finish after this many observations."
    )
    stop_width: Positive | None = Field(
        None,
        description="Finish once the interval's upper end minus its lower end is at most this, "
        "in the lab's unit on either scale.",
    )
    follow_up_days: Positive | None = Field(
        None,
        description="How long a subject is watched for a toxicity, with the objective mtd. Pending "
        "subjects then count by the fraction completed.",
    )
    confidence: Probability = Field(0.95, description="The confidence level of the interval.")
    method: AnyMethod = Field(Adaptive(), description="The method that chooses levels.")
    objective: ObjectiveName | None = Field(
        None,
        validate_default=True,
        description="root: the level with the target response. mtd: the maximum tolerated dose, "
        "where a response is a toxicity and the safety rules hold. curve: the curve's location and "
        "shape. Defaults to mtd for boin, crm and three_plus_three, and for a binary, increasing "
        "design with a target under 0.5 that starts at the lowest of its levels; to curve for "
        "neyer and langlie; otherwise to root.",
    )
    guess_rate: Rate = Field(
        0.0, description="The lower plateau of a binary curve: a guessing or natural response rate."
    )
    lapse_rate: Rate | None = Field(
        None,
        description="The upper plateau of a binary curve is 1 minus this. Defaults to the method's "
        "own allowance.",
    )
    max_reversals: ObservationCount | None = Field(
        None, description="Finish at the response that causes this many changes of direction."
    )
    skip_levels: bool = Field(
        True,
        strict=True,
        description="If false, an increase is at most to the next of levels. The objective mtd "
        "never skips one.",
    )

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest level, in the lab's unit."""
        listed = self.levels or (math.nan,)
        return (
            listed[0] if self.min_level is None else self.min_level,
            listed[-1] if self.max_level is None else self.max_level,
        )

    @property
    def rate_bounds(self) -> tuple[float, float]:
        """The stated lower and upper plateau of a binary curve."""
        return self.guess_rate, 1 - (self.lapse_rate or 0.0)

    @property
    def algorithm_version(self) -> int:
        """Equal versions give equal advice and estimates for the same seed and observations."""
        if self.objective == "mtd":
            return max(self.method.algorithm_version, MTD_ALGORITHM_VERSION)
        return self.method.algorithm_version

    @property
    def ladder(self) -> tuple[float, ...] | None:
        """The ascending levels that may be advised, if the objective is mtd."""
        if self.objective != "mtd":
            return None
        return (
            create_range_ladder(self)
            if self.levels is None
            else self._merge_equal_levels(self.levels)
        )

    def get_level_identity(self) -> LevelIdentity:
        return LevelIdentity.from_bounds(self.scale == "log", *self.bounds)

    def get_level_set(self) -> LevelSet | None:
        """Return the allowed levels, or None if every level within the bounds is allowed."""
        if (ladder := self.ladder) is not None:
            return ListedLevels(ladder, self.scale == "log")
        return self.get_declared_level_set()

    def get_declared_level_set(self) -> LevelSet | None:
        """Return the level set of `levels` or `resolution`, if the design has either."""
        if self.levels is not None:
            return ListedLevels(self._merge_equal_levels(self.levels), self.scale == "log")
        return None if self.resolution is None else ResolutionLevels(self.resolution, *self.bounds)

    def check_level(self, level: float) -> None:
        """Raise ValueError unless `level` is on the scale or a control."""
        if not abs(level) <= MAX_MAGNITUDE:
            raise ValueError(f"level must be finite and at most {MAX_MAGNITUDE:g} in magnitude.")
        if self.scale == "log" and level < 0:
            raise ValueError(
                f"level must be greater than 0 on a log scale, or 0 for a control; got {level:g}."
            )

    def is_control(self, level: float) -> bool:
        """Whether `level` is 0 on a log scale: never advised, and exempt from every limit."""
        return self.scale == "log" and level == 0

    def convergence_fault(self) -> str | None:
        """Return the step-size condition that the method's options violate, if any."""
        return self.method.convergence_fault()

    def _merge_equal_levels(self, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(np.unique(self.get_level_identity().merge_levels(np.array(levels))).tolist())

    @field_validator("objective")
    @classmethod
    def _resolve_objective(cls, name: ObjectiveName | None, info: ValidationInfo) -> ObjectiveName:
        return name or infer_objective(info.data)

    @model_validator(mode="before")
    @classmethod
    def _set_fixed_cohort_size(cls, data: Any) -> Any:
        """Default `cohort_size` to the method's, if it supports only one."""
        match data:
            case {"method": {"name": str(name)} | BaseMethod(name=name)} if name in METHODS:
                if cohort_size := METHODS[name].fixed_cohort_size:
                    return {"cohort_size": cohort_size, **data}
        return data

    @model_validator(mode="before")
    @classmethod
    def _set_curve_target(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("target") is not None:
            return data
        objective = data.get("objective")
        match data.get("method"):
            case {"name": str(name)} | BaseMethod(name=name) if name in METHODS:
                objective = objective or METHODS[name].objectives[0]
        return data | {"target": DEFAULT_CURVE_TARGET} if objective == "curve" else data

    @field_validator("levels")
    @classmethod
    def _sort_levels(cls, levels: tuple[float, ...] | None) -> tuple[float, ...] | None:
        return None if levels is None else tuple(sorted(set(levels)))

    @field_validator("method", mode="wrap")
    @classmethod
    def _remove_union_tag(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        """Report an error at method.gain, where pydantic would report method.classic.gain."""
        try:
            return handler(value)
        except ValidationError as validation_error:
            details = [
                InitErrorDetails(
                    type=PydanticCustomError(error["type"], error["msg"], error.get("ctx")),
                    loc=error["loc"][1:],
                    input=error["input"],
                )
                for error in validation_error.errors()
            ]
            raise ValidationError.from_exception_data(cls.__name__, details) from None

    @model_validator(mode="after")
    def _validate_constraints(self) -> Self:
        details = [
            InitErrorDetails(
                type=PydanticCustomError(code, message, context),
                loc=(field,),
                input=getattr(self, field),
            )
            for field, code, message, context in find_violations(self)
        ]
        if details:
            raise ValidationError.from_exception_data(type(self).__name__, details)
        return self
