import pytest

from tests.files.support import CONTINUOUS_DESIGN, get_import_error, read_file, read_observations
from trials.files import SkippedRow

TABLE = "Sample,Dose,Response\nA,4,40\nB,5,50\n"


@pytest.mark.parametrize(
    "labels",
    [["Mean", "SD"], ["Avg"], ["Grand Total"], ["N", "Mean (all)", "S.D.", "Max"], ["Std. dev."]],
)
def test_import_skips_and_lists_summary_rows(labels):
    history = read_file(TABLE + "".join(f"{label},4.5,45\n" for label in labels), CONTINUOUS_DESIGN)
    assert [row.subject for row in history.rows] == ["A", "B"]
    assert history.skipped_rows == [
        SkippedRow(number, "summary", f"{label}, 4.5, 45") for number, label in enumerate(labels, 4)
    ]


def test_import_skips_subtotal_between_observations():
    history = read_file(f"{TABLE}Subtotal,9,90\nC,6,60", CONTINUOUS_DESIGN)
    assert [row.subject for row in history.rows] == ["A", "B", "C"]


def test_import_keeps_subject_or_response_that_resembles_statistic():
    assert len(read_observations(f"{TABLE}Max,6,60\nSD,7,70", CONTINUOUS_DESIGN)) == 4
    assert read_observations("response,dose\nY,5\nN,4\nTotal,9") == [(5, 1), (4, 0)]


def test_import_lists_title_units_and_unfinished_rows():
    history = read_file("Pilot\n\nPatient,Dose,Response,Comment\n,mg,,\nP1,5,1,\nP2,,,withdrew")
    assert history.skipped_rows == [
        SkippedRow(1, "title", "Pilot"),
        SkippedRow(4, "units", "mg"),
        SkippedRow(6, "no_observation", "P2, withdrew"),
    ]


@pytest.mark.parametrize(("first_step", "expected"), [(0, 0), (1, None), (5, 5)])
def test_import_reports_renumbered_steps(first_step, expected):
    text = f"step,x,y\n{first_step},5,1\n{first_step + 1},4,0"
    assert read_file(text).renumbered_from == expected


def test_import_does_not_ignore_exclusion_column():
    assert get_import_error("x,y,Excluded\n5,1,no\n4,0,yes").code == "reason_required"


def test_import_keeps_extra_columns_as_data():
    history = read_file('"",Well,dose,response,Well,Plate,\n1,A1,5,1,x, P7 ,\n2,A2,4,0,,,')
    assert history.ignored_columns == ["Column 1", "Well", "Well (5)", "Plate"]
    assert [row.data for row in history.rows] == [
        {"Column 1": "1", "Well": "A1", "Well (5)": "x", "Plate": "P7"},
        {"Column 1": "2", "Well": "A2"},
    ]


def test_import_reads_sideways_table_wider_than_column_limit():
    text = "Run 1\nintensities=" + "\t5\t4" * 200 + "\nresponses=" + "\t1\t0" * 200
    assert read_observations(text) == [(5, 1), (4, 0)] * 200


def test_import_reports_column_of_invalid_cell_in_sideways_table():
    assert get_import_error("dose,5,x\nresponse,1,0").message.startswith("Column 3: ")


def test_import_lists_labels_of_unrecognized_sideways_table():
    text = "contrast\t5\t4\t3\nseen\t1\t1\t0"
    assert get_import_error(text).columns == ["contrast", "seen"]
    assert len(read_observations(text, level_column="contrast", response_column="seen")) == 3
