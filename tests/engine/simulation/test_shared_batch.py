import pytest
from numpy.testing import assert_allclose

from trials.engine.simulation.batch import Batch
from trials.engine.simulation.shared_batch import BinaryTreeBatch
from trials.engine.simulation.spec import StudySpec

DESIGN = {"response": "binary", "target": 0.3, "min_level": 0, "max_level": 10}
SCENARIO = {"curve": "probit", "midpoint": [2, 8], "spread": 1}


@pytest.mark.parametrize(
    "fields", [{}, {"cohort_size": 2, "resolution": 1}, {"objective": "curve"}]
)
def test_tree_batch_matches_batch_of_separate_runs(fields):
    spec = StudySpec(designs=[DESIGN | fields], scenarios=[SCENARIO], steps=20, replicates=100)
    arguments = spec.designs[0], spec.scenarios[0], 100, 1, 0
    actual, expected = BinaryTreeBatch(*arguments), Batch(*arguments)
    for step in range(1, 21):
        assert_allclose(actual.run_steps(1), expected.run_steps(1), atol=1e-9)
        if step in (5, 20):  # with shared states, and after they are separated
            actual_values = [*actual.measure_runs().values(), *actual.measure_spread().values()]
            values = [*expected.measure_runs().values(), *expected.measure_spread().values()]
            for actual_array, array in zip(actual_values, values, strict=True):
                assert_allclose(actual_array, array, atol=1e-9)
            state, actual = actual.get_state(), BinaryTreeBatch(*arguments)
            actual.restore_state(state)
