import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from tests.engine.simulation.examples import BINARY, CLASSIC, LINE, PROBIT, parse_scenario
from trials.engine import Design
from trials.engine.simulation import SampledScenario, validate_scenario_for_design
from trials.engine.simulation.scenarios.noise import NOISE_SAMPLERS

HILL = {"curve": "hill", "midpoint": 3, "coefficient": 2}
TABLE = {"curve": "table", "levels": [1, 2, 4], "means": [0.1, 0.3, 0.9]}
QUADRATIC = {"curve": "quadratic", "peak": 3, "height": 8, "curvature": 2, "noise_sd": 1}
MAXIMIZING_DESIGN = CLASSIC | {
    "method": {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1, "goal": "maximum"}
}
MINIMIZING_DESIGN = MAXIMIZING_DESIGN | {
    "method": MAXIMIZING_DESIGN["method"] | {"goal": "minimum"}
}


def sample_scenario(scenario, design=BINARY, size=1):
    return SampledScenario.sample(
        parse_scenario(scenario), Design(**design), size, np.random.default_rng(0)
    )


@pytest.mark.parametrize(
    ("scenario", "design", "root"),
    [
        (LINE, CLASSIC, 3),
        (PROBIT, BINARY | {"target": 0.9}, 5.2815516),
        (PROBIT, BINARY | {"target": 0.9, "direction": "decreasing"}, 2.7184484),
        (PROBIT | {"direction": "decreasing"}, BINARY | {"target": 0.9}, 2.7184484),
        (PROBIT | {"scale": "log"}, BINARY | {"target": 0.9}, 4 * np.exp(1.2815516)),
        (PROBIT | {"curve": "logistic"}, BINARY | {"target": 0.9}, 4 + np.log(9)),
        (HILL, BINARY | {"target": 0.9}, 9),
        (HILL | {"bottom": -10, "top": 40, "noise_sd": 1}, CLASSIC, 1.5),
        (TABLE, BINARY, 2 + 2 / 3),
        (TABLE | {"means": [0.9, 0.3, 0.1]}, BINARY, 1 + 2 / 3),
        (QUADRATIC, CLASSIC, 1),
        (QUADRATIC, CLASSIC | {"direction": "decreasing"}, 5),
        (QUADRATIC, MAXIMIZING_DESIGN, 3),
        (QUADRATIC | {"curvature": -1}, MINIMIZING_DESIGN, 3),
        (TABLE | {"means": [0, 5, 1]}, MAXIMIZING_DESIGN, 2),
    ],
)
def test_root_matches_closed_form(scenario, design, root):
    assert sample_scenario(scenario, design).root == pytest.approx(root)


@pytest.mark.parametrize(
    ("scenario", "design"),
    [
        (LINE | {"slope": 0}, CLASSIC),
        (PROBIT | {"top": 0.4}, BINARY),
        (PROBIT | {"lapse": 0.2}, BINARY | {"target": 0.9}),
        ({"curve": "linear", "slope": 0.1, "intercept": 0, "lapse": 0.2}, BINARY | {"target": 0.9}),
        (TABLE, BINARY | {"target": 0.95}),
        (QUADRATIC | {"height": -1}, CLASSIC),
        (QUADRATIC, MINIMIZING_DESIGN),
        (LINE, MAXIMIZING_DESIGN),
    ],
)
def test_root_is_nan_when_objective_is_unreachable(scenario, design):
    assert np.isnan(sample_scenario(scenario, design).root).all()


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
@pytest.mark.parametrize(
    "scenario",
    [
        PROBIT | {"midpoint": [2, 8], "spread": [0.1, 2]},
        PROBIT | {"curve": "logistic", "scale": "log", "midpoint": [2, 8], "top": [0.8, 1]},
        HILL | {"coefficient": [0.5, 4], "bottom": [0, 0.1]},
        TABLE,
        {"curve": "linear", "slope": [0.1, 0.3], "intercept": [-0.2, 0]},
        {"curve": "quadratic", "peak": [4, 6], "height": 0.9, "curvature": [0.1, 1]},
    ],
)
def test_each_run_draws_curve_that_meets_target_at_its_root(scenario, direction):
    design = BINARY | {"target": 0.3, "direction": direction}
    sampled = sample_scenario(scenario | {"lapse": [0, 0.1]}, design, size=200)
    assert len(set(sampled.root)) == 200
    assert sampled.mean(sampled.root) == pytest.approx(0.3)


def test_cramer_rao_sd_is_noise_sd_over_slope():
    assert sample_scenario(LINE, CLASSIC).cramer_rao_sd == pytest.approx(0.75)
    assert sample_scenario(PROBIT).cramer_rao_sd == pytest.approx(0.5 / stats.norm.pdf(0))


def test_binary_response_rate_includes_lapses():
    sampled = sample_scenario(PROBIT | {"lapse": 0.1}, size=100_000)
    responses = sampled.draw_responses(np.full(sampled.size, 5.0), np.random.default_rng(1))
    assert responses.mean() == pytest.approx(0.1 + 0.8 * stats.norm.cdf(1), abs=0.005)


@pytest.mark.parametrize(
    ("noise", "distribution"),
    [("normal", stats.norm), ("skewed", stats.expon(-1)), ("heavy", stats.t(3, scale=3**-0.5))],
)
def test_noise_follows_standardized_distribution(noise, distribution):
    values = NOISE_SAMPLERS[noise](np.random.default_rng(1), 500_001)
    assert (distribution.mean(), distribution.std(), len(values)) == pytest.approx((0, 1, 500_001))
    assert stats.kstest(values, distribution.cdf).pvalue > 0.01
    assert np.mean(values > distribution.isf(1e-3)) == pytest.approx(1e-3, rel=0.15)


def test_box_muller_pairs_are_independent():
    first, second = NOISE_SAMPLERS["normal"](np.random.default_rng(1), 400_000).reshape(2, -1)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    assert abs(np.corrcoef(first**2, second**2)[0, 1]) < 0.01


@pytest.mark.parametrize(
    ("scenario", "field"),
    [
        (LINE | {"slope": True}, "slope"),
        (LINE | {"slope": "2"}, "slope"),
        (LINE | {"slope": float("nan")}, "slope"),
        (LINE | {"slope": [3, 1]}, "slope"),
        (LINE | {"slope": [1, 2, 3]}, "slope"),
        (LINE | {"noise_sd": -1}, "noise_sd"),
        (LINE | {"spread": 1}, "spread"),
        (PROBIT | {"spread": [0, 1]}, "spread"),
        (PROBIT | {"lapse": 0.5}, "lapse"),
        (PROBIT | {"bottom": 1}, "top"),
        (PROBIT | {"scale": "log", "midpoint": [-1, 1]}, "midpoint"),
        (TABLE | {"levels": [1, 1, 2]}, "levels"),
        (TABLE | {"means": [0, 1]}, "means"),
    ],
)
def test_invalid_scenario_gives_one_error_for_its_field(scenario, field):
    with pytest.raises(ValidationError) as raised:
        parse_scenario(scenario)
    [error] = raised.value.errors()
    assert field in error["loc"]


@pytest.mark.parametrize(
    ("scenario", "design", "message"),
    [
        (LINE, BINARY, "takes no noise_sd"),
        (TABLE | {"means": [10, 30, 90]}, BINARY, "from 0 to 1"),
        (PROBIT, CLASSIC, "needs a noise_sd"),
        (LINE | {"lapse": 0.1}, CLASSIC, "takes no lapse"),
        (LINE | {"slope": 1e100}, CLASSIC, "larger than"),
    ],
)
def test_validation_rejects_scenario_incompatible_with_response_type(scenario, design, message):
    with pytest.raises(ValueError, match=message):
        validate_scenario_for_design(Design(**design), parse_scenario(scenario))
