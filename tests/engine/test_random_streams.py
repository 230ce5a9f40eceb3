"""Stored trials are replayed from their seeds, so these values must never change."""

import pytest

from trials.engine.random_streams import create_generator


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ((0,), [0.6369616873214543, 0.2697867137638703]),
        ((7, 1), [0.7701409510034741, 0.1119272443176843]),
        ((1, 7), [0.3596767659247476, 0.6165463657853983]),
        ((9223372036854775807, 100000), [0.17333283300841051, 0.3293849862084315]),
    ],
)
def test_generator_reproduces_stream_of_release_0_1_0(keys, expected):
    assert create_generator(*keys).random(2).tolist() == expected
