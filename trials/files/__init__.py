"""Read trial histories and plate results from CSV, TSV and xlsx files, and write CSV."""

from trials.files.errors import FileTooLargeError, UnreadableFileError
from trials.files.export import write_csv, write_trial_csv
from trials.files.history import ImportedHistory, ImportedRow, read_history
from trials.files.limits import MAX_FILE_BYTES, MAX_ROWS
from trials.files.options import AppendOptions, ImportOptions, ResultOptions
from trials.files.selection import SkippedRow

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_ROWS",
    "AppendOptions",
    "FileTooLargeError",
    "ImportOptions",
    "ImportedHistory",
    "ImportedRow",
    "ResultOptions",
    "SkippedRow",
    "UnreadableFileError",
    "read_history",
    "write_csv",
    "write_trial_csv",
]
