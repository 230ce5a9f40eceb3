import pytest
from pydantic import ValidationError

from tests.engine.support import create_design, get_method_options

FIELDS_BY_CODE = {
    "response_type_unsupported": {"method": get_method_options("joseph"), "response": "continuous"},
    "interval_unavailable": {"method": get_method_options("kiefer_wolfowitz"), "stop_width": 1},
    "level_set_required": {"method": {"name": "up_and_down"}},
    "target_required": {"target": None},
    "target_not_probability": {"target": 50},
    "too_few_levels": {"levels": [2, 2]},
    "bound_required": {"min_level": None},
    "levels_out_of_bounds": {"levels": [1, 11]},
    "log_scale_not_positive": {"scale": "log"},
    "bounds_reversed": {"max_level": -1},
    "range_too_narrow": {"min_level": 1, "max_level": 1 + 1e-12},
    "start_out_of_bounds": {"start": 11},
    "resolution_with_levels": {"resolution": 1, "levels": [1, 2]},
    "resolution_too_fine": {"resolution": 1e-12},
    "resolution_too_coarse": {"resolution": 11},
    "start_not_allowed": {"start": 2.4, "resolution": 1},
    "move_limit_not_factor": {"max_decrease": 0.5, "scale": "log", "min_level": 1},
    "move_limit_too_small": {"max_increase": 0.5, "resolution": 1},
    "magnitude_too_large": {"max_level": 1e101},
}


def get_design_error(**fields):
    with pytest.raises(ValidationError) as error_info:
        create_design(**fields)
    (error,) = error_info.value.errors()
    return error


@pytest.mark.parametrize("code", FIELDS_BY_CODE)
def test_constraint_violation_has_stable_code(code):
    assert get_design_error(**FIELDS_BY_CODE[code])["type"] == code


def test_constraint_violation_reports_values_in_context_and_message():
    error = get_design_error(start=11)
    assert error["ctx"] == {"start": 11, "min_level": 0, "max_level": 10}
    assert error["msg"] == "start must be within the bounds, 0 to 10; got 11."
