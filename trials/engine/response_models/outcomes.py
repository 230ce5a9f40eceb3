"""One run's binary outcomes, in the form in which a likelihood is evaluated."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from trials.engine.response_models.model import ResponseModel
from trials.engine.types import Array

MAX_UNPOOLED_ROWS = 128
POOL_WIDTH = 0.15  # in the log odds of a row's rank


class Outcomes(NamedTuple):
    """Rows of responses (sign 1) and then of non-responses (sign −1), with their frequencies."""

    positions: Array
    signs: Array
    counts: Array

    @classmethod
    def from_counts(cls, positions: Array, counts: Array, response_counts: Array) -> Self:
        """The result is sorted, so sums over it do not depend on the order of the levels."""
        order = positions.argsort()
        frequencies = np.array([response_counts, counts - response_counts], float)[:, order]
        is_nonresponse, index = np.nonzero(frequencies)
        return cls(
            positions[order][index], 1.0 - 2 * is_nonresponse, frequencies[is_nonresponse, index]
        )

    def pool_neighbors(self) -> Self:
        """Merge adjacent rows of one sign at their mean, so that their number is logarithmic.

        The lowest and highest positions of each sign determine the spread, and stay separate.
        """
        if self.counts.size <= MAX_UNPOOLED_ROWS:
            return self
        rank_fractions = np.concatenate(
            [
                (counts.cumsum() - counts / 2) / counts.sum()
                for counts in (self.counts[self.signs > 0], self.counts[self.signs < 0])
            ]
        )
        keys = np.array([np.floor(logit(rank_fractions) / POOL_WIDTH), self.signs])
        starts = np.flatnonzero(np.diff(keys, prepend=np.nan).any(axis=0))
        counts, sums = np.add.reduceat([self.counts, self.counts * self.positions], starts, axis=1)
        return type(self)(sums / counts, self.signs[starts], counts)

    def compute_log_likelihood(self, curves: ResponseModel) -> Array:
        """Return one value per curve."""
        curves = ResponseModel(curves.link, *(np.expand_dims(value, -1) for value in curves[1:]))
        log_probabilities = curves.compute_log_probability(self.positions, self.signs)
        # Unlike BLAS, einsum sums in an order that does not depend on the number of threads.
        log_likelihood: Array = np.einsum("...i,i->...", log_probabilities, self.counts)
        return log_likelihood
