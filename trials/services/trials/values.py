"""Validation and serialization of levels and responses for a design."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, ValidatorFunctionWrapHandler, WithJsonSchema, WrapValidator

from trials.engine import Design
from trials.engine.design.compiled import compile_design
from trials.engine.validation import Number
from trials.services.errors import InvalidInputError

StepNumber = Annotated[int, Field(strict=True, ge=1, lt=2**31)]


def _accept_boolean(value: Any, validate_number: ValidatorFunctionWrapHandler) -> Any:
    return value if isinstance(value, bool) else validate_number(value)


# A boolean is valid only for a binary design, so it is preserved until `validate_response`.
ResponseValue = Annotated[
    Number, WrapValidator(_accept_boolean), WithJsonSchema({"type": ["number", "boolean"]})
]


def validate_response(design: Design, response: float | None, *, void: bool) -> float | None:
    """Return the response to store: a float, or None for a void step."""
    if void:
        if response is not None:
            raise InvalidInputError.for_field(
                "response", "void_with_response", "A void step must not have a response"
            )
        return None
    if response is None:
        raise InvalidInputError.for_field(
            "response", "response_required", "A response is required unless void is true"
        )
    if design.response == "binary":
        if response not in (0, 1):
            raise InvalidInputError.for_field(
                "response", "response_not_binary", "A binary response must be 0, 1, true or false"
            )
    elif isinstance(response, bool):
        raise InvalidInputError.for_field(
            "response",
            "response_not_numeric",
            "A continuous response must be a number, not true or false",
        )
    return float(response)


def validate_level(design: Design, level: float) -> None:
    try:
        design.check_level(level)
    except ValueError as error:
        raise InvalidInputError.for_field(
            "level", "invalid_level", str(error), level=level
        ) from None


def require_level_within_limits(
    design: Design, level: float, expected_levels: Sequence[float], *, reason_field: str
) -> None:
    """Reject a probable typing error, which the caller can confirm with `reason_field`.

    The move limits apply from the nearest of `expected_levels`, such as the advised level, so
    that a measured level slightly past the advice needs no confirmation.
    """
    if design.is_control(level):
        return
    low, high = design.bounds
    # A control does not move the level, so it gives no limits.
    expected_levels = [value for value in expected_levels if not design.is_control(value)]
    code, limits = "level_out_of_bounds", "bounds"
    if expected_levels and low <= level <= high:
        move_limits = compile_design(design).limits
        low = max(low, move_limits.decrease_level(min(expected_levels)))
        high = min(high, move_limits.increase_level(max(expected_levels)))
        code, limits = "level_exceeds_move_limit", "move limits"
    if not low <= level <= high:
        raise InvalidInputError.for_field(
            "level",
            code,
            f"{level:.15g} is outside the {limits}, {low:.15g} to {high:.15g}. "
            f"`{reason_field}` is required to record it",
            level=level,
            min_level=low,
            max_level=high,
        )


def serialize_response(design: Design, response: float | None) -> float | None:
    return int(response) if response is not None and design.response == "binary" else response


def serialize_step(design: Design, level: float, response: float | None) -> dict[str, Any]:
    """Return a step's values as they appear in the API and the audit trail."""
    return {
        "level": level,
        "response": serialize_response(design, response),
        "void": response is None,
    }
