from pathlib import Path

import numpy as np

INPUTS = Path(__file__).parent / "inputs"


def read_input(name):
    """Return the levels and the responses."""
    return np.loadtxt(INPUTS / name, delimiter=",", skiprows=1).T
