"""Request validation, shared by the API and the dashboard."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from trials.models.limits import (
    MAX_DATA_FIELDS,
    MAX_DATA_LENGTH,
    MAX_NAME_LENGTH,
    MAX_NOTE_LENGTH,
    MAX_UNIT_LENGTH,
)
from trials.services.errors import FieldError, InvalidInputError

MAX_REPORTED_ERRORS = 10
MAX_REPORTED_FIELD_NAME_LENGTH = 60
MIN_YEAR, MAX_YEAR = 1900, 9998
MESSAGE_OVERRIDES = {
    "extra_forbidden": "Unknown field",
    **dict.fromkeys(["model_type", "model_attributes_type"], "Input should be an object"),
}


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def _reject_nul(text: str) -> str:
    if "\0" in text:
        # Postgres cannot store it.
        raise PydanticCustomError("nul_character", "Text must not contain a NUL character")
    return text


def _reject_unix_timestamp(value: object) -> object:
    # Pydantic would parse a number, even a quoted one, as a Unix timestamp.
    if isinstance(value, datetime) or (isinstance(value, str) and ":" in value):
        return value
    raise PydanticCustomError(
        "datetime_format",
        "Input should be an ISO 8601 time with a time zone, such as 2030-01-31T09:30:00Z",
    )


def _convert_to_utc(timestamp: datetime) -> datetime:
    if not MIN_YEAR <= timestamp.year <= MAX_YEAR:
        raise PydanticCustomError(
            "year_out_of_range",
            "The year must be from {min_year} to {max_year}",
            {"min_year": MIN_YEAR, "max_year": MAX_YEAR},
        )
    return timestamp.astimezone(UTC)


def _limit_data_length(data: dict[str, str]) -> dict[str, str]:
    if sum(len(name) + len(value) for name, value in data.items()) > MAX_DATA_LENGTH:
        raise PydanticCustomError(
            "data_too_long",
            "The names and values must have at most {max_length} characters in total",
            {"max_length": MAX_DATA_LENGTH},
        )
    return data


_Text = Annotated[str, StringConstraints(strict=True, strip_whitespace=True)]
_NO_NUL = AfterValidator(_reject_nul)

Name = Annotated[_Text, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH), _NO_NUL]
Label = Annotated[_Text, StringConstraints(max_length=MAX_NAME_LENGTH), _NO_NUL]
Unit = Annotated[_Text, StringConstraints(max_length=MAX_UNIT_LENGTH), _NO_NUL]
Reason = Annotated[_Text, StringConstraints(min_length=1, max_length=MAX_NOTE_LENGTH), _NO_NUL]
Note = Annotated[_Text, StringConstraints(max_length=MAX_NOTE_LENGTH), _NO_NUL]
# Not stripped, which could merge two names and drop a value.
_DataName = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH), _NO_NUL]
ExtraData = Annotated[
    dict[_DataName, Note], Field(max_length=MAX_DATA_FIELDS), AfterValidator(_limit_data_length)
]
Timestamp = Annotated[
    AwareDatetime, BeforeValidator(_reject_unix_timestamp), AfterValidator(_convert_to_utc)
]


class ReasonRequest(RequestModel):
    reason: Reason


class OptionalReasonRequest(RequestModel):
    reason: Note = ""


def validate_input[Model: BaseModel](model: type[Model], data: object) -> Model:
    """Parse `data` as `model`, or raise `InvalidInputError` with each invalid field's path."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        reported = error.errors(include_input=False)[:MAX_REPORTED_ERRORS]
        raise InvalidInputError(*(_build_field_error(data, item) for item in reported)) from None


def _build_field_error(data: object, details: ErrorDetails) -> FieldError:
    code = details["type"]
    message = MESSAGE_OVERRIDES.get(code, details["msg"].removeprefix("Value error, "))
    return FieldError(
        _format_field_path(data, details["loc"], code), code, message, details.get("ctx", {})
    )


def _format_field_path(data: Any, location: tuple[int | str, ...], code: str) -> str:
    """Return the dotted path into `data`, without the union tags that pydantic inserts."""
    path = []
    for position, part in enumerate(location, start=1):
        try:
            data = data[part]
        except TypeError, LookupError:
            is_absent_field = position == len(location) and isinstance(data, dict)
            if not is_absent_field or (code != "missing" and part in data.values()):
                continue
        path.append(str(part)[:MAX_REPORTED_FIELD_NAME_LENGTH])
    return ".".join(path)
