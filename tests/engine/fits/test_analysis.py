import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from tests.engine.fits.support import INPUTS, read_input
from trials.engine import Design, Experiment
from trials.engine.fits import LevelSummary, analyse

RESPONSE_TYPES = ["binary", "continuous"]


def make_design(response="binary", **fields):
    return Design(**{"response": response, "target": 0.4, "min_level": 1, "max_level": 9} | fields)


def generate_observations(response, size=60):
    rng = np.random.default_rng(1)
    levels = rng.uniform(1, 9, size)
    mean = expit(1.5 * (levels - 5))
    return levels, rng.random(size) < mean if response == "binary" else rng.normal(mean, 0.05)


def get_estimates(analysis):
    return np.array([(fit.value, fit.lower, fit.upper) for fit in analysis.fits.values()], float)


@pytest.mark.parametrize(
    ("levels", "responses", "reason"),
    [
        ([], [], "no observations"),
        ([1, 2, 3], [0, 0, 0], "Every response is 0"),
        ([1, 2, 3], [1, 1, 1], "Every response is 1"),
        ([2, 2, 2], [0, 1, 0], "Only the level 2"),
        ([1, 2, 3, 4], [1, 1, 0, 0], "does not increase"),
    ],
)
def test_analyse_returns_nulls_and_reason_for_degenerate_data(levels, responses, reason):
    analysis = analyse(make_design(), levels, responses)
    assert list(analysis.fits) == ["isotonic", "probit", "logit"]
    assert np.isnan(get_estimates(analysis)).all()
    assert all(reason in fit.reason for fit in analysis.fits.values())
    assert analysis.curves == {}


@pytest.mark.parametrize("name", ["probit", "logit"])
@pytest.mark.parametrize(
    ("levels", "reason"),
    [([11, 12, 10, 8], "does not increase"), ([10, 12, 11, 8], "no clear trend")],
)
def test_regression_has_no_fit_without_increasing_trend(name, levels, reason):
    fit = analyse(make_design(), levels, [0, 1, 1, 1], target=0.5).fits[name]
    assert fit.value is None
    assert reason in fit.reason


@pytest.mark.parametrize(
    ("direction", "responses"), [("increasing", [0, 0, 1, 1]), ("decreasing", [1, 1, 0, 0])]
)
def test_regression_reports_gap_for_separated_data(direction, responses):
    fits = analyse(make_design(direction=direction), [1, 2.5, 3.5, 9], responses, target=0.5).fits
    assert "from 2.5 to 3.5" in fits["logit"].reason
    assert fits["isotonic"].value == pytest.approx(3)


def test_isotonic_has_curve_but_no_root_for_unreached_target():
    analysis = analyse(make_design(), [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 0, 1, 1], target=0.9)
    assert analysis.fits["isotonic"].value is None
    assert "does not reach the target" in analysis.fits["isotonic"].reason
    assert "isotonic" in analysis.curves


def test_extremum_objective_has_level_summaries_but_no_fits():
    method = {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1, "goal": "maximum"}
    analysis = analyse(make_design("continuous", target=None, method=method), [1, 2, 3], [1, 5, 2])
    assert all("no target" in fit.reason for fit in analysis.fits.values())
    assert len(analysis.levels) == 3


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_level_summaries_are_distinct_and_sorted(direction):
    assert analyse(make_design(direction=direction), [3, 1, 3], [1, 0, 0]).levels == [
        LevelSummary(level=1, count=1, mean=0, responders=0, sd=None),
        LevelSummary(level=3, count=2, mean=0.5, responders=1, sd=None),
    ]
    assert analyse(
        make_design("continuous", direction=direction), [3, 1, 3, 3], [2, 7, 4, 6]
    ).levels == [
        LevelSummary(level=1, count=1, mean=7, responders=None, sd=None),
        LevelSummary(level=3, count=3, mean=4, responders=None, sd=2),
    ]


@pytest.mark.parametrize("response", RESPONSE_TYPES)
@pytest.mark.parametrize(("factor", "shift"), [(1e-90, 0), (1e90, 0), (1.8, 32), (1, 1e7)])
def test_fits_are_equivariant_to_level_unit(response, factor, shift):
    levels, responses = generate_observations(response)
    expected = get_estimates(analyse(make_design(response), levels, responses))
    design = make_design(response, min_level=factor + shift, max_level=9 * factor + shift)
    actual = get_estimates(analyse(design, levels * factor + shift, responses))
    assert (actual - shift) / factor == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("response", RESPONSE_TYPES)
def test_analysis_is_independent_of_row_order(response):
    levels, responses = generate_observations(response)
    levels, order = levels.round(), np.random.default_rng(0).permutation(levels.size)
    expected = analyse(make_design(response), levels, responses)
    assert analyse(make_design(response), levels[order], responses[order]) == expected


def test_analysis_merges_levels_that_differ_by_rounding():
    design = make_design(target=0.5, min_level=0, max_level=2)
    analysis = analyse(design, *read_input("split_levels_file.csv"))
    assert len(analysis.levels) == 8
    assert analysis.fits["isotonic"].value == pytest.approx(0.27619, abs=1e-5)


def test_analysis_of_live_staircase_has_one_row_per_level():
    case = json.loads((INPUTS / "split_levels_live.json").read_text())
    experiment, levels = Experiment(Design(**case["design"]), seed=0), []
    for response in case["responses"]:
        levels.append(experiment.ask().item())
        experiment.tell(response)
    analysis = analyse(experiment.design, levels, case["responses"])
    assert len(analysis.levels) == 4
    assert analysis.fits["isotonic"].value == pytest.approx(3)


@pytest.mark.parametrize("index", [0, 7, 30, 59])
def test_fits_ignore_reading_typed_100_times_too_large(index):
    levels, responses = generate_observations("continuous")
    design, responses = make_design("continuous", target=1.4), responses + 1
    expected = analyse(design, np.delete(levels, index), np.delete(responses, index))
    responses[index] *= 100
    analysis = analyse(design, levels, responses)
    assert (expected.excluded_outliers, analysis.excluded_outliers) == (0, 1)
    assert analysis.fits == expected.fits
    assert len(analysis.levels) == 60


@pytest.mark.parametrize("factor", [1e-90, 1e90])
def test_fits_are_invariant_to_response_unit(factor):
    levels, responses = generate_observations("continuous")
    expected = get_estimates(analyse(make_design("continuous"), levels, responses))
    actual = analyse(make_design("continuous"), levels, responses * factor, target=0.4 * factor)
    assert get_estimates(actual) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("response", RESPONSE_TYPES)
def test_fits_use_log_scale_and_decreasing_direction(response):
    levels, responses = generate_observations(response)
    expected = np.exp(-get_estimates(analyse(make_design(response), levels, responses)))
    mirrored = make_design(response, scale="log", direction="decreasing")
    actual = get_estimates(analyse(mirrored, np.exp(-levels), responses))
    assert actual == pytest.approx(expected[:, [0, 2, 1]], rel=1e-5)


@pytest.mark.parametrize("response", RESPONSE_TYPES)
@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
def test_curve_is_thinned_and_meets_target_at_estimate(response, direction):
    levels, responses = generate_observations(response, size=10_000)
    levels = levels if direction == "increasing" else 10 - levels
    analysis = analyse(make_design(response, direction=direction), levels, responses)
    for name, fit in analysis.fits.items():
        curve = analysis.curves[name]
        assert len(curve.levels) <= 100
        assert np.interp(fit.value, curve.levels, curve.means) == pytest.approx(0.4, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": 1}, "binary target"),
        ({"confidence": 95}, "confidence"),
        ({"responses": [0, 2]}, "0 or 1"),
        ({"responses": [0]}, "same length"),
        ({"levels": [1, np.nan]}, "finite"),
        ({"levels": [-1, 1]}, "log scale"),
        ({"level": -1}, "log scale"),
        ({"sided": "left"}, "sided"),
        ({"sided": "upper", "confidence": 0.5}, "between 0.5 and 1"),
        ({"quantiles": [0.5, 1]}, "quantiles"),
        ({"quantiles": [0.5] * 21}, "at most 20"),
    ],
)
def test_analyse_rejects_invalid_argument(arguments, message):
    with pytest.raises(ValueError, match=message):
        analyse(make_design(scale="log"), **{"levels": [1, 2], "responses": [0, 1]} | arguments)


ANY_NUMBER = st.one_of(st.integers(-4, 4), st.floats(-10, 10), st.floats(-1e100, 1e100))
RATE = st.one_of(st.floats(0.01, 0.99), st.floats(0, 1, exclude_min=True, exclude_max=True))


@settings(max_examples=300)
@given(
    response=st.sampled_from(RESPONSE_TYPES),
    scale=st.sampled_from(["linear", "log"]),
    direction=st.sampled_from(["increasing", "decreasing"]),
    objective=st.sampled_from(["root", "curve"]),
    guess_rate=st.sampled_from([0, 0, 0.25]),
    data=st.lists(st.tuples(ANY_NUMBER, ANY_NUMBER), min_size=2, max_size=30),
    target=RATE,
    confidence=RATE,
    level=ANY_NUMBER,
)
def test_analyse_returns_ordered_finite_values_or_reason_for_any_data(
    response, scale, direction, objective, guess_rate, data, target, confidence, level
):
    levels, responses = np.array(data, dtype=float).T
    rates = {"guess_rate": guess_rate} if response == "binary" else {}
    analysis = analyse(
        make_design(response, scale=scale, direction=direction, objective=objective, **rates),
        np.abs(levels) if scale == "log" else levels,
        responses > 0 if response == "binary" else responses,
        target=target,
        confidence=confidence,
        quantiles=[0.1],
        level=abs(level),
    )
    json.dumps(analysis.model_dump(), allow_nan=False)
    for fit in analysis.fits.values():
        for quantity in filter(None, [fit, *fit.parameters.values(), *fit.quantiles, fit.response]):
            numbers = (quantity.lower, quantity.value, quantity.upper)
            values = [number for number in numbers if number is not None]
            assert values == sorted(values)
            assert (len(values) < 3) == bool(quantity.reason)
