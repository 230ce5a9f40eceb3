"""Coverage at a nominal 0.90, for the methods other than the default."""

import numpy as np
import pytest
from scipy.special import expit

from tests.engine.support import (
    compute_coverage,
    create_design,
    create_responder,
    get_method_options,
    simulate_runs,
)

ROOTS = np.linspace(3, 7, 2000)
APPROXIMATION_METHODS = [
    get_method_options("classic"),
    get_method_options("classic", decay=0.7, average=True),
    get_method_options("kesten"),
    get_method_options("adam"),
]
CURVES = {
    "line": lambda distance: distance,
    "saturating": lambda distance: 4 * (expit(distance) - 0.5),
    "steepening": lambda distance: distance + 0.2 * distance**3,
}


@pytest.mark.parametrize(
    "method_options",
    [*APPROXIMATION_METHODS, get_method_options("joseph"), get_method_options("up_and_down")],
)
@pytest.mark.parametrize("step_count", [30, 200])
def test_interval_covers_median_of_binary_response(method_options, step_count):
    design = create_design(method=method_options)
    assert (
        compute_coverage(
            simulate_runs(
                design, create_responder(design, ROOTS), step_count, ROOTS.size
            ).estimate(),
            ROOTS,
        )
        >= 0.85
    )


@pytest.mark.parametrize("method_options", APPROXIMATION_METHODS)
@pytest.mark.parametrize("curve", CURVES)
@pytest.mark.parametrize("fields", [{}, {"resolution": 1, "cohort_size": 2}])
def test_interval_covers_root_of_continuous_response(method_options, curve, fields):
    rng = np.random.default_rng(1)

    def draw_responses(levels):
        return 0.4 * CURVES[curve](levels - ROOTS) + 0.3 * (rng.exponential(size=ROOTS.size) - 1)

    design = create_design(response="continuous", target=0, method=method_options, **fields)
    assert (
        compute_coverage(simulate_runs(design, draw_responses, 100, ROOTS.size).estimate(), ROOTS)
        >= 0.85
    )
