"""Tables of text, and their decoding from a delimited file."""

import csv
import io
import sys
from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from typing import NamedTuple

lazy import chardet

from trials.files.errors import UnreadableFileError
from trials.files.limits import MAX_CELLS, MAX_FILE_BYTES, validate_size

# The encodings that spreadsheets write. Adding rarer ones causes misdetection.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp932", "gb18030"),
)
DELIMITERS = ",;\t|"

type NumberedRow = tuple[int, list[str]]


class Table(NamedTuple):
    """`rows` lazily yields the 1-based row number and the cells of each row."""

    rows: Iterator[NumberedRow]
    delimiter: str | None = None
    sheet: str | None = None
    is_transposed: bool = False

    def transpose(self, rows: Sequence[NumberedRow]) -> Table:
        """Return the table whose rows are the columns of `rows`."""
        columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
        return self._replace(rows=enumerate(map(list, columns), start=1), is_transposed=True)


class StoredNumber(str):
    """The text of a numeric workbook cell. Its decimal mark is '.' in every locale."""


def has_text(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def open_delimited_tables(content: bytes) -> list[Table]:
    """Return one table for each candidate delimiter."""
    validate_size(max(map(content.count, DELIMITERS.encode())), MAX_CELLS, "cells")
    detection = chardet.detect(content, max_bytes=MAX_FILE_BYTES, include_encodings=ENCODINGS)
    encoding = detection["encoding"] or "utf-8"  # Control characters yield None.
    return [Table(_read_rows(content, encoding, delimiter), delimiter) for delimiter in DELIMITERS]


def _read_rows(content: bytes, encoding: str, delimiter: str) -> Iterator[NumberedRow]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    # Without strict=True, an unclosed quotation mark merges all later rows into one cell.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for row_number in count(1):
        try:
            # Most columns repeat a few values, so interning reduces the table's memory.
            yield row_number, [sys.intern(cell) for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            message = "A quotation mark is misplaced or unclosed, or a cell is too long."
            raise UnreadableFileError(
                "malformed_csv", f"Row {row_number}: {message}", row_number
            ) from None
        except UnicodeError:
            message = "The file is not a CSV, TSV or xlsx file. Save it as xlsx or UTF-8 CSV."
            raise UnreadableFileError("unsupported_format", message) from None
