import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.engine.support import (
    create_design,
    get_advised_levels,
    get_method_options,
    get_warning_codes,
    replay_history,
    simulate_runs,
)


def create_extremum_design(goal="maximum", gain=0.5, **fields):
    method_options = get_method_options("kiefer_wolfowitz", gain=gain, goal=goal)
    return create_design(response="continuous", target=None, method=method_options, **fields)


def create_parabola_responder(peak, sign=1):
    rng = np.random.default_rng(1)
    return lambda x: -sign * (x - peak) ** 2 + rng.standard_normal(x.size)


def test_kiefer_wolfowitz_probes_around_center_and_follows_gradient():
    second_center = 5 + 0.5 * (3 - 1) / 2
    probe = 1 / 2 ** (1 / 3)
    third_center = second_center + 0.5 / 2 * (0 - 2) / (2 * probe)
    expected = [6, 4, second_center + probe, second_center - probe, third_center + 1 / 3 ** (1 / 3)]
    assert_allclose(get_advised_levels(create_extremum_design(), [3, 1, 0, 2]), expected)


def test_kiefer_wolfowitz_moves_from_midpoint_of_given_levels():
    assert replay_history(create_extremum_design(), [3, 2], [1, 0]).estimate().value == 2.5 + 0.5


@pytest.mark.parametrize(("goal", "sign"), [("maximum", 1), ("minimum", -1)])
@pytest.mark.parametrize("fields", [{}, {"resolution": 1}, {"cohort_size": 2}, {"max_increase": 2}])
def test_kiefer_wolfowitz_finds_extremum(goal, sign, fields):
    peak = np.linspace(1, 9, 200)
    experiment = simulate_runs(
        create_extremum_design(goal, **fields),
        create_parabola_responder(peak, sign),
        200,
        run_count=200,
    )
    assert np.sqrt(np.mean((experiment.estimate().value - peak) ** 2)) < 0.3


def test_kiefer_wolfowitz_warns_that_it_has_no_interval():
    (warning,) = simulate_runs(
        create_extremum_design(), create_parabola_responder(3), 40
    ).warnings()
    assert warning.code == "no_interval"
    assert "This method" in warning.message


def test_kiefer_wolfowitz_gives_warning_and_no_estimate_for_peak_outside_range():
    experiment = simulate_runs(create_extremum_design(), create_parabola_responder(14), 60)
    assert get_warning_codes(experiment) == {"root_above_range"}
    assert np.isnan(experiment.estimate().value)


def test_kiefer_wolfowitz_small_gain_is_flagged_stalled():
    assert get_warning_codes(
        simulate_runs(create_extremum_design(gain=0.001), create_parabola_responder(9), 100)
    ) == {"stalled"}
