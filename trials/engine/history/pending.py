"""Subjects who have been given a level, and whose results are not known yet."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from trials.engine.design.ladder import Ladder
from trials.engine.history.cohort import Cohort
from trials.engine.history.level_counts import LevelCounts
from trials.engine.types import Array, Indexes, Mask


class PendingSubjects(NamedTuple):
    """`levels` and `follow_up` are rows × runs, in the order of assignment."""

    levels: Array  # in the lab's unit; NaN where a run has no subject in that row
    follow_up: Array  # the completed fraction of `follow_up_days`
    is_latest: Mask  # whether the run's last subject was assigned after every one with a result

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(np.empty((0, size)), np.empty((0, size)), np.ones(size, np.bool_))

    @classmethod
    def parse(
        cls, levels: ArrayLike, follow_up: ArrayLike, is_latest: ArrayLike, size: int
    ) -> Self:
        """Validate the arguments. A flat sequence has one value for each row, in every run."""
        level_rows, fractions = (
            array[:, None] if (array := np.array(values, np.float64)).ndim == 1 else array
            for values in (levels, follow_up)
        )
        if level_rows.ndim != 2 or level_rows.shape[1] not in (1, size):
            raise ValueError(f"pending must have shape (rows, {size}); got {np.shape(levels)}.")
        shape = (len(level_rows), size)
        if fractions.shape not in ((), (shape[0], 1), shape):
            raise ValueError(f"follow_up must have shape {shape}; got {np.shape(follow_up)}.")
        fractions = np.where(np.isnan(level_rows), 0.0, np.broadcast_to(fractions, shape))
        if not ((fractions >= 0) & (fractions <= 1)).all():
            raise ValueError("follow_up must be fractions from 0 to 1.")
        is_latest = np.broadcast_to(np.asarray(is_latest, np.bool_), size)
        return cls(np.broadcast_to(level_rows, shape), fractions, is_latest)

    @property
    def counts(self) -> Indexes:
        """The number of subjects in each run."""
        counts: Indexes = np.count_nonzero(~np.isnan(self.levels), axis=0)
        return counts

    def get_last_levels(self, default: Array) -> Array:
        """Return the level of each run's last subject, or `default` if it has none."""
        rows = np.vstack([default, self.levels])[::-1]
        return rows[np.isnan(rows).argmin(axis=0), np.arange(default.size)]

    def append(self, levels: Array) -> Self:
        """Return these subjects and one more in each run whose level is not NaN."""
        return type(self)(
            np.vstack([self.levels, levels]),
            np.vstack([self.follow_up, np.zeros(levels.size)]),
            self.is_latest | ~np.isnan(levels),
        )


class PendingCounts(NamedTuple):
    """The pending subjects of a dose escalation, by index into the ladder."""

    indexes: Indexes  # rows × runs; −1 where there is no subject
    follow_up: Array  # rows × runs
    counts: Array  # levels × runs
    weights: Array  # levels × runs: the sums of `follow_up`
    latest_index: Indexes  # of each run's latest subject; −1 if that subject has a result

    @classmethod
    def from_subjects(cls, subjects: PendingSubjects, ladder: Ladder) -> Self:
        def find_indexes(levels: Array) -> Indexes:
            return np.where(np.isnan(levels), -1, ladder.find_indexes(levels))

        indexes, size = find_indexes(subjects.levels), subjects.is_latest.size
        is_subject = indexes >= 0
        cells = (indexes * size + np.arange(size))[is_subject]
        counts, weights = (
            np.bincount(cells, values[is_subject], ladder.levels.size * size).reshape(-1, size)
            for values in (np.ones(indexes.shape), subjects.follow_up)
        )
        last_index = find_indexes(subjects.get_last_levels(np.full(size, np.nan)))
        latest_index = np.where(subjects.is_latest, last_index, -1)
        return cls(indexes, subjects.follow_up, counts, weights, latest_index)

    def get_latest_cohort(
        self, told: Cohort, level_counts: LevelCounts, cohort_size: int
    ) -> Cohort:
        """Return the cohort of the latest assignment, given the cohort of the latest result.

        The pending subjects at its level may be from an earlier visit, so all the subjects there
        are divided into cohorts.
        """
        index = np.where(self.latest_index < 0, told.level_index, self.latest_index)
        is_same = index == told.level_index
        count = (level_counts.counts + self.counts)[index, np.arange(index.size)]
        count = np.where(self.counts.any(axis=0), count, told.observation_count)
        return Cohort(
            index,
            np.where(count > 0, (count - 1) % cohort_size + 1, 0),
            told.response_count * is_same,
            told.is_binding,
            np.maximum(told.max_tried_index, np.where(is_same, -1, told.level_index)),
        )
