import random

import pytest

from tests.files.grids import build_grid, get_reading, join_rows
from tests.files.support import BINARY_DESIGN, CONTINUOUS_DESIGN, build_workbook
from trials.files import UnreadableFileError
from trials.files.options import ResultOptions
from trials.files.results import PlateLayout, read_results
from trials.files.wells import Well, parse_well_ranges


def read_plate(content, size=96, wells="", design=CONTINUOUS_DESIGN, **options):
    steps = {well: step for step, well in enumerate(parse_well_ranges(wells, size), start=1)}
    return read_results(
        content.encode() if isinstance(content, str) else content,
        design,
        dict.fromkeys(steps.values(), 5.0),
        plate=PlateLayout("Plate 2", size, steps, ["Plate 1"]),
        unit="µM",
        options=ResultOptions(**options),
    )


def read_responses(content, **options):
    return [result.response for result in read_plate(content, **options).results]


def get_error(content, **options):
    with pytest.raises(UnreadableFileError) as error_info:
        read_plate(content, **options)
    return error_info.value


def get_expected(size=96, wells=""):
    return [get_reading(*well) for well in parse_well_ranges(wells, size)]


GRID = build_grid()
VALUES = [row[1:] for row in GRID[1:]]
WELLS = [(str(well), get_reading(*well)) for well in parse_well_ranges("", 96)]
TITLES = [["Software", "3.11"], ["Date", "2026-03-01"], ["Wavelength", 450, "nm"], []]
LAYOUTS = {
    "plain": GRID,
    "titles_and_footer": [*TITLES, ["<>", *GRID[0][1:]], *GRID[1:], [], ["End time", "12:30"]],
    "indented_with_label": [["", *GRID[0]], *(["", *row, "450"] for row in GRID[1:])],
    "padded_numbers": [["", *(f"{column:02}" for column in GRID[0][1:])], *GRID[1:]],
    "formatted_numbers": [["", *(f"{column:.2E}" for column in GRID[0][1:])], *GRID[1:]],
    "temperature_without_letters": [
        ["Plate:", "Assay", "1.3", "PlateFormat", "Endpoint", "Absorbance", 1, 12, 96, 1, 8],
        ["", "Temperature(°C)", *GRID[0][1:], ""],
        ["", 24.5, *VALUES[0], ""],
        *(["", "", *row, ""] for row in VALUES[1:]),
        [],
        ["~End"],
    ],
    "temperature_after_letters": [
        ["", "T°", *GRID[0][1:]],
        *([row[0], 25.1, *row[1:]] for row in GRID[1:]),
    ],
    "no_labels": [*TITLES, *VALUES],
    "letters_only": GRID[1:],
    "blank_rows": [line for row in GRID for line in (row, [])],
    "note_and_summary": [
        *GRID[:4],
        ["Lamp changed"],
        *GRID[4:],
        ["Mean", *[1] * 12],
        ["N", *[8] * 12],
    ],
    "list_with_sample_names": [["Well ID", "Well", "450"], *(["SPL", *pair] for pair in WELLS)],
    "reversed_rows": [GRID[0], *reversed(GRID[1:])],
    "transposed": list(zip(*GRID, strict=True)),
    "after_layout": [GRID[0], *([row[0], *["SPL"] * 12] for row in GRID[1:]), [], *GRID],
    "list": [*TITLES, ["Well", "OD450"], *reversed(WELLS), ["Mean", 0.4]],
    "list_with_temperature": [["Well ID", "Temp", "Abs"], *([w, 25, v] for w, v in WELLS)],
    "list_without_header": [[f"{well[0]}{well[1:]:0>2}", value] for well, value in WELLS],
    "list_by_step": [["step", "response"], *enumerate((value for _, value in WELLS), start=1)],
    "list_by_coordinates": [["Row", "Col", "RLU"], *([w[0], w[1:], v] for w, v in WELLS)],
    "list_across": list(zip(("Well", "Signal"), *WELLS, strict=True)),
}
ENCODERS = {
    "csv": join_rows,
    "utf16_tsv": lambda rows: join_rows(rows, "\t").encode("utf-16"),
    "decimal_comma": lambda rows: join_rows(rows, ";").replace(".", ","),
    "decimal_comma_tsv": lambda rows: join_rows(rows, "\t").replace(".", ","),
    "xlsx": lambda rows: build_workbook([["Protocol"]], rows),
}


@pytest.mark.parametrize("encoder", ENCODERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_are_equal_in_every_layout_and_encoding(layout, encoder):
    assert read_responses(ENCODERS[encoder](LAYOUTS[layout])) == get_expected()


def test_results_read_384_grid_and_reject_it_for_96_wells():
    text = join_rows(build_grid(384))
    assert read_responses(text, size=384) == get_expected(384)
    assert get_error(text).code == "well_not_on_plate"


def test_results_list_wells_without_step():
    result = read_plate(join_rows(GRID), wells="A1:H11")
    assert result.unused_wells == [f"{letter}12" for letter in "ABCDEFGH"]
    assert [row.response for row in result.results] == get_expected(wells="A1:H11")


def test_results_read_part_of_plate_by_its_labels():
    text = join_rows([[row[0], *row[2:12]] for row in [GRID[0], *GRID[2:8]]])
    assert read_responses(text, wells="B2:G11") == get_expected(wells="B2:G11")
    assert get_error(text).code == "unread_steps"


def test_results_keep_position_of_empty_rows_without_letters():
    empty = [""] * 13
    rows = [GRID[0], empty, *(["", *row] for row in VALUES[1:7]), empty]
    assert read_responses(join_rows(rows), wells="B1:G12") == get_expected(wells="B1:G12")


def test_results_reject_missing_row_without_letters():
    rows = [GRID[0], *(["", *row] for row in VALUES[1:])]
    assert get_error(join_rows(rows)).code == "grid_incomplete"


SECOND = build_grid(offset=10)
BLOCKS = {
    "stacked": join_rows([["450"], *GRID, [], ["630"], *SECOND]),
    "side_by_side": join_rows([[*a, "", *b] for a, b in zip(GRID, SECOND, strict=True)]),
    "interleaved": join_rows(
        [GRID[0]]
        + [
            line
            for a, b in zip(GRID[1:], SECOND[1:], strict=True)
            for line in ([*a, 450], ["", *b[1:], 630])
        ]
    ),
    "kinetic": join_rows([GRID[0], *(["", *row[1:]] for row in GRID[1:] + SECOND[1:])]),
    "one_header": join_rows([*GRID, ["630"], *SECOND[1:]]),
    "list_then_grid": join_rows([["Well", "OD"], *((w, v + 10) for w, v in WELLS), *GRID]),
    "sheets": build_workbook(GRID, SECOND),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_results_ask_which_block_to_read(name):
    error = get_error(BLOCKS[name])
    assert (error.option, len(error.choices)) == ("block", 2)
    assert read_responses(BLOCKS[name], block="1") == get_expected()
    second = read_responses(BLOCKS[name], block=error.choices[1])
    assert second == pytest.approx([value + 10 for value in get_expected()])


@pytest.mark.parametrize("cell", ["", "OVRFLW", ">4.0", "#SAT", "*0.203*"])
def test_results_ask_about_unread_well(cell):
    text = join_rows(GRID).replace("0.203", cell)
    error = get_error(text)
    assert (error.option, f"B3: {cell or 'empty'}" in error.message) == ("unread", True)
    assert len(read_responses(text, unread="pending")) == 95
    void = read_plate(text, unread="void").results[14]
    assert (void.response, cell in void.reason) == (None, True)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (join_rows(GRID).replace("0.203", "0,203"), "too_many_cells"),
        (join_rows(GRID).replace(".", ","), "too_many_cells"),
        ("well,od\nA1,0,5\nA2,0,7", "too_many_cells"),
        ("well,450,630\nA1,1,2", "ambiguous_column"),
        ("well,od\nA1,1\na01,2", "duplicate_step"),
        ("well,od\nA1,1\nA25,2", "invalid_cell"),
        ("well,od\nA1,1\n,2\nA3,1", "missing_cell"),
        ("well,step,od\nA1,2,1", "step_well_mismatch"),
        ("step,od\n97,1", "step_not_assigned"),
        ("well,od,flag\nA1,1,bubble", "invalid_cell"),
        ("well,od\nA1,", "column_not_recognized"),
        ("dose,response\n1,2", "results_not_found"),
        pytest.param("well,od\n" + "A1,1\n" * 5000, "file_too_large", id="too_many_rows"),
        ("", "results_not_found"),
    ],
)
def test_results_reject_file_with_cause(text, code):
    assert get_error(text).code == code


def test_results_ask_about_other_levels():
    text = "well,conc (µM),response\nA1,5.001,1\nA2,7,2"
    assert get_error(text).option == "levels"
    assert [row.level for row in read_plate(text, levels="file").results] == [None, 7]
    assert [row.level for row in read_plate(text, levels="assigned").results] == [None, None]
    assert get_error(text.replace("µM", "nM"), levels="file").code == "unit_mismatch"


def test_results_select_own_plate_and_ask_about_another():
    assert read_responses("plate,well,od\nPlate 1,A1,1\nPlate 2,A1,2") == [2]
    for text in ("plate,well,od\nPlate 1,A1,1", join_rows([["Name: plate 1"], *GRID])):
        assert get_error(text).option == "confirm_plate"
        assert read_responses(text, confirm_plate=True)


def test_results_use_void_and_extra_columns():
    first, second = read_plate("well,response,outlier,lot\nA1,1,,x\nA2,9,yes,y").results
    assert (first.response, first.data) == (1, {"lot": "x"})
    assert (second.response, second.reason) == (None, "Marked in the column 'outlier'")


def test_results_read_binary_marks():
    rows = [GRID[0], *([row[0], *"+-" * 6] for row in GRID[1:])]
    assert read_responses(join_rows(rows), design=BINARY_DESIGN) == [1, 0] * 48


def test_results_of_damaged_file_are_rejected_or_read():
    generator = random.Random(1)
    for _ in range(100):
        cells = join_rows(generator.choice(list(LAYOUTS.values()))[:14]).split(",")
        for _ in range(3):
            cells[generator.randrange(len(cells))] = generator.choice(["", "\n", "A", "1,2", "é"])
        try:
            assert read_plate(",".join(cells), unread="void").results
        except UnreadableFileError as error:
            assert error.code  # noqa: PT017


def test_well_ranges_accept_corners_in_any_order():
    assert parse_well_ranges("b2 - A1; c03", 96) == [(1, 1), (1, 2), (2, 1), (2, 2), Well(3, 3)]
    with pytest.raises(ValueError, match="96-well"):
        parse_well_ranges("A1:I1", 96)
