"""The partition of a study into chunks and batches. It depends on the `StudySpec` alone.

A batch is the runs that share one `Experiment`. A chunk is consecutive batches of one design and
scenario, and is the unit that a worker claims. The partition determines the random streams, so a
change to it must increment `spec.SIMULATION_VERSION`.
"""

import math
from dataclasses import dataclass
from itertools import product

from trials.engine.decision.stopping import can_stop_early
from trials.engine.design.schema import Design
from trials.engine.methods.base import MethodCost
from trials.engine.methods.escalation.rules import compile_escalation
from trials.engine.simulation.scenarios.sampling import get_reported_levels
from trials.engine.simulation.spec import StudySpec

# Costs are in approximate nanoseconds. They only size chunks and weight progress.
CHUNK_COST = 450_000_000
MEASUREMENT_COST = 100
# Early stopping computes an interval at every step.
EARLY_STOPPING_COST = MethodCost(nanoseconds=400, batch_size=2048)
# Runs with pending patients share no states.
ACCRUAL_COST = MethodCost(nanoseconds=10_000, batch_size=8192)
# Of one round, by the type of response: each run is then fitted from scratch.
ROUND_COSTS = {
    "binary": MethodCost(nanoseconds=3_000_000, batch_size=512),
    "continuous": MethodCost(nanoseconds=100_000, batch_size=2048),
}
# An escalation rule states its cost for these, and takes one step for each cohort.
TYPICAL_LEVEL_COUNT, TYPICAL_COHORT_SIZE = 6, 3
MAX_LEVEL_TABLE_SIZE = 2**18  # levels × runs
# A measurement costs about 10 steps, and this many runs give an RMSE to within 0.14%.
MAX_RUNS_AT_INTERMEDIATE_CHECKPOINTS = 2**18


@dataclass(frozen=True)
class ChunkSpec:
    """The batches of one chunk. `design` and `scenario` are indices into the `StudySpec`."""

    design: int
    scenario: int
    batches: range
    cost: int
    ends_pair: bool


class StudyPartition:
    def __init__(self, spec: StudySpec) -> None:
        self.spec = spec
        costs = [(_get_cost(spec, design), spec.get_horizon(design)) for design in spec.designs]
        # All designs share one batch size, so that batch k has the same subjects in each.
        self._batch_size = min(_get_batch_size(cost, horizon) for cost, horizon in costs)
        self._batch_indices = range(math.ceil(spec.replicates / self._batch_size))
        self._pairs = list(product(range(len(spec.designs)), range(len(spec.scenarios))))
        self._run_costs = [
            spec.arm_count * (horizon * cost.nanoseconds + MEASUREMENT_COST)
            for cost, horizon in costs
        ]
        # For each design, the index of the first batch of each chunk.
        self._chunk_starts = [
            self._batch_indices[:: max(1, CHUNK_COST // (self._batch_size * run_cost))]
            for run_cost in self._run_costs
        ]
        self.chunk_count = sum(map(len, self._chunk_starts)) * len(spec.scenarios)
        self.cost = sum(self._run_costs) * len(spec.scenarios) * spec.replicates

    def get_chunk(self, index: int) -> ChunkSpec:
        """Return chunk `index`. Chunks are numbered, and merged, by design, scenario and batch."""
        offset = index
        for design_index, scenario_index in self._pairs:
            starts = self._chunk_starts[design_index]
            if offset < len(starts):
                batches = self._batch_indices[starts[offset] : starts[offset] + starts.step]
                cost = sum(map(self.get_run_count, batches)) * self._run_costs[design_index]
                ends_pair = offset == len(starts) - 1
                return ChunkSpec(design_index, scenario_index, batches, cost, ends_pair)
            offset -= len(starts)
        raise IndexError(f"index must be less than chunk_count ({self.chunk_count}); got {index}.")

    def is_measured_at_all_checkpoints(self, batch_index: int) -> bool:
        """Return False if the batch is measured at the last checkpoint only."""
        return batch_index * self._batch_size < MAX_RUNS_AT_INTERMEDIATE_CHECKPOINTS

    def get_run_count(self, batch_index: int) -> int:
        return min(self._batch_size, self.spec.replicates - batch_index * self._batch_size)


def get_design_cost(design: Design) -> MethodCost:
    """Return the cost of one observation, including the evaluation of stopping rules."""
    if design.objective == "mtd":
        ladder, rule = compile_escalation(design)
        nanoseconds = rule.cost.nanoseconds * max(len(ladder.levels) / TYPICAL_LEVEL_COUNT, 1)
        costs = [
            rule.cost._replace(
                nanoseconds=math.ceil(nanoseconds * TYPICAL_COHORT_SIZE / design.cohort_size)
            )
        ]
        computes_interval = design.stop_width is not None
    else:
        costs, computes_interval = [design.method.get_cost(design)], can_stop_early(design)
    if computes_interval:
        costs.append(EARLY_STOPPING_COST)
    if levels := get_reported_levels(design):
        costs.append(MethodCost(nanoseconds=0, batch_size=MAX_LEVEL_TABLE_SIZE // len(levels)))
    return MethodCost(
        nanoseconds=max(cost.nanoseconds for cost in costs),
        batch_size=min(cost.batch_size for cost in costs),
    )


def _get_cost(spec: StudySpec, design: Design) -> MethodCost:
    """As `get_design_cost`, under the study's accrual or batches."""
    cost = get_design_cost(design)
    if spec.accrual_per_day:
        extra = ACCRUAL_COST
    elif (round_size := spec.get_round_size(design)) > 1:
        round_cost = ROUND_COSTS[design.response]
        extra = round_cost._replace(nanoseconds=round_cost.nanoseconds // round_size)
    else:
        return cost
    return MethodCost(cost.nanoseconds + extra.nanoseconds, min(cost.batch_size, extra.batch_size))


def _get_batch_size(cost: MethodCost, horizon: int) -> int:
    """A batch that costs more than `CHUNK_COST` is saved between time slices, so it is smaller."""
    fits_in_chunk = cost.batch_size * horizon * cost.nanoseconds <= CHUNK_COST
    return cost.batch_size if fits_in_chunk else cost.batch_size // 4
