"""Tells a history of levels that were not advised, such as a file's, from a few overrides."""

from typing import NamedTuple, Self

import numpy as np

from trials.engine.estimators.linear import MIN_OBSERVATIONS
from trials.engine.history.context import StepContext
from trials.engine.methods.base import BatchObservation
from trials.engine.types import Array, Mask

MIN_DEVIATION_FRACTION = 0.02  # of the range; a level closer to the advice is just rounded
MIN_IMPORT_DEVIATIONS = 3  # Fewer are the operator's overrides.


class Deviations(NamedTuple):
    counts: Array  # of the levels that were far from the advice
    # Whether the last level is one of many such. It then says little about the root, so a method
    # continues from an estimate on all the observations instead.
    is_imported: Mask

    @classmethod
    def create_empty(cls, size: int) -> Self:
        return cls(np.zeros(size), np.zeros(size, np.bool_))

    def add_observation(self, context: StepContext, observation: BatchObservation) -> Self:
        if (advised := observation.get_advised_position()) is observation.position:
            return type(self)(self.counts, np.zeros_like(self.is_imported))
        design = context.design
        max_deviation = MIN_DEVIATION_FRACTION * (design.max_position - design.min_position)
        deviates = abs(observation.position - advised) > max_deviation
        counts = self.counts + deviates
        is_imported = deviates & (counts >= MIN_IMPORT_DEVIATIONS)
        return type(self)(counts, is_imported & (context.observation_count >= MIN_OBSERVATIONS))
