"""Designs, readers and workbook builders for the file tests."""

import io
import zipfile

import pytest
from openpyxl import Workbook

from trials.engine import Design
from trials.files import ImportOptions, UnreadableFileError, read_history

BINARY_DESIGN = Design(response="binary", target=0.5, min_level=0, max_level=5000)
CONTINUOUS_DESIGN = Design(response="continuous", target=0, min_level=-5000, max_level=5000)


def read_file(content, design=BINARY_DESIGN, unit="", **options):
    content = content.encode() if isinstance(content, str) else content
    return read_history(content, design, unit=unit, options=ImportOptions(**options))


def read_observations(content, design=BINARY_DESIGN, **options):
    return [(row.level, row.response) for row in read_file(content, design, **options).rows]


def get_import_error(content, design=BINARY_DESIGN, **options):
    with pytest.raises(UnreadableFileError) as error_info:
        read_file(content, design, **options)
    return error_info.value


def build_workbook(*sheets, hidden=()):
    workbook, buffer = Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for index, rows in enumerate(sheets):
        sheet = workbook.create_sheet(f"Run {index + 1}")
        sheet.sheet_state = "hidden" if index in hidden else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def rewrite_zip_member(content, member, transform):
    """Return a copy of the archive with `transform` applied to the bytes of `member`."""
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(buffer, "w") as destination,
    ):
        for name in source.namelist():
            data = source.read(name)
            destination.writestr(
                name, transform(data) if name == member else data, zipfile.ZIP_DEFLATED
            )
    return buffer.getvalue()
