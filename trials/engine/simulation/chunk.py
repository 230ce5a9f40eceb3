"""Execution of one chunk of a study."""

from bisect import bisect_left, bisect_right
from typing import override

import numpy as np

from trials.engine import IncompatibleStateError
from trials.engine.serialization import NamedArrays
from trials.engine.simulation.accrual import AccrualBatch
from trials.engine.simulation.batch import SAMPLE_PATH_COUNT, Batch
from trials.engine.simulation.escalation_batch import EscalationBatch
from trials.engine.simulation.metrics.checkpoints import get_path_steps
from trials.engine.simulation.metrics.summary import RunSummary
from trials.engine.simulation.partition import StudyPartition
from trials.engine.simulation.resumable import (
    ResumableRun,
    to_byte_array,
    unpack_state,
)
from trials.engine.simulation.round_batch import RoundBatch
from trials.engine.simulation.scenarios.sampling import get_reported_levels
from trials.engine.simulation.second_arm import SecondArm
from trials.engine.simulation.shared_batch import BinaryTreeBatch
from trials.engine.simulation.spec import MAX_REPLICATES


class ChunkRun(ResumableRun):
    """Runs the batches of chunk `index` in order, and accumulates them in `summary`.

    It resumes from `state`, the result of `dump()`. If `state` is empty or has another format, it
    starts from `seed`, which gives the same summary.
    """

    def __init__(
        self, partition: StudyPartition, seed: int, index: int, state: bytes = b""
    ) -> None:
        self._partition, self._seed = partition, seed
        self.spec = partition.get_chunk(index)
        self._design = partition.spec.designs[self.spec.design]
        self._horizon = partition.spec.get_horizon(self._design)
        self._checkpoint_steps = partition.spec.get_checkpoint_steps(self._design)
        self._path_steps = get_path_steps(self._horizon)
        try:
            self._restore_state(unpack_state(state))
        except IncompatibleStateError:
            self._initialize_state()

    @property
    def progress(self) -> float:
        """The completed fraction of the chunk's steps."""
        completed_batch_count = self._batch_index - self.spec.batches[0]
        batch_progress = self._batch.step_count / self._horizon
        return (completed_batch_count + batch_progress) / len(self.spec.batches)

    @override
    def _run_step(self) -> bool:
        previous_step, next_measured_step = self._batch.step_count, self._horizon
        if self._partition.is_measured_at_all_checkpoints(self._batch_index):
            steps = self._checkpoint_steps
            next_measured_step = steps[bisect_right(steps, previous_step)]
        levels = self._batch.run_steps(next_measured_step - previous_step)
        step, all_stopped = self._batch.step_count, self._batch.all_stopped
        if self._second_arm:
            self._second_arm.batch.run_steps(step - previous_step)
            all_stopped &= self._second_arm.batch.all_stopped
        if self._batch_index == 0:
            start, end = (bisect_right(self._path_steps, count) for count in (previous_step, step))
            self.summary.paths[1 + start : 1 + end] = levels
        if step < self._horizon and not all_stopped:
            self._record_checkpoints(step, step)
            return False
        self._record_checkpoints(step, self._horizon)
        with np.errstate(all="ignore"):
            self.summary.record_final_measurements(
                self._batch.measure_levels(), self._batch.measure_escalation()
            )
            self.summary.record_spread(self._batch.measure_spread())
        self.summary.record_schedule(
            self._partition.spec.count_rounds(self._design, self._batch.count_observations()),
            self._batch.measure_durations(),
        )
        if self._batch_index == self.spec.batches[-1]:
            return True
        self._start_batch(self._batch_index + 1)
        return False

    @override
    def _get_state(self) -> NamedArrays:
        return {
            "summary": to_byte_array(self.summary.dump()),
            "batch_index": np.array(self._batch_index),
            **self._batch.get_state(),
            **(self._second_arm.get_state() if self._second_arm else {}),
        }

    def _restore_state(self, state: NamedArrays) -> None:
        self.summary = RunSummary.load(state["summary"].tobytes())
        self._start_batch(state["batch_index"].item())
        self._batch.restore_state(state)
        if self._second_arm:
            self._second_arm.restore_state(state)

    def _initialize_state(self) -> None:
        self.summary = RunSummary.create_empty(
            len(self._checkpoint_steps),
            len(get_reported_levels(self._design)),
            has_ratio=self._partition.spec.ratio is not None,
        )
        self._start_batch(self.spec.batches[0])
        if self._batch_index == 0:
            roots = self._batch.scenario.root[:SAMPLE_PATH_COUNT]
            levels = np.full((len(self._path_steps), len(roots)), np.nan)
            self.summary.paths = np.vstack([roots, levels])

    def _start_batch(self, batch_index: int) -> None:
        run_count = self._partition.get_run_count(batch_index)
        self._batch_index, self._batch = batch_index, self._create_batch(run_count, batch_index)
        self._second_arm = None
        if ratio := self._partition.spec.ratio:
            # No batch has an index this large, so the random stream is independent of all others.
            batch = self._create_batch(run_count, MAX_REPLICATES + batch_index)
            self._second_arm = SecondArm(self._batch, batch, ratio)

    def _create_batch(self, run_count: int, index: int) -> Batch:
        spec, design = self._partition.spec, self._design
        arguments = design, spec.scenarios[self.spec.scenario], run_count, self._seed, index
        if accrual := spec.get_accrual(design):
            return AccrualBatch(*arguments, accrual=accrual)
        if (round_size := spec.get_round_size(design)) > 1:
            return RoundBatch(*arguments, round_size=round_size, horizon=self._horizon)
        if design.objective == "mtd":
            return EscalationBatch(*arguments)
        return (BinaryTreeBatch if BinaryTreeBatch.supports_design(design) else Batch)(*arguments)

    def _record_checkpoints(self, first_step: int, last_step: int) -> None:
        """Record the batch's measurements at each checkpoint in [first_step, last_step]."""
        if not self._partition.is_measured_at_all_checkpoints(self._batch_index):
            first_step = self._horizon
        steps = self._checkpoint_steps
        checkpoint_indices = range(bisect_left(steps, first_step), bisect_right(steps, last_step))
        if checkpoint_indices:
            # A root far outside the bounds may overflow. Non-finite metrics are reported as null.
            with np.errstate(all="ignore"):
                measurements = self._batch.measure_runs()
                for checkpoint_index in checkpoint_indices:
                    self.summary.record_measurements(checkpoint_index, measurements)
                if self._second_arm:
                    detections = self._second_arm.measure_detections()
                    self.summary.record_detections(checkpoint_indices, detections)
