import pytest

from tests.files.support import build_workbook, get_import_error
from trials.engine import Design
from trials.files import MAX_FILE_BYTES, MAX_ROWS

SHEET_ROWS = [["level", "response"], [1, 1]]
CONTENT_BY_CODE = {
    "file_too_large": b"x" * (MAX_FILE_BYTES + 1),
    "too_many_rows": "x,y\n" + "1,1\n" * (MAX_ROWS + 1),
    "unsupported_workbook": b"\xd0\xcf\x11\xe0",
    "unsupported_format": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "invalid_workbook": b"PK\x03\x04",
    "multiple_sheets": build_workbook(SHEET_ROWS, SHEET_ROWS),
    "malformed_csv": 'x,y\n1,"1',
    "empty_file": " \n",
    "column_not_recognized": "a,b\n1,1",
    "ambiguous_column": "x,dose,y\n1,1,1",
    "no_observations": "x,y\n",
    "too_many_cells": "x,y\n1,1,1",
    "missing_cell": "x,y\n,1",
    "invalid_cell": "x,y\n1,2",
    "text_too_long": "x,y,note\n1,1," + "a" * 2001,
    "nul_character": "x,y,note\n1,1,first\0second",
    "reason_required": "x,y,void\n1,,yes",
    "level_out_of_bounds": "x,y\n5001,1",
    "duplicate_step": "step,x,y\n1,1,1\n1,1,1",
    "step_gap": "step,x,y\n1,1,1\n3,1,1",
    "seed_mismatch": "x,y,seed\n1,1,1\n1,1,2",
}


@pytest.mark.parametrize("code", CONTENT_BY_CODE)
def test_invalid_file_has_specific_error_code(code):
    assert get_import_error(CONTENT_BY_CODE[code]).code == code


@pytest.mark.parametrize(("heading", "code"), [("z", "column_not_found"), ("a", "column_conflict")])
def test_invalid_level_column_has_specific_error_code(heading, code):
    assert get_import_error("a,b\n1,1", level_column=heading, response_column="a").code == code


def test_zero_level_on_log_scale_has_specific_error_code():
    design = Design(response="binary", target=0.5, min_level=1, max_level=10, scale="log")
    assert get_import_error("x,y\n-1,1", design).code == "invalid_level"
