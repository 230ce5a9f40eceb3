"""Size limits, which bound the time and memory of an import."""

from trials.engine.validation import MAX_OBSERVATIONS
from trials.files.errors import FileTooLargeError

MAX_FILE_BYTES = 32_000_000
MAX_WORKBOOK_BYTES = 10_000_000  # uncompressed
MAX_ROWS = MAX_OBSERVATIONS
MAX_ROW_NUMBER = 2**20  # The size of a worksheet, all of which may be saved as blank rows.
MAX_COLUMNS = 200
MAX_CELLS = 4_000_000
MAX_STORED_CHARACTERS = 64_000_000  # Grouped rows and merged cells repeat their text.
MAX_RESULT_FILE_BYTES = 2_000_000
MAX_RESULT_ROWS = 5_000
MAX_RESULT_CELLS = 200_000
MAX_BLOCKS = 200


def validate_size(count: int, limit: int, noun: str, code: str = "file_too_large") -> None:
    if count > limit:
        raise FileTooLargeError(code, f"The file has more than the limit of {limit:,} {noun}.")
