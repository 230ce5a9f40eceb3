"""For any input, read_history returns valid rows or raises UnreadableFileError."""

import io
import math
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files.support import CONTINUOUS_DESIGN, build_workbook, read_file, rewrite_zip_member
from trials.files import UnreadableFileError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")
fuzz_settings = settings(max_examples=300)

HEADER = "step,level (mg),response,void,reason,note,observed_at,seed"
CSV_CONTENT = f'{HEADER}\n1,1.5,-2,no,,"a, b",2026-03-01T10:00Z,7\n2,,,yes,misfire,,,7\n'.encode()
WORKBOOK_CONTENT = build_workbook([HEADER.split(","), [1, 1.5, -2, False, None, "a"], [2, 3, 4.25]])
WORKBOOK_MEMBERS = zipfile.ZipFile(io.BytesIO(WORKBOOK_CONTENT)).namelist()

FRAGMENTS = st.binary(max_size=4) | st.text('0123456789.,;e-"\n\t\0<>/ ', max_size=6).map(
    str.encode
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), FRAGMENTS), min_size=1, max_size=3)


def apply_edits(content, edits):
    for relative_offset, removed_count, inserted in edits:
        offset = int(relative_offset * len(content))
        content = content[:offset] + inserted + content[offset + removed_count :]
    return content


def assert_valid_rows_or_import_error(content):
    try:
        rows = read_file(content, CONTINUOUS_DESIGN).rows
    except UnreadableFileError as error:
        texts = [error.message]
    else:
        assert rows
        assert all(row.void or math.isfinite(row.level + row.response) for row in rows)
        texts = [row.note + row.reason for row in rows]
    assert b"\0" not in "".join(texts).encode()


@fuzz_settings
@given(st.binary(max_size=200))
def test_import_handles_random_bytes(content):
    assert_valid_rows_or_import_error(content)


@fuzz_settings
@given(st.sampled_from([CSV_CONTENT, WORKBOOK_CONTENT]), EDITS)
def test_import_handles_corrupt_file(content, edits):
    assert_valid_rows_or_import_error(apply_edits(content, edits))


@fuzz_settings
@given(st.sampled_from(WORKBOOK_MEMBERS) | st.just("xl/worksheets/sheet1.xml"), EDITS)
def test_import_handles_corrupt_workbook_member(member, edits):
    assert_valid_rows_or_import_error(
        rewrite_zip_member(WORKBOOK_CONTENT, member, lambda xml: apply_edits(xml, edits))
    )
