import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trials.engine.history.level_counts import MAX_DISTINCT_LEVELS, LevelCounts

TOLERANCE = 1e-9


def count_histories(*histories):
    """Count one history of (position, responded) per run; return each run's used rows, sorted."""
    level_counts = LevelCounts.create_empty(len(histories))
    for positions, responses in np.transpose(np.array(histories, float), (1, 2, 0)):
        level_counts = level_counts.add_observation(positions, responses == 1, TOLERANCE)
    tables = np.transpose(level_counts.sort_by_position())
    return [table[table[:, 1] > 0].tolist() for table in tables]


@given(st.lists(st.tuples(st.integers(-3, 3), st.booleans()), min_size=1, max_size=12), st.data())
def test_level_counts_are_independent_of_observation_order(history, data):
    expected = [
        [position, history.count((position, False)) + response_count, response_count]
        for position in sorted({position for position, _ in history})
        for response_count in [history.count((position, True))]
    ]
    assert count_histories(history, data.draw(st.permutations(history))) == [expected, expected]


def test_level_counts_keep_runs_with_different_levels_separate():
    first, second = count_histories([(2, 1), (2, 0), (2, 1)], [(3, 1), (-1, 0), (0, 0)])
    assert first == [[2, 3, 2]]
    assert second == [[-1, 1, 0], [0, 1, 0], [3, 1, 1]]


def test_level_counts_merge_only_positions_within_tolerance():
    (rows,) = count_histories([(1, 1), (1 + TOLERANCE / 2, 0), (1 + 2 * TOLERANCE, 1)])
    assert rows == [[1, 2, 1], [1 + 2 * TOLERANCE, 1, 1]]


def test_level_counts_at_capacity_add_new_level_to_nearest_row():
    history = [(position, 0) for position in range(MAX_DISTINCT_LEVELS)]
    (rows,) = count_histories([*history, (6.8, 1)])
    assert len(rows) == MAX_DISTINCT_LEVELS
    assert rows[7] == [7, 2, 1]


def test_add_observation_does_not_modify_original():
    original = LevelCounts.create_empty(1)
    original.add_observation(np.ones(1), np.array([True]), TOLERANCE)
    assert not np.any(original)


def test_dense_counts_add_to_one_row_of_each_run():
    level_counts = LevelCounts.create_for_positions(np.array([1.0, 2.0, 4.0]), 2)
    level_counts.add_at_rows(np.array([2, 0]), 3, np.array([1.0, 2.0]))
    level_counts.add_at_rows(np.array([2, 1]), 1, np.array([1.0, 0.0]))
    assert level_counts.counts.T.tolist() == [[0, 0, 4], [3, 1, 0]]
    assert np.array(level_counts.get_at_rows(np.array([2, 0]))).T.tolist() == [[4, 2], [3, 2]]
