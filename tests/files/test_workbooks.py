import io
import re
import zipfile
from datetime import UTC, date, datetime

import pytest
from openpyxl import load_workbook

from tests.files.support import (
    CONTINUOUS_DESIGN,
    build_workbook,
    get_import_error,
    read_file,
    read_observations,
    rewrite_zip_member,
)
from trials.files import FileTooLargeError
from trials.files.limits import MAX_WORKBOOK_BYTES

SHEET_MEMBER = "xl/worksheets/sheet1.xml"
ROWS = [["Dose (mg)", "Response"], [1.125, True], [750, False]]
EXPECTED_OBSERVATIONS = [(1.125, 1), (750, 0)]


@pytest.mark.parametrize(
    "content",
    [
        build_workbook(ROWS),
        build_workbook([["Pilot"], [], *([None, *row, None, "aside"] for row in ROWS)]),
        build_workbook([ROWS[0], ["1,1250", "yes"], [" 750 ", 0]]),
        build_workbook([["Read me"]], ROWS),
        build_workbook(ROWS, [ROWS[0], [9, 1]], hidden=[1]),
        build_workbook([*ROWS, {"XFD": "stray"}]),
        rewrite_zip_member(
            build_workbook(ROWS),
            SHEET_MEMBER,
            lambda xml: re.sub(rb'ref="A1:B3"', b'ref="A1:B2"', xml),
        ),
    ],
    ids=["plain", "offset", "text", "second sheet", "hidden sheet", "far cell", "wrong dimension"],
)
def test_import_reads_workbook_layout_variants(content):
    assert read_observations(content) == EXPECTED_OBSERVATIONS


def test_import_rejects_multiple_data_sheets_by_name():
    content = build_workbook(ROWS, ROWS[:2])
    error = get_import_error(content)
    assert (error.option, error.choices) == ("sheet", ["Run 1", "Run 2"])
    assert read_observations(content, sheet="Run 2") == EXPECTED_OBSERVATIONS[:1]
    assert get_import_error(content, sheet="Run 3").code == "sheet_not_found"


def build_formatted_workbook(rows, number_format="General", merged_range=None):
    workbook, buffer = load_workbook(io.BytesIO(build_workbook(rows))), io.BytesIO()
    for row in workbook.active.iter_rows():
        for cell in row:
            cell.number_format = number_format
    if merged_range:
        workbook.active.merge_cells(merged_range)
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("number_format", "expected"),
    [("0%", [(30, 1.125), (7, 100)]), ('0.0"%"', [(0.3, 0.01125), (0.07, 1)])],
)
def test_import_reads_percent_cells_as_displayed(number_format, expected):
    content = build_formatted_workbook([["x", "y"], [0.3, 0.01125], [0.07, 1]], number_format)
    assert read_observations(content, CONTINUOUS_DESIGN) == expected


@pytest.mark.parametrize(
    ("rows", "merged_range"),
    [
        ([["dose", "response"], [10, 0], [None, 1], [20, 1]], "A2:A3"),
        ([["dose", "response"], ["10 mg", 0], [None, 1], ["20 mg", 1]], "A2:A3"),
        ([["dose", 10, None, 20], ["response", 0, 1, 1]], "B1:C1"),
        ([["Dose"], ["dose", "response"], [10, 0], [10, 1], [20, 1]], "A1:B1"),
    ],
)
def test_import_reads_merged_cells(rows, merged_range):
    content = build_formatted_workbook(rows, merged_range=merged_range)
    assert read_observations(content) == [(10, 0), (10, 1), (20, 1)]


def test_import_reads_date_cells():
    cells = [5, 1, datetime(2026, 3, 1, 14, 30), date(2026, 3, 2)]  # noqa: DTZ001
    [row] = read_file(build_workbook([["x", "y", "observed_at", "Date"], cells])).rows
    assert row.observed_at == datetime(2026, 3, 1, 14, 30, tzinfo=UTC)
    assert row.data == {"Date": "2026-03-02"}


def test_import_reads_strict_open_xml():
    def convert_to_strict(xml):
        return re.sub(
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument|drawingml)/2006/",
            rb"purl.oclc.org/ooxml/\1/",
            xml.replace(b"<workbook ", b'<workbook conformance="strict" '),
        )

    content = build_workbook(ROWS)
    for member in zipfile.ZipFile(io.BytesIO(content)).namelist():
        content = rewrite_zip_member(content, member, convert_to_strict)
    assert read_observations(content) == EXPECTED_OBSERVATIONS


@pytest.mark.parametrize("level", [date(2026, 5, 1), True, "#DIV/0!", "=1+1"])
def test_import_reports_row_of_non_numeric_cell(level):
    assert get_import_error(build_workbook([[], *ROWS, [], [level, 1]])).row == 6


def test_import_rejects_oversized_uncompressed_workbook():
    content = rewrite_zip_member(
        build_workbook(ROWS), SHEET_MEMBER, lambda xml: xml + b" " * MAX_WORKBOOK_BYTES
    )
    assert len(content) < MAX_WORKBOOK_BYTES / 100
    assert isinstance(get_import_error(content), FileTooLargeError)


def test_import_rejects_row_number_above_sheet_limit():
    content = rewrite_zip_member(
        build_workbook(ROWS), SHEET_MEMBER, lambda xml: xml.replace(b'r="3"', b'r="9999999999"')
    )
    assert isinstance(get_import_error(content), FileTooLargeError)


@pytest.mark.parametrize(
    "content",
    [
        build_workbook(ROWS)[:-100],
        rewrite_zip_member(build_workbook(ROWS), SHEET_MEMBER, lambda xml: xml.split(b'r="B3"')[0]),
    ],
    ids=["archive", "sheet"],
)
def test_import_rejects_truncated_workbook(content):
    assert "damaged" in get_import_error(content).message
