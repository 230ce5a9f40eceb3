import pytest

from tests.files.support import CONTINUOUS_DESIGN, get_import_error, read_observations
from trials.engine import Design


@pytest.mark.parametrize(
    ("text", "unit", "file_unit", "factors"),
    [
        ("dose (µg),y\n512,1", "mg", "µg", ["0.001"]),
        ("DOSE (MG),y\n1,1", "mcg", "MG", ["1000", "1000000000000"]),
        ("dose_mg,y\n1,1", "ug", "mg", ["1000"]),
        ('"Dose, mg",y\n1,1', "g", "mg", ["0.001"]),
        ("dose,y\n[mg],-\n1,1", "μg", "mg", ["1000"]),
        ("dose,unit,y\n1,µg,1", "mg", "µg", ["0.001"]),
        ("dose,y\n5 mg,1", "g", "mg", ["0.001"]),
        ("dose,y\n30%,1", "mg", "%", []),
        ("Conc (mg/mL),y\n1,1", "mg/l", "mg/mL", ["1000"]),
        ("Conc (M),y\n1,1", "µM", "M", ["1000000"]),
        ("Dose (mg/kg),y\n1,1", "mg", "mg/kg", []),
        ("Dose (10^6 cells),y\n1,1", "cells", "10^6 cells", []),
    ],
)
def test_import_rejects_mismatched_unit(text, unit, file_unit, factors):
    error = get_import_error(text, unit=unit)
    assert (error.code, error.option, error.choices) == ("unit_mismatch", "level_factor", factors)
    assert f"in '{file_unit}', but the trial's unit is '{unit}'" in error.message
    assert len(read_observations(text, unit=unit, level_factor=1)) == 1


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        *(("Dose (ug)", "µg"), ("DOSE (MG)", "mg"), ("stress_MPa", "MPa"), ("Dose (mg)", "")),
        *(("Dose", "mg"), ("Conc (mg/mL)", "g/l"), ("dose_mg_per_kg", "mg/kg"), ("x (1-9)", "V")),
    ],
)
def test_import_accepts_equivalent_or_absent_unit(heading, unit):
    assert read_observations(f"{heading},y\n100,1", unit=unit) == [(100, 1)]


def test_level_factor_converts_without_rounding_error():
    design = Design(response="binary", target=0.5, min_level=0, max_level=7)
    assert read_observations("x (m),y\n0.07,1", design, unit="cm", level_factor=100) == [(7, 1)]


@pytest.mark.parametrize("text", ["x,unit,y\n1,mg,1\n500,µg,0", "x (mg),y\n5 g,1"])
def test_import_rejects_mixed_units_despite_level_factor(text):
    assert get_import_error(text, unit="mg", level_factor=1).code == "mixed_units"


def test_import_accepts_only_trial_unit_as_cell_suffix():
    assert read_observations("dose,y\n5 µg,1\n6ug,0\n7,1", unit="µg") == [(5, 1), (6, 0), (7, 1)]
    assert get_import_error("dose,y\n5 mg,1\n6,0", unit="g").row == 2
    assert read_observations("dose,y\n510,1", unit="10") == [(510, 1)]


@pytest.mark.parametrize("units", ["-,mV", "–,0/1", "[-],-"])
def test_import_skips_units_row_with_dash_for_level(units):
    assert read_observations(f"level,response\n{units}\n5,1", unit="mg") == [(5, 1)]


@pytest.mark.parametrize("row", ["-,1", "-,−3", "-,1e5", "-,5 mV", "-,,yes"])
def test_import_rejects_data_row_with_dash_for_level(row):
    assert get_import_error(f"level,response,void\n{row}\n5,1", CONTINUOUS_DESIGN).row == 2
