import pytest

from tests.files.support import get_import_error, read_file, read_observations

ROWS = "\nA,10,1\nB,10,0\nA,9,0\nb ,11,1"


@pytest.mark.parametrize(
    "heading", ["Group", "arm", "Treatment group", "Drug", "participant_id", "Subject", "ID"]
)
def test_import_asks_for_group_instead_of_pooling(heading):
    text = f"{heading},dose,response{ROWS}"
    error = get_import_error(text)
    assert (error.code, error.option, error.choices) == ("multiple_groups", "group", ["A", "B"])
    assert f"'{heading}' has the values 'A', 'B'" in error.message
    assert read_observations(text, group="B") == [(10, 0), (11, 1)]
    assert len(read_observations(text, pool_groups=True)) == 4


def test_import_lists_rows_of_other_groups_and_keeps_group_as_data():
    history = read_file(f"Site,dose,response{ROWS}", group_column="site", group="A")
    assert [(row.row, row.reason) for row in history.skipped_rows] == [
        (3, "other_group"),
        (5, "other_group"),
    ]
    assert (history.ignored_columns, history.rows[0].data) == ([], {"Site": "A"})


def test_import_asks_for_group_of_named_column():
    assert get_import_error(f"Site,dose,response{ROWS}", group_column="Site").option == "group"


def test_import_rejects_unknown_or_missing_group():
    assert get_import_error(f"arm,dose,response{ROWS}", group="C").code == "group_not_found"
    assert get_import_error(f"arm,dose,response{ROWS}\n,8,1", group="A").row == 6


def test_import_asks_again_if_second_column_divides_selected_group():
    text = "arm,participant,dose,response\nA,p,1,1\nA,p,2,1\nA,q,1,0\nA,q,2,0\nB,r,1,0"
    assert get_import_error(text, group="A").option == "pool_groups"
    assert len(read_observations(text, group="A", pool_groups=True)) == 4


def test_import_renumbers_steps_of_interleaved_group():
    history = read_file("step,arm,x,y\n1,A,5,1\n2,B,5,0\n3,A,4,0", group="A")
    assert ([row.level for row in history.rows], history.renumbered_from) == ([5, 4], 1)


@pytest.mark.parametrize(
    "text",
    [
        "group,dose,response\nA,10,1\nA,9,0\nA,10,1\nA,9,1",
        "group,dose,response\nlow,1,0\nlow,1,0\nhigh,9,1\nhigh,9,0",
        "subject,dose,response\nP1,10,1\nP2,9,0\nP3,10,1\nP1,9,1",
        "participant,dose,response\nP1,10,1\nP2,9,0\nP3,10,1\nP4,9,1",
        "plate,dose,response\n1,10,1\n1,9,0\n2,10,1\n2,9,1",
    ],
)
def test_import_does_not_ask_about_column_that_is_not_arms(text):
    assert len(read_observations(text)) == 4


@pytest.mark.parametrize("heading", ["Präparat", "Cell line", "", "Variante"])
def test_import_asks_about_series_under_unknown_heading(heading):
    rows = "".join(f"\n{arm},{dose},{dose % 2}" for arm in ("WT", "KO") for dose in (1, 2, 4))
    text = f"{heading},dose,response{rows}"
    assert get_import_error(text).choices == ["WT", "KO"]
    assert read_observations(text, group="KO") == [(1, 1), (2, 0), (4, 0)]


@pytest.mark.parametrize("heading", ["Plate ID", "Operator", "Test date", "Replicate", "Sex"])
def test_import_does_not_ask_about_series_under_logistics_heading(heading):
    rows = "".join(f"\n{value},{dose},1" for value in "AB" for dose in (1, 2, 4))
    assert len(read_observations(f"{heading},dose,response{rows}")) == 6
