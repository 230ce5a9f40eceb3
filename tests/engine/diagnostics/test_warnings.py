import numpy as np
import pytest

from tests.engine.support import (
    METHOD_RESPONSE_PAIRS,
    ROOT_METHODS,
    create_design,
    create_responder,
    get_method_options,
    get_warning_codes,
    replay_history,
    simulate_runs,
)
from trials.engine import Experiment

OPEN_INTERVAL_CODES = ("no_effect_shown", "target_may_be_unreachable")
# These state what the data do not show yet, which is true in healthy trials too. test_existence.py
# bounds their rates.
INSUFFICIENT_DATA_CODES = ("no_interval", *OPEN_INTERVAL_CODES)
ROOT_METHOD_RESPONSE_PAIRS = [pair for pair in METHOD_RESPONSE_PAIRS if pair[0] in ROOT_METHODS]


@pytest.mark.parametrize("method_name", ROOT_METHODS)
@pytest.mark.parametrize(
    ("direction", "level", "response", "code"),
    [
        ("increasing", 0, 1, "root_below_range"),
        ("increasing", 10, 0, "root_above_range"),
        ("decreasing", 0, 0, "root_below_range"),
        ("decreasing", 10, 1, "root_above_range"),
    ],
)
def test_identical_responses_at_bound_give_warning_and_no_estimate(
    method_name, direction, level, response, code
):
    experiment = replay_history(
        create_design(method_name, direction=direction), [level] * 10, [response] * 10
    )
    assert get_warning_codes(experiment) == {code}
    assert np.isnan(experiment.estimate()).all()


@pytest.mark.parametrize(("method_name", "response"), ROOT_METHOD_RESPONSE_PAIRS)
def test_root_outside_range_is_flagged(method_name, response):
    design = create_design(method_name, response=response)
    experiment = simulate_runs(
        design, create_responder(design, np.repeat([-2, 12], 100)), 100, run_count=200
    )
    flags = experiment.flags()
    assert flags["root_below_range"][:100].mean() > 0.95
    assert flags["root_above_range"][100:].mean() > 0.95
    assert np.isnan(experiment.estimate().value).mean() > 0.95


@pytest.mark.parametrize("method_name", ROOT_METHODS)
def test_range_warning_clears_after_contrary_responses(method_name):
    experiment = replay_history(create_design(method_name), [0] * 40, [1] * 10 + [0] * 30)
    assert "root_below_range" not in get_warning_codes(experiment)


@pytest.mark.parametrize(("method_name", "response"), ROOT_METHOD_RESPONSE_PAIRS)
def test_decreasing_responses_flag_increasing_design(method_name, response):
    levels = [1, 9, 2, 8, 3, 7, 4, 6] * 3
    responses = [float(level < 5) for level in levels]
    design = create_design(method_name, response=response)
    assert get_warning_codes(replay_history(design, levels[:2], responses[:2])) == set()
    assert get_warning_codes(replay_history(design, levels, responses)) == {"direction_doubtful"}
    decreasing_design = create_design(method_name, response=response, direction="decreasing")
    assert "direction_doubtful" not in get_warning_codes(
        replay_history(decreasing_design, levels, responses)
    )


@pytest.mark.parametrize("method_name", ["classic", "adam"])
def test_small_gain_is_flagged_stalled_without_interval(method_name):
    design = create_design(method=get_method_options(method_name, gain=0.01))
    experiment = simulate_runs(design, create_responder(design, 2), 100, run_count=100)
    assert experiment.flags()["stalled"].all()
    assert np.isnan(experiment.estimate().lower).all()


@pytest.mark.parametrize("method_name", ["adaptive", "kesten", "up_and_down"])
def test_limited_escalation_is_not_flagged_stalled(method_name):
    experiment = Experiment(create_design(method_name, start=0, max_increase=0.2), seed=1)
    for _ in range(40):
        experiment.tell(0)
        assert "stalled" not in get_warning_codes(experiment)


@pytest.mark.parametrize(("method_name", "response"), ROOT_METHOD_RESPONSE_PAIRS)
@pytest.mark.parametrize("fields", [{}, {"resolution": 0.5, "cohort_size": 2}, {"cohort_size": 15}])
@pytest.mark.slow
def test_false_warning_rate_is_below_two_percent(method_name, response, fields):
    design = create_design(method_name, response=response, **fields)
    experiment, draw_responses = (
        Experiment(design, 500, seed=1),
        create_responder(design, np.linspace(3, 7, 500)),
    )
    has_warning = np.zeros(500, bool)
    for _ in range(80):
        experiment.tell(draw_responses(experiment.ask()))
        flags = experiment.flags()
        for code in INSUFFICIENT_DATA_CODES:
            del flags[code]
        has_warning |= np.any(list(flags.values()), axis=0)
    assert has_warning.mean() < 0.02


@pytest.mark.parametrize(("method_name", "response"), METHOD_RESPONSE_PAIRS)
def test_missing_interval_always_has_warning(method_name, response):
    design = create_design(method_name, response=response)
    experiment = simulate_runs(
        design, create_responder(design, np.linspace(-3, 13, 300), spread=4), 20, run_count=300
    )
    _, lower, upper = experiment.estimate()
    has_warning = np.any(list(experiment.flags().values()), axis=0)
    non_blocking_codes = ("estimate_at_bound", "one_outcome", *OPEN_INTERVAL_CODES)
    has_non_blocking_warning = np.any([experiment.flags()[code] for code in non_blocking_codes], 0)
    assert np.array_equal(has_warning, np.isnan(lower + upper) | has_non_blocking_warning)


def run_constant_responses(design, response, count):
    experiment = Experiment(design, seed=1)
    for _ in range(count):
        experiment.tell(response)
    return experiment


@pytest.mark.parametrize("count", [30, 60])
def test_estimate_at_bound_has_warning(count):
    experiment = run_constant_responses(create_design(target=0.9), 1, count)
    assert experiment.estimate().value == 0
    assert get_warning_codes(experiment) == {"estimate_at_bound"}


@pytest.mark.parametrize("method_name", ROOT_METHODS)
@pytest.mark.parametrize("response", [0, 1])
def test_identical_responses_give_nan_estimate_and_warning(method_name, response):
    experiment = run_constant_responses(create_design(method_name), response, 10)
    assert np.isnan(experiment.estimate()).all()
    assert get_warning_codes(experiment)


@pytest.mark.parametrize(("count", "expects_nan"), [(21, False), (30, True)])
def test_escalation_without_toxicity_is_flagged_one_outcome(count, expects_nan):
    escalation_fields = {
        "min_level": 1,
        "max_level": 1e4,
        "scale": "log",
        "start": 1,
        "max_increase": 2,
    }
    experiment = run_constant_responses(
        create_design(target=0.25, cohort_size=3, **escalation_fields), 0, count
    )
    assert get_warning_codes(experiment) == {"one_outcome"}
    assert np.isnan(experiment.estimate().value) == expects_nan


@pytest.mark.parametrize(("target", "response"), [(0.5, 1), (0.9, 0), (0.9, 1)])
def test_stop_width_does_not_apply_while_responses_are_identical(target, response):
    design = create_design(target=target, stop_width=3)
    assert not any(
        run_constant_responses(design, response, count).stopped() for count in range(1, 30)
    )


@pytest.mark.parametrize(("method_name", "response"), ROOT_METHOD_RESPONSE_PAIRS)
def test_interval_extends_at_most_one_range_beyond_bounds(method_name, response):
    design = create_design(method_name, response=response)
    _, lower, upper = simulate_runs(
        design, create_responder(design, 5, spread=30), 30, run_count=500
    ).estimate()
    assert -10 <= np.nanmin(lower) < np.nanmax(upper) <= 20
