"""A discrete prior over toxicity curves, and its posterior means given counts by level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trials.engine.history.equal_runs import group_equal_runs
from trials.engine.history.level_counts import LevelCounts
from trials.engine.history.pending import PendingCounts
from trials.engine.types import Array

MAX_BLOCK_SIZE = 2**16  # weights that are computed at once, so that they stay in the cache
MIN_LOG_WEIGHT = -60.0  # Smaller weights are negligible, and subnormal ones are slow.
MIN_LIKELIHOOD = 1e-300


@dataclass(frozen=True, eq=False)
class DiscretePrior:
    log_likelihoods: Array  # (a response at each level, a non-response at each, the prior) × curves
    features: Array  # curves × (each feature, 1)
    rates: Array  # levels × curves

    @classmethod
    def create(
        cls, log_rates: Array, log_complements: Array, log_weights: Array, features: Array
    ) -> Self:
        """The rates are levels × curves, and `features` is features × curves."""
        log_likelihoods = np.vstack([log_rates, log_complements, log_weights])
        features = np.vstack([features, np.ones_like(log_weights)]).T.copy()
        return cls(log_likelihoods, features, np.exp(log_rates))

    def compute_posterior_means(
        self, level_counts: LevelCounts, pending: PendingCounts | None = None
    ) -> Array:
        """Return features × runs. Without `pending`, runs with equal counts share the work."""
        _, counts, response_counts = level_counts
        outcomes = np.vstack([response_counts, counts - response_counts, np.ones(counts.shape[1])])
        rows = np.flatnonzero(outcomes.any(axis=1))
        outcomes, log_likelihoods = outcomes[rows], self.log_likelihoods[rows]
        if pending is None:
            distinct_runs, inverse = group_equal_runs(outcomes)
        else:
            distinct_runs = inverse = np.arange(counts.shape[1])
        distinct_outcomes = outcomes.T[distinct_runs]

        sums = np.empty((len(distinct_runs), self.features.shape[1]))
        block_length = max(MAX_BLOCK_SIZE // len(self.features), 1)
        for start in range(0, len(sums), block_length):
            block = slice(start, start + block_length)
            log_weights = distinct_outcomes[block] @ log_likelihoods
            if pending is not None:
                log_weights += self._compute_pending_log_likelihoods(pending, block)
            log_weights -= log_weights.max(axis=1, keepdims=True)
            np.maximum(log_weights, MIN_LOG_WEIGHT, out=log_weights)
            sums[block] = np.exp(log_weights, out=log_weights) @ self.features
        means: Array = (sums[:, :-1] / sums[:, -1:]).T[:, inverse]
        return means

    def _compute_pending_log_likelihoods(self, pending: PendingCounts, block: slice) -> Array:
        """Return runs × curves. A subject with the follow-up w has the likelihood 1 − w × rate."""
        indexes, follow_up = pending.indexes[:, block], pending.follow_up[:, block]
        follow_up = follow_up * (indexes >= 0)
        likelihoods = np.ones((indexes.shape[1], len(self.features)))
        for row in np.flatnonzero(follow_up.any(axis=1)):
            runs = np.flatnonzero(follow_up[row])
            likelihoods[runs] *= 1 - follow_up[row, runs, None] * self.rates[indexes[row, runs]]
        return np.log(likelihoods.clip(min=MIN_LIKELIHOOD))
