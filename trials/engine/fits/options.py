"""Validation of the options of an analysis."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

from trials.engine.design.schema import Design
from trials.engine.fits.results import Sided
from trials.engine.validation import MAX_MAGNITUDE, validate_binary_target

MAX_QUANTILE_COUNT = 20


class OptionError(ValueError):
    """The value of the option `name` is invalid."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def validate_options(
    design: Design,
    target: float | None,
    confidence: float,
    sided: Sided,
    quantiles: Sequence[float],
    level: float | None,
) -> None:
    """Raise OptionError for the first invalid option."""
    if sided not in get_args(Sided):
        raise OptionError("sided", f"sided must be 'two', 'upper' or 'lower'; got {sided!r}.")
    _validate_fraction("confidence", confidence, minimum=0 if sided == "two" else 0.5)
    if len(quantiles) > MAX_QUANTILE_COUNT:
        raise OptionError(
            "quantiles",
            f"quantiles must have at most {MAX_QUANTILE_COUNT} values; got {len(quantiles)}.",
        )
    for fraction in quantiles:
        _validate_fraction("quantiles", fraction)
    if level is not None:
        with _attribute_errors_to("level"):
            design.check_level(level)
    if target is None:
        return
    if design.objective == "curve":
        _validate_fraction("target", target)
    elif design.response == "binary":
        with _attribute_errors_to("target"):
            validate_binary_target(target)
    elif not abs(target) <= MAX_MAGNITUDE:
        raise OptionError(
            "target",
            f"target must be finite and at most {MAX_MAGNITUDE:g} in magnitude; got {target:g}.",
        )


def _validate_fraction(name: str, value: float, minimum: float = 0) -> None:
    if not minimum < value < 1:
        raise OptionError(
            name, f"{name} must be strictly between {minimum:g} and 1; got {value:g}."
        )


@contextmanager
def _attribute_errors_to(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise OptionError(name, str(error)) from None
