"""Validation of numbers: pydantic field types, and parsers for array arguments."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_core import PydanticCustomError

from trials.engine.types import Array, find_max

# Within these magnitudes, a sum of MAX_OBSERVATIONS squares neither overflows nor underflows.
MAX_MAGNITUDE = 1e100
MIN_MAGNITUDE = 1e-100
MAX_OBSERVATIONS = 100_000


def _convert_numpy_scalar(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _validate_magnitude(value: float) -> float:
    if abs(value) > MAX_MAGNITUDE:
        message = f"Input should be at most {MAX_MAGNITUDE:g} in magnitude"
        raise PydanticCustomError("magnitude_too_large", message, {"maximum": MAX_MAGNITUDE})
    return value


def _validate_positive(value: float) -> float:
    if value <= 0:
        raise PydanticCustomError("greater_than", "Input should be greater than 0", {"gt": 0})
    if value < MIN_MAGNITUDE:
        message = f"Input should be greater than or equal to {MIN_MAGNITUDE:g}"
        raise PydanticCustomError("greater_than_equal", message, {"ge": MIN_MAGNITUDE})
    return value


def _document_range(minimum: float) -> Any:
    return Field(json_schema_extra={"minimum": minimum, "maximum": MAX_MAGNITUDE})


Real = Annotated[float, Field(strict=True, allow_inf_nan=False)]
FROM_NUMPY = BeforeValidator(_convert_numpy_scalar)
# A validator instead of `le=`, whose error message would print all 101 digits of the limit.
_BOUNDED = AfterValidator(_validate_magnitude)

Number = Annotated[Real, _document_range(-MAX_MAGNITUDE), FROM_NUMPY, _BOUNDED]
Positive = Annotated[
    Real, _document_range(MIN_MAGNITUDE), FROM_NUMPY, _BOUNDED, AfterValidator(_validate_positive)
]
NonNegative = Annotated[Real, Field(ge=0), _document_range(0), FROM_NUMPY, _BOUNDED]
Probability = Annotated[Real, Field(gt=0, lt=1), FROM_NUMPY]
ObservationCount = Annotated[int, Field(strict=True, ge=1, le=MAX_OBSERVATIONS), FROM_NUMPY]
Boolean = Annotated[bool, Field(strict=True), FROM_NUMPY]


def parse_integer(value: object, minimum: int, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}; got {value!r}.")
    return int(value)


def parse_float_array(values: ArrayLike, size: int, name: str, *, booleans: bool = False) -> Array:
    """Return `size` finite floats, or raise a ValueError that names the argument."""
    array = np.asarray(values)
    if array.dtype.kind not in ("fiub" if booleans else "fiu"):
        raise ValueError(f"{name} must be numbers; got dtype {array.dtype}.")
    if array.ndim > 1 or array.size != size:
        raise ValueError(f"{name} must have shape ({size},); got {array.shape}.")
    numbers = array.astype(np.float64, copy=False).reshape(size)
    if not find_max(np.abs(numbers)) <= MAX_MAGNITUDE:
        raise ValueError(f"{name} must be finite and at most {MAX_MAGNITUDE:g} in magnitude.")
    return numbers


def validate_binary_responses(responses: Array) -> None:
    if np.count_nonzero(invalid := responses * responses != responses):
        raise ValueError(f"Binary responses must be 0 or 1; got {responses[invalid][0]:g}.")


def validate_binary_target(target: float, margin: float = 0.0) -> None:
    """Raise ValueError unless `target` is a probability at least `margin` away from 0 and 1."""
    if not (0 < target < 1 and margin <= target <= 1 - margin):
        limits = f"from {margin:g} to {1 - margin:g}" if margin else "between 0 and 1, exclusive"
        raise ValueError(f"A binary target must be a probability {limits}; got {target:g}.")
