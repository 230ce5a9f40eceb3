import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trials.dashboard.formatting.numbers import (
    format_estimate,
    format_level,
    format_number,
    format_range,
)
from trials.dashboard.levels import is_deviation, round_advice
from trials.engine import Design, Experiment


def build_design(low=0, high=10, **kwargs):
    return Design(response="binary", target=0.5, min_level=low, max_level=high, **kwargs)


@pytest.mark.parametrize(
    ("design", "advice", "last_level", "formatted"),
    [
        (build_design(), 2.937214, 5, "2.94"),
        (build_design(0.01, 0.2), 0.0938362, 0.105, "0.0938"),
        (build_design(1, 1000, scale="log"), 31.62277, None, "31.6"),
        (build_design(0, 100_000), 52_345.6, None, "52300"),
        (build_design(1e-9, 1e-6, scale="log"), 3.162277e-8, None, "3.16e-8"),
        (build_design(resolution=0.125), 9.875, 5, "9.875"),
        (build_design(start=3.14159), 3.14159, None, "3.14159"),
        (build_design(high=9.999), 9.9985, 5, "9.99"),
        (build_design(1, 100, scale="log", max_increase=1.5), 1.995, 1.33, "1.99"),
        (build_design(max_increase=0.1), 0.7 + 0.1, 0.7, "0.8"),
        (build_design(), 5.00312, 5, "5.003"),
        (build_design(), 5.003, 5.003, "5.003"),
    ],
)
def test_round_advice_uses_display_precision(design, advice, last_level, formatted):
    assert format_number(round_advice(design, advice, last_level)) == formatted


@settings(max_examples=40)
@given(
    low=st.floats(1e-3, 1e3),
    ratio=st.floats(1.5, 1e4),
    scale=st.sampled_from(["linear", "log"]),
    seed=st.integers(0, 1000),
)
def test_round_advice_respects_bounds_and_move_limits(low, ratio, scale, seed):
    high = low * ratio
    move = ratio**0.07 if scale == "log" else 0.07 * (high - low)
    design = build_design(low, high, scale=scale, max_increase=move, max_decrease=move)
    experiment, last_level = Experiment(design, seed=seed), None
    for response in np.random.default_rng(seed).integers(2, size=20):
        advice = experiment.ask().item()
        level = round_advice(design, advice, last_level)
        assert low <= level <= high
        assert not is_deviation(design, advice, level)
        if last_level is not None:
            small, large = sorted([last_level, level])
            assert (large / small if scale == "log" else large - small) <= move * (1 + 1e-9)
        experiment.tell(response, levels=level)
        last_level = level


def test_format_level_preserves_typed_level():
    formatted = [
        format_level(build_design(), level) for level in (11.875, 0.00012, 2.9372141, -0.0)
    ]
    assert formatted == ["11.875", "0.00012", "2.94", "0"]


def test_format_level_handles_subnormal_on_log_scale():
    assert float(format_level(build_design(1, 100, scale="log"), 5e-324)) == 5e-324


def test_format_estimate_adds_decimals_for_narrow_interval():
    formatted = [format_estimate(build_design(), 5.2003456, width) for width in (None, 2, 0.004)]
    assert formatted == ["5.20", "5.20", "5.2003"]


@pytest.mark.parametrize(
    ("value", "formatted"),
    [(1.72e-7, "1.72e-7"), (-3.65e11, "-3.65e11"), (2.5e6, "2500000"), (1e9 + 1, "1000000001")],
)
def test_format_number_uses_exponent_for_extreme_magnitude(value, formatted):
    assert format_number(value) == formatted


def test_format_range_uses_one_notation():
    suffixes = [(1.2e-12, 1.72e-7), (1e-6, 0.002), (0, 1e9), (2, 30)]
    formatted = [
        format_range(
            *(format_estimate(build_design(1e-12, 1, scale="log"), limit) for limit in suffixes[0])
        )
    ]
    formatted += [format_range(*map(format_number, pair)) for pair in suffixes[1:]]
    assert formatted == ["1.2e-12 to 1.72e-7", "1e-6 to 2e-3", "0 to 1e9", "2 to 30"]
