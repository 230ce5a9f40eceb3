"""The second arm of a study with a `ratio`, and the test that compares it with the first."""

from dataclasses import dataclass
from functools import cached_property
from typing import override

import numpy as np

from trials.engine.comparison.calibration import compute_method_factor
from trials.engine.comparison.contrasts import divide_estimates
from trials.engine.serialization import NamedArrays
from trials.engine.simulation.batch import Batch
from trials.engine.simulation.scenarios.sampling import SampledScenario
from trials.engine.types import Array, Mask

STATE_PREFIX = "second_arm."


@dataclass(frozen=True)
class ScaledScenario(SampledScenario):
    """The curves of `original`, but each mean response needs `ratio` times the level."""

    original: SampledScenario
    ratio: float

    @override
    def mean(self, levels: Array) -> Array:
        return self.original.mean(levels / self.ratio)

    @cached_property
    @override
    def root(self) -> Array:
        return self.original.root * self.ratio


class SecondArm:
    """Pairs each run of `reference` with one of `batch`, which must have another random stream."""

    def __init__(self, reference: Batch, batch: Batch, ratio: float) -> None:
        self._reference, self.batch, self._ratio = reference, batch, ratio
        curves = reference.scenario
        batch.scenario = ScaledScenario(
            curves.scenario, curves.design, curves.size, curves.parameters, curves, ratio
        )

    def measure_detections(self) -> Mask:
        """Whether each pair's interval excludes 1: on the side of `ratio`, or on either if it is 1.

        A pair without that bound detects nothing.
        """
        batches, design = (self.batch, self._reference), self.batch.scenario.design
        arm, reference = (np.array(batch.get_estimates()) for batch in batches)
        factors = [compute_method_factor(design, batch.count_observations()) for batch in batches]
        _, lower, upper = divide_estimates(arm, reference, factors)
        return np.asarray((lower > 1) & (self._ratio >= 1) | (upper < 1) & (self._ratio <= 1))

    def get_state(self) -> NamedArrays:
        return {STATE_PREFIX + name: array for name, array in self.batch.get_state().items()}

    def restore_state(self, state: NamedArrays) -> None:
        names = (name for name in state if name.startswith(STATE_PREFIX))
        self.batch.restore_state({name.removeprefix(STATE_PREFIX): state[name] for name in names})
