"""`tell_history` gives the state that `tell` gives row by row."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from trials.engine import Design, Experiment
from trials.engine.serialization import unpack_arrays

RANGE = {"target": 0.3, "min_level": 1, "max_level": 9}
DESIGNS = {
    "binary": {"response": "binary"},
    "binary-cohorts": {"response": "binary", "cohort_size": 3, "resolution": 1, "max_increase": 2},
    "binary-log": {"response": "binary", "scale": "log", "direction": "decreasing"},
    "binary-reversals": {"response": "binary", "max_reversals": 1000},
    "continuous": {"response": "continuous"},
    "continuous-log": {"response": "continuous", "scale": "log", "cohort_size": 2},
    "classic": {"response": "continuous", "method": {"name": "classic", "gain": 1}},
}


def simulate_history(design, advised_count, row_count):
    """Follow the advice for `advised_count` rows, then repeat random levels, with some controls."""
    rng, experiment, rows = np.random.default_rng(1), Experiment(design, seed=1), []
    for row in range(row_count):
        if row < advised_count:
            level = experiment.ask().item()
        elif rng.random() < 0.3:
            level = rng.choice([1, 9, rng.uniform(1, 9), 0 if design.scale == "log" else 4])
        response = level - 4 + rng.normal() + 500 * (row % 211 == 100)
        rows.append((float(response > 0) if design.response == "binary" else response, level))
        experiment.tell(*rows[-1])
    return experiment, *np.transpose(rows)


@pytest.mark.parametrize(("advised_count", "row_count"), [(1, 1000), (150, 150), (70, 300)])
@pytest.mark.parametrize("name", DESIGNS)
def test_tell_history_matches_tell_exactly(name, advised_count, row_count):
    design = Design(**RANGE, **DESIGNS[name])
    expected, responses, levels = simulate_history(design, advised_count, row_count)
    actual = Experiment(design, seed=1)
    for rows in np.split(np.arange(row_count), [0, 37, row_count - 8]):
        actual.tell_history(responses[rows], levels[rows])
    actual_arrays = unpack_arrays(actual.dump())
    for path, array in unpack_arrays(expected.dump()).items():
        assert_array_equal(actual_arrays[path], array, path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 2], [1, 2, 3]), "must be 0 or 1"),
        (([0, 1], [1, 2, 3]), "levels must have shape"),
        (([0, 1], [1, np.nan]), "levels must be finite"),
        (([0, 1], [1, 2], [1]), "steps must have length 2"),
    ],
)
def test_tell_history_rejects_invalid_row_without_changing_state(arguments, message):
    experiment = Experiment(Design(**RANGE, response="binary"))
    with pytest.raises(ValueError, match=message):
        experiment.tell_history(*arguments)
    assert experiment.observations == 0


def test_tell_history_rejects_several_runs():
    with pytest.raises(ValueError, match="size 1; got 2"):
        Experiment(Design(**RANGE, response="binary"), 2).tell_history([1], [5])
