"""Noise distributions for a continuous response. Each has mean 0 and standard deviation 1."""

import math
from collections.abc import Callable

import numpy as np

from trials.engine.types import Array


def draw_normal_noise(rng: np.random.Generator, size: int) -> Array:
    """Apply the Box–Muller transform in single precision, which truncates the tails at 6.7 SD.

    It is about 1.4 times as fast as `rng.standard_normal`. Seeded studies depend on its stream.
    """
    pair_count = math.ceil(size / 2)
    bits = rng.bit_generator.random_raw(pair_count).view(np.uint32)
    radius_bits, angle_bits = bits.astype(np.float32).reshape(2, pair_count)
    radius = np.sqrt(-2 * np.log((radius_bits + 0.5) * 2.0**-32))
    angle = angle_bits * (2 * np.pi * 2.0**-32)
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)], dtype=float)[:size]


def draw_exponential_noise(rng: np.random.Generator, size: int) -> Array:
    return rng.standard_exponential(size) - 1


def draw_student_t_noise(rng: np.random.Generator, size: int) -> Array:
    return np.asarray(rng.standard_t(3, size) / np.sqrt(3))


NOISE_SAMPLERS: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "normal": draw_normal_noise,
    "skewed": draw_exponential_noise,
    "heavy": draw_student_t_noise,
}
