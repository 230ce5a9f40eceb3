import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.engine.support import (
    compute_coverage,
    create_design,
    create_responder,
    get_advised_levels,
    get_method_options,
    get_warning_codes,
    simulate_runs,
)


def test_joseph_matches_gonogo_levels():
    design = create_design(target=0.9, method=get_method_options("joseph", spread=2, start_sd=2))
    levels = get_advised_levels(design, [1, 1, 0, 1, 1, 1, 0, 1, 1, 1])
    assert_allclose(levels[1:6], [4.542307, 4.195668, 5.679803, 5.452377, 5.259633], atol=1e-6)
    assert_allclose(levels[6:], [5.092818, 6.040190, 5.909291, 5.791275, 5.683898], atol=1e-6)


def test_joseph_reproduces_and_flags_wu_tian_stall():
    method_options = get_method_options("joseph", spread=4, start_sd=2.5)
    design = create_design(target=0.99, max_level=22, start=19.3054, method=method_options)
    levels = get_advised_levels(design, [1] * 60)
    assert (levels[1], levels[60]) == pytest.approx((19.2280, 17.2733), abs=1e-4)
    experiment = simulate_runs(design, np.ones_like, 60)
    assert get_warning_codes(experiment) == {"stalled"}
    assert np.isnan(experiment.estimate().lower)


def test_joseph_estimate_equals_next_level_without_limits():
    design = create_design("joseph", target=0.8)
    experiment = simulate_runs(design, create_responder(design, 4), 30, run_count=10)
    assert_allclose(experiment.estimate().value, experiment.ask())


@pytest.mark.parametrize("fields", [{"resolution": 2.5}, {"cohort_size": 5}, {"max_increase": 0.1}])
def test_joseph_interval_covers_when_levels_are_constrained(fields):
    design, root = create_design("joseph", **fields), np.linspace(3, 7, 1000)
    assert (
        compute_coverage(
            simulate_runs(design, create_responder(design, root), 60, root.size).estimate(), root
        )
        > 0.87
    )
