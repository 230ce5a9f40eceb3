import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.engine.methods.escalation.support import LEVELS, create_mtd_design
from trials.engine import Design, Experiment

ESCALATION_SHAPE = {"response": "binary", "target": 0.25, "levels": LEVELS, "start": 10}
RANGE = {"levels": None, "min_level": 10, "max_level": 100, "scale": "linear"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "mtd"),
        ({"objective": None}, "mtd"),
        ({"method": {"name": "classic", "gain": 1}, "stop_width": 5}, "mtd"),
        ({"method": {"name": "boin"}, "start": None}, "mtd"),
        ({"objective": "root"}, "root"),
        ({"target": 0.5}, "root"),
        ({"start": 20}, "root"),
        ({"start": None}, "root"),
        ({"direction": "decreasing"}, "root"),
        ({"response": "continuous"}, "root"),
        (RANGE, "root"),
        ({"method": {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1}}, "root"),
    ],
)
def test_design_resolves_and_stores_objective(fields, expected):
    design = Design(**ESCALATION_SHAPE | fields)
    assert design.model_dump()["objective"] == expected
    assert Design.model_validate_json(design.model_dump_json()) == design


def test_three_plus_three_defaults_to_cohorts_of_3_from_lowest_level():
    design = Design(
        response="binary", target=0.3, levels=LEVELS, method={"name": "three_plus_three"}
    )
    assert (design.cohort_size, Experiment(design).ask().item()) == (3, 10)


@pytest.mark.parametrize(
    ("method_name", "options", "fields", "expected_field", "expected_code"),
    [
        ("boin", {}, {"objective": "root"}, "objective", "objective_unsupported"),
        ("kiefer_wolfowitz", {}, {}, "objective", "objective_unsupported"),
        ("adaptive", {}, {"direction": "decreasing"}, "objective", "mtd_requires_toxicity"),
        ("adaptive", {}, {"response": "continuous"}, "objective", "mtd_requires_toxicity"),
        ("adaptive", {}, RANGE, "max_increase", "max_increase_required"),
        ("adaptive", {}, RANGE | {"max_increase": 1e-90}, "max_increase", "ladder_too_long"),
        ("crm", {}, RANGE | {"max_increase": 10}, "levels", "levels_required"),
        ("boin", {}, {"target": None}, "target", "target_required"),
        ("three_plus_three", {}, {"cohort_size": 2}, "cohort_size", "cohort_size_unsupported"),
        ("boin", {"phi1": 0.3}, {}, "method", "method_option_invalid"),
        ("boin", {}, {"target": 0.8}, "method", "method_option_invalid"),
        ("crm", {"skeleton": [0.1, 0.2]}, {}, "method", "method_option_invalid"),
        ("crm", {"skeleton": [0.1, 0.2, 0.2, 0.4, 0.5]}, {}, "method", "method_option_invalid"),
        ("crm", {"half_width": 0.3}, {}, "method", "method_option_invalid"),
        ("crm", {"prior_mtd_level": 3}, {}, "method", "method_option_invalid"),
    ],
)
def test_design_rejects_invalid_escalation(
    method_name, options, fields, expected_field, expected_code
):
    with pytest.raises(ValidationError) as raised:
        create_mtd_design(method_name, options, **fields)
    [error] = raised.value.errors()
    assert (error["loc"], error["type"]) == ((expected_field,), expected_code)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"max_increase": 20}, (10, 30, 50, 70, 90, 100)),
        ({"max_increase": 20, "start": 45}, (10, 25, 45, 65, 85, 100)),
        ({"max_increase": 500}, (10, 32.5, 55, 77.5, 100)),
        ({"max_increase": 20, "resolution": 8}, (16, 32, 48, 64, 80, 96)),
        ({"max_increase": 1.5, "scale": "log"}, (10, 15, 22.5, 33.7, 50.5, 75.7, 100)),
        ({"max_increase": 0.1, "min_level": 0, "max_level": 0.5}, (0, 0.1, 0.2, 0.3, 0.4, 0.5)),
    ],
)
def test_range_ladder_has_round_levels_through_start(fields, expected):
    assert create_mtd_design(**RANGE | fields).ladder == expected


@given(
    scale=st.sampled_from(["linear", "log"]),
    limits=st.tuples(st.floats(1.2, 200), st.floats(1.2, 200)),
    start=st.none() | st.integers(10, 100),
    resolution=st.sampled_from([None, 0.25, 1]),
)
def test_range_ladder_can_be_traversed_within_move_limits(scale, limits, start, resolution):
    fields = {"scale": scale, "start": start, "resolution": resolution}
    design = create_mtd_design(**RANGE | fields, max_increase=limits[0], max_decrease=limits[1])
    ladder = np.array(design.ladder)
    assert (ladder[0], ladder[-1]) == (10, 100)
    assert (np.diff(ladder) > 0).all()
    moves = ladder[1:] / ladder[:-1] if scale == "log" else np.diff(ladder)
    assert moves.max() <= min(limits) * (1 + 1e-6)
