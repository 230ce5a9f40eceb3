import numpy as np
import pytest

from tests.engine.support import (
    ROOT_METHODS,
    create_design,
    get_advised_levels,
    get_method_options,
    replay_history,
)
from trials.engine import Experiment
from trials.engine.decision.move_limits import get_allowed_range


def create_classic_design(gain, **fields):
    return create_design(
        response="continuous", target=0, method=get_method_options("classic", gain=gain), **fields
    )


@pytest.mark.parametrize("method_name", [*ROOT_METHODS, "kiefer_wolfowitz"])
def test_resolution_levels_have_short_repr_and_reach_both_bounds(method_name):
    design = create_design(method_name, min_level=0.8, max_level=1.0, resolution=0.1)
    levels = get_advised_levels(design, [0] * 10) + get_advised_levels(design, [1] * 10)
    assert {"0.8", "1.0"} <= set(map(repr, levels)) <= {"0.8", "0.9", "1.0"}


def test_advised_level_is_never_negative_zero():
    assert (
        repr(
            get_advised_levels(
                create_classic_design(1, min_level=-5, start=1, resolution=1), [1.2]
            )[1]
        )
        == "0.0"
    )


def test_resolution_supports_100_million_levels():
    assert get_advised_levels(create_classic_design(1, resolution=1e-7), [0.123456789]) == [
        5,
        4.8765432,
    ]


@pytest.mark.parametrize("method_name", ROOT_METHODS)
def test_log_scale_bound_is_advised_exactly(method_name):
    design = create_design(method_name, scale="log", min_level=0.3, max_level=100)
    assert get_advised_levels(design, [0] * 30)[-1] == 100
    assert get_advised_levels(design, [1] * 30)[-1] == 0.3


def test_rounding_respects_move_limit():
    levels = [175, 230, 310, 410, 550, 2000]
    design = create_classic_design(1, levels=levels, max_level=2000, start=175, max_increase=1450)
    assert get_advised_levels(design, [-5000, -5000]) == [175, 550, 2000]


def test_moves_below_resolution_accumulate():
    assert get_advised_levels(create_classic_design(1, resolution=1), [0.3, 0.3, 0.3]) == [
        5,
        5,
        5,
        4,
    ]


def test_rounded_level_is_not_treated_as_override():
    assert (
        replay_history(create_classic_design(1, resolution=1), [5, 5, 5], [0.3, 0.3, 0.3]).ask()
        == 4
    )


def test_next_move_starts_from_given_level():
    assert (
        replay_history(create_classic_design(1, start=11.875, max_level=20), [11.88], [2]).ask()
        == 11.88 - 2
    )


def test_move_limit_is_relative_to_given_level():
    assert replay_history(create_classic_design(1, max_increase=1), [2], [-100]).ask() == 3


def test_move_limit_is_factor_on_log_scale():
    design = create_classic_design(
        1, scale="log", min_level=1, max_level=64, max_increase=2, max_decrease=4
    )
    assert get_advised_levels(design, [-100, 100]) == [8, 16, 4]


def test_clamped_move_does_not_accumulate():
    assert get_advised_levels(create_classic_design(1, max_increase=1), [-100, 1]) == [5, 6, 5.5]
    design = create_classic_design(1, start=0, resolution=2, max_increase=3.9)
    assert get_advised_levels(design, [-100, 0.1]) == [0, 2, 2]


@pytest.mark.parametrize("method_name", ROOT_METHODS)
def test_bounds_override_move_limit_after_out_of_bounds_level(method_name):
    design = create_design(method_name, max_increase=1, max_decrease=1)
    # From the bound, adaptive moves toward its estimate by max_decrease.
    expected_level = 9 if method_name == "adaptive" else 10
    assert replay_history(design, [50, 50], [0, 0]).ask() == expected_level
    assert replay_history(design, [-50], [1]).ask() == 0


@pytest.mark.parametrize("method_name", ROOT_METHODS)
@pytest.mark.parametrize("cohort_size", [1, 3])
@pytest.mark.parametrize("overshoot", [8, 200])
def test_overshoot_does_not_raise_next_level(method_name, cohort_size, overshoot):
    design = create_design(method_name, start=1, max_increase=1, cohort_size=cohort_size)
    experiment = replay_history(design, [1, overshoot], [0, 0])
    assert experiment.ask() <= 2
    assert Experiment.load(design, experiment.seed, experiment.dump()).ask() == experiment.ask()


def test_cohort_moves_once_by_mean_response():
    assert get_advised_levels(create_classic_design(1, cohort_size=2), [1, 3, -1, -3]) == [
        5,
        5,
        3,
        3,
        4,
    ]


def test_cohort_continues_at_overridden_level():
    assert replay_history(create_classic_design(1, cohort_size=3), [5, 4], [0, 0]).ask() == 4


@pytest.mark.parametrize("method_name", ["adaptive", "up_and_down"])
@pytest.mark.parametrize("fields", [{}, {"resolution": 0.5}, {"cohort_size": 4}])
def test_move_direction_agrees_with_responses(method_name, fields):
    design, rng = create_design(method_name, target=0.25, **fields), np.random.default_rng(1)
    experiment = Experiment(design, size=50, seed=1)
    for cohort_index in range(20):
        is_override = cohort_index in (3, 15)
        levels = rng.uniform(1, 9, 50).round(3) if is_override else experiment.ask()
        responses = rng.random((design.cohort_size, 50)) < 0.4
        for response in responses:
            experiment.tell(response, levels)
        move, rate = experiment.ask() - levels, responses.mean(axis=0)
        assert np.all(move[rate >= 0.25] <= 0)
        if cohort_index < 3 or method_name != "adaptive":
            assert np.all(move[rate <= 0.25] >= 0)


@pytest.mark.parametrize(
    ("fields", "response", "expected_limit"),
    [
        ({}, 1, None),
        ({}, 9, "min_level"),
        ({"max_increase": 6}, -9, "max_level"),
        ({"max_increase": 1}, -2, "max_increase"),
        ({"max_decrease": 1}, 2, "max_decrease"),
        ({"resolution": 1}, 0.3, "resolution"),
        ({"resolution": 0.1}, 0.3, None),
        ({"levels": [1, 5, 9]}, 1, "levels"),
    ],
)
def test_explain_names_active_limit(fields, response, expected_limit):
    explanation = replay_history(create_classic_design(1, **fields), [5], [response]).explain()
    assert explanation == {"gain": 1, "proposed": 5 - response, "limit": expected_limit}


def test_explain_has_no_gain_within_cohort():
    explanation = replay_history(create_classic_design(1, cohort_size=2), [5], [1]).explain()
    assert explanation == {"gain": None, "proposed": 5, "limit": "cohort_size"}


@pytest.mark.parametrize(
    ("fields", "last_level", "expected"),
    [
        ({"max_increase": 1}, None, (0, 10)),
        ({}, 5, (0, 10)),
        ({"max_increase": 1, "max_decrease": 2}, 5, (3, 6)),
        ({"max_increase": 3, "max_decrease": 2}, 9, (7, 10)),
        ({"max_increase": 1, "max_decrease": 1}, 50, (10, 10)),
        ({"max_increase": 2, "max_decrease": 4, "scale": "log", "min_level": 0.5}, 4, (1, 8)),
        ({"max_increase": 2.5, "max_decrease": 1.5, "resolution": 1}, 5, (4, 7)),
        ({"levels": [1, 2, 4]}, None, (1, 4)),
    ],
)
def test_allowed_range_combines_bounds_move_limits_and_level_set(fields, last_level, expected):
    assert get_allowed_range(create_design(**fields), last_level) == expected
