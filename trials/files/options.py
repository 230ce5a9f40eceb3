"""The options that resolve an ambiguous file."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from trials.engine.validation import MAX_MAGNITUDE, MAX_OBSERVATIONS

MAX_HEADING_LENGTH = 200

CountMeaning = Literal["total", "frequency", "ignore"]

_Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_HEADING_LENGTH, pattern=r"^[^\x00]*$"),
]


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    sheet: _Text = ""
    """The worksheet to read, required if several contain observations."""
    level_column: _Text = ""
    """The heading of the level column, required if it is ambiguous."""
    response_column: _Text = ""
    """The heading of the response column, required if it is ambiguous."""
    positive_label: _Text = ""
    """Which of two marks or words is the response 1."""
    count_column: _Text = ""
    """The heading of the column with the number of subjects in a grouped row."""
    count_meaning: CountMeaning | None = None
    """`total`: the response is the number of responders among the count. `frequency`: every
    counted subject had the row's response. `ignore`: each row is one subject."""
    group_column: _Text = ""
    """The heading of the column that identifies the arm or participant."""
    group: _Text = ""
    """Read only the rows with this value in the group column."""
    pool_groups: bool = False
    """Read the rows of several arms or participants as one history."""
    level_factor: Annotated[float, Field(gt=0, le=MAX_MAGNITUDE)] | None = None
    """Multiplies the levels. Required if the file's unit is not the trial's."""
    timezone: _Text = "UTC"
    """The IANA time zone of `observed_at` values that have no UTC offset."""


class AppendOptions(ImportOptions):
    first_step: Annotated[int, Field(ge=1, le=MAX_OBSERVATIONS)] | None = None
    """The trial's `next_step`. Required to append to a trial that has steps."""
    repeated_rows: Literal["skip", "import"] | None = None
    """What to do with leading rows that repeat steps on record."""


class ResultOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    block: _Text = ""
    """The number of the grid or list to read, required if the file has several."""
    response_column: _Text = ""
    """The heading of a list's response column, required if it is ambiguous."""
    positive_label: _Text = ""
    """Which of two marks or words is the response 1."""
    unread: Literal["pending", "void"] | None = None
    """What becomes of a step whose cell is empty or not a number, such as OVRFLW."""
    levels: Literal["assigned", "file"] | None = None
    """Which levels were given, required if the file's differ from the assigned ones."""
    confirm_plate: bool = False
    """Read the file although it names another plate, or repeats another plate's results."""
