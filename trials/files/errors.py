"""Errors raised while reading a history file."""

from collections.abc import Collection, Sequence
from itertools import islice

MAX_QUOTED_LENGTH = 60
MAX_QUOTED_VALUES = 20
MAX_CHOICES = 200


class UnreadableFileError(ValueError):
    """The file cannot be imported.

    `code` is a stable identifier of the cause, and `cause` describes it without naming an option.
    `row` is 1-based, as a spreadsheet displays it, and `columns` are the headings found. If a
    field of ImportOptions resolves the error, `option` is its name, `choices` are its possible
    values, and `message` ends with `remedy`.
    """

    def __init__(
        self,
        code: str,
        cause: str,
        row: int | None = None,
        columns: Sequence[str] = (),
        *,
        option: str | None = None,
        choices: Collection[str] = (),
        remedy: str = "",
    ) -> None:
        self.code, self.cause, self.row, self.columns = code, cause, row, list(columns)
        self.option, self.choices = option, list(islice(choices, MAX_CHOICES))
        self.message = f"{cause} {remedy or f'Set {option}.'}" if option else cause
        super().__init__(self.message)


class FileTooLargeError(UnreadableFileError):
    """The file exceeds a size limit."""


def quote_text(text: str) -> str:
    """Truncate and escape user input for use in an error message."""
    return repr(text if len(text) <= MAX_QUOTED_LENGTH else f"{text[:MAX_QUOTED_LENGTH]}…")


def quote_values(values: Collection[str]) -> str:
    quoted = ", ".join(map(quote_text, islice(values, MAX_QUOTED_VALUES)))
    omitted_count = len(values) - MAX_QUOTED_VALUES
    return f"{quoted} and {omitted_count:,} more" if omitted_count > 0 else quoted
