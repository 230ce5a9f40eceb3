"""Sufficient statistics for a history of any length, in a bounded number of groups of levels.

The array has shape (m, x̄, ȳ, Sxx, Sxy, Syy) × groups × runs: the number of observations, their mean
position and residual, and the centred sums of products. An empty group's means are within the data.
"""

import numpy as np

from trials.engine.types import Array

MAX_GROUP_COUNT = 96


def create_groups(positions: Array, residuals: Array) -> Array:
    """Return one group for each observation."""
    groups = np.zeros((6, *positions.shape))
    groups[0], groups[1], groups[2] = 1, positions, residuals
    return groups


def merge_groups(groups: Array, position_tolerance: float) -> Array:
    """Merge the groups at equal positions or, if too many remain, into bins of equal counts."""
    order = groups[1].argsort(axis=0, kind="stable")
    m, x, y, xx, xy, yy = np.take_along_axis(groups, order[None], axis=1)
    level_labels = (np.diff(x, axis=0, prepend=x[:1]) > position_tolerance).cumsum(axis=0)
    rank = (m.cumsum(axis=0) - m / 2) / (m.sum(axis=0) + 1)
    bin_labels = (rank * MAX_GROUP_COUNT).astype(np.intp)
    labels = np.where(level_labels[-1] < MAX_GROUP_COUNT, level_labels, bin_labels)
    runs = np.arange(labels.shape[1])
    shape = labels.max() + 1, runs.size
    cells = (labels * runs.size + runs).ravel()

    def sum_by_label(values: Array) -> Array:
        sums = np.bincount(cells, values.ravel(), shape[0] * shape[1])
        return sums.astype(float, copy=False).reshape(shape)

    count = sum_by_label(m)
    mean_x, mean_y = (
        np.where(count > 0, sum_by_label(m * values) / np.maximum(count, 1), values[len(x) // 2])
        for values in (x, y)
    )
    dx, dy = x - mean_x[labels, runs], y - mean_y[labels, runs]
    products = (xx + m * dx * dx, xy + m * dx * dy, yy + m * dy * dy)
    return np.array([count, mean_x, mean_y, *map(sum_by_label, products)])
