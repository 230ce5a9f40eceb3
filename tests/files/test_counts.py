from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files.support import CONTINUOUS_DESIGN, get_import_error, read_file, read_observations
from trials.files import MAX_ROWS

EXPECTED_COUNTS = {(10, 0): 3, (20, 0): 1, (20, 1): 2}


def count_observations(content, *args, **options):
    return Counter(read_observations(content, *args, **options))


@pytest.mark.parametrize(
    "text",
    [
        "Dose,N,Response\n10,3,0\n20,3,2",
        "dose,total,dead\n10,3,0\n20,3,2\nTotal,6,2",
        "Dose level,No. of patients,No. of DLTs\n10,3,0\n20,3,2",
        "Dose,#Pts,#DLT\n10,3,0\n20,3,2",
        "intensity,nTrials,nCorrect\n10,3,0\n20,3,2",
        "dose,n_tested,n_responders\n10,3,0\n20,3,2",
        "dose,count,response\n10,3,0\n20,3,2",
        "dose,dead,alive\n10,0,3\n20,2,1",
        "dose,DLT\n10,0/3\n20,2 of 3",
        "dose,response,count\n10,0,3\n10,1,0\n20,0,1\n20,1,2",
        "dose,response,freq\n10,no,3\n10,yes,0\n20,no,1\n20,yes,2",
        "dose,10,20\nn,3,3\nresponders,0,2",
    ],
)
def test_import_expands_grouped_rows(text):
    assert count_observations(text) == EXPECTED_COUNTS


@pytest.mark.parametrize(
    "text", ["dose,response,n\n20,0,3\n20,1,2", "dose,count,response\n10,3,0\n20,2,1"]
)
def test_import_asks_for_count_meaning_if_heading_and_layout_disagree(text):
    error = get_import_error(text)
    assert (error.option, error.choices) == ("count_meaning", ["total", "frequency", "ignore"])
    responses = {
        meaning: sorted(y for _, y in read_observations(text, count_meaning=meaning))
        for meaning in error.choices
    }
    assert responses == {"total": [0, 0, 0, 0, 1], "frequency": [0, 0, 0, 1, 1], "ignore": [0, 1]}


@pytest.mark.parametrize(
    "text",
    [
        "stress,N,result\n400,52000,1\n380,10000000,0",
        "stress,N,result\n400,5200,yes\n380,9000,no",
        "dose,5,4\nresponse,1,0\nTotal,6,4",
    ],
)
def test_import_asks_about_column_that_may_not_count_subjects(text):
    assert get_import_error(text).option == "count_meaning"


def test_import_lists_row_with_zero_count():
    history = read_file("dose,n,response\n10,3,2\n20,0,0")
    assert [(row.row, row.reason) for row in history.skipped_rows] == [(3, "no_observation")]


def test_import_rejects_grouped_row_that_repeats_too_much_text():
    error = get_import_error(f"dose,n,response,note\n10,{MAX_ROWS},2,{'a' * 2000}")
    assert error.code == "file_too_large"


def test_import_reads_named_count_column_beside_words_as_frequency():
    text = "dose,response,n\n10,alive,3\n20,alive,1\n20,dead,2"

    assert count_observations(text, count_column="n", positive_label="dead") == EXPECTED_COUNTS


def test_import_reads_named_count_column():
    text = "dose,beetles,response\n10,3,0\n20,3,2"
    assert "'2' is not 0 or 1" in get_import_error(text).message
    assert count_observations(text, count_column="beetles") == EXPECTED_COUNTS


def test_import_does_not_read_row_numbers_as_counts():
    lines = ["N,dose,response", *(f"{number},10,{number % 2}" for number in range(1, 9))]
    history = read_file("\n".join(lines))
    assert (len(history.rows), history.ignored_columns) == (8, ["N"])
    assert get_import_error("\n".join(lines[:4])).option == "count_meaning"


def test_import_asks_before_reading_continuous_means_as_observations():
    error = get_import_error("dose,n,response\n10,3,0.5\n20,3,2.5", CONTINUOUS_DESIGN)
    assert (error.option, error.choices) == ("count_meaning", ["frequency", "ignore"])


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("20,3,4", "count_exceeded"),
        ("20,,2", "missing_cell"),
        ("20,3,0.5", "invalid_cell"),
        ("20,-3,2", "invalid_cell"),
        (f"20,{MAX_ROWS},2", "too_many_rows"),
        ("20,999999999999999,2", "too_many_rows"),
    ],
)
def test_import_rejects_invalid_count(row, code):
    assert get_import_error(f"dose,n,response\n10,3,0\n{row}", count_meaning="total").code == code


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(5, 9)), min_size=1, max_size=4))
def test_import_preserves_totals_and_responders(groups):
    rows = [f"{level},{ones + zeros},{ones}" for level, (ones, zeros) in enumerate(groups)]
    counts = count_observations("\n".join(["dose,n,response", *rows]))
    assert [(counts[level, 1], counts[level, 0]) for level in range(len(groups))] == groups


def test_import_asks_about_frequency_table_under_unknown_heading():
    text = "dose,response,Anzahl\n1,0,9\n1,1,1\n2,0,4\n2,1,6"
    assert get_import_error(text).option == "count_meaning"
    assert len(read_observations(text, count_meaning="frequency")) == 20
    assert len(read_observations(text, count_meaning="ignore")) == 4
