import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.engine.support import create_design
from trials.engine.design.compiled import compile_design
from trials.engine.history.outcome_log import MAX_ROW_COUNT, MERGED_ROW_COUNT, OutcomeLog


def build_log(positions, responses):
    design, log = compile_design(create_design()), OutcomeLog.create_empty(positions.shape[1])
    for count, (position, response) in enumerate(zip(positions, responses, strict=True)):
        log = log.add_observation(design, count, position, response - 0.5)
    assert len(log.positions) <= MAX_ROW_COUNT
    return log.get_rows(len(positions))


@pytest.mark.parametrize("observation_count", [1, 17, 128, 129, 192, 193, 700])
def test_log_keeps_exact_counts_of_few_distinct_levels(observation_count):
    rng = np.random.default_rng(0)
    positions = rng.integers(MERGED_ROW_COUNT, size=(observation_count, 3)) / 8
    responses = rng.random(positions.shape) < positions / 8
    log = build_log(positions, responses)
    for run in range(3):
        levels, rows, counts = np.unique(positions[:, run], return_inverse=True, return_counts=True)
        expected = [levels, counts, np.bincount(rows, responses[:, run])]
        assert_array_equal(np.array(log.compute_level_counts(run))[..., 0], expected)


def test_merged_rows_preserve_totals_and_are_densest_near_root():
    positions = np.random.default_rng(0).uniform(0, 10, (1025, 2))
    responses = positions > [3, 7]
    log = build_log(positions, responses)
    assert_array_equal(log.counts.sum(0), 1025)
    assert_array_equal(log.response_counts.sum(0), responses.sum(0))
    assert_allclose((log.positions * log.counts).sum(0), positions.sum(0))
    assert np.all(np.mean(abs(log.positions - [3, 7]) < 0.5, axis=0) > 0.5)
