"""Independent fits to a trial's effective history."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated
from uuid import UUID

from pydantic import BeforeValidator, Field, FiniteFloat

from trials.engine.fits import Analysis, Sided, analyse
from trials.engine.fits.options import MAX_QUANTILE_COUNT, OptionError
from trials.engine.validation import MAX_MAGNITUDE
from trials.services.accounts.access import Actor
from trials.services.errors import InvalidInputError
from trials.services.trials.history import get_levels_and_responses
from trials.services.trials.queries import get_trial
from trials.services.validation import RequestModel

Number = Annotated[FiniteFloat, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)]
Fraction = Annotated[FiniteFloat, Field(gt=0, lt=1)]


def _split_list(value: object) -> object:
    return (value.split(",") if value else []) if isinstance(value, str) else value


class AnalysisQuery(RequestModel):
    target: Number | None = None
    """The target probability or mean response, or with the objective curve a fraction of the way
    between the plateaus. Defaults to the design's."""
    confidence: Fraction | None = None
    """The confidence level of the intervals. Defaults to the design's."""
    sided: Sided = "two"
    """`upper` and `lower` give one-sided bounds, and need a confidence above 0.5."""
    quantiles: Annotated[
        list[Fraction],
        Field(max_length=MAX_QUANTILE_COUNT),
        BeforeValidator(_split_list, json_schema_input_type=str),
    ] = Field(default_factory=list)
    """Comma-separated fractions of the way from the lower plateau to the upper one, such as
    0.1,0.5,0.9. Each fit gives the level at each."""
    level: Number | None = None
    """Each fit gives the mean response at this level."""


def analyse_trial(*, actor: Actor, trial_id: UUID, query: AnalysisQuery) -> Analysis:
    trial = get_trial(actor=actor, trial_id=trial_id)
    levels, responses = get_levels_and_responses(trial)
    is_effect_shown = all(warning["code"] != "no_effect_shown" for warning in trial.warnings)
    with translate_option_errors():
        return analyse(
            trial.design, levels, responses, is_effect_shown=is_effect_shown, **query.model_dump()
        )


@contextmanager
def translate_option_errors() -> Iterator[None]:
    try:
        yield
    except OptionError as error:
        raise InvalidInputError.for_field(error.name, f"invalid_{error.name}", str(error)) from None
