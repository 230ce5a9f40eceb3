import numpy as np
from numpy.testing import assert_allclose

from tests.engine.support import create_design, get_advised_levels, get_method_options


def create_adam_design(**options):
    return create_design(
        response="continuous", target=0, method=get_method_options("adam", **options)
    )


def test_adam_matches_kingma_ba_algorithm():
    responses, expected, first_moment, second_moment = [2, -1, 0.5, -3], [5], 0, 0
    for step, gradient in enumerate(responses, 1):
        first_moment, second_moment = (
            0.9 * first_moment + 0.1 * gradient,
            0.999 * second_moment + 0.001 * gradient**2,
        )
        move = first_moment / (1 - 0.9**step) / np.sqrt(second_moment / (1 - 0.999**step))
        expected.append(expected[-1] - move / step**0.75)
    assert_allclose(get_advised_levels(create_adam_design(), responses), expected)


def test_adam_is_invariant_to_response_scale():
    responses = np.array([2, -1, 0.5, -3])
    assert_allclose(
        get_advised_levels(create_adam_design(), responses * 1e-15),
        get_advised_levels(create_adam_design(), responses * 1e15),
    )


def test_adam_without_momentum_reverses_immediately():
    assert_allclose(get_advised_levels(create_adam_design(beta1=0, decay=1), [2, -2]), [5, 4, 4.5])


def test_adam_keeps_level_if_first_response_equals_target():
    assert get_advised_levels(create_adam_design(), [0]) == [5, 5]
