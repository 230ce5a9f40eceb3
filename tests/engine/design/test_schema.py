import numpy as np
import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from tests.engine.support import METHOD_RESPONSE_PAIRS, create_design, get_method_options
from trials.engine import Design, Experiment

NO_BOUNDS = {"min_level": None, "max_level": None}


@pytest.mark.parametrize(
    ("fields", "field_name"),
    [
        ({"response": "ordinal"}, "response"),
        ({"target": None}, "target"),
        ({"target": 1}, "target"),
        ({"target": 0}, "target"),
        ({"target": 50}, "target"),
        ({"target": "0.5"}, "target"),
        ({"target": float("nan")}, "target"),
        ({"min_level": None}, "min_level"),
        ({"min_level": False}, "min_level"),
        ({"min_level": np.False_}, "min_level"),
        ({"min_level": -1e308}, "min_level"),
        ({"max_level": float("inf")}, "max_level"),
        ({"max_level": 10**400}, "max_level"),
        ({"max_level": 0}, "max_level"),
        ({"max_level": 1e-300}, "max_level"),
        ({"min_level": 1, "max_level": 1 + 1e-12}, "max_level"),
        ({"start": 10.5}, "start"),
        ({"start": 2.4, "resolution": 1}, "start"),
        ({"start": 3, "levels": [1, 2, 4]}, "start"),
        ({"scale": "log"}, "min_level"),
        ({"scale": "log", "levels": [0, 1], **NO_BOUNDS}, "levels"),
        ({"resolution": 0}, "resolution"),
        ({"resolution": 1e-12}, "resolution"),
        ({"resolution": 11}, "resolution"),
        ({"resolution": 1, "levels": [1, 2]}, "resolution"),
        ({"levels": [], **NO_BOUNDS}, "levels"),
        ({"levels": [2, 2]}, "levels"),
        ({"levels": [1, 11]}, "levels"),
        ({"levels": [1, True]}, "levels.1"),
        ({"levels": list(np.linspace(0, 10, 1001))}, "levels"),
        ({"max_increase": 0.5, "resolution": 1}, "max_increase"),
        ({"max_decrease": 3, "levels": [1, 2, 6]}, "max_decrease"),
        ({"max_decrease": 0.5, "scale": "log", "min_level": 1}, "max_decrease"),
        ({"max_increase": 1.5, "scale": "log", "min_level": 1, "resolution": 1}, "max_increase"),
        ({"cohort_size": 0}, "cohort_size"),
        ({"cohort_size": True}, "cohort_size"),
        ({"max_observations": 100_001}, "max_observations"),
        ({"max_observations": 2.5}, "max_observations"),
        ({"stop_width": -1}, "stop_width"),
        ({"stop_width": 1, "method": get_method_options("kiefer_wolfowitz")}, "stop_width"),
        ({"confidence": 95}, "confidence"),
        ({"max_levle": 3}, "max_levle"),
        ({"method": {"name": "newton"}}, "method"),
        ({"method": {"name": "classic"}}, "method.gain"),
        ({"method": get_method_options("classic", average=1)}, "method.average"),
        ({"method": get_method_options("classic", decay=1e9)}, "method.decay"),
        ({"method": get_method_options("adam", beta1=1)}, "method.beta1"),
        ({"method": get_method_options("adaptive", gain=1)}, "method.gain"),
        ({"method": {"name": "up_and_down"}}, "method"),
        ({"method": get_method_options("joseph"), "response": "continuous"}, "method"),
    ],
)
def test_design_rejects_invalid_value_and_names_field(fields, field_name):
    with pytest.raises(ValidationError) as error_info:
        create_design(**fields)
    assert [".".join(map(str, error["loc"])) for error in error_info.value.errors()] == [field_name]


@pytest.mark.parametrize(("method_name", "response"), METHOD_RESPONSE_PAIRS)
def test_design_round_trips_through_json_and_matches_schema(method_name, response):
    design = create_design(method_name, response=response, levels=[4, 1, 2], max_observations=30)
    serialized = design.model_dump(mode="json")
    assert Design(**serialized) == Design.model_validate_json(design.model_dump_json()) == design
    Draft202012Validator(Design.model_json_schema()).validate(serialized)


def test_schema_describes_all_fields_and_enforces_limits():
    schema = Design.model_json_schema()
    assert all("description" in field_name for field_name in schema["properties"].values())
    validator, valid_fields = Draft202012Validator(schema), create_design().model_dump(mode="json")
    invalid_values = {
        "confidence": 1,
        "max_observations": 100_001,
        "max_level": 1e101,
        "method": {},
    }
    for field_name, value in invalid_values.items():
        assert not validator.is_valid(valid_fields | {field_name: value})


def test_design_accepts_numpy_values():
    design = create_design(target=np.float32(0.5), cohort_size=np.int64(2), levels=np.arange(1, 4))
    assert design == create_design(cohort_size=2, levels=[1, 2, 3])


@pytest.mark.parametrize(
    ("fields", "expected_level"),
    [
        ({}, 5),
        ({"scale": "log", "min_level": 1, "max_level": 100}, 10),
        ({"scale": "log", "min_level": 1, "max_level": 100, "start": 3.3}, 3.3),
        ({"resolution": 2}, 4),
        ({"levels": [175, 230, 310, 410, 550, 2000], "scale": "log", **NO_BOUNDS}, 550),
    ],
)
def test_start_defaults_to_midpoint_of_scale(fields, expected_level):
    assert Experiment(create_design(**fields)).ask().tolist() == [expected_level]


def test_bounds_default_to_range_of_listed_levels():
    assert create_design(levels=[8, 2, 4], **NO_BOUNDS).bounds == (2, 8)


def test_design_accepts_move_limit_equal_to_level_gap():
    assert create_design(levels=[0.1, 0.2, 0.3, 0.4], max_increase=0.1).max_increase == 0.1


def test_check_level_rejects_negative_on_log_scale():
    design = create_design(scale="log", min_level=1)
    design.check_level(1000)
    with pytest.raises(ValueError, match="log scale"):
        design.check_level(-1)


@pytest.mark.parametrize("method_name", ["classic", "adam"])
def test_convergence_fault_names_violated_condition(method_name):
    def get_convergence_error(decay):
        return create_design(
            method=get_method_options(method_name, decay=decay)
        ).convergence_fault()

    assert "Σaₙ = ∞" in get_convergence_error(2)
    assert "Σaₙ² < ∞" in get_convergence_error(0.5)
    assert "Σaₙ² < ∞" in get_convergence_error(0)
    assert get_convergence_error(0.51) is get_convergence_error(1) is None
