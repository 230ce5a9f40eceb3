"""The steps at which a study records metrics and sample paths."""

import math

MAX_PATH_POINTS = 1000


def get_checkpoint_steps(horizon: int, round_size: int = 1) -> list[int]:
    """Return round numbers, about evenly spaced on a log scale, that end with `horizon`.

    Each is raised to a multiple of `round_size`, when no result is pending.
    """
    steps = [base * 10**power for power in range(4) for base in (10, 15, 20, 30, 40, 50, 70)]
    round_ends = {math.ceil(step / round_size) * round_size for step in (1, 2, 5, *steps)}
    return [step for step in sorted(round_ends) if step < horizon] + [horizon]


def get_path_steps(horizon: int) -> range:
    """Return the steps from 1 to `horizon`, thinned to at most `MAX_PATH_POINTS`."""
    return range(1, horizon + 1, math.ceil(horizon / MAX_PATH_POINTS))
