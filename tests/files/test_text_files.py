from datetime import UTC, datetime

import pytest

from tests.files.support import (
    BINARY_DESIGN,
    CONTINUOUS_DESIGN,
    get_import_error,
    read_file,
    read_observations,
)
from trials.engine import Design
from trials.files import MAX_FILE_BYTES, MAX_ROWS, FileTooLargeError, ImportedRow

EXPECTED_OBSERVATIONS = [(1.5, 1), (20, 0)]


@pytest.mark.parametrize(
    "text",
    [
        "level,response\n1.5,1\n20,0",
        "level,response\r\n1.5,1\r\n20,0\r\n",
        "level,response\r1.5,1\r20,0\r",
        "level\tresponse\n1.5\t1\n20\t0\n",
        "level|response\n1.5|1\n20|0\n",
        "sep=;\nLevel;Response\n1,5;1\n20;0\n",
        'level,response\n"1,5",1\n20,0\n',
        "Study 7, arm B; pilot\n\n,,\nDose (mg),RESPONSE,\n1.5,Yes,\n\n,,\n20,no,\n",
        "Site,Outcome (0/1),Weight,dose_mg\nA,TRUE,70,1.5\nB,false,81,20\n",
        " level , response\n 1.5 , 1.0\n+2e1 , 0.00\n",
        "Conc. [µg/ml];Response\nµg/ml;-\n1,5;y\n20;N\n",
        "Dose (mg),response\n1.5 mg,1\n20mg,0\n",
        "Dose（mg）,response\n１．５,１\n２０,０\n",
        "subject,dose,response\nA,1.5,1\nB,20,0\nC,,\nMean:,10.75,0.5\nSigned AB\n",
        "level,response\n1.500e+00,1.000e+00\n2.000e+01,0.000e+00\n",
        "level,response\n(drops),\n1.5,1\n20,0\nSigned AB on 3 May\n",
        "step,level,response\n2,20,0\n1,1.5,1\n3,,\n",
    ],
)
def test_import_reads_text_layout_variants(text):
    assert read_observations(text) == EXPECTED_OBSERVATIONS


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac-roman"]
)
@pytest.mark.parametrize("heading", ["Dose (µg)", "Dose µg"])
def test_import_detects_common_encodings(encoding, heading):
    assert (
        read_observations(f"{heading};response\n1,5;1\n20;0\n".encode(encoding))
        == EXPECTED_OBSERVATIONS
    )


@pytest.mark.parametrize(
    ("note", "encoding"),
    [
        ("Müller, 5 µg bei 37 °C", "cp1252"),
        ("patient retiré après l’étude", "cp1252"),
        ("пациент отказался", "cp1251"),
        ("患者が撤回しました", "cp932"),
    ],
)
def test_import_decodes_windows_code_pages(note, encoding):
    assert read_file(f"level;response;note\n2;0;{note}\n".encode(encoding)).rows[0].note == note


def test_import_decodes_unicode_at_end_of_long_file():
    note = "α → ½ ✓"
    text = "level;response;note\n" + "1.0000000000000000000000;1;\n" * 9000 + f"2;0;{note}\n"
    assert read_file(text).rows[-1].note == note


def test_import_reports_column_mapping():
    history = read_file(
        "Patient ID,Dose (mg),Site,Result,Comments,observed_at\n\n"
        'P1 ,3,A,yes,"café,\nlate",2026-03-01T14:30+01:00\n'
    )
    timestamp = datetime(2026, 3, 1, 13, 30, tzinfo=UTC)
    assert history.rows == [
        ImportedRow(3, 3, 1, False, "", "P1", "café,\nlate", timestamp, {"Site": "A"})
    ]
    assert (history.level_column, history.response_column) == ("Dose (mg)", "Result")
    assert (history.ignored_columns, history.seed, history.simulated) == (["Site"], None, False)


@pytest.mark.parametrize(
    ("text", "columns", "expected_message"),
    [
        ("Level,Dose (mg),response\n1,1.5,1\n2,20,0", ["Level", "Dose (mg)", "response"], "could"),
        ("Title\nDay;Dose (mg);Numb\n1;1,5;1\n2;20;0", ["Day", "Dose (mg)", "Numb"], "response"),
        ("Dose no,Dose (mg),Numb\n1,1.5,1\n2,20,0", ["Dose no", "Dose (mg)", "Numb"], "response"),
    ],
)
def test_import_lists_unresolved_columns_and_accepts_explicit_names(
    text, columns, expected_message
):
    error = get_import_error(text)
    assert error.columns == columns
    assert expected_message in error.message
    assert "_column" in error.message
    assert (
        read_observations(text, level_column="dose (MG)", response_column=columns[2])
        == EXPECTED_OBSERVATIONS
    )


@pytest.mark.parametrize(
    ("text", "columns", "expected_message"),
    [
        ("level,response\n1,1", {"level_column": "mass"}, "no column 'mass'"),
        ("a,b\n1,1", {"level_column": "a", "response_column": "A"}, "both"),
        ("level,level,response\n1,2,1", {}, "could be"),
        ("level,response time\n1,1", {}, "recognised as the response"),
        ("1.5,1\n20,0", {}, "No heading"),
        ("level,response\n\n", {}, "no observations"),
        (" \n", {}, "empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", {}, ".xls"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not a CSV"),
    ],
)
def test_import_rejects_file_without_usable_table(text, columns, expected_message):
    assert expected_message in get_import_error(text, **columns).message


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (",", ["1.234", "750"], [1.234, 750]),
        (",", ['"1,234"', "2.5"], [1234, 2.5]),
        (",", ['"1,234.5"', "−3"], [1234.5, -3]),
        (";", ["1,234", "750"], [1.234, 750]),
        (";", ["1.234", "2,5"], [1234, 2.5]),
        (";", ["1.234", "0.125"], [1.234, 0.125]),
        (
            ";",
            ["1.234,5", "1\u00a0234", "1'234.5", ",5", "1,5E-3"],
            [1234.5, 1234, 1234.5, 0.5, 15e-4],
        ),
        ("\t", ["1.234", "2"], [1.234, 2]),
        ("\t", ["1,234", "0,125"], [1.234, 0.125]),
    ],
)
def test_import_infers_decimal_mark_from_all_cells(delimiter, cells, expected):
    text = f"level{delimiter}response\n" + "".join(f"1{delimiter}{cell}\n" for cell in cells)
    assert [response for _, response in read_observations(text, CONTINUOUS_DESIGN)] == expected


@pytest.mark.parametrize(
    "text",
    [
        'level,response\n"1,234",1',
        "level;response\n1.234;1",
        "level\tresponse\n1,234\t1",
        "level\tresponse\n1.234\t1\n750\t0",
    ],
)
def test_import_rejects_ambiguous_number_unless_bounds_resolve_it(text):
    assert "Row 2" in get_import_error(text).message
    assert "1.234 or 1234" in get_import_error(text).message
    narrow_design = Design(response="binary", target=0.5, min_level=500, max_level=5000)
    assert read_observations(text, narrow_design)[0] == (1234, 1)


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [
        ("2,,1", "level is missing"),
        ("2,5", "response is missing"),
        ("2,5,2", "not 0 or 1"),
        *((f"2,{cell},1", "not a plain number") for cell in ("NaN", "inf", "1_0", "5 g", "1.2.3")),
        ("2,10²,1", "not a plain number"),
        ("2,1e999,1", "larger than"),
        ("2,5001,1", "outside the bounds"),
        ("2,,,yes", "requires a value in the 'reason' column"),
        ("2,5,1,maybe", "not 0 or 1"),
        ("2,5,1,,,a\0b", "NUL"),
        ("2,5,1,,," + "x" * 2001, "longer than 2,000"),
        ('2,5,1,,,"12 inch', "quotation mark"),
        ("2,5,1,,,,01/03/2026 14:30", "ISO 8601"),
        ("2,5,1,,,,,8", "seed"),
        ("2,5,1,,,,,1.23457E+14", "whole number"),
        ("2,5,1,,,,,,1", "more cells"),
        ("1,5,1", "also in row 3"),
        ("0.5,5,1", "whole number"),
        (",5,1", "step is missing"),
    ],
)
def test_import_reports_spreadsheet_row_number_of_invalid_row(row, expected_message):
    header = "step,level,response,void,reason,note,observed_at,seed"
    error = get_import_error(f'Title\n{header}\n1,5,1,,,"two\nlines",,7\n\n{row}\n3,5,0\n')
    assert error.row == 5
    assert error.message.startswith("Row 5: ")
    assert expected_message in error.message


@pytest.mark.parametrize("row", ["NA,NA", "n/a,", "mg,1", "l,yes"])
def test_import_does_not_treat_invalid_first_row_as_units(row):
    assert get_import_error(f"level,response\n{row}\n5,1").row == 2


def test_import_reads_time_without_offset_in_given_zone():
    text = "x,y,observed_at\n5,1,2026-03-01 14:30"
    [row] = read_file(text, timezone="Europe/Paris").rows
    assert row.observed_at == datetime(2026, 3, 1, 13, 30, tzinfo=UTC)
    assert get_import_error(text, timezone="../Paris").option == "timezone"


def test_import_rejects_step_gap():
    assert "Step 3 follows step 1" in get_import_error("step,level,response\n1,5,1\n3,5,0").message


def test_import_rejects_unquoted_decimal_comma():
    assert "more cells" in get_import_error("level,response\n1,5,2", CONTINUOUS_DESIGN).message


def test_import_with_reason_accepts_level_out_of_bounds_but_not_off_scale():
    assert read_observations("level,response,reason\n9000,1,pump fault") == [(9000, 1)]
    log_design = Design(**BINARY_DESIGN.model_dump() | {"scale": "log", "min_level": 1})
    error = get_import_error("level,response,reason\n-1,0,control", log_design)
    assert "greater than 0 on a log scale" in error.message


def test_import_enforces_exact_row_and_byte_limits():
    assert len(read_observations("level,response\n" + "1,1\n\n" * MAX_ROWS)) == MAX_ROWS
    assert isinstance(
        get_import_error("level,response\n" + "1,1\n" * (MAX_ROWS + 1)), FileTooLargeError
    )
    assert isinstance(get_import_error(b"x" * (MAX_FILE_BYTES + 1)), FileTooLargeError)
