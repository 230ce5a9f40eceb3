"""Random number generators whose output is part of a trial's reproducible record."""

import secrets

import numpy as np


def create_generator(*keys: int) -> np.random.Generator:
    """Return the generator for these non-negative keys, such as a seed and a step.

    PCG64 is named explicitly because NumPy may change the algorithm behind `default_rng`.
    """
    return np.random.Generator(np.random.PCG64(keys))


def generate_seed() -> int:
    return secrets.randbits(63)
