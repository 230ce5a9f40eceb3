from types import SimpleNamespace

import pytest

from trials.dashboard.formatting.intervals import format_limits
from trials.engine import Design

TRIAL = SimpleNamespace(
    design=Design(response="binary", target=0.5, min_level=0.5, max_level=9), unit="mL"
)


@pytest.mark.parametrize(
    ("lower", "upper", "expected"),
    [
        (1.25, 3.5, "1.25 to 3.50 mL"),
        (-5.79, 3.5, "below 0.5 mL, the lowest level, to 3.50 mL"),
        (1.25, 17.5, "1.25 mL to above 9 mL, the highest level"),
        (-8, 17.5, "below 0.5 mL, the lowest level, to above 9 mL, the highest level"),
        (-8, -1, "below 0.5 mL, the lowest level"),
        (1.25, None, "above 1.25 mL"),
        (-8, None, "from below 0.5 mL, the lowest level"),
        (None, 17.5, "up to above 9 mL, the highest level"),
        (None, None, ""),
    ],
)
def test_format_limits_names_the_bound_that_a_limit_crosses(lower, upper, expected):
    assert format_limits(TRIAL, lower, upper) == expected
